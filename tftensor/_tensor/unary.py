"""Element-wise methods of one operand, and their in-place twins."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .base import TensorBase
from .dispatch import apply, apply_into, unary, unary_in_place

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor


def _gelu_operation(approximate: str) -> str:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"gelu: approximate must be 'none' or 'tanh', not {approximate!r}")
    return "gelu" if approximate == "none" else "gelu_tanh"


class UnaryMethods(TensorBase):
    __slots__ = ()

    abs = absolute = unary(
        "abs",
        """The absolute value; for complex numbers, the modulus.

        >>> tft.tensor([-1.5, 2.0]).abs().tolist()
        [1.5, 2.0]
        """,
    )
    abs_ = absolute_ = unary_in_place("abs")
    neg = negative = unary("neg", "The negative.")
    neg_ = negative_ = unary_in_place("neg")
    positive = unary("positive", "A copy; the `+x` operator.")
    positive_ = unary_in_place("positive")
    sign = unary("sign", "-1, 0 or 1, or NaN for NaN; for complex numbers, x / abs(x).")
    sign_ = unary_in_place("sign")
    square = unary("square", "x * x.")
    square_ = unary_in_place("square")
    reciprocal = unary("reciprocal", "1 / x.")
    reciprocal_ = unary_in_place("reciprocal")
    sqrt = unary("sqrt", "The square root.")
    sqrt_ = unary_in_place("sqrt")
    rsqrt = unary("rsqrt", "1 / sqrt(x).")
    rsqrt_ = unary_in_place("rsqrt")
    conj = unary("conj", "The complex conjugate.")
    conj_ = unary_in_place("conj")
    floor = unary("floor", "The largest whole number not above x.")
    floor_ = unary_in_place("floor")
    ceil = unary("ceil", "The smallest whole number not below x.")
    ceil_ = unary_in_place("ceil")
    trunc = unary("trunc", "The whole part.")
    trunc_ = unary_in_place("trunc")
    round = unary("round", "The nearest whole number, ties to even.")
    round_ = unary_in_place("round")
    exp = unary(
        "exp",
        """e to the power x.

        >>> tft.zeros(2).exp().tolist()
        [1.0, 1.0]
        """,
    )
    exp_ = unary_in_place("exp")
    exp2 = unary("exp2", "2 to the power x.")
    exp2_ = unary_in_place("exp2")
    expm1 = unary("expm1", "exp(x) - 1, accurate near 0.")
    expm1_ = unary_in_place("expm1")
    log = unary("log", "The natural logarithm.")
    log_ = unary_in_place("log")
    log2 = unary("log2", "The logarithm to base 2.")
    log2_ = unary_in_place("log2")
    log10 = unary("log10", "The logarithm to base 10.")
    log10_ = unary_in_place("log10")
    log1p = unary("log1p", "log(1 + x), accurate near 0.")
    log1p_ = unary_in_place("log1p")
    sin = unary("sin", "The sine of radians.")
    sin_ = unary_in_place("sin")
    cos = unary("cos", "The cosine of radians.")
    cos_ = unary_in_place("cos")
    tan = unary("tan", "The tangent of radians.")
    tan_ = unary_in_place("tan")
    asin = arcsin = unary("asin", "The inverse sine, in radians.")
    asin_ = arcsin_ = unary_in_place("asin")
    acos = arccos = unary(
        "acos",
        """The inverse cosine, in radians; NaN for a real x outside [-1, 1].

        >>> tft.tensor([1, 2]).acos().tolist()
        [0.0, nan]
        """,
    )
    acos_ = arccos_ = unary_in_place("acos")
    atan = arctan = unary("atan", "The inverse tangent, in radians.")
    atan_ = arctan_ = unary_in_place("atan")
    sinh = unary("sinh", "The hyperbolic sine.")
    sinh_ = unary_in_place("sinh")
    cosh = unary("cosh", "The hyperbolic cosine.")
    cosh_ = unary_in_place("cosh")
    tanh = unary("tanh", "The hyperbolic tangent.")
    tanh_ = unary_in_place("tanh")
    asinh = arcsinh = unary("asinh", "The inverse hyperbolic sine.")
    asinh_ = arcsinh_ = unary_in_place("asinh")
    acosh = arccosh = unary(
        "acosh",
        """The inverse hyperbolic cosine; NaN for a real x below 1.

        >>> round(tft.tensor(1e25).acosh().item(), 4)
        58.2578
        """,
    )
    acosh_ = arccosh_ = unary_in_place("acosh")
    atanh = arctanh = unary("atanh", "The inverse hyperbolic tangent.")
    atanh_ = arctanh_ = unary_in_place("atanh")
    erf = unary("erf", "The error function.")
    erf_ = unary_in_place("erf")
    sigmoid = unary("sigmoid", "1 / (1 + exp(-x)).")
    sigmoid_ = unary_in_place("sigmoid")
    relu = unary("relu", "maximum(x, 0).")
    relu_ = unary_in_place("relu")
    isnan = unary("isnan", "Whether x, or a part of it, is NaN.")
    isnan_ = unary_in_place("isnan")
    isinf = unary("isinf", "Whether x, or a part of it, is infinite.")
    isinf_ = unary_in_place("isinf")
    isfinite = unary("isfinite", "Whether x is neither NaN nor infinite.")
    isfinite_ = unary_in_place("isfinite")
    signbit = unary("signbit", "Whether the sign bit is set, as it is for -0.0.")
    signbit_ = unary_in_place("signbit")
    logical_not = unary("logical_not", "Whether x is zero.")
    logical_not_ = unary_in_place("logical_not")
    bitwise_not = bitwise_invert = unary("bitwise_not", "Every bit flipped; the `~` operator.")
    bitwise_not_ = bitwise_invert_ = unary_in_place("bitwise_not")

    def gelu(self, approximate: str = "none") -> Tensor:
        """x times the normal distribution function of x; "tanh" gives the usual approximation."""
        return apply(_gelu_operation(approximate), self)

    def gelu_(self, approximate: str = "none") -> Self:
        """`gelu` in place. Returns this tensor."""
        return apply_into(self, _gelu_operation(approximate), self)
