"""Losses of values and of distances.

Half precision is computed in float32, and only the loss itself is rounded.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from .._base import Tensor
from ..autograd._primitive import Primitive, Vjp, X, Y, apply, on_tensors
from ..errors import ShapeError
from .activations import logsigmoid
from .distances import pairwise_distance
from .layers import on_device_of
from .operands import Operand, as_tensor, half_as_float32, narrowed
from .ternary import where


def reduced(name: str, losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"{name}: reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
    return losses.mean() if reduction == "mean" else losses.sum() if reduction == "sum" else losses


class _Operands:
    """Those of one call, of which `wide` are the forms to compute with."""

    def __init__(self, name: str, input: Operand, *others: Operand) -> None:
        x = as_tensor(input)
        self.name, self.given = name, [x, *[on_device_of(x, other) for other in others]]
        self.wide = [half_as_float32(each) for each in self.given]

    def loss(self, losses: Tensor, reduction: str, weight: Operand | None = None) -> Tensor:
        weighted = losses if weight is None else losses * weight
        return narrowed(reduced(self.name, weighted, reduction), *self.given)


def _alike(name: str, input: Operand, target: Operand) -> _Operands:
    operands = _Operands(name, input, target)
    x, wanted = operands.given
    if x.shape != wanted.shape:
        raise ShapeError(f"{name}: the input has shape {x.shape}, but the target {wanted.shape}")
    return operands


# ---- Differences ----


def mse_loss(input: Operand, target: Operand, *, reduction: str = "mean") -> Tensor:
    """The squared differences. The shapes must be equal, since a broadcast is usually a mistake."""
    x, y = (operands := _alike("mse_loss", input, target)).wide
    return operands.loss((x - y).square(), reduction)


def l1_loss(input: Operand, target: Operand, *, reduction: str = "mean") -> Tensor:
    """The absolute differences. The shapes must be equal."""
    x, y = (operands := _alike("l1_loss", input, target)).wide
    return operands.loss((x - y).abs(), reduction)


def _huber(differences: Tensor, delta: float) -> Tensor:
    linear = (differences.abs() - delta / 2) * delta
    return where(differences.abs() < delta, differences.square() * 0.5, linear)


def huber_loss(
    input: Operand, target: Operand, reduction: str = "mean", delta: float = 1.0
) -> Tensor:
    """Half the squared differences, which go on as straight lines from delta."""
    if delta <= 0:
        raise ValueError(f"huber_loss: delta must be positive, not {delta}")
    x, y = (operands := _alike("huber_loss", input, target)).wide
    return operands.loss(_huber(x - y, delta), reduction)


def smooth_l1_loss(
    input: Operand, target: Operand, *, reduction: str = "mean", beta: float = 1.0
) -> Tensor:
    """`huber_loss` with the delta beta, divided by beta."""
    if beta < 0:
        raise ValueError(f"smooth_l1_loss: beta must not be negative, but is {beta}")
    x, y = (operands := _alike("smooth_l1_loss", input, target)).wide
    return operands.loss(_huber(x - y, beta) / beta if beta else (x - y).abs(), reduction)


# ---- Likelihoods ----


def _binary(x: Tensor, y: Tensor) -> Tensor:
    return (y - 1.0) * (-x).log1p().clip(-100.0, None) - y * x.log().clip(-100.0, None)


_BINARY_CROSS_ENTROPY = Primitive(
    "binary_cross_entropy",
    on_tensors(_binary),
    Vjp(lambda g, x, y: g * (x - y) / (x * (1.0 - x)).clip(1e-12, None), X, Y),
    Vjp(lambda g, x: g * ((-x).log1p() - x.log()), X),
)


def binary_cross_entropy(
    input: Operand, target: Operand, weight: Operand | None = None, *, reduction: str = "mean"
) -> Tensor:
    """-y * log(x) - (1 - y) * log(1 - x), with logarithms of -100 at least. NaN outside 0 to 1."""
    operands = _alike("binary_cross_entropy", input, target)
    return operands.loss(apply(_BINARY_CROSS_ENTROPY, operands.wide), reduction, weight)


def binary_cross_entropy_with_logits(
    input: Operand, target: Operand, weight: Operand | None = None, *, reduction: str = "mean",
    pos_weight: Operand | None = None,
) -> Tensor:  # fmt: skip
    """`binary_cross_entropy` of sigmoid(x), without overflow. `pos_weight` scales y * log(x)."""
    x, y = (operands := _alike("binary_cross_entropy_with_logits", input, target)).wide
    y, logs = y.astype(x.dtype) if y.dtype.kind != "f" else y, logsigmoid(x)
    if pos_weight is not None:
        logs = logs * (y * (on_device_of(x, pos_weight) - 1.0) + 1.0)
    return operands.loss((1.0 - y) * x - logs, reduction, weight)


def kl_div(
    input: Operand, target: Operand, *, reduction: str = "mean", log_target: bool = False
) -> Tensor:
    """y * (log(y) - x), for logarithms x. The reduction "batchmean" is the divergence per row."""
    x, y = (operands := _Operands("kl_div", input, target)).wide
    losses = y.exp() * (y - x) if log_target else y * (where(y == 0.0, 1.0, y).log() - x)
    if reduction == "batchmean":
        losses, reduction = losses.sum() / (len(x) if x.ndim else 1), "none"
    return operands.loss(losses, reduction)


def poisson_nll_loss(
    input: Operand, target: Operand, log_input: bool = True, full: bool = False, *,
    eps: float = 1e-8, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """Of counts y at rates exp(x), or x. `full` adds Stirling's approximation of log(y!)."""
    x, y = (operands := _Operands("poisson_nll_loss", input, target)).wide
    losses = x.exp() - y * x if log_input else x - y * (x + eps).log()
    if full:
        n = where(y > 1, y, 1.0)
        losses = losses + where(y > 1, n * n.log() - n + (n * math.tau).log() * 0.5, 0.0)
    return operands.loss(losses, reduction)


