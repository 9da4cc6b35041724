"""Gradients of reductions and normalisations."""

import math
from typing import Any

from .._functions.creation import arange
from .._functions.elementwise import where
from .._native.marshal import spread
from .._tensor.options import either
from .._tensor.tensor import Tensor
from .rules import Shape, along, axes_of, like, rule, same


def _kept(reduced: Tensor, shape: Shape, dim: Any) -> Tensor:
    """As with keepdims, so that it broadcasts against the operand."""
    if dim is None:
        return reduced
    axes = axes_of(dim, len(shape))
    return reduced.reshape([1 if axis in axes else n for axis, n in enumerate(shape)])


def _count(shape: Shape, dim: Any) -> int:
    return math.prod(shape[axis] for axis in axes_of(dim, len(shape)))


def _sum(g: Tensor, x_shape: Shape, dim: Any) -> Tensor:
    return _kept(g, x_shape, dim).expand(x_shape)


def _prod(g: Tensor, x: Tensor, dim: Any) -> Tensor:
    """The product of the other elements, with no division by zero."""
    is_zero = x == 0.0
    factors = where(is_zero, 1.0, like(g, x))
    other_zeros = is_zero.sum(dim, keepdims=True) - is_zero
    others = where(other_zeros == 0, factors.prod(dim, keepdims=True) / factors, 0.0)
    return _kept(g, x.shape, dim) * others


def _extreme(g: Tensor, x: Tensor, out: Tensor, dim: Any) -> Tensor:
    """Ties share the gradient evenly."""
    chosen = (x == _kept(out, x.shape, dim)) | x.isnan()
    return where(chosen, _kept(g, x.shape, dim) / chosen.sum(dim, keepdims=True), 0.0)


def _spread(
    g: Tensor, x: Tensor, out: Tensor, name: str, axes: Any, correction: Any, ddof: Any
) -> Tensor:
    x = like(g, x)
    g = g * 2.0 if name == "var" else where(out == 0.0, 0.0, g / out)
    freedom = max(_count(x.shape, axes) - float(correction or ddof or 0), 0.0)
    return _kept(g, x.shape, axes) / freedom * (x - x.mean(axes, keepdims=True))


def _logsumexp(g: Tensor, x: Tensor, dim: Any) -> Tensor:
    """Not through the result, whose rounding would swamp the differences between large values."""
    if x.size == 0:
        return x.new_zeros(x.shape)
    weights = (x - x.max(dim, keepdims=True)).exp()
    return weights * (_kept(g, x.shape, dim) / weights.sum(dim, keepdims=True))


rule("sum", x=_sum)
rule("mean", x=lambda g, x_shape, dim: _sum(g / _count(x_shape, dim), x_shape, dim))
rule("prod", x=_prod)
rule("max", "min", x=_extreme)
rule("spread", x=_spread)
rule("logsumexp", x=_logsumexp)


def _cumulative_sum(g: Tensor, x_shape: Shape, axis: int, include_initial: bool) -> Tensor:
    if include_initial:
        g = g[along(axis, g.ndim, slice(1, None))]
    return g.flip(axis).cumsum(axis).flip(axis).reshape(x_shape)


def _cumulative_prod(g: Tensor, x: Tensor, axis: int, include_initial: bool) -> Tensor:
    """Up to the first zero it is a quotient. What follows that zero has no effect."""
    if include_initial:
        g = g[along(axis, g.ndim, slice(1, None))]
    shape, x = x.shape, like(g, x).reshape(g.shape)
    is_zero = x == 0.0
    zeros_before = is_zero.cumsum(axis) - is_zero
    factors = where(is_zero & (zeros_before == 0), 1.0, x)
    plain, bridged = (
        _cumulative_sum(g * f.cumprod(axis), g.shape, axis, False) for f in (x, factors)
    )
    return where(zeros_before > 0, 0.0, where(is_zero, bridged, plain / factors)).reshape(shape)


rule("cumulative_sum", x=_cumulative_sum)
rule("cumulative_prod", x=_cumulative_prod)


def _total(values: Tensor, dim: Any, axis: Any) -> Tensor:
    chosen = either(dim, axis)
    return values.sum(-1 if chosen is None else chosen, keepdims=True) if values.ndim else values


rule("softmax", x=lambda g, out, dim, axis: out * (g - _total(g * out, dim, axis)))
rule("log_softmax", x=lambda g, out, dim, axis: g - out.exp() * _total(g, dim, axis))


def _layer_norm(g: Tensor, x: Tensor, normalized_shape: Any, weight: Any, eps: float) -> Tensor:
    axes = list(range(-len(spread(normalized_shape)), 0))
    normal = x.layer_norm(normalized_shape, eps=eps)
    g = g if weight is None else g * weight
    centred = g - g.mean(axes, keepdims=True) - normal * (g * normal).mean(axes, keepdims=True)
    return centred * (x.var(axes, keepdims=True) + eps).rsqrt()


rule(
    "layer_norm",
    x=_layer_norm,
    weight=lambda g, x, normalized_shape, eps: g * like(g, x).layer_norm(normalized_shape, eps=eps),
    bias=same,
)


def _cross_entropy(g: Tensor, x: Tensor, classes: Tensor, axis: int, averaged: bool) -> Tensor:
    every = arange(x.shape[axis], device=x.device)
    if axis < x.ndim - 1:
        every = every.reshape(-1, *[1] * (x.ndim - 1 - axis))
    return (x.softmax(axis) - (every == classes)) * (g / float(classes.size) if averaged else g)


rule("cross_entropy", x=_cross_entropy)
