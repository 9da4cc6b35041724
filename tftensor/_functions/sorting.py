"""Sorting, searching, sets and running totals."""

import contextlib
from typing import Literal, NamedTuple, SupportsIndex

import numpy as np

from .. import dtypes
from .._native import calls, sorting
from .._native.handle import Handle
from .._native.marshal import DtypeLike, c_axis
from .._tensor.base import result
from .._tensor.importing import Operand, is_python_data, share
from .._tensor.recording import differentiable
from .._tensor.sorting import (
    SortResult,
    running_products,
    running_sums,
    sorted_positions,
    sorted_values,
)
from .._tensor.tensor import Tensor
from ..errors import AxisError
from .creation import asarray

__all__ = [
    "SortResult", "UniqueAllResult", "UniqueCountsResult", "UniqueInverseResult", "argsort",
    "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "isin", "searchsorted", "sort",
    "unique_all", "unique_counts", "unique_inverse", "unique_values",
]  # fmt: skip


def sort(
    x: Operand, /, *, axis: SupportsIndex = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """The elements in order along one axis. NaN counts as the largest, and every sort is stable.

    >>> tft.sort(tft.tensor([2.0, float("nan"), -1.0])).tolist()
    [-1.0, 2.0, nan]
    """
    return sorted_values(x, c_axis(axis), descending, stable)


def argsort(
    x: Operand, /, *, axis: SupportsIndex = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """The int64 positions that put the elements in the order of `sort`.

    >>> tft.argsort(tft.tensor([5, 7, 5]), descending=True).tolist()
    [1, 0, 2]
    """
    return sorted_positions(x, c_axis(axis), descending, stable)


_KINDS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def _beside(data: Operand, other: Handle) -> Handle:
    """Python numbers take the other operand's dtype if they fit it, and otherwise 64 bits."""
    if not is_python_data(data):
        return share(data)
    dtype = calls.layout_of(other).dtype
    try:
        kind = calls.layout_of(share(data)).dtype.kind
    except OverflowError:
        kind = np.asarray(data).dtype.kind.replace("O", "f")
    if _KINDS[kind] <= _KINDS[dtype.kind]:
        with contextlib.suppress(OverflowError):
            return share(data, dtype)
    widest = {"u": dtypes.uint64, "f": dtypes.float64, "c": dtypes.complex128}
    return share(data, widest.get(kind))


def _near(handle: Handle, data: Operand, other: Handle) -> Handle:
    """Python numbers go to the other operand's device."""
    return result(handle).to(result(other).device)._handle if is_python_data(data) else handle


def _compared(x1: Operand, x2: Operand) -> tuple[Handle, Handle]:
    if is_python_data(x1) and not is_python_data(x2):
        second = share(x2)
        return _near(_beside(x1, second), x1, second), second
    first = share(x1)
    return first, _near(_beside(x2, first), x2, first)


@differentiable("searchsorted")
def searchsorted(
    x1: Operand,
    x2: Operand,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: "Operand | None" = None,
) -> Tensor:
    """Where each of `x2` would go in the ascending vector `x1`: to the `side` of its equals.

    `sorter` holds the positions that put `x1` in order, if it is not.

    >>> tft.searchsorted(tft.tensor([1, 3, 3, 7]), [3, 8], side="right").tolist()
    [3, 4]
    """
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    vector, values = _compared(x1, x2)
    positions = None if sorter is None else _near(share(sorter), sorter, vector)
    return result(sorting.searchsorted(vector, values, side == "right", positions))


@differentiable("isin")
def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Tensor:
    """Whether each element of `x1` equals one of `x2`, or with `invert`, equals none.

    >>> tft.isin(tft.arange(4), [3, 1]).tolist()
    [False, True, False, True]
    """
    return result(sorting.isin(*_compared(x1, x2), invert))


class UniqueAllResult(NamedTuple):
    """The result of `unique_all`."""

    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCountsResult(NamedTuple):
    """The result of `unique_counts`."""

    values: Tensor
    counts: Tensor


class UniqueInverseResult(NamedTuple):
    """The result of `unique_inverse`."""

    values: Tensor
    inverse_indices: Tensor


def unique_values(x: Operand, /) -> Tensor:
    """The distinct elements, as an ascending vector. Each NaN is distinct, and -0 equals 0.

    >>> tft.unique_values(tft.tensor([[4, 1], [4, 2]])).tolist()
    [1, 2, 4]
    """
    return result(sorting.unique_values(share(x)))


def unique_counts(x: Operand, /) -> UniqueCountsResult:
    """The `values` of `unique_values`, and the `counts` of how often each occurs."""
    return UniqueCountsResult(*map(result, sorting.unique_counts(share(x))))


def unique_inverse(x: Operand, /) -> UniqueInverseResult:
    """The `values` of `unique_values`, and as `inverse_indices` each element's place among them."""
    return UniqueInverseResult(*map(result, sorting.unique_inverse(share(x))))


def unique_all(x: Operand, /) -> UniqueAllResult:
    """`values`, the flat `indices` where each first occurs, `inverse_indices` and `counts`.

    >>> [part.tolist() for part in tft.unique_all(tft.tensor([7, 2, 7]))]
    [[2, 7], [1, 0], [1, 0, 1], [1, 2]]
    """
    return UniqueAllResult(*map(result, sorting.unique_all(share(x))))


def _along(name: str, x: Operand, axis: SupportsIndex | None) -> tuple[Operand, int]:
    if axis is not None:
        return x, c_axis(axis)
    terms = asarray(x)
    if terms.ndim > 1:
        raise AxisError(f"{name}: an axis is needed for shape {terms.shape}")
    return terms if terms.ndim else terms.flatten(), 0


def cumulative_sum(
    x: Operand,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DtypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running sums along an axis, which a vector need not name, in the dtype of `sum`.

    >>> tft.cumulative_sum(tft.tensor([1, 2, 3]), include_initial=True).tolist()
    [0, 1, 3, 6]
    """
    return running_sums(*_along("cumulative_sum", x, axis), dtype, include_initial)


def cumulative_prod(
    x: Operand,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DtypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running products, with the options of `cumulative_sum`. The initial one is 1."""
    return running_products(*_along("cumulative_prod", x, axis), dtype, include_initial)


def cumsum(
    x: Operand,
    /,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
    dtype: DtypeLike | None = None,
) -> Tensor:
    """The running sums along one axis, or without one, of the flattened elements."""
    return asarray(x).cumsum(dim, axis=axis, dtype=dtype)


def cumprod(
    x: Operand,
    /,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
    dtype: DtypeLike | None = None,
) -> Tensor:
    """The running products along one axis, or without one, of the flattened elements."""
    return asarray(x).cumprod(dim, axis=axis, dtype=dtype)
