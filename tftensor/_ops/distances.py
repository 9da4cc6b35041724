"""Directions of vectors, and distances between them."""

from __future__ import annotations

from .._base import Tensor
from .._native.marshal import ShapeLike
from .layers import on_device_of
from .operands import Operand, as_tensor, narrowed, widened
from .views import broadcast_arrays


def normalize(input: Operand, p: float = 2.0, dim: ShapeLike = 1, eps: float = 1e-12) -> Tensor:
    """x divided by its norm of order p along an axis, or by eps if that is larger.

    >>> tft.nn.functional.normalize([[0.0, 4.0]]).tolist()
    [[0.0, 1.0]]
    """
    wide = widened(x := as_tensor(input))
    return narrowed(wide / wide.norm(p, dim, True).clip(eps, None), x)


def cosine_similarity(x1: Operand, x2: Operand, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along an axis, after broadcasting."""
    y = on_device_of(x := as_tensor(x1), x2)
    first, second = (normalize(widened(each), 2, dim, eps) for each in broadcast_arrays(x, y))
    return narrowed((first * second).sum(dim), x, y)


def pairwise_distance(
    x1: Operand, x2: Operand, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The norm of x1 - x2 + eps along the last axis."""
    return (as_tensor(x1) - x2 + eps).norm(p, -1, keepdim)
