"""Copies that join, repeat, shift or mask whole tensors."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, SupportsIndex, cast

from .._native import standard
from .._native.marshal import ShapeLike, c_axes, c_axis, c_count, c_shape, spread
from ..errors import ShapeError
from .axes import resolve_axis
from .base import TensorBase, result
from .importing import Operand, beside, share
from .recording import differentiable
from .selecting import as_indices

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor

_IN_ORDER = c_axes(range(8))[1]


@differentiable("concat")
def concat(tensors: Sequence[TensorBase], axis: SupportsIndex) -> Tensor:
    return result(standard.join("concat", [part._handle for part in tensors], c_axis(axis)))


@differentiable("stack")
def stack(tensors: Sequence[TensorBase], axis: SupportsIndex) -> Tensor:
    return result(standard.join("stack", [part._handle for part in tensors], c_axis(axis)))


@differentiable("repeat")
def _repeat(x: TensorBase, repeats: TensorBase, axis: SupportsIndex) -> Tensor:
    return result(standard.repeat(x._handle, repeats._handle, c_axis(axis)))


@differentiable("roll")
def _roll(x: TensorBase, shifts: Sequence[int]) -> Tensor:
    """One shift for each axis."""
    return result(standard.roll(x._handle, *c_shape(shifts), _IN_ORDER))


@differentiable("diff")
def _diff(x: TensorBase, axis: SupportsIndex, order: int) -> Tensor:
    return result(standard.diff(x._handle, c_axis(axis), order))


def _edge(x: Tensor, values: Operand, axis: int) -> Tensor:
    """What `diff` joins to an end of the axis. One number stands for a whole layer."""
    if isinstance(values, Sequence) or getattr(values, "ndim", 0) > 0:
        is_tensor = isinstance(values, TensorBase)
        return cast("Tensor", values) if is_tensor else result(share(beside(values, [x])))
    return x.new_zeros([*x.shape[:axis], 1, *x.shape[axis + 1 :]]) + values


class ArrangingMethods(TensorBase):
    __slots__ = ()

    @differentiable("tile")
    def tile(self, dims: ShapeLike, *more: SupportsIndex) -> Tensor:
        """The whole tensor so many times along each axis, counted from the last.

        >>> tft.tensor([1, 2]).tile(2, 2).tolist()
        [[1, 2, 1, 2], [1, 2, 1, 2]]
        """
        return result(standard.tile(self._handle, *c_shape(dims, more)))

    def repeat(self, repeats: ShapeLike, *more: SupportsIndex) -> Tensor:
        """As in PyTorch, `tile` with a count for every axis. NumPy's is `repeat_interleave`."""
        counts = spread(repeats, more)
        if len(counts) < self.ndim:
            raise ShapeError(
                f"repeat: shape {self.shape} needs a count for each axis, not {counts}; "
                "to repeat each element, use repeat_interleave"
            )
        return self.tile(counts)

    def repeat_interleave(self, repeats: Operand, dim: SupportsIndex | None = None) -> Tensor:
        """Each position of an axis, or each element, so many times: one count for all or for each.

        >>> tft.tensor([1, 2]).repeat_interleave([2, 3]).tolist()
        [1, 1, 2, 2, 2]
        """
        x, counts = cast("Tensor", self), as_indices(repeats, self)
        return _repeat(x.flatten(), counts, 0) if dim is None else _repeat(x, counts, dim)

    def roll(self, shifts: ShapeLike, dims: ShapeLike | None = None) -> Tensor:
        """Shift along axes, or as if flattened. What leaves at one end comes back at the other.

        >>> tft.arange(4).roll(1).tolist()
        [3, 0, 1, 2]
        """
        x = cast("Tensor", self)
        if dims is None:
            return x.flatten().roll(shifts, 0).reshape(x.shape)
        steps, axes = spread(shifts), spread(dims)
        if len(steps) not in (1, len(axes)):
            raise ValueError(f"roll: {len(steps)} shifts were given for {len(axes)} axes")
        totals = [0] * x.ndim
        for step, axis in zip(steps * len(axes), axes, strict=False):
            totals[resolve_axis("roll", axis, x.ndim)] += operator.index(step)
        return _roll(x, [total % (dim or 1) for total, dim in zip(totals, x.shape, strict=True)])

    @differentiable("tril")
    def tril(self, diagonal: SupportsIndex = 0) -> Tensor:
        """A copy with zeros above a diagonal of the last two axes.

        >>> tft.ones((2, 2)).tril().tolist()
        [[1.0, 0.0], [1.0, 1.0]]
        """
        return result(standard.tril(self._handle, standard.c_diagonal(diagonal)))

    def tril_(self, diagonal: SupportsIndex = 0) -> Self:
        """`tril` in place. Returns this tensor."""
        cast("Tensor", self).copy_(self.tril(diagonal))
        return self

    @differentiable("triu")
    def triu(self, diagonal: SupportsIndex = 0) -> Tensor:
        """A copy with zeros below a diagonal of the last two axes."""
        return result(standard.triu(self._handle, standard.c_diagonal(diagonal)))

    def triu_(self, diagonal: SupportsIndex = 0) -> Self:
        """`triu` in place. Returns this tensor."""
        cast("Tensor", self).copy_(self.triu(diagonal))
        return self

    def diff(
        self,
        n: SupportsIndex = 1,
        dim: SupportsIndex = -1,
        prepend: Operand | None = None,
        append: Operand | None = None,
    ) -> Tensor:
        """Each element less the one before it, n times over, after joining values to either end.

        >>> tft.tensor([1, 4, 9]).diff(prepend=0).tolist()
        [1, 3, 5]
        """
        x, axis = cast("Tensor", self), resolve_axis("diff", dim, self.ndim)
        order = c_count(n, 63, "diff: n")
        parts = [_edge(x, part, axis) for part in (prepend, x, append) if part is not None]
        return _diff(concat(parts, axis) if len(parts) > 1 else x, axis, order)
