"""Special functions."""

from __future__ import annotations

import math
import operator
from typing import SupportsIndex

from .._base import Tensor
from ..autograd._primitive import Vjp, X, Y, apply_into
from .elementwise import Elementwise, Unary, compute, compute_into, unary
from .operands import Operand, T

__all__ = ["digamma", "erf", "erfc", "lgamma", "polygamma"]

_ERF = Unary("erf", Vjp(lambda g, x: g * (-x * x).exp() * (2 / math.sqrt(math.pi)), X))


def erf(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The error function."""
    return unary(_ERF, x, out)


def erf_(x: T, /) -> T:
    """`erf` in place. Returns this tensor."""
    return apply_into(x, _ERF, (x,))


_ERFC = Unary("erfc", Vjp(lambda g, x: g * (-x * x).exp() * (-2 / math.sqrt(math.pi)), X))


def erfc(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """1 - erf(x), which stays accurate where that is tiny."""
    return unary(_ERFC, x, out)


def erfc_(x: T, /) -> T:
    """`erfc` in place. Returns this tensor."""
    return apply_into(x, _ERFC, (x,))


_LGAMMA = Unary("lgamma", Vjp(lambda g, x: g * x.digamma(), X))


def lgamma(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The logarithm of the absolute value of the gamma function."""
    return unary(_LGAMMA, x, out)


def lgamma_(x: T, /) -> T:
    """`lgamma` in place. Returns this tensor."""
    return apply_into(x, _LGAMMA, (x,))


_DIGAMMA = Unary("digamma", Vjp(lambda g, x: g * x.polygamma(1), X))


def digamma(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The derivative of the logarithm of the gamma function."""
    return unary(_DIGAMMA, x, out)


def digamma_(x: T, /) -> T:
    """`digamma` in place. Returns this tensor."""
    return apply_into(x, _DIGAMMA, (x,))


_POLYGAMMA = Elementwise("polygamma", None, Vjp(lambda g, n, x: g * x.polygamma(n + 1), X, Y))


def _checked_order(n: SupportsIndex) -> int:
    order = operator.index(n)
    if not 0 <= order <= 170:  # beyond that, n! overflows
        raise ValueError(f"polygamma: the order must be from 0 to 170, not {order}")
    return order


def polygamma(n: SupportsIndex, x: Operand, /) -> Tensor:
    """The nth derivative of `digamma`."""
    return compute(_POLYGAMMA, _checked_order(n), x)


def polygamma_(x: T, /, n: SupportsIndex) -> T:
    """The method `polygamma` in place. Returns this tensor."""
    return compute_into(x, _POLYGAMMA, _checked_order(n), x)
