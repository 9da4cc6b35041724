"""Exponentials and logarithms."""

from __future__ import annotations

import math
from typing import Any

from .._base import Tensor
from ..autograd._primitive import (
    OUT,
    Vjp,
    X,
    Y,
    apply_into,
)
from .elementwise import (
    Binary,
    Unary,
    binary,
    binary_into,
    unary,
)
from .operands import Operand, T
from .ternary import where

__all__ = ["exp", "exp2", "expm1", "log", "log10", "log1p", "log2", "logaddexp"]

_LN2, _LN10 = math.log(2), math.log(10)

_EXP = Unary("exp", Vjp(lambda g, out: g * out, OUT))


def exp(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """e to the power x.

    >>> tft.zeros(2).exp().tolist()
    [1.0, 1.0]
    """
    return unary(_EXP, x, out)


def exp_(x: T, /) -> T:
    """`exp` in place. Returns this tensor."""
    return apply_into(x, _EXP, (x,))


_EXP2 = Unary("exp2", Vjp(lambda g, out: g * out * _LN2, OUT))


def exp2(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """2 to the power x."""
    return unary(_EXP2, x, out)


def exp2_(x: T, /) -> T:
    """`exp2` in place. Returns this tensor."""
    return apply_into(x, _EXP2, (x,))


# As out + 1, the slope would cancel for a negative x.
_EXPM1 = Unary("expm1", Vjp(lambda g, x: g * x.exp(), X))


def expm1(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """exp(x) - 1, accurate near 0."""
    return unary(_EXPM1, x, out)


def expm1_(x: T, /) -> T:
    """`expm1` in place. Returns this tensor."""
    return apply_into(x, _EXPM1, (x,))


_LOG = Unary("log", Vjp(lambda g, x: g / x, X))


def log(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The natural logarithm."""
    return unary(_LOG, x, out)


def log_(x: T, /) -> T:
    """`log` in place. Returns this tensor."""
    return apply_into(x, _LOG, (x,))


_LOG2 = Unary("log2", Vjp(lambda g, x: g / (x * _LN2), X))


def log2(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The logarithm to base 2."""
    return unary(_LOG2, x, out)


def log2_(x: T, /) -> T:
    """`log2` in place. Returns this tensor."""
    return apply_into(x, _LOG2, (x,))


_LOG10 = Unary("log10", Vjp(lambda g, x: g / (x * _LN10), X))


def log10(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The logarithm to base 10."""
    return unary(_LOG10, x, out)


def log10_(x: T, /) -> T:
    """`log10` in place. Returns this tensor."""
    return apply_into(x, _LOG10, (x,))


_LOG1P = Unary("log1p", Vjp(lambda g, x: g / (x + 1.0), X))


def log1p(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """log(1 + x), accurate near 0."""
    return unary(_LOG1P, x, out)


def log1p_(x: T, /) -> T:
    """`log1p` in place. Returns this tensor."""
    return apply_into(x, _LOG1P, (x,))


def _share_of_sum(g: Tensor, own: Tensor, other: Any) -> Tensor:
    """Equal infinities have no difference. Positive ones share, and negative ones get none."""
    gap = where(own.isinf() & (own == other), own.clip(max=0.0), own - other)
    return g * gap.sigmoid()


_LOGADDEXP = Binary("logaddexp", Vjp(_share_of_sum, X, Y), Vjp(_share_of_sum, Y, X))


def logaddexp(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """log(exp(x) + exp(other)), without overflow."""
    return binary(_LOGADDEXP, x, other, out)


def logaddexp_(x: T, /, other: Operand) -> T:
    """`logaddexp` in place. Returns this tensor."""
    return binary_into(_LOGADDEXP, x, other)
