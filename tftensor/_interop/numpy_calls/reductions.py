"""NumPy's reductions and running totals, with its parameters and its result dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import dtypes
from ..._base import Tensor
from ..._ops import nan_reductions
from ...dtypes import Dtype
from .functions import compute, implements
from .operands import LeaveToNumpyError, as_ordered, as_tensor, our_dtype

_KIND_ORDER = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def _asked(x: Tensor, dtype: Any) -> Dtype | None:
    """A dtype of a lower kind is NumPy's to cast to, as its casts neither saturate nor refuse."""
    if dtype is None:
        return None
    wanted = our_dtype(dtype)
    if wanted.kind == "b" or _KIND_ORDER[wanted.kind] < _KIND_ORDER[x.dtype.kind]:
        raise LeaveToNumpyError
    return wanted


def _inexact(x: Tensor, dtype: Any) -> Dtype | None:
    wanted = _asked(x, dtype)
    if wanted is not None and wanted.kind in "iu":
        raise LeaveToNumpyError
    return dtypes.float64 if wanted is None and x.dtype.kind in "biu" else wanted


def _add_total(function: Any, name: str, choose_dtype: Any) -> None:
    @implements(function)
    def total(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        x = a if isinstance(a, Tensor) else as_tensor(a)
        return getattr(x, name)(axis, keepdims, dtype=choose_dtype(x, dtype))


def _add_running_total(function: Any, name: str) -> None:
    @implements(function)
    def running_total(a: Tensor, axis: Any = None, dtype: Any = None) -> Any:
        return getattr(a if a.ndim else a[None], name)(axis, dtype=_asked(a, dtype))


def _add_deviation(function: Any, name: str) -> None:
    @implements(function)
    def deviation(
        a: Tensor, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Any:
        wanted = _inexact(a, dtype)
        if dtype is not None and "c" in (a.dtype.kind, our_dtype(dtype).kind):
            raise LeaveToNumpyError
        return getattr(a, name)(axis, keepdims, ddof=ddof, dtype=wanted)


def _add_search(functions: list[Any], name: str, read: Any) -> None:
    @implements(*functions)
    def search(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        x = read(a)
        if 0 in x.shape:  # Dask recognises NumPy's error for it by the wording
            raise LeaveToNumpyError
        return getattr(x, name)(axis, keepdims)


_add_total(np.sum, "sum", _asked)
_add_total(np.prod, "prod", _asked)
_add_total(np.mean, "mean", _inexact)
_add_running_total(np.cumsum, "cumsum")
_add_running_total(np.cumprod, "cumprod")
_add_deviation(np.var, "var")
_add_deviation(np.std, "std")
_add_search([np.max, np.amax], "max", as_ordered)
_add_search([np.min, np.amin], "min", as_ordered)
_add_search([np.argmax], "argmax", as_ordered)
_add_search([np.argmin], "argmin", as_ordered)
_add_search([np.any], "any", as_tensor)
_add_search([np.all], "all", as_tensor)
implements(np.count_nonzero)(
    lambda a, axis=None, *, keepdims=False: a.count_nonzero(axis, keepdims)
)

# ---- The same without the NaNs, which is how xarray reduces unless told otherwise ----


def _add_filling(function: Any, plain: Any, filler: float) -> None:
    @implements(function)
    def total(a: Tensor, *args: Any, **kwargs: Any) -> Any:
        return compute(plain, (nan_reductions.filled(as_tensor(a), filler), *args), kwargs)


def _add_extreme(function: Any, ours: Any) -> None:
    @implements(function)
    def extreme(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Any:
        try:
            return ours(as_ordered(a), axis, keepdims=keepdims)
        except ValueError:  # there is no element, and NumPy says so in its own words
            raise LeaveToNumpyError from None


def _averaged(a: Tensor, dtype: Any) -> Dtype:
    wanted = _inexact(a, dtype) or a.dtype
    if wanted.kind == "c":
        raise LeaveToNumpyError
    return wanted


@implements(np.nanmean)
def _nanmean(a: Tensor, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return nan_reductions.nanmean(a, axis, _averaged(a, dtype), keepdims=keepdims)


def _add_deviation_of_numbers(function: Any, ours: Any) -> None:
    @implements(function)
    def deviation(
        a: Tensor, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Any:
        return ours(a, axis, _averaged(a, dtype), ddof=ddof, keepdims=keepdims)


_add_filling(np.nansum, np.sum, 0)
_add_filling(np.nanprod, np.prod, 1)
_add_filling(np.nancumsum, np.cumsum, 0)
_add_filling(np.nancumprod, np.cumprod, 1)
_add_extreme(np.nanmax, nan_reductions.nanmax)
_add_extreme(np.nanmin, nan_reductions.nanmin)
_add_extreme(np.nanargmax, nan_reductions.nanargmax)
_add_extreme(np.nanargmin, nan_reductions.nanargmin)
_add_deviation_of_numbers(np.nanvar, nan_reductions.nanvar)
_add_deviation_of_numbers(np.nanstd, nan_reductions.nanstd)
