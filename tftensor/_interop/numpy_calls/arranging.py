"""NumPy's functions that describe, view, join or make arrays, with its parameters."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._base import Tensor
from ..._native.marshal import as_dtype
from ..._ops import creation, joining, rearranging, selection, views
from ..._ops.parsing import is_number
from ...dtypes import Dtype
from .functions import implements
from .operands import LeaveToNumpyError, as_tensor, our_dtype, promoted

# ---- Descriptions, which need no elements and so compute nothing that is pending ----

implements(np.shape)(lambda a: tuple(a.shape))
implements(np.ndim)(lambda a: a.ndim)
implements(np.size)(lambda a: a.size)
implements(np.iscomplexobj)(lambda x: x.dtype.kind == "c")
implements(np.isrealobj)(lambda x: x.dtype.kind != "c")


@implements(np.result_type)
def _result_type(*given: Any) -> Any:
    return np.result_type(*(each.dtype if isinstance(each, Tensor) else each for each in given))


# ---- Views ----

implements(np.real)(lambda val: val.real)
implements(np.imag)(lambda val: val.imag)
implements(np.ravel)(lambda a: a.ravel())
implements(np.copy)(lambda a: a.clone())
implements(np.reshape)(lambda a, shape: a.reshape(shape))
implements(np.swapaxes)(lambda a, axis1, axis2: a.transpose(axis1, axis2))
implements(np.transpose)(lambda a, axes=None: a.T if axes is None else a.permute(axes))
implements(np.matrix_transpose)(views.matrix_transpose)
implements(np.moveaxis)(lambda a, source, destination: a.movedim(source, destination))
implements(np.squeeze)(lambda a, axis=None: views.squeeze(a, axis))
implements(np.expand_dims)(lambda a, axis: views.expand_dims(a, axis))
implements(np.broadcast_to)(lambda array, shape: views.broadcast_to(array, shape))
implements(np.flip)(lambda m, axis=None: views.flip(m, axis))
implements(np.diagonal)(lambda a, offset=0, axis1=0, axis2=1: a.diagonal(offset, axis1, axis2))


# ---- Joining and picking ----

implements(np.tile)(lambda A, reps: rearranging.tile(as_tensor(A), reps))
implements(np.repeat)(lambda a, repeats, axis=None: rearranging.repeat(a, _whole(repeats), axis))
implements(np.take)(
    lambda a, indices, axis=None: selection.take(as_tensor(a), _whole(indices), axis)
)
implements(np.nonzero)(lambda a: selection.nonzero(a))
implements(np.concatenate)(lambda arrays, axis=0: joining.concat(promoted(*arrays), axis))
implements(np.stack)(lambda arrays, axis=0: joining.stack(promoted(*arrays), axis))


def _whole(counts: Any) -> Tensor:
    """NumPy also takes bools, and floats in a list."""
    tensor = as_tensor(counts)
    if tensor.dtype.kind not in "iu":
        raise LeaveToNumpyError
    return tensor


def _with_rank(tensor: Tensor, rank: int) -> Tensor:
    return tensor if tensor.ndim >= rank else tensor[(None,) * (rank - tensor.ndim)]


@implements(np.hstack)
def _hstack(tup: Any) -> Any:
    parts = [_with_rank(part, 1) for part in promoted(*tup)]
    return joining.concat(parts, 0 if parts[0].ndim == 1 else 1)


@implements(np.vstack)
def _vstack(tup: Any) -> Any:
    return joining.concat([_with_rank(part, 2) for part in promoted(*tup)])


@implements(np.take_along_axis)
def _take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    return selection.take_along_axis(as_tensor(arr), _whole(indices), axis)


@implements(np.roll)
def _roll(a: Tensor, shift: Any, axis: Any = None) -> Any:
    if np.ndim(shift) > 0 and np.shape(shift) != np.shape(axis):  # NumPy broadcasts the two
        raise LeaveToNumpyError
    return a.roll(shift, axis)


def _add_triangle(function: Any, name: str) -> None:
    @implements(function)
    def triangle(m: Tensor, k: int = 0) -> Any:
        return getattr(m.expand(len(m), len(m)) if m.ndim == 1 else m, name)(k)


_add_triangle(np.tril, "tril")
_add_triangle(np.triu, "triu")


# ---- Like another tensor ----


def _like(a: Tensor, dtype: Any, shape: Any) -> tuple[Any, Dtype]:
    if isinstance(dtype, list):  # from this TypeError Dask learns to keep argmax's parts as tensors
        as_dtype(np.dtype(dtype))
    return a.shape if shape is None else shape, a.dtype if dtype is None else our_dtype(dtype)


def _add_like(function: Any, make: Any) -> None:
    @implements(function)
    def make_like(a: Tensor, dtype: Any = None, *, shape: Any = None) -> Any:
        size, chosen = _like(a, dtype, shape)
        return make(size, dtype=chosen, device=a.device)


_add_like(np.empty_like, creation.empty)
_add_like(np.zeros_like, creation.zeros)
_add_like(np.ones_like, creation.ones)


@implements(np.full_like)
def _full_like(a: Tensor, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    size, chosen = _like(a, dtype, shape)
    if not is_number(fill_value) and not isinstance(fill_value, np.number | np.bool_):
        return creation.empty(size, dtype=chosen, device=a.device).copy_(as_tensor(fill_value))
    if chosen.kind != "c" and np.iscomplexobj(fill_value):
        raise LeaveToNumpyError
    return creation.full(size, fill_value, dtype=chosen, device=a.device)
