"""The layers and losses as functions."""

import math

from .._functions.creation import asarray, rand
from .._functions.elementwise import gelu, relu, sigmoid, tanh
from .._functions.reductions import layer_norm, log_softmax, softmax
from .._tensor.importing import Operand
from .._tensor.recording import as_one_step
from .._tensor.tensor import Tensor
from ..errors import ShapeError

__all__ = [
    "cross_entropy", "dropout", "embedding", "gelu", "layer_norm", "linear", "log_softmax",
    "mse_loss", "relu", "sigmoid", "silu", "softmax", "tanh",
]  # fmt: skip


def _beside(values: Operand, other: Tensor) -> Tensor:
    return values if isinstance(values, Tensor) else asarray(values, device=other.device)


def linear(input: Operand, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias, along the last axis of the input.

    >>> tft.nn.functional.linear([1.0, 2.0], tft.ones((3, 2)), tft.ones(3)).tolist()
    [4.0, 4.0, 4.0]
    """
    return _linear(_beside(input, weight), weight, bias)


@as_one_step("linear")
def _linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    shape = x.shape
    if weight.ndim != 2 or shape[-1:] != weight.shape[1:]:
        raise ShapeError(f"linear: shape {shape} does not fit a weight of shape {weight.shape}")
    if bias is not None and bias.shape != weight.shape[:1]:
        raise ShapeError(f"linear: the weight has shape {weight.shape}, but the bias {bias.shape}")
    rows = x if len(shape) == 2 else x.reshape(math.prod(shape[:-1]), shape[-1])
    product = rows @ weight.T if bias is None else bias.addmm(rows, weight.T)
    return product if len(shape) == 2 else product.reshape((*shape[:-1], weight.shape[0]))


def _lowest(name: str, indices: Tensor) -> int:
    if indices.dtype.kind not in "iu":
        raise TypeError(f"{name}: needs integers, not {indices.dtype}")
    return int(indices.min()) if indices.size else 0


def embedding(input: Operand, weight: Tensor) -> Tensor:
    """The rows of the weight that the integers name. None may be negative."""
    indices = _beside(input, weight)
    if (lowest := _lowest("embedding", indices)) < 0:
        raise IndexError(f"embedding: {lowest} is out of range for {len(weight)} rows")
    return weight.take(indices, 0)


def _probability(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout: p must be from 0 to 1, not {p}")
    return float(p)


def dropout(input: Operand, p: float = 0.5, training: bool = True) -> Tensor:
    """In training, each element is 0 with probability p, and otherwise divided by 1 - p."""
    x, p = asarray(input), _probability(p)
    if not training or p == 0:
        return x
    return x.where(rand(x.shape, device=x.device) >= p, 0) * (1 / (1 - p) if p < 1 else 0.0)


def silu(input: Operand) -> Tensor:
    """x * sigmoid(x)."""
    x = asarray(input)
    return x * x.sigmoid()


def _reduced(name: str, losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"{name}: reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
    return losses.mean() if reduction == "mean" else losses.sum() if reduction == "sum" else losses


def mse_loss(input: Operand, target: Operand, *, reduction: str = "mean") -> Tensor:
    """The squared differences. The shapes must be equal, since a broadcast is usually a mistake."""
    x = asarray(input)
    wanted = _beside(target, x)
    if x.shape != wanted.shape:
        raise ShapeError(f"mse_loss: the input has shape {x.shape}, but the target {wanted.shape}")
    return _reduced("mse_loss", (x - wanted).square(), reduction)


@as_one_step("cross_entropy")
def _surprise(logits: Tensor, classes: Tensor, axis: int, averaged: bool) -> Tensor:
    picked = logits.log_softmax(axis).take_along_dim(classes, axis)
    return -(picked.mean() if averaged else picked)


def cross_entropy(
    input: Operand, target: Operand, *, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    """The negative log-likelihood of the targets, given logits whose axis 1 is the class.

    The target holds class numbers and lacks that axis, or holds probabilities and has it. A class
    number equal to `ignore_index` does not count.

    >>> round(tft.nn.functional.cross_entropy(tft.zeros((1, 2)), [0]).item(), 4)
    0.6931
    """
    logits = asarray(input)
    labels, shape = _beside(target, logits), logits.shape
    axis, is_soft = min(len(shape) - 1, 1), labels.dtype.kind == "f"
    if not shape or labels.shape != (shape if is_soft else shape[:axis] + shape[axis + 1 :]):
        raise ShapeError(
            f"cross_entropy: logits of shape {shape} do not fit {labels.dtype} targets of shape "
            f"{labels.shape}; give integer classes, or float probabilities of the logits' shape"
        )
    if is_soft:
        return -_reduced("cross_entropy", (logits.log_softmax(axis) * labels).sum(axis), reduction)

    counts, lowest = None, _lowest("cross_entropy", labels)
    if lowest <= ignore_index:
        counts = labels != ignore_index
        labels = labels.where(counts, 0)
        lowest = _lowest("cross_entropy", labels)
    if lowest < 0:
        raise IndexError(f"cross_entropy: the class {lowest} is out of range")
    if counts is None and reduction == "mean":
        return _surprise(logits, labels.unsqueeze(axis), axis, True)
    losses = _surprise(logits, labels.unsqueeze(axis), axis, False).squeeze(axis)
    if counts is not None:
        losses = losses.where(counts, 0.0)
        if reduction == "mean":
            return losses.sum() / counts.sum()
    return _reduced("cross_entropy", losses, reduction)
