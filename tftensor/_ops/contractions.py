"""Sums of products over chosen axes."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

from .._base import Tensor, result
from .._native import calls, standard
from .._native.calls import Layout
from .._native.marshal import ShapeLike, as_axes, as_tuple, c_axes, c_axis
from ..autograd._primitive import LAYOUT, POSITION, Primitive, Vjp, X, Y, apply
from ..errors import AxisError
from .arguments import from_zero
from .copies import copied_to
from .operands import Operand, as_tensor, as_tensors, widened
from .parsing import is_number

__all__ = ["dot", "tensordot", "vecdot"]

_dot = calls.fast("dot", gil=True)


def _contracted(
    g: Tensor, own: Layout, axes: Any, partner: Tensor, partner_axes: Any, is_first: bool
) -> Tensor:
    """For the operand of that layout, in a sum of products over its axes and its partner's."""
    shape = own.shape
    axes, partner_axes = from_zero(axes, len(shape)), from_zero(partner_axes, partner.ndim)
    free = [axis for axis in range(len(shape)) if axis not in axes]
    partner_free = [axis for axis in range(partner.ndim) if axis not in partner_axes]
    rows, columns = (math.prod(shape[axis] for axis in group) for group in (free, axes))
    inner = math.prod(partner.shape[axis] for axis in partner_free)
    left = g.reshape(rows, inner) if is_first else g.reshape(inner, rows).T
    product = left @ partner.permute([*partner_free, *partner_axes]).reshape(inner, columns)
    order = [*free, *axes]
    unfolded = product.reshape([shape[axis] for axis in order])
    return unfolded.permute([order.index(axis) for axis in range(len(shape))])


def _dot_by_left(g: Tensor, own: Layout, other: Tensor) -> Tensor:
    if not own.shape or not other.ndim:
        return widened(g) * other
    return _contracted(g, own, [-1], other, [max(other.ndim - 2, 0)], True)


def _dot_by_right(g: Tensor, own: Layout, x: Tensor) -> Tensor:
    if not own.shape or not x.ndim:
        return widened(g) * x
    return _contracted(g, own, [max(len(own.shape) - 2, 0)], x, [-1], False)


_DOT = Primitive(
    "dot", _dot, Vjp(_dot_by_left, LAYOUT, Y), Vjp(_dot_by_right, LAYOUT, X), keeps_half=True
)


def dot(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """As NumPy's `dot`: sums over the last axis of x and the other's second to last."""
    if out is not None:
        return copied_to(out, dot(x, other), "dot")
    if not isinstance(x, Tensor) or not isinstance(other, Tensor):
        left = as_tensor(x, other)
        return left * other if is_number(other) else dot(left, as_tensor(other, left))
    if x._node is other._node is x._aliases.node is other._aliases.node is None:
        return result(_dot(x._handle, other._handle), x)
    return apply(_DOT, (x, other))


_TENSORDOT = Primitive(
    "tensordot",
    lambda a, b, left, right: standard.tensordot(a, b, *c_axes(left), c_axes(right)[1]),
    Vjp(lambda g, own, b, left, right: _contracted(g, own, left, b, right, True), LAYOUT, Y),
    Vjp(lambda g, own, a, left, right: _contracted(g, own, right, a, left, False), LAYOUT, X),
    keeps_half=True,
)


def tensordot(x1: Operand, x2: Operand, /, axes: SupportsIndex | Sequence[ShapeLike] = 2) -> Tensor:
    """Sums products over so many last axes of x1 and first of x2, or over two lists of axes.

    The other axes of x1 come first in the result, and then those of x2.

    >>> tft.tensordot(tft.ones((2, 3)), tft.ones((4, 3)), axes=([1], [1])).shape
    (2, 4)
    """
    a, b = as_tensors(x1, x2)
    if not isinstance(axes, Sequence):
        count = operator.index(axes)
        if not 0 <= count <= min(a.ndim, b.ndim):
            raise AxisError(f"tensordot: cannot sum over {count} axes of {a.shape} and {b.shape}")
        return apply(_TENSORDOT, (a, b), range(-count, 0), range(count))
    lists = [as_tuple(each) for each in axes]
    if len(lists) != 2 or len(lists[0]) != len(lists[1]):
        raise ValueError(f"tensordot: axes must be a count or two lists of one length, not {axes}")
    return apply(_TENSORDOT, (a, b), *map(as_axes, lists))


def _vecdot_rule(g: Tensor, own: Layout, position: int, partner: Tensor, axis: int) -> Tensor:
    """Each operand counts the axis in its own rank."""
    from_end = axis % len(own.shape) - len(own.shape)
    if g.dtype.kind == "c":  # the first operand is conjugated in the product
        g, partner = g if position else g.conj(), partner.conj()
    return (g.unsqueeze(-1) * partner.movedim(axis, -1)).movedim(-1, from_end)


_VECDOT = Primitive(
    "vecdot",
    standard.vecdot,
    Vjp(_vecdot_rule, LAYOUT, POSITION, Y),
    Vjp(_vecdot_rule, LAYOUT, POSITION, X),
    takes_complex=True,
)


def vecdot(x1: Operand, x2: Operand, /, *, axis: SupportsIndex = -1) -> Tensor:
    """The sum of conj(x1) * x2 along an axis. The other axes broadcast.

    >>> tft.vecdot([[1, 2], [3, 4]], [10, 1]).tolist()
    [12, 34]
    """
    return apply(_VECDOT, as_tensors(x1, x2), c_axis(axis))
