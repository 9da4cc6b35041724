"""The same memory, read in another way."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .. import dtypes
from .._base import Tensor, result
from .._native import devices, memory
from ..autograd._primitive import is_recorded
from ..autograd._views import Window, seen_through
from ..dtypes import Dtype
from ..errors import ShapeError
from .conversion import has_numpy_twin


def bits_as(x: Tensor, dtype: Dtype) -> Tensor:
    """The last axis grows or shrinks to fit. No gradient passes."""
    if x._layout.device != devices.CPU:
        raise NotImplementedError(f"a tensor on {x.device} cannot be viewed as another dtype")
    if is_recorded(x) and "c" in (dtype.kind, x.dtype.kind):
        raise RuntimeError("a complex tensor cannot have a gradient; use detach()")
    layout = x._layout if has_numpy_twin(x.dtype) else x._layout._replace(dtype=dtypes.uint16)
    bits = memory.export_numpy(x._handle, layout).view(
        dtype.dtype if has_numpy_twin(dtype) else np.uint16
    )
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
