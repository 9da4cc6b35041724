"""NumPy's reductions, products and choices, with its parameters and its result dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import dtypes
from .._functions import elementwise, products, reductions
from .._tensor.tensor import Tensor
from ..dtypes import Dtype
from .numpy_functions import implements
from .numpy_operands import LeaveToNumpyError, as_operand, as_tensor, cast, our_dtype, promoted


def _asked(x: Tensor, dtype: Any) -> Dtype | None:
    """A dtype of a lower kind is NumPy's to cast to, as its casts neither saturate nor refuse."""
    if dtype is None:
        return None
    wanted = our_dtype(dtype)
    order = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}
    if wanted.kind == "b" or order[wanted.kind] < order[x.dtype.kind]:
        raise LeaveToNumpyError
    return wanted


def _inexact(x: Tensor, dtype: Any) -> Dtype | None:
    wanted = _asked(x, dtype)
    if wanted is not None and wanted.kind in "iu":
        raise LeaveToNumpyError
    return dtypes.float64 if wanted is None and x.dtype.kind in "biu" else wanted


def _ordered(value: Any) -> Tensor:
    """NumPy orders complex numbers too."""
    x = as_tensor(value)
    if x.dtype.kind == "c":
        raise LeaveToNumpyError
    return x


def _add_total(function: Any, name: str, choose_dtype: Any) -> None:
    @implements(function)
    def total(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        x = as_tensor(a)
        return getattr(x, name)(axis, keepdims, dtype=choose_dtype(x, dtype))


def _add_spread(function: Any, name: str) -> None:
    @implements(function)
    def spread(
        a: Any, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Any:
        x = as_tensor(a)
        if x.dtype.kind == "c" and dtype is not None:
            raise LeaveToNumpyError
        return getattr(x, name)(axis, keepdims, ddof=ddof, dtype=_inexact(x, dtype))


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
_add_spread(np.var, "var")
_add_spread(np.std, "std")
_add_search([np.max, np.amax], "max", _ordered)
_add_search([np.min, np.amin], "min", _ordered)
_add_search([np.argmax], "argmax", _ordered)
_add_search([np.argmin], "argmin", _ordered)
_add_search([np.any], "any", as_tensor)
_add_search([np.all], "all", as_tensor)


def _numbers(*values: Any) -> list[Any]:
    """libtensor has no products of bool."""
    operands = promoted(*values)
    if all(operand.dtype.kind == "b" for operand in operands):
        raise LeaveToNumpyError
    return operands


@implements(np.dot)
def _dot(a: Any, b: Any) -> Any:
    x, y = _numbers(a, b)
    return x.dot(y)


@implements(np.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    x, y = _numbers(a, b)
    return products.tensordot(x, y, axes if isinstance(axes, int | np.integer) else tuple(axes))


@implements(np.count_nonzero)
def _count_nonzero(a: Tensor, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.count_nonzero(axis, keepdims)


@implements(np.diff)
def _diff(a: Tensor, n: int = 1, axis: int = -1) -> Any:
    if a.dtype.kind == "b":
        raise LeaveToNumpyError
    return reductions.diff(a, n, axis)


@implements(np.outer)
def _outer(a: Any, b: Any) -> Any:
    x, y = promoted(a, b)
    return x.reshape(-1, 1) * y.reshape(1, -1)


@implements(np.where)
def _where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        raise LeaveToNumpyError
    mask = cast(as_tensor(condition), dtypes.bool)
    return elementwise.where(mask, *promoted(*choices, read=as_operand))


@implements(np.clip)
def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    limits = [limit for limit in (a_min, a_max) if limit is not None]
    x, *limits = promoted(as_tensor(a), *limits, read=as_operand)
    low = None if a_min is None else limits[0]
    return _ordered(x).clip(low, None if a_max is None else limits[-1])


@implements(np.round, np.around)
def _round(a: Any, decimals: int = 0) -> Any:
    x = as_tensor(a)
    if decimals != 0 or x.dtype.kind == "b":
        raise LeaveToNumpyError
    return x.round()
