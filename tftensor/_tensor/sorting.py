"""Sorting and running totals."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, SupportsIndex

from .._native import calls, sorting
from .._native.handle import Handle
from .._native.marshal import DtypeLike, c_axis
from .base import TensorBase, result
from .importing import optional_dtype
from .options import either

if TYPE_CHECKING:
    from .tensor import Tensor


class Sorted(NamedTuple):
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
    ) -> Sorted:
        """The `values` in order along one axis, by default the last, and their `indices`.

        The tensor is left as it is. The function `sort` gives the values alone, in less time.

        >>> values, indices = tft.tensor([3, 1, 2]).sort()
        >>> values.tolist(), indices.tolist()
        ([1, 2, 3], [1, 2, 0])
        """
        arguments = self._handle, _last_unless(either(dim, axis)), descending, stable
        return Sorted(result(sorting.sort(*arguments)), result(sorting.argsort(*arguments)))

    def argsort(
        self,
        dim: SupportsIndex | None = None,
        descending: bool = False,
        *,
        stable: bool = True,
        axis: SupportsIndex | None = None,
    ) -> Tensor:
        """The int64 positions that put the elements in order along an axis, by default the last."""
        along = _last_unless(either(dim, axis))
        return result(sorting.argsort(self._handle, along, descending, stable))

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
        terms, along = _flat_unless(self._handle, either(dim, axis))
        return result(sorting.cumulative_sum(terms, along, optional_dtype(dtype), False))

    def cumprod(
        self,
        dim: SupportsIndex | None = None,
        *,
        dtype: DtypeLike | None = None,
        axis: SupportsIndex | None = None,
    ) -> Tensor:
        """The running products along one axis, or without one, of the flattened elements."""
        terms, along = _flat_unless(self._handle, either(dim, axis))
        return result(sorting.cumulative_prod(terms, along, optional_dtype(dtype), False))


def _last_unless(axis: SupportsIndex | None) -> int:
    return -1 if axis is None else c_axis(axis)


def _flat_unless(handle: Handle, axis: SupportsIndex | None) -> tuple[Handle, int]:
    return (calls.flatten(handle, 0, -1), 0) if axis is None else (handle, c_axis(axis))
