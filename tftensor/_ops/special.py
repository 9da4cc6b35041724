"""Special functions."""

from __future__ import annotations

import math

from .._base import Tensor
from ..autograd._primitive import (
    Vjp,
    X,
    apply_into,
)
from .elementwise import (
    Unary,
    unary,
)
from .operands import Operand, T

__all__ = ["erf"]

_ERF = Unary("erf", Vjp(lambda g, x: g * (-x * x).exp() * (2 / math.sqrt(math.pi)), X))


def erf(x: Operand, /) -> Tensor:
    """The error function."""
    return unary(_ERF, x)


def erf_(x: T, /) -> T:
    """`erf` in place. Returns this tensor."""
    return apply_into(x, _ERF, (x,))
