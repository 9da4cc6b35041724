"""NumPy's reductions and running totals, with its parameters and its result dtypes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ... import dtypes
from ..._base import Tensor
from ..._ops.ternary import where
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
        x = as_tensor(a)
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
        if x.size == 0:  # Dask recognises NumPy's error for it by the wording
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


def _filled(x: Tensor, filler: float) -> Tensor:
    return where(x.isnan(), filler, x) if x.dtype.kind in "fc" else x


def _add_filling(function: Any, plain: Any, filler: float) -> None:
    @implements(function)
    def total(a: Tensor, *args: Any, **kwargs: Any) -> Any:
        return compute(plain, (_filled(as_tensor(a), filler), *args), kwargs)


def _add_extreme(function: Any, plain: Any, filler: float) -> None:
    @implements(function)
    def extreme(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Any:
        found = compute(plain, (_filled(a, filler), axis), {"keepdims": keepdims})
        if a.dtype.kind != "f":
            return found
        has_none = a.isnan().all(axis, keepdims)
        if plain in (np.max, np.min):
            return where(has_none, math.nan, found)
        if has_none.any():  # no position can be given, and NumPy says so
            raise LeaveToNumpyError
        return found


def _averaged(a: Tensor, dtype: Any) -> tuple[Tensor, Dtype]:
    """The elements in a dtype that can also hold their count, and the dtype of the result."""
    wanted = _inexact(a, dtype) or a.dtype
    if wanted.kind == "c":
        raise LeaveToNumpyError
    return a.astype(wanted if wanted.itemsize > 2 else dtypes.float32, copy=False), wanted


def _mean_of_numbers(x: Tensor, axis: Any, keepdims: bool) -> Tensor:
    return _filled(x, 0).sum(axis, keepdims) / (~x.isnan()).sum(axis, keepdims)


@implements(np.nanmean)
def _nanmean(a: Tensor, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    x, wanted = _averaged(a, dtype)
    return _mean_of_numbers(x, axis, keepdims).astype(wanted, copy=False)


def _add_deviation_of_numbers(function: Any, finish: Any) -> None:
    @implements(function)
    def deviation(
        a: Tensor, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Any:
        x, wanted = _averaged(a, dtype)
        is_number = ~x.isnan()
        squares = where(is_number, x - _mean_of_numbers(x, axis, True), 0).square()
        freedom = is_number.sum(axis, keepdims).astype(x.dtype) - ddof
        variance = squares.sum(axis, keepdims) / where(freedom > 0, freedom, math.nan)
        return finish(variance).astype(wanted, copy=False)


_add_filling(np.nansum, np.sum, 0)
_add_filling(np.nanprod, np.prod, 1)
_add_filling(np.nancumsum, np.cumsum, 0)
_add_filling(np.nancumprod, np.cumprod, 1)
_add_extreme(np.nanmax, np.max, -math.inf)
_add_extreme(np.nanmin, np.min, math.inf)
_add_extreme(np.nanargmax, np.argmax, -math.inf)
_add_extreme(np.nanargmin, np.argmin, math.inf)
_add_deviation_of_numbers(np.nanvar, lambda variance: variance)
_add_deviation_of_numbers(np.nanstd, lambda variance: variance.sqrt())
