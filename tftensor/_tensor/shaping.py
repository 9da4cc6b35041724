"""More views: other orders of the axes, and parts of one axis."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, SupportsIndex, cast

from .._native import standard
from .._native.marshal import ShapeLike, c_axes, c_axis, spread
from ..errors import ShapeError
from .axes import along, resolve_axes, resolve_axis
from .base import TensorBase, result
from .recording import differentiable

if TYPE_CHECKING:
    from .tensor import Tensor


def _strides_allow(x: TensorBase, shape: tuple[int, ...]) -> bool:
    """Whether no axis of the new shape spans a break between two of the old."""
    boundaries = set(itertools.accumulate(shape, operator.mul))
    axes = [(dim, stride) for dim, stride in zip(x.shape, x.strides, strict=True) if dim != 1]
    leading = 1
    for (dim, stride), (next_dim, next_stride) in itertools.pairwise(axes):
        leading *= dim
        if stride != next_dim * next_stride and leading not in boundaries:
            return x.size == 0
    return True


class ShapingMethods(TensorBase):
    __slots__ = ()

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    def view(self, shape: ShapeLike, *more: SupportsIndex) -> Tensor:
        """As `reshape`, but a ShapeError where that would copy."""
        x = cast("Tensor", self)
        # A broadcast always reshapes without a copy, so this only resolves the -1.
        wanted = x.new_empty(()).expand(x.shape).reshape(shape, *more).shape
        if not _strides_allow(x, wanted):
            raise ShapeError(
                f"reshape: shape {x.shape} with strides {x.strides} needs a copy to become {wanted}"
            )
        return x.reshape(wanted)

    def view_as(self, other: TensorBase) -> Tensor:
        """`view` with the other's shape."""
        return self.view(other.shape)

    def reshape_as(self, other: TensorBase) -> Tensor:
        """`reshape` to the other's shape."""
        return cast("Tensor", self).reshape(other.shape)

    def expand_as(self, other: TensorBase) -> Tensor:
        """`expand` to the other's shape."""
        return cast("Tensor", self).expand(other.shape)

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise ShapeError(f"matrix_transpose: needs two axes or more, not shape {self.shape}")
        return cast("Tensor", self).transpose(-2, -1)

    @mT.setter
    def mT(self, values: Tensor) -> None:
        self.mT.copy_(values)

    def t(self) -> Tensor:
        """`T`, for rank 2 or less."""
        if self.ndim > 2:
            raise ShapeError(f"t: needs two axes or fewer, not shape {self.shape}; use mT or T")
        return cast("Tensor", self).T

    def movedim(self, source: ShapeLike, destination: ShapeLike) -> Tensor:
        """A view with some axes in new positions, and the rest in their old order.

        >>> tft.zeros((2, 3, 4)).movedim(0, -1).shape
        (3, 4, 2)
        """
        moved = resolve_axes("moveaxis", spread(source), self.ndim)
        places = resolve_axes("moveaxis", spread(destination), self.ndim)
        if len(moved) != len(places):
            raise ValueError(f"moveaxis: {len(moved)} axes have {len(places)} destinations")
        order = [axis for axis in range(self.ndim) if axis not in moved]
        for place, axis in sorted(zip(places, moved, strict=True)):
            order.insert(place, axis)
        return cast("Tensor", self).permute(order)

    moveaxis = movedim

    def flip(self, dims: ShapeLike | None = None, *more: SupportsIndex) -> Tensor:
        """A view with the elements reversed along those axes, or along all.

        >>> tft.arange(4).reshape(2, 2).flip(1).tolist()
        [[1, 0], [3, 2]]
        """
        return self._flipped(spread(dims, more) if more else dims)

    @differentiable("flip")
    def _flipped(self, dims: ShapeLike | None) -> Tensor:
        return result(standard.flip(self._handle, *c_axes(dims)))

    @differentiable("diagonal")
    def diagonal(
        self, offset: SupportsIndex = 0, dim1: SupportsIndex = 0, dim2: SupportsIndex = 1
    ) -> Tensor:
        """A view whose last axis is a diagonal of two axes. A positive offset lies above the main.

        >>> tft.arange(9).reshape(3, 3).diagonal(1).tolist()
        [1, 5]
        """
        return result(
            standard.diagonal(self._handle, standard.c_diagonal(offset), c_axis(dim1), c_axis(dim2))
        )

    def narrow(self, dim: SupportsIndex, start: SupportsIndex, length: SupportsIndex) -> Tensor:
        """A view of `length` positions of one axis, from `start`."""
        axis = resolve_axis("narrow", dim, self.ndim)
        first, count, size = operator.index(start), operator.index(length), self.shape[axis]
        first += size if first < 0 else 0
        if not 0 <= first <= first + count <= size:
            raise IndexError(f"narrow: {count} positions from {start} do not fit an axis of {size}")
        return cast("Tensor", self)[along(axis, slice(first, first + count))]

    def unbind(self, dim: SupportsIndex = 0) -> tuple[Tensor, ...]:
        """A view of each position of one axis, without that axis."""
        x, axis = cast("Tensor", self), resolve_axis("unstack", dim, self.ndim)
        return tuple(x[along(axis, position)] for position in range(x.shape[axis]))

    def split(self, split_size: ShapeLike, dim: SupportsIndex = 0) -> tuple[Tensor, ...]:
        """Views of pieces of one axis: of one size, which the last may fall short of, or of each.

        >>> [piece.tolist() for piece in tft.arange(5).split(2)]
        [[0, 1], [2, 3], [4]]
        """
        x, axis = cast("Tensor", self), resolve_axis("split", dim, self.ndim)
        length = x.shape[axis]
        if isinstance(split_size, Sequence) or getattr(split_size, "ndim", 0) > 0:
            sizes = [operator.index(size) for size in spread(split_size)]
            if sum(sizes) != length or min(sizes, default=0) < 0:
                raise ShapeError(f"split: the sizes {sizes} do not make up an axis of {length}")
            cuts = [0, *itertools.accumulate(sizes)]
        else:
            size = operator.index(split_size)
            if size < 1:
                raise ValueError(f"split: the size must be positive, not {size}")
            cuts = [0, *range(size, length, size), length]
        return tuple(x[along(axis, slice(*bounds))] for bounds in itertools.pairwise(cuts))

    def chunk(self, chunks: SupportsIndex, dim: SupportsIndex = 0) -> tuple[Tensor, ...]:
        """`split` by the smallest size that gives no more than that many pieces."""
        count, length = operator.index(chunks), self.shape[resolve_axis("chunk", dim, self.ndim)]
        if count < 1:
            raise ValueError(f"chunk: the number of chunks must be positive, not {count}")
        return self.split(-(-length // count) if length else [0] * count, dim)
