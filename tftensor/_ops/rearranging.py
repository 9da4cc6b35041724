"""Copies that repeat, shift or mask a whole tensor."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

from .._base import Tensor
from .._capturing import is_capturing
from .._native import standard
from .._native.calls import Layout
from .._native.marshal import ShapeLike, as_tuple, c_axes, c_axis, c_shape
from ..autograd._graph import PartialGradient
from ..autograd._primitive import LAYOUT, Primitive, Vjp, Y, apply, is_recorded
from .arguments import resolve_axis
from .creation import arange
from .operands import Operand, as_indices, as_tensor
from .selection import into_positions, take

__all__ = ["repeat", "roll", "tile", "tril", "triu"]

_IN_ORDER = c_axes(range(8))[1]


def _untiled(g: Tensor, layout: Layout, *counts: Any) -> Tensor:
    """One axis at a time, which keeps the rank within its limit."""
    if g.numel() == 0:
        return g.new_zeros(layout.shape)
    wanted, tiled = (1,) * (g.ndim - len(layout.shape)) + tuple(layout.shape), g.shape
    for axis, (n, length) in enumerate(zip(wanted, tiled, strict=True)):
        if n != length:
            g = g.reshape(math.prod(wanted[:axis]), length // n, -1).sum(1)
    return g.reshape(layout.shape)


_TILE = Primitive("tile", standard.tile, Vjp(_untiled, LAYOUT), takes_complex=True)


def tile(x: Operand, /, dims: ShapeLike, *more: SupportsIndex) -> Tensor:
    """The whole of x so many times along each axis, counted from the last.

    >>> tft.tensor([1, 2]).tile(2, 2).tolist()
    [[1, 2, 1, 2], [1, 2, 1, 2]]
    """
    return apply(_TILE, (as_tensor(x),), *c_shape(dims, more))


def _unrepeated(g: Tensor, layout: Layout, repeats: Tensor, axis: int) -> PartialGradient:
    return into_positions(g, repeat(arange(layout.shape[axis], device=g.device), repeats), axis)


_REPEAT = Primitive("repeat", standard.repeat, Vjp(_unrepeated, LAYOUT, Y), None, keeps_half=True)


def repeat(x: Operand, repeats: Operand, /, axis: SupportsIndex | None = None) -> Tensor:
    """Each position of an axis, or each element, so many times: one count for all or for each.

    >>> tft.repeat([1, 2], 2).tolist()
    [1, 1, 2, 2]
    """
    source = as_tensor(x)
    if axis is None:
        source, axis = source.flatten(), 0
    counts = as_indices(repeats, source)
    if is_capturing() and is_recorded(source):  # a graph of the rule could not read the counts
        length = source.shape[resolve_axis("repeat", axis, source.ndim)]
        return take(source, repeat(arange(length, device=source.device), counts), axis=axis)
    return apply(_REPEAT, (source, counts), c_axis(axis))


def _unrolled(g: Tensor, shifts: Sequence[int]) -> Tensor:
    return roll(g, [-shift for shift in shifts], range(g.ndim))


_ROLL = Primitive(
    "roll",
    lambda x, shifts: standard.roll(x, *c_shape(shifts), _IN_ORDER),
    Vjp(_unrolled),
    keeps_half=True,
)


def roll(x: Operand, /, shift: ShapeLike, axis: ShapeLike | None = None) -> Tensor:
    """Shift along axes, or as if flattened. What leaves at one end comes back at the other."""
    source = as_tensor(x)
    if axis is None:
        return roll(source.flatten(), shift, 0).reshape(source.shape)
    steps, axes = as_tuple(shift), as_tuple(axis)
    if len(steps) not in (1, len(axes)):
        raise ValueError(f"roll: {len(steps)} shifts were given for {len(axes)} axes")
    totals = [0] * source.ndim
    for step, position in zip(steps * len(axes), axes, strict=False):
        totals[resolve_axis("roll", position, source.ndim)] += operator.index(step)
    shifts = [total % (dim or 1) for total, dim in zip(totals, source.shape, strict=True)]
    return apply(_ROLL, (source,), shifts)


_TRIL = Primitive("tril", standard.tril, Vjp(lambda g, k: tril(g, k)), keeps_half=True)
_TRIU = Primitive("triu", standard.triu, Vjp(lambda g, k: triu(g, k)), keeps_half=True)


def tril(x: Operand, /, k: SupportsIndex = 0) -> Tensor:
    """A copy with zeros above diagonal k of the last two axes. A positive k is above the main."""
    return apply(_TRIL, (as_tensor(x),), standard.c_diagonal(k))


def triu(x: Operand, /, k: SupportsIndex = 0) -> Tensor:
    """A copy with zeros below diagonal k of the last two axes. A positive k is above the main."""
    return apply(_TRIU, (as_tensor(x),), standard.c_diagonal(k))
