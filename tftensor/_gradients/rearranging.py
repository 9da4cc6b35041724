"""Gradients of views, copies and joins."""

import itertools
import math
from typing import Any

from .._tensor.tensor import Tensor
from .rules import Shape, along, axes_of, rule, same, sequence_rule


def _unpermuted(g: Tensor, order: Any) -> Tensor:
    axes = axes_of(order, g.ndim)
    return g.permute([axes.index(axis) for axis in range(g.ndim)])


def _on_diagonal(g: Tensor, x_shape: Shape, offset: int, dim1: int, dim2: int) -> Tensor:
    whole = g.new_zeros(x_shape)
    whole.diagonal(offset, dim1, dim2).copy_(g)
    return whole


rule("clone", "to", "expand", x=same)
rule("reshape", x=lambda g, x_shape: g.reshape(x_shape))
rule("T", x=lambda g: g.T)
rule("permute", x=_unpermuted)
rule("swap_axes", x=lambda g, first, second: g.transpose(first, second))
rule("flip", x=lambda g, dims: g.flip(dims))
rule("diagonal", x=_on_diagonal)


def _cut(g: Tensor, x_shape: list[Shape], axis: int) -> list[Tensor]:
    cuts = itertools.accumulate((shape[axis] for shape in x_shape), initial=0)
    return [g[along(axis, g.ndim, slice(*bounds))] for bounds in itertools.pairwise(cuts)]


def _untiled(g: Tensor, x_shape: Shape) -> Tensor:
    """One axis at a time, which keeps the rank within its limit."""
    if g.size == 0:
        return g.new_zeros(x_shape)
    wanted, tiled = (1,) * (g.ndim - len(x_shape)) + tuple(x_shape), g.shape
    for axis, (n, length) in enumerate(zip(wanted, tiled, strict=True)):
        if n != length:
            g = g.reshape(math.prod(wanted[:axis]), length // n, -1).sum(1)
    return g.reshape(x_shape)


def _undiffed(g: Tensor, x_shape: Shape, axis: int, order: int) -> Tensor:
    if g.size == 0:
        return g.new_zeros(x_shape)
    for _ in range(order):
        g = -g.diff(1, axis, prepend=0.0, append=0.0)
    return g


sequence_rule("concat", _cut)
sequence_rule("stack", lambda g, axis: g.unbind(axis))
rule("tile", x=_untiled)
rule("roll", x=lambda g, shifts: g.roll([-n for n in shifts], range(g.ndim)) if shifts else g)
rule("tril", x=lambda g, diagonal: g.tril(diagonal))
rule("triu", x=lambda g, diagonal: g.triu(diagonal))
rule("diff", x=_undiffed)
