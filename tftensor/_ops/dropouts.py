"""Dropping random elements or channels in training."""

from __future__ import annotations

from .._base import Tensor, result
from ..errors import ShapeError
from .activations import SELU_ALPHA, SELU_SCALE, written
from .operands import Operand, as_tensor
from .random import rand
from .ternary import where


def probability(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout: p must be from 0 to 1, not {p}")
    return float(p)


def _with_dropped(x: Tensor, p: float, naxes: int, filler: float) -> Tensor:
    """There is one draw for each position of the first axes."""
    shape = (*x.shape[:naxes], *[1] * (x.ndim - naxes))
    draws = result(rand(shape, device=x.device)._handle, x)
    return where(draws >= p, x, filler)


def _dropout(x: Tensor, p: float, training: bool, inplace: bool, naxes: int) -> Tensor:
    p = probability(p)
    if not training or p == 0:
        return x
    return written(x, _with_dropped(x, p, naxes, 0) * (1 / (1 - p) if p < 1 else 0.0), inplace)


def dropout(input: Operand, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In training, each element is 0 with probability p, and otherwise divided by 1 - p."""
    x = as_tensor(input)
    return _dropout(x, p, training, inplace, x.ndim)


def _channel_axes(name: str, x: Tensor, naxes: int) -> int:
    if x.ndim - naxes not in (1, 2):
        raise ShapeError(f"{name}: needs rank {naxes + 1} or {naxes + 2}, not shape {x.shape}")
    return x.ndim - naxes


def dropout1d(
    input: Operand, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels of (N, C, L) or (C, L)."""
    x = as_tensor(input)
    return _dropout(x, p, training, inplace, _channel_axes("dropout1d", x, 1))


def dropout2d(
    input: Operand, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels of (N, C, ...). As in PyTorch, there is always a batch axis."""
    return _dropout(as_tensor(input), p, training, inplace, 2)


def dropout3d(
    input: Operand, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels of (N, C, D, H, W) or (C, D, H, W)."""
    x = as_tensor(input)
    return _dropout(x, p, training, inplace, _channel_axes("dropout3d", x, 3))


def alpha_dropout(
    input: Operand, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """The dropout that goes with `selu`, which keeps a mean of 0 and a variance of 1."""
    x, p, floor = as_tensor(input), probability(p), -SELU_ALPHA * SELU_SCALE
    if not training or p == 0:
        return x
    scale = ((1 - p) * (1 + p * floor**2)) ** -0.5 if p < 1 else 0.0
    return written(x, (_with_dropped(x, p, x.ndim, floor) - p * floor) * scale, inplace)