def gaussian_nll_loss(
    input: Operand, target: Operand, var: Operand, full: bool = False, eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """Of y at means x and variances of eps at least, which may lack the last axis."""
    if isinstance(var, int | float):
        var = as_tensor(input).new_full((), var)
    x, y, given = (operands := _Operands("gaussian_nll_loss", input, target, var)).wide
    if given.shape == x.shape[:-1] and x.ndim:
        given = given.unsqueeze(-1)
    variance = given.detach().clip(eps, None) + (given - given.detach())  # the slope is unclipped
    losses = (variance.log() + (x - y).square() / variance) * 0.5
    return operands.loss(losses + math.log(math.tau) / 2 if full else losses, reduction)


# ---- Margins. Their targets are 1 or -1. ----


def soft_margin_loss(input: Operand, target: Operand, *, reduction: str = "mean") -> Tensor:
    """log(1 + exp(-y * x))."""
    x, y = (operands := _Operands("soft_margin_loss", input, target)).wide
    return operands.loss(-logsigmoid(x * y), reduction)


def multilabel_soft_margin_loss(
    input: Operand, target: Operand, weight: Operand | None = None, *, reduction: str = "mean"
) -> Tensor:
    """The means of `binary_cross_entropy_with_logits` along the last axis, for y of 0 or 1."""
    losses = binary_cross_entropy_with_logits(input, target, weight, reduction="none")
    return reduced("multilabel_soft_margin_loss", losses.mean(-1), reduction)


def margin_ranking_loss(
    input1: Operand, input2: Operand, target: Operand, margin: float = 0, *,
    reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """maximum(0, margin - y * (x1 - x2))."""
    x1, x2, y = (operands := _Operands("margin_ranking_loss", input1, input2, target)).wide
    return operands.loss(((x2 - x1) * y + margin).clip(0.0, None), reduction)


def hinge_embedding_loss(
    input: Operand, target: Operand, margin: float = 1.0, *, reduction: str = "mean"
) -> Tensor:
    """x where y is 1, and maximum(0, margin - x) where it is -1."""
    x, y = (operands := _Operands("hinge_embedding_loss", input, target)).wide
    apart = (margin - x).clip(0.0, None)
    return operands.loss(x.where(y != -1, 0.0) + apart.where(y != 1, 0.0), reduction)


def cosine_embedding_loss(
    input1: Operand, input2: Operand, target: Operand, margin: float = 0, *,
    reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """1 - the rows' cosine where y is 1, and maximum(0, the cosine - margin) where it is -1."""
    x1, x2, y = (operands := _Operands("cosine_embedding_loss", input1, input2, target)).wide
    squares = (x1.square().sum(-1) + 1e-12) * (x2.square().sum(-1) + 1e-12)
    cosines = (x1 * x2).sum(-1) / squares.sqrt()
    apart = (cosines - margin).clip(0.0, None)
    return operands.loss((1.0 - cosines).where(y == 1, apart.where(y == -1, 0.0)), reduction)


def triplet_margin_with_distance_loss(
    anchor: Operand, positive: Operand, negative: Operand, *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None, margin: float = 1.0,
    swap: bool = False, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """maximum(0, d(anchor, positive) - d(anchor, negative) + margin), by `pairwise_distance`.

    With `swap`, d(positive, negative) takes the second one's place where it is smaller.
    """
    operands = _Operands("triplet_margin_loss", anchor, positive, negative)
    (a, p, n), distance = operands.given, distance_function or pairwise_distance
    apart = distance(a, n).minimum(distance(p, n)) if swap else distance(a, n)
    return operands.loss((distance(a, p) - apart + margin).clip(0.0, None), reduction)


def triplet_margin_loss(
    anchor: Operand, positive: Operand, negative: Operand, margin: float = 1.0, p: float = 2,
    eps: float = 1e-6, swap: bool = False, *, reduction: str = "mean",
) -> Tensor:  # fmt: skip
    """`triplet_margin_with_distance_loss`, by the norm of order p."""
    return triplet_margin_with_distance_loss(
        anchor, positive, negative, distance_function=lambda x, y: pairwise_distance(x, y, p, eps),
        margin=margin, swap=swap, reduction=reduction,
    )  # fmt: skip
