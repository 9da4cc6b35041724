"""NumPy's functions that describe, view, join or make arrays, with its parameters."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._functions import creation
from .._native.marshal import as_dtype
from .._tensor.importing import is_number
from .._tensor.tensor import Tensor
from ..dtypes import Dtype
from .numpy_functions import implements
from .numpy_operands import LeaveToNumpyError, as_tensor, our_dtype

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
