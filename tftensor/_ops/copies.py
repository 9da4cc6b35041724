"""The same values in another layout, in another dtype or on another device."""

from __future__ import annotations

from typing import Any

from .._base import Tensor, result
from .._capturing import is_capturing
from .._devices import c_device, names_device
from .._native import calls, devices
from .._native.handle import Handle
from .._native.marshal import DtypeLike, Number, as_dtype, c_scalar
from ..autograd._primitive import SAME, ZERO, Primitive, apply, apply_into
from ..errors import ShapeError
from .arguments import ROW_MAJOR, MemoryFormat, c_format
from .importing import share
from .operands import Operand, T, as_number, as_tensor
from .parsing import is_number

__all__ = ["astype"]

_KINDS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}

# The backward pass itself brings a gradient back to its tensor's dtype and device.
_CLONE = Primitive("clone", calls.fast("clone"), SAME, keeps_half=True)
_CAST = Primitive("astype", calls.fast("cast"), SAME, keeps_half=True)
_MOVE = Primitive("to", devices.to_device, SAME, keeps_half=True)
_PIN = Primitive("pin_memory", devices.pin_memory, SAME, keeps_half=True)


def clone(x: Tensor, /, *, memory_format: MemoryFormat = MemoryFormat.preserve_format) -> Tensor:
    """A copy, by default with its axes in the same order in memory."""
    return apply(_CLONE, (x,), c_format(memory_format))


def is_contiguous(x: Tensor, /, memory_format: MemoryFormat = ROW_MAJOR) -> bool:
    """Whether the elements lie in that format, by default row-major, with no gaps."""
    if memory_format is ROW_MAJOR:
        return x._layout.is_row_major
    return calls.is_contiguous(x._handle, c_format(memory_format))


def contiguous(x: Tensor, /, memory_format: MemoryFormat = ROW_MAJOR) -> Tensor:
    """This tensor if it `is_contiguous`, otherwise a copy that is.

    >>> tft.zeros((2, 3)).T.contiguous().strides
    (2, 1)
    """
    return x if is_contiguous(x, memory_format) else clone(x, memory_format=memory_format)


def astype(
    x: Operand, /, dtype: DtypeLike, *, copy: bool = True, device: str | None = None
) -> Tensor:
    """A copy in another dtype; with copy=False, x itself if nothing has to change.

    Float to integer truncates and saturates, and NaN gives 0. Complex to real is refused.

    >>> tft.tensor([-1.9, 300.0]).astype(tft.int8).tolist()
    [-1, 127]
    """
    source, wanted = as_tensor(x), as_dtype(dtype)
    if device is not None and (place := c_device(device)) != source._layout.device:
        # The narrower form travels, and a GPU need not have the dtype that it is not left with.
        growth = wanted.itemsize - source.dtype.itemsize
        if growth < 0 or (growth == 0 and place != devices.CPU):
            source = astype(source, wanted, copy=False)
        source, copy = apply(_MOVE, (source,), place), False
    if not copy and wanted.c_api_value == source.dtype.c_api_value:
        return source
    return apply(_CAST, (source,), wanted.c_api_value)


def to(
    x: Tensor, /, *targets: DtypeLike | Tensor, dtype: DtypeLike | None = None,
    device: str | None = None, copy: bool = False, non_blocking: bool = False,
) -> Tensor:  # fmt: skip
    """In a dtype, on a device, or like another tensor. It copies only if it must or is told.

    `non_blocking` changes nothing: a copy to or from the CPU always waits.
    """
    for target in targets:
        if isinstance(target, Tensor):
            dtype, device = target.dtype, target.device
        elif names_device(target):
            device = str(target)
        else:
            dtype = target
    return astype(x, x.dtype if dtype is None else dtype, copy=copy, device=device)


def is_pinned(x: Tensor, /) -> bool:
    """Whether the elements are in page-locked memory that tftensor allocated."""
    return devices.is_pinned(x._handle)


def pin_memory(x: Tensor, /) -> Tensor:
    """A copy in page-locked memory, which a GPU reads faster, unless it `is_pinned` already."""
    return x if is_pinned(x) else apply(_PIN, (x,))


def _fill(target: Handle, _: Handle, value: Any, scalar: Any) -> None:
    calls.fill(target, scalar)


def _assign(target: Handle, _: Handle, source: Handle) -> None:
    calls.assign(target, source)


_FILL = Primitive("fill_", None, ZERO, SAME, compute_into=_fill, keeps_half=True)
_ASSIGN = Primitive("copy_", None, ZERO, SAME, compute_into=_assign, keeps_half=True)


def fill_(x: T, /, value: Number | Tensor) -> T:
    """Set every element to the value, and return this tensor."""
    if isinstance(value, Tensor) and value.ndim == 0 and is_capturing():
        return copy_(x, value)
    number = as_number(value.detach() if isinstance(value, Tensor) else value, "fill_: the value")
    return apply_into(x, _FILL, (x, value), c_scalar(number, x.dtype))


def copy_(x: T, /, src: Operand, *, non_blocking: bool = False) -> T:
    """Copy src into this tensor, broadcasting and casting it, and return this tensor.

    `non_blocking` changes nothing, as in `to`.
    """
    if not isinstance(src, Tensor):
        if is_number(src):
            return fill_(x, as_number(src, "copy_: src"))
        src = result(share(src, x.dtype))
    return apply_into(x, _ASSIGN, (x, src))


def copied_to(out: Tensor | None, made: Tensor, name: str = "out=") -> Tensor:
    """For `out=`, which must have the result's shape, and a dtype of its kind or a higher one."""
    if out is None:
        return made
    if not isinstance(out, Tensor):
        raise TypeError(f"{name}: out must be a tensor, not {type(out).__name__}")
    if out.shape != made.shape:
        raise ShapeError(f"{name}: the result has shape {made.shape}, but out {out.shape}")
    if _KINDS[made.dtype.kind] > _KINDS[out.dtype.kind]:
        raise TypeError(f"{name}: a result of {made.dtype} cannot be written into {out.dtype}")
    return copy_(out, made)
