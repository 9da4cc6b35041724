"""NumPy's products, choices and sorts, with its parameters and its result dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import dtypes
from ..._base import Tensor
from ..._native.calls import fast_dtype
from ..._ops import contractions, sets, sorting, ternary
from .functions import implements
from .operands import (
    LeaveToNumpyError,
    as_operand,
    as_ordered,
    as_tensor,
    cast,
    promoted,
)


@implements(np.dot)
def _dot(a: Any, b: Any) -> Any:
    are_tensors = isinstance(a, Tensor) and isinstance(b, Tensor)
    if not are_tensors or fast_dtype(a._handle) != fast_dtype(b._handle):
        a, b = promoted(a, b)
    return contractions.dot(a, b)


@implements(np.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    x, y = promoted(a, b)
    return contractions.tensordot(x, y, axes if isinstance(axes, int | np.integer) else tuple(axes))


@implements(np.diff)
def _diff(a: Tensor, n: int = 1, axis: int = -1) -> Any:
    return a.diff(n, axis)


@implements(np.outer)
def _outer(a: Any, b: Any) -> Any:
    x, y = promoted(a, b)
    return x.reshape(-1, 1) * y.reshape(1, -1)


@implements(np.where)
def _where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        raise LeaveToNumpyError
    mask = cast(as_tensor(condition), dtypes.bool)
    return ternary.where(mask, *promoted(*choices, read=as_operand))


@implements(np.clip)
def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    limits = [limit for limit in (a_min, a_max) if limit is not None]
    x, *limits = promoted(as_tensor(a), *limits, read=as_operand)
    low = None if a_min is None else limits[0]
    return as_ordered(x).clip(low, None if a_max is None else limits[-1])


@implements(np.round, np.around)
def _round(a: Any, decimals: int = 0) -> Any:
    x = as_tensor(a)
    if decimals != 0 or x.dtype.kind == "b":
        raise LeaveToNumpyError
    return x.round()


def _add_sort(function: Any, sort: Any) -> None:
    @implements(function)
    def ordering(a: Tensor, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
        """Ours is stable, which serves for every kind."""
        x = as_ordered(a)
        return sort(x.flatten()) if axis is None else sort(x, axis=axis)


_add_sort(np.sort, sorting.sort)
_add_sort(np.argsort, sorting.argsort)


@implements(np.searchsorted)
def _searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    ordered, sought = map(as_ordered, promoted(a, v))
    return sets.searchsorted(ordered, sought, side)


@implements(np.isin)
def _isin(element: Any, test_elements: Any, *, invert: bool = False) -> Any:
    x, tests = as_tensor(element), as_tensor(test_elements)
    if x.dtype.kind in "iu" and tests.dtype.kind in "iu":  # float64 would confuse large ones
        return sets.isin(x, tests, invert=invert)
    return sets.isin(*promoted(x, tests), invert=invert)
