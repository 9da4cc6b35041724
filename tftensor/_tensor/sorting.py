"""Sorting and running totals."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, SupportsIndex, cast

from .._native import sorting
from .._native.marshal import DtypeLike, c_axis, c_flag
from .base import TensorBase, result
from .importing import Operand, optional_dtype, share
from .options import either
from .recording import differentiable

if TYPE_CHECKING:
    from .tensor import Tensor


@differentiable("sort")
def sorted_values(x: Operand, axis: int, descending: bool, stable: bool) -> Tensor:
    return result(sorting.sort(share(x), axis, c_flag(descending, "descending"), stable))


@differentiable("argsort")
def sorted_positions(x: Operand, axis: int, descending: bool, stable: bool) -> Tensor:
    return result(sorting.argsort(share(x), axis, c_flag(descending, "descending"), stable))


@differentiable("cumulative_sum")
def running_sums(x: Operand, axis: int, dtype: DtypeLike | None, include_initial: bool) -> Tensor:
    return result(sorting.cumulative_sum(share(x), axis, optional_dtype(dtype), include_initial))


@differentiable("cumulative_prod")
def running_products(
    x: Operand, axis: int, dtype: DtypeLike | None, include_initial: bool
) -> Tensor:
    return result(sorting.cumulative_prod(share(x), axis, optional_dtype(dtype), include_initial))


class SortResult(NamedTuple):
    """Sorted elements, and the positions along the axis that they came from."""

    values: Tensor
    indices: Tensor


class SortingMethods(TensorBase):
    __slots__ = ()

    def sort(
        self,
        dim: SupportsIndex | None = None,
        descending: bool = False,
        *,
        stable: bool = True,
        axis: SupportsIndex | None = None,
    ) -> SortResult:
        """The `values` in order along one axis, by default the last, and their `indices`.

        The tensor is left as it is. The function `sort` gives the values alone, in less time.

        >>> values, indices = tft.tensor([3, 1, 2]).sort()
        >>> values.tolist(), indices.tolist()
        ([1, 2, 3], [1, 2, 0])
        """
        arguments = self, _last_unless(either(dim, axis)), descending, stable
        return SortResult(sorted_values(*arguments), sorted_positions(*arguments))

    def argsort(
        self,
        dim: SupportsIndex | None = None,
        descending: bool = False,
        *,
        stable: bool = True,
        axis: SupportsIndex | None = None,
    ) -> Tensor:
        """The int64 positions that put the elements in order along an axis, by default the last."""
        return sorted_positions(self, _last_unless(either(dim, axis)), descending, stable)

    def cumsum(
        self,
        dim: SupportsIndex | None = None,
        *,
        dtype: DtypeLike | None = None,
        axis: SupportsIndex | None = None,
    ) -> Tensor:
        """The running sums along one axis, or without one, of the flattened elements.

        >>> tft.tensor([[1, 2], [3, 4]]).cumsum(0).tolist()
        [[1, 2], [4, 6]]
        """
        return running_sums(*_flat_unless(self, either(dim, axis)), dtype, False)

    def cumprod(
        self,
        dim: SupportsIndex | None = None,
        *,
        dtype: DtypeLike | None = None,
        axis: SupportsIndex | None = None,
    ) -> Tensor:
        """The running products along one axis, or without one, of the flattened elements."""
        return running_products(*_flat_unless(self, either(dim, axis)), dtype, False)


def _last_unless(axis: SupportsIndex | None) -> int:
    return -1 if axis is None else c_axis(axis)


def _flat_unless(x: TensorBase, axis: SupportsIndex | None) -> tuple[TensorBase, int]:
    return (cast("Tensor", x).flatten(), 0) if axis is None else (x, c_axis(axis))
