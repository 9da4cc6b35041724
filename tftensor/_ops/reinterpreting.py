"""The same memory, read in another way."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._base import Tensor, result
from .._native import calls, devices, memory, storage
from .._native.handle import Handle
from ..autograd._primitive import Gives, Primitive, Vjp, apply, is_recorded
from ..autograd._views import Window, seen_through
from ..dtypes import CShape, Dtype
from ..errors import ShapeError
from .conversion import has_numpy_twin
from .operands import Operand, as_tensor

__all__ = ["view_as_complex", "view_as_real"]


def bits_as(x: Tensor, dtype: Dtype) -> Tensor:
    """The last axis grows or shrinks to fit. No gradient passes."""
    if x._layout.device != devices.CPU:
        raise NotImplementedError(f"a tensor on {x.device} cannot be viewed as another dtype")
    if is_recorded(x) and "c" in (dtype.kind, x.dtype.kind):
        raise RuntimeError("view: no gradient passes; use view_as_real or view_as_complex")
    bits = memory.export_numpy(x._handle).view(dtype.dtype if has_numpy_twin(dtype) else np.uint16)
    if dtype.kind == "b" and np.any(bits.view(np.uint8) > 1):
        raise ValueError("only bytes of 0 and 1 can be viewed as bool")
    return result(memory.wrap_numpy(bits, dtype), x)


def restrided(x: Tensor, shape: Sequence[int], strides: Sequence[int], start: int) -> Tensor:
    """A view within a contiguous tensor, from that element."""
    if not x.is_contiguous():
        raise NotImplementedError("as_strided: needs a contiguous tensor")
    if len(shape) != len(strides) or min([*shape, *strides, start]) < 0:
        raise ShapeError(f"as_strided: shape {shape}, strides {strides} and the offset are invalid")
    last = start + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
    if max(start, last + 1) > x.numel():
        raise ShapeError(f"as_strided: the view reaches beyond the {x.numel()} elements")
    return seen_through(x, Window(start, tuple(shape), tuple(strides)))


def _as_pairs(z: Handle) -> Handle:
    reals = calls.complex_part(z, False)
    layout = calls.layout_of(reals)
    return storage.restride(reals, 0, CShape(*layout.shape, 2), (*layout.strides, 1))


def _as_numbers(pairs: Handle) -> Handle:
    layout = calls.layout_of(pairs)
    strides = tuple([stride // 2 for stride in layout.strides[:-1]])
    return storage.as_complex(pairs, 0, layout.shape[:-1], strides)


# Like a reshape, the second is a view only for some strides.
_AS_REAL = Primitive(
    "view_as_real", _as_pairs, Vjp(lambda g: view_as_complex(g.contiguous())), gives=Gives.VIEW
)
_AS_COMPLEX = Primitive(
    "view_as_complex", _as_numbers, Vjp(lambda g: view_as_real(g)), gives=Gives.VIEW_OR_COPY
)


def view_as_real(input: Operand) -> Tensor:
    """A view with the real and the imaginary part along a new last axis.

    >>> tft.view_as_real([1 + 2j]).tolist()
    [[1.0, 2.0]]
    """
    z = as_tensor(input)
    if z.dtype.kind != "c":
        raise TypeError(f"view_as_real: needs complex values, not {z.dtype}")
    return apply(_AS_REAL, (z,))


def view_as_complex(input: Operand) -> Tensor:
    """The inverse of `view_as_real`. The two parts of each number must be neighbours in memory."""
    x = as_tensor(input)
    if x.shape[-1:] != (2,) or x.dtype.name not in ("float32", "float64"):
        raise ShapeError(f"view_as_complex: needs pairs of floats, not {x.dtype} of {x.shape}")
    is_odd = any(step % 2 and n > 1 for step, n in zip(x.strides[:-1], x.shape, strict=False))
    if x.numel() and (x.strides[-1] != 1 or is_odd):
        raise ShapeError(f"view_as_complex: needs even strides and a last of 1, not {x.strides}")
    return apply(_AS_COMPLEX, (x,))
