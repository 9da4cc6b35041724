"""Circular and hyperbolic functions, and their inverses."""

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
from .operands import Operand, T, like_gradient
from .ternary import where

__all__ = [
    "acos", "acosh", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "hypot", "sin", "sinh", "tan", "tanh",
]  # fmt: skip

_SIN = Unary("sin", Vjp(lambda g, x: g * x.cos(), X))


def sin(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The sine of radians."""
    return unary(_SIN, x, out)


def sin_(x: T, /) -> T:
    """`sin` in place. Returns this tensor."""
    return apply_into(x, _SIN, (x,))


_COS = Unary("cos", Vjp(lambda g, x: -g * x.sin(), X))


def cos(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The cosine of radians."""
    return unary(_COS, x, out)


def cos_(x: T, /) -> T:
    """`cos` in place. Returns this tensor."""
    return apply_into(x, _COS, (x,))


_TAN = Unary("tan", Vjp(lambda g, out: g * (out * out + 1.0), OUT))


def tan(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The tangent of radians."""
    return unary(_TAN, x, out)


def tan_(x: T, /) -> T:
    """`tan` in place. Returns this tensor."""
    return apply_into(x, _TAN, (x,))


_ASIN = Unary("asin", Vjp(lambda g, x: g * ((1.0 - x) * (1.0 + x)).rsqrt(), X))


def asin(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The inverse sine, in radians."""
    return unary(_ASIN, x, out)


def asin_(x: T, /) -> T:
    """`asin` in place. Returns this tensor."""
    return apply_into(x, _ASIN, (x,))


arcsin = asin

_ACOS = Unary("acos", Vjp(lambda g, x: -g * ((1.0 - x) * (1.0 + x)).rsqrt(), X))


def acos(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The inverse cosine, in radians; NaN for a real x outside [-1, 1].

    >>> tft.tensor([1, 2]).acos().tolist()
    [0.0, nan]
    """
    return unary(_ACOS, x, out)


def acos_(x: T, /) -> T:
    """`acos` in place. Returns this tensor."""
    return apply_into(x, _ACOS, (x,))


arccos = acos

_ATAN = Unary("atan", Vjp(lambda g, x: g / (x * x + 1.0), X))


def atan(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The inverse tangent, in radians."""
    return unary(_ATAN, x, out)


def atan_(x: T, /) -> T:
    """`atan` in place. Returns this tensor."""
    return apply_into(x, _ATAN, (x,))


arctan = atan

_SINH = Unary("sinh", Vjp(lambda g, x: g * x.cosh(), X))


def sinh(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The hyperbolic sine."""
    return unary(_SINH, x, out)


def sinh_(x: T, /) -> T:
    """`sinh` in place. Returns this tensor."""
    return apply_into(x, _SINH, (x,))


_COSH = Unary("cosh", Vjp(lambda g, x: g * x.sinh(), X))


def cosh(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return unary(_COSH, x, out)


def cosh_(x: T, /) -> T:
    """`cosh` in place. Returns this tensor."""
    return apply_into(x, _COSH, (x,))


_TANH = Unary("tanh", Vjp(lambda g, out: g * (1.0 - out * out), OUT))


def tanh(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The hyperbolic tangent."""
    return unary(_TANH, x, out)


def tanh_(x: T, /) -> T:
    """`tanh` in place. Returns this tensor."""
    return apply_into(x, _TANH, (x,))


def _asinh_rule(g: Tensor, x: Tensor) -> Tensor:
    return g * (x * x + 1.0).rsqrt() if x.dtype.kind == "c" else g / x.hypot(1.0)


_ASINH = Unary("asinh", Vjp(_asinh_rule, X))


def asinh(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The inverse hyperbolic sine."""
    return unary(_ASINH, x, out)


def asinh_(x: T, /) -> T:
    """`asinh` in place. Returns this tensor."""
    return apply_into(x, _ASINH, (x,))


arcsinh = asinh

_ACOSH = Unary("acosh", Vjp(lambda g, x: g * (x - 1.0).rsqrt() * (x + 1.0).rsqrt(), X))


def acosh(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The inverse hyperbolic cosine; NaN for a real x below 1.

    >>> round(tft.tensor(1e25).acosh().item(), 4)
    58.2578
    """
    return unary(_ACOSH, x, out)


def acosh_(x: T, /) -> T:
    """`acosh` in place. Returns this tensor."""
    return apply_into(x, _ACOSH, (x,))


arccosh = acosh

_ATANH = Unary("atanh", Vjp(lambda g, x: g / ((1.0 - x) * (1.0 + x)), X))


def atanh(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The inverse hyperbolic tangent."""
    return unary(_ATANH, x, out)


def atanh_(x: T, /) -> T:
    """`atanh` in place. Returns this tensor."""
    return apply_into(x, _ATANH, (x,))


arctanh = atanh


def _over_squared_radius(g: Tensor, side: Any, other_side: Any) -> Tensor:
    side = like_gradient(g, side)
    radius = side.hypot(other_side)
    is_flat = (radius == 0.0) | radius.isinf()
    radius = where(is_flat, 1.0, radius)
    return g * (where(is_flat, 0.0, side) / radius) / radius


_ATAN2 = Binary(
    "atan2",
    Vjp(_over_squared_radius, Y, X),
    Vjp(lambda g, x, y: _over_squared_radius(-g, x, y), X, Y),
)


def atan2(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """The angle of the point (other, x), in radians."""
    return binary(_ATAN2, x, other, out)


def atan2_(x: T, /, other: Operand) -> T:
    """`atan2` in place. Returns this tensor."""
    return binary_into(_ATAN2, x, other)


arctan2 = atan2


def times_direction(g: Tensor, x: Tensor, length: Tensor) -> Tensor:
    """g * x / length, where x is a part of a vector of that length. The zero vector has none."""
    x = x if x.dtype.kind == "c" else like_gradient(g, x)
    return g * where(x.isinf(), x.sign(), x / where(length == 0.0, math.inf, length))


_HYPOT = Binary("hypot", Vjp(times_direction, X, OUT), Vjp(times_direction, Y, OUT))


def hypot(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """sqrt(x**2 + other**2), without overflow."""
    return binary(_HYPOT, x, other, out)


def hypot_(x: T, /, other: Operand) -> T:
    """`hypot` in place. Returns this tensor."""
    return binary_into(_HYPOT, x, other)
