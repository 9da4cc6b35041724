"""Gradients of matrix products."""

import math
from collections.abc import Sequence
from typing import Any

from .._tensor.tensor import Tensor
from .rules import Shape, axes_of, rule, same, zero


def _flipped(matrices: Tensor) -> Tensor:
    return matrices.T if matrices.ndim == 2 else matrices.transpose(-1, -2)


def _rows(batch: Tensor) -> Tensor:
    return batch if batch.ndim == 2 else batch.reshape(math.prod(batch.shape[:-1]), batch.shape[-1])


def _product_like(left: Tensor, right: Tensor, strides: Shape) -> Tensor:
    """Column-major if the operand that it is the gradient of is, as `weight.T` is."""
    if len(strides) == 2 and strides[0] < strides[1]:
        return (right.T @ left.T).T
    return left @ right


def _matmul_by_left(g: Tensor, x_shape: Shape, x_strides: Shape, other: Tensor) -> Tensor:
    if other.ndim == 1:
        return g.unsqueeze(-1) * other
    if len(x_shape) == 1:
        return (other @ g.unsqueeze(-1)).squeeze(-1)
    return _product_like(g, other.T, x_strides) if other.ndim == 2 else g @ _flipped(other)


def _matmul_by_right(g: Tensor, x: Tensor, other_shape: Shape, other_strides: Shape) -> Tensor:
    if x.ndim == 1:
        return g * x if len(other_shape) == 1 else x.unsqueeze(-1) * g.unsqueeze(-2)
    if len(other_shape) == 1:
        return g.flatten() @ _rows(x)
    if len(other_shape) == 2:  # one product, in the place of a batch of them and its sum
        return _product_like(_rows(x).T, _rows(g), other_strides)
    return _flipped(x) @ g


def _contracted(
    g: Tensor,
    shape: Shape,
    axes: Sequence[int],
    partner: Tensor,
    partner_axes: Sequence[int],
    is_first: bool,
) -> Tensor:
    """For the operand of that shape, in a sum of products over its axes and its partner's."""
    free = [axis for axis in range(len(shape)) if axis not in axes]
    partner_free = [axis for axis in range(partner.ndim) if axis not in partner_axes]
    rows, columns = (math.prod(shape[axis] for axis in group) for group in (free, axes))
    inner = math.prod(partner.shape[axis] for axis in partner_free)
    left = g.reshape(rows, inner) if is_first else g.reshape(inner, rows).T
    product = left @ partner.permute([*partner_free, *partner_axes]).reshape(inner, columns)
    order = [*free, *axes]
    unfolded = product.reshape([shape[axis] for axis in order])
    return unfolded.permute([order.index(axis) for axis in range(len(shape))])


def _dot_by_left(g: Tensor, x_shape: Shape, other: Any) -> Tensor:
    if not x_shape or not getattr(other, "ndim", 0):
        return g * other  # type: ignore[no-any-return]
    return _contracted(g, x_shape, [len(x_shape) - 1], other, [max(other.ndim - 2, 0)], True)


def _dot_by_right(g: Tensor, x: Tensor, other_shape: Shape) -> Tensor:
    if not other_shape or not x.ndim:
        return g * x
    return _contracted(g, other_shape, [max(len(other_shape) - 2, 0)], x, [x.ndim - 1], False)


def _tensordot_by_left(g: Tensor, x_shape: Shape, b: Tensor, a_axes: Any, b_axes: Any) -> Tensor:
    return _contracted(g, x_shape, axes_of(a_axes, len(x_shape)), b, axes_of(b_axes, b.ndim), True)


def _tensordot_by_right(g: Tensor, x: Tensor, b_shape: Shape, a_axes: Any, b_axes: Any) -> Tensor:
    return _contracted(g, b_shape, axes_of(b_axes, len(b_shape)), x, axes_of(a_axes, x.ndim), False)


def _vecdot(g: Tensor, shape: Shape, partner: Tensor, axis: Any) -> Tensor:
    """Each operand counts the axis in its own rank."""
    from_end = int(axis) % len(shape) - len(shape)
    return (g.unsqueeze(-1) * partner.movedim(axis, -1)).movedim(-1, from_end)


def _scaled(g: Tensor, factor: Any) -> Tensor:
    return g if factor == 1 else g * factor


def _addend(g: Tensor, beta: Any) -> Tensor:
    return zero(g) if beta == 0 else _scaled(g, beta)


rule("matmul", x=_matmul_by_left, other=_matmul_by_right)
rule("dot", x=_dot_by_left, other=_dot_by_right)
rule("tensordot", x=_tensordot_by_left, b=_tensordot_by_right)
rule(
    "vecdot",
    x=lambda g, x_shape, b, axis: _vecdot(g, x_shape, b, axis),
    b=lambda g, x, b_shape, axis: _vecdot(g, b_shape, x, axis),
)
rule(
    "addmm",
    x=_addend,
    mat1=lambda g, mat1_strides, mat2, alpha: _product_like(
        _scaled(g, alpha), mat2.T, mat1_strides
    ),
    mat2=lambda g, mat1, mat2_strides, alpha: _product_like(
        mat1.T, _scaled(g, alpha), mat2_strides
    ),
)
rule(
    "addmv",
    x=_addend,
    mat=lambda g, vec, alpha: _scaled(g, alpha).unsqueeze(1) * vec,
    vec=lambda g, mat, alpha: _scaled(g, alpha) @ mat,
)
rule(
    "addbmm",
    x=_addend,
    batch1=lambda g, batch2, alpha: _scaled(g, alpha) @ _flipped(batch2),
    batch2=lambda g, batch1, alpha: _flipped(batch1) @ _scaled(g, alpha),
)
rule("linear", x=lambda g, weight: g @ weight, weight=lambda g, x: _rows(g).T @ _rows(x), bias=same)
