"""Losses. Half precision is computed in float32, and only the loss itself is rounded."""

from __future__ import annotations

from .._base import Tensor
from ..autograd._primitive import Primitive, Vjp, X, Y, apply, on_tensors
from ..errors import ShapeError
from .creation import arange
from .layers import lowest_index, on_device_of
from .normalization import zero_if_unused
from .operands import Operand, as_tensor, half_as_float32, narrowed


def _reduced(name: str, losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"{name}: reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
    return losses.mean() if reduction == "mean" else losses.sum() if reduction == "sum" else losses


def mse_loss(input: Operand, target: Operand, *, reduction: str = "mean") -> Tensor:
    """The squared differences. The shapes must be equal, since a broadcast is usually a mistake."""
    x = as_tensor(input)
    wanted = on_device_of(x, target)
    if x.shape != wanted.shape:
        raise ShapeError(f"mse_loss: the input has shape {x.shape}, but the target {wanted.shape}")
    squares = (half_as_float32(x) - half_as_float32(wanted)).square()
    return narrowed(_reduced("mse_loss", squares, reduction), x, wanted)


def _nll(logits: Tensor, classes: Tensor, axis: int, averaged: bool) -> Tensor:
    picked = logits.log_softmax(axis).take_along_dim(classes, axis)
    return -(picked.mean() if averaged else picked)


def _nll_rule(g: Tensor, x: Tensor, classes: Tensor, axis: int, averaged: bool) -> Tensor:
    every = arange(x.shape[axis], device=x.device)
    if axis < x.ndim - 1:
        every = every.reshape(-1, *[1] * (x.ndim - 1 - axis))
    if averaged:
        return (x.softmax(axis) - (every == classes)) * (g / float(classes.size))
    return (zero_if_unused(x.softmax(axis), g) - (every == classes)) * g


_NLL_OF_LOGITS = Primitive("cross_entropy", on_tensors(_nll), Vjp(_nll_rule, X, Y), None)


def _against_classes(
    logits: Tensor, labels: Tensor, axis: int, ignore_index: int, reduction: str
) -> Tensor:
    counts, lowest = None, lowest_index("cross_entropy", labels)
    if lowest <= ignore_index:
        counts = labels != ignore_index
        labels = labels.where(counts, 0)
        lowest = lowest_index("cross_entropy", labels)
    if lowest < 0:
        raise IndexError(f"cross_entropy: the class {lowest} is out of range")
    operands = logits, labels.unsqueeze(axis)
    if counts is None and reduction == "mean":
        return apply(_NLL_OF_LOGITS, operands, axis, True)
    losses = apply(_NLL_OF_LOGITS, operands, axis, False).squeeze(axis)
    if counts is not None:
        losses = losses.where(counts, 0.0)
        if reduction == "mean":
            return losses.sum() / counts.sum()
    return _reduced("cross_entropy", losses, reduction)


def _against_probabilities(logits: Tensor, labels: Tensor, axis: int, reduction: str) -> Tensor:
    """A class of probability 0 adds nothing, even if its logit is -inf."""
    logs = logits.log_softmax(axis)
    terms = logs.where(logs.isfinite() | (labels != 0.0), 0.0) * labels
    return -_reduced("cross_entropy", terms.sum(axis), reduction)


def cross_entropy(
    input: Operand, target: Operand, *, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    """The negative log-likelihood of the targets, given logits whose axis 1 is the class.

    The target holds class numbers and lacks that axis, or holds probabilities and has it. A class
    number equal to `ignore_index` does not count.

    >>> round(tft.nn.functional.cross_entropy(tft.zeros((1, 2)), [0]).item(), 4)
    0.6931
    """
    logits = as_tensor(input)
    labels, shape = on_device_of(logits, target), logits.shape
    axis, is_soft = min(len(shape) - 1, 1), labels.dtype.kind == "f"
    if not shape or labels.shape != (shape if is_soft else shape[:axis] + shape[axis + 1 :]):
        raise ShapeError(
            f"cross_entropy: logits of shape {shape} do not fit {labels.dtype} targets of shape "
            f"{labels.shape}; give integer classes, or float probabilities of the logits' shape"
        )
    wide = half_as_float32(logits)
    if not is_soft:
        return narrowed(_against_classes(wide, labels, axis, ignore_index, reduction), logits)
    losses = _against_probabilities(wide, half_as_float32(labels), axis, reduction)
    return narrowed(losses, logits, labels)
