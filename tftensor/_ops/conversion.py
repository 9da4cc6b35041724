"""The elements as Python's numbers, lists and text, and as NumPy's arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import dtypes
from .._base import Tensor
from .._capturing import is_capturing, unrecorded
from .._devices import CPU
from .._native import devices, memory
from .._native.calls import fast_item, fast_scalar_item
from .._native.handle import last_error
from .._native.marshal import Number
from ..dtypes import Dtype
from .dlpack import exported
from .operands import constant

_as_lists = memory.retrying_without_cache(np.ndarray.tolist)


def has_numpy_twin(dtype: Dtype) -> bool:
    return dtype._twin is not None


def _readable(x: Tensor) -> np.ndarray[Any, Any]:
    """The elements for reading and printing, whatever their dtype and device."""
    exact = x.dtype if has_numpy_twin(x.dtype) else dtypes.float32
    plain = x.detach().astype(exact, copy=False, device=CPU)
    if is_capturing():  # which lets a constant be read, but no memory be handed out
        encoded = np.frombuffer(memory.encode(plain._handle), np.uint8)
        return unrecorded(lambda: memory.export_numpy(memory.decode(encoded)))
    return memory.export_numpy(plain._handle)


def numpy(x: Tensor, /) -> np.ndarray[Any, Any]:
    """A NumPy array over the same memory, which it keeps alive. It must be the CPU's.

    >>> t = tft.zeros(2)
    >>> t.numpy()[0] = 5
    >>> t.tolist()
    [5.0, 0.0]
    """
    is_plain = x._node is None and x._aliases.node is None
    if is_plain and (array := memory.try_export(x._handle)) is not None:
        return array
    if not has_numpy_twin(x.dtype):
        raise TypeError(f"NumPy has no {x.dtype}; convert with astype(tft.float32) first")
    if x._layout.device != devices.CPU:
        raise RuntimeError(f"NumPy cannot reach a tensor on {x.device}; call cpu() first")
    return memory.export_numpy(exported(x))


def to_array(x: Tensor, /, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
    """What `np.asarray` gives: as `numpy`, but in any dtype that is asked for."""
    array = memory.try_export(x._handle) if x._node is x._aliases.node is None else None
    if array is None:
        if dtype is not None and copy is not False and not has_numpy_twin(x.dtype):
            exported(x)
            return memory.copy_array(_readable(x), dtype, copy=None)
        array = x.numpy()
    if not copy and (dtype is None or dtype is array.dtype):
        return array
    return memory.copy_array(array, dtype, copy=copy)


def tolist(x: Tensor, /) -> Any:
    """The elements as nested lists of Python numbers; for rank 0, one number."""
    return _as_lists(_readable(x))


def item(x: Tensor, /) -> Number:
    """The only element, as a Python number."""
    number = fast_item(x._handle)
    if number is None:
        raise last_error()
    return number


def to_number(x: Tensor) -> Any:
    """As `item`, for the conversions that only rank 0 has."""
    number = fast_scalar_item(x._handle)
    if number is not None:
        return number
    if x.ndim == 0:
        raise last_error()
    raise TypeError(
        f"only a tensor of rank 0 converts to a number, not one of shape {x.shape}; "
        "item() takes any that has one element"
    )


def tobytes(x: Tensor, /) -> bytes:
    """The dtype, shape and elements as bytes that `frombytes` reads."""
    return memory.encode(constant("tobytes", x))


def reprstr(x: Tensor, /, spacing_size: int = 0) -> str:
    """The nested rows, with continuation lines indented by that much and long axes elided."""
    options = np.get_printoptions()
    shown, threshold, edge = x.detach(), options["threshold"], options["edgeitems"]
    if x.numel() > threshold and x.ndim:
        # Only the edges are read, with one position between them for NumPy to elide.
        ends = [np.r_[: edge + 1, n - edge : n] if n > 2 * edge else np.r_[:n] for n in x.shape]
        shown, threshold = shown[np.ix_(*ends)], 0
    prefix = " " * spacing_size
    return np.array2string(_readable(shown), separator=", ", prefix=prefix, threshold=threshold)


def to_text(x: Tensor, /) -> str:
    """What `repr` gives."""
    place = "" if x.device == CPU else f", device='{x.device}'"
    gradient = ", requires_grad=True" if x.requires_grad else ""
    rows = x.reprstr(len("Tensor("))
    return f"Tensor({rows}, shape={x.shape}, dtype={x.dtype}{place}{gradient})"
