"""Views of parts of a tensor."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

from .._base import Tensor
from .._native import standard
from .._native.marshal import ShapeLike, as_tuple, c_axis, c_count
from ..autograd._graph import PartialGradient
from ..autograd._primitive import Gives, Primitive, Vjp, apply
from ..errors import ShapeError
from .arguments import along, resolve_axis
from .creation import arange
from .indexing import add_at
from .operands import Operand, as_tensor

__all__ = ["unstack"]


def _into_diagonal(g: Tensor, *which: Any) -> PartialGradient:
    return PartialGradient(lambda whole: diagonal(whole, *which).add_(g))


_DIAGONAL = Primitive("diagonal", standard.diagonal, Vjp(_into_diagonal), gives=Gives.VIEW)


def diagonal(
    x: Tensor, /, offset: SupportsIndex = 0, dim1: SupportsIndex = 0, dim2: SupportsIndex = 1
) -> Tensor:
    """A view whose last axis is a diagonal of two axes. A positive offset lies above the main.

    >>> tft.arange(9).reshape(3, 3).diagonal(1).tolist()
    [1, 5]
    """
    return apply(_DIAGONAL, (x,), standard.c_diagonal(offset), c_axis(dim1), c_axis(dim2))


def _into_windows(g: Tensor, axis: int, size: int, step: int) -> PartialGradient:
    starts = arange(g.shape[axis], device=g.device) * step
    key = along(axis, starts[:, None] + arange(size, device=g.device))
    return PartialGradient(lambda whole: add_at(whole, key, g.movedim(-1, axis + 1)))


_SLIDING_WINDOWS = Primitive(
    "sliding_windows", standard.sliding_windows, Vjp(_into_windows), gives=Gives.BROADCAST
)


def unfold(
    x: Tensor, /, dimension: SupportsIndex, size: SupportsIndex, step: SupportsIndex
) -> Tensor:
    """A view of every step-th run of `size` positions of one axis, each along a new last axis.

    Where the runs overlap, it cannot be written to.

    >>> tft.arange(5).unfold(0, 3, 2).tolist()
    [[0, 1, 2], [2, 3, 4]]
    """
    counts = c_count(size, 63, "unfold: the size"), c_count(step, 63, "unfold: the step")
    return apply(_SLIDING_WINDOWS, (x,), resolve_axis("unfold", dimension, x.ndim), *counts)


def unstack(x: Operand, /, axis: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """A view of each position of one axis, without that axis."""
    whole = as_tensor(x)
    axis = resolve_axis("unstack", axis, whole.ndim)
    return tuple(whole[along(axis, position)] for position in range(whole.shape[axis]))


def narrow(x: Tensor, /, dim: SupportsIndex, start: SupportsIndex, length: SupportsIndex) -> Tensor:
    """A view of `length` positions of one axis, from `start`."""
    axis = resolve_axis("narrow", dim, x.ndim)
    first, count, size = operator.index(start), operator.index(length), x.shape[axis]
    first += size if first < 0 else 0
    if not 0 <= first <= first + count <= size:
        raise IndexError(f"narrow: {count} positions from {start} do not fit an axis of {size}")
    return x[along(axis, slice(first, first + count))]


def split(x: Tensor, /, split_size: ShapeLike, dim: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """Views of pieces of one axis: of one size, which the last may fall short of, or of each.

    >>> [piece.tolist() for piece in tft.arange(5).split(2)]
    [[0, 1], [2, 3], [4]]
    """
    axis = resolve_axis("split", dim, x.ndim)
    length = x.shape[axis]
    if isinstance(split_size, Sequence) or getattr(split_size, "ndim", 0) > 0:
        sizes = [operator.index(size) for size in as_tuple(split_size)]
        if sum(sizes) != length or min(sizes, default=0) < 0:
            raise ShapeError(f"split: the sizes {sizes} do not make up an axis of {length}")
        cuts = [0, *itertools.accumulate(sizes)]
    else:
        size = operator.index(split_size)
        if size < 1:
            raise ValueError(f"split: the size must be positive, not {size}")
        cuts = [0, *range(size, length, size), length]
    return tuple(x[along(axis, slice(*bounds))] for bounds in itertools.pairwise(cuts))


def chunk(x: Tensor, /, chunks: SupportsIndex, dim: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """`split` by the smallest size that gives no more than that many pieces."""
    count, length = operator.index(chunks), x.shape[resolve_axis("chunk", dim, x.ndim)]
    if count < 1:
        raise ValueError(f"chunk: the number of chunks must be positive, not {count}")
    return split(x, -(-length // count) if length else [0] * count, dim)
