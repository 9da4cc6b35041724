"""Operations that scale each row of a tensor by a statistic of that row."""

from __future__ import annotations

from typing import Any, SupportsIndex

from .._base import Tensor
from .._native import calls
from .._native.marshal import ShapeLike, as_shape
from ..autograd._primitive import OUT, SAME, Primitive, Vjp, X, Y, apply
from ..dtypes import CShape
from .arguments import last_unless
from .operands import Operand, as_real, as_tensor, like_gradient
from .reductions import var
from .ternary import where

__all__ = ["layer_norm", "log_softmax", "softmax"]


def _total(values: Tensor, axis: int) -> Tensor:
    return values.sum(axis, True) if values.ndim else values


def zero_if_unused(probabilities: Tensor, g: Tensor) -> Tensor:
    """A row that is all -inf has the softmax NaN. If the program drops that, so does its rule."""
    return where(probabilities.isnan() & (g == 0.0), 0.0, probabilities)


def _softmax_rule(g: Tensor, out: Tensor, axis: int) -> Tensor:
    out = zero_if_unused(out, g)
    return out * (g - _total(g * out, axis))


def _log_softmax_rule(g: Tensor, out: Tensor, axis: int) -> Tensor:
    total = _total(g, axis)
    return g - where(out.isnan() & (total == 0.0), 0.0, out).exp() * total


_SOFTMAX = Primitive("softmax", calls.softmax, Vjp(_softmax_rule, OUT))
_LOG_SOFTMAX = Primitive("log_softmax", calls.log_softmax, Vjp(_log_softmax_rule, OUT))


def softmax(
    x: Operand, /, dim: SupportsIndex | None = None, *, axis: SupportsIndex | None = None
) -> Tensor:
    """exp(x) / sum(exp(x)) along one axis, by default the last, without overflow.

    >>> tft.tensor([1000.0, 1000.0]).softmax(0).tolist()
    [0.5, 0.5]
    """
    return apply(_SOFTMAX, (as_tensor(x),), last_unless(dim, axis))


def log_softmax(
    x: Operand, /, dim: SupportsIndex | None = None, *, axis: SupportsIndex | None = None
) -> Tensor:
    """The logarithm of `softmax`, without overflow or underflow."""
    return apply(_LOG_SOFTMAX, (as_tensor(x),), last_unless(dim, axis))


def _layer_norm(x: Any, weight: Any, bias: Any, dims: CShape, eps: float) -> Any:
    return calls.layer_norm(x, len(dims), dims.c_array, weight, bias, eps)


def _by_input(g: Tensor, x: Tensor, weight: Tensor | None, dims: CShape, eps: float) -> Tensor:
    axes = tuple(range(-len(dims), 0))
    normal = layer_norm(x, dims, eps=eps)
    g = g if weight is None else g * weight
    centred = g - g.mean(axes, True) - normal * (g * normal).mean(axes, True)
    return centred * (var(x, axes, True) + eps).rsqrt()


def _by_weight(g: Tensor, x: Tensor, dims: CShape, eps: float) -> Tensor:
    return g * layer_norm(like_gradient(g, x), dims, eps=eps)


_LAYER_NORM = Primitive("layer_norm", _layer_norm, Vjp(_by_input, X, Y), Vjp(_by_weight, X), SAME)


def layer_norm(
    x: Operand, /, normalized_shape: ShapeLike, weight: Operand | None = None,
    bias: Operand | None = None, eps: float = 1e-5,
) -> Tensor:  # fmt: skip
    """(x - mean) / sqrt(var + eps) * weight + bias over the last axes, which have that shape.

    >>> tft.tensor([[1.0, 3.0]]).layer_norm(2, eps=0).tolist()
    [[-1.0, 1.0]]
    """
    source = as_tensor(x)
    affine = [None if given is None else as_tensor(given, source) for given in (weight, bias)]
    options = as_shape(normalized_shape), as_real(eps, "layer_norm", "eps")
    return apply(_LAYER_NORM, (source, *affine), *options)
