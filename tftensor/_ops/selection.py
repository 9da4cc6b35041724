"""Picking elements by position or by mask, and saying where they are."""

from __future__ import annotations

from typing import SupportsIndex

from .. import dtypes
from .._base import Tensor, result
from .._native import standard
from .._native.calls import Layout
from .._native.marshal import ShapeLike, c_axes, c_axis, c_flag
from ..autograd._graph import PartialGradient
from ..autograd._primitive import LAYOUT, Primitive, Vjp, Y, apply
from ..errors import ShapeError
from .arguments import along, either, resolve_axis
from .creation import arange
from .indexing import add_at
from .operands import Operand, T, as_indices, as_tensor
from .ternary import where, where_

__all__ = ["count_nonzero", "nonzero", "take", "take_along_axis"]


def into_positions(g: Tensor, indices: Tensor, axis: int) -> PartialGradient:
    return PartialGradient(lambda whole: add_at(whole, along(axis, indices), g))


def into_positions_along(g: Tensor, layout: Layout, indices: Tensor, axis: int) -> PartialGradient:
    rank = len(layout.shape)
    key = [
        indices if i == axis % rank else arange(n, device=g.device)[(..., *[None] * (rank - 1 - i))]
        for i, n in enumerate(layout.shape)
    ]
    return PartialGradient(lambda whole: add_at(whole, tuple(key), g))


_TAKE = Primitive("take", standard.take, Vjp(into_positions, Y), None, keeps_half=True)
_TAKE_ALONG_AXIS = Primitive(
    "take_along_axis",
    standard.take_along_axis,
    Vjp(into_positions_along, LAYOUT, Y),
    None,
    keeps_half=True,
)


def take(x: Operand, /, index: Operand, axis: SupportsIndex | None = None) -> Tensor:
    """Those positions of one axis, or of x flattened. A negative one counts from the end.

    >>> tft.tensor([[1, 2], [3, 4]]).take([0, -1]).tolist()
    [1, 4]
    """
    source = as_tensor(x)
    if axis is None:
        source, axis = source.flatten(), 0
    return apply(_TAKE, (source, as_indices(index, source)), c_axis(axis))


def index_select(x: Tensor, /, dim: SupportsIndex, index: Operand) -> Tensor:
    """Those positions of one axis, which is kept even for an index of rank 0."""
    indices = as_indices(index, x)
    if indices.ndim > 1:
        raise ShapeError(f"index_select: the index must be a vector, not {indices.shape}")
    return take(x, indices.flatten(), c_axis(dim))


def take_along_axis(x: Operand, indices: Operand, /, axis: SupportsIndex | None = -1) -> Tensor:
    """Along one axis, the positions that `indices` has there. The other axes broadcast."""
    source = as_tensor(x)
    positions = as_indices(indices, source)
    if axis is None:
        return take(source, positions.flatten())
    return apply(_TAKE_ALONG_AXIS, (source, positions), c_axis(axis))


def gather(x: Tensor, /, dim: SupportsIndex, index: Operand) -> Tensor:
    """As `take_along_dim`, but the result has the index's shape: nothing broadcasts."""
    axis, indices = resolve_axis("gather", dim, x.ndim), as_indices(index, x)
    used = [*indices.shape[:axis], x.shape[axis], *indices.shape[axis + 1 :]]
    if indices.ndim != x.ndim or any(a > b for a, b in zip(used, x.shape, strict=True)):
        raise ShapeError(
            f"gather: an index of shape {indices.shape} must have the rank of {x.shape}, "
            f"and be no longer but on axis {axis}"
        )
    return take_along_axis(x[tuple(map(slice, used))], indices, axis)


def _kept_and_filler(x: Tensor, mask: Operand, value: Operand) -> tuple[Tensor, Operand]:
    filled = as_indices(mask, x)
    if filled.dtype != dtypes.bool:
        raise TypeError(f"masked_fill: the mask must be bool, not {filled.dtype}")
    if type(value) in (int, float) and x.dtype.kind == "f":
        return ~filled, value
    filler = value if isinstance(value, Tensor) else x.new_tensor(value)
    return ~filled, filler.astype(x.dtype, copy=False)


def masked_fill(x: Tensor, /, mask: Operand, value: Operand) -> Tensor:
    """A copy with the value, cast to this dtype, wherever the bool mask holds.

    >>> x = tft.tensor([1, -2])
    >>> x.masked_fill(x < 0, 0).tolist()
    [1, 0]
    """
    kept, filler = _kept_and_filler(x, mask, value)
    return where(kept, x, filler)


def masked_fill_(x: T, /, mask: Operand, value: Operand) -> T:
    """`masked_fill` in place. Returns this tensor."""
    return where_(x, *_kept_and_filler(x, mask, value))


def nonzero_positions(x: Tensor) -> Tensor:
    """A row for each axis."""
    if x.ndim == 0:
        raise ShapeError("nonzero: a tensor of rank 0 has no positions")
    return result(standard.nonzero(x._handle), x)


def nonzero(x: Operand, /) -> tuple[Tensor, ...]:
    """For each axis, the int64 positions of the elements other than zero, in row-major order.

    >>> [positions.tolist() for positions in tft.nonzero([[0, 5], [7, 9]])]
    [[0, 1, 1], [1, 0, 1]]
    """
    return tuple(nonzero_positions(as_tensor(x)))


def count_nonzero(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False,
) -> Tensor:  # fmt: skip
    """How many elements are other than zero, along some axes or all, as int64."""
    source, keep = as_tensor(x), c_flag(keepdims or keepdim, "keepdims")
    return result(standard.count_nonzero(source._handle, *c_axes(either(dim, axis)), keep), source)
