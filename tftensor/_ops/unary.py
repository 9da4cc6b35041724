"""Signs, roots and rounding. At a kink the gradients are PyTorch's."""

from __future__ import annotations

import operator
from typing import SupportsIndex

from .._base import Tensor
from .._native.marshal import DOUBLES
from ..autograd._primitive import (
    OUT,
    SAME,
    ZERO,
    Vjp,
    X,
    apply_into,
)
from .copies import copied_to
from .elementwise import (
    Unary,
    unary,
)
from .operands import Operand, T, as_tensor, half_as_float32, narrowed

__all__ = [
    "abs", "absolute", "ceil", "conj", "floor", "neg", "negative", "positive", "reciprocal",
    "round", "rsqrt", "sign", "sqrt", "square", "trunc",
]  # fmt: skip


def _abs_rule(g: Tensor, x: Tensor) -> Tensor:
    """In place, the result stays complex."""
    return g.real * x.conj().sign() if g.dtype.kind == "c" else g * x.sign()


_ABS = Unary("abs", Vjp(_abs_rule, X))


def abs(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The absolute value; for complex numbers, the modulus.

    >>> tft.tensor([-1.5, 2.0]).abs().tolist()
    [1.5, 2.0]
    """
    return unary(_ABS, x, out)


def abs_(x: T, /) -> T:
    """`abs` in place. Returns this tensor."""
    return apply_into(x, _ABS, (x,))


absolute = abs

_NEG = Unary("neg", Vjp(lambda g: -g))


def neg(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The negative."""
    return unary(_NEG, x, out)


def neg_(x: T, /) -> T:
    """`neg` in place. Returns this tensor."""
    return apply_into(x, _NEG, (x,))


negative = neg

POSITIVE = Unary("positive", SAME)


def positive(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """A copy; the `+x` operator."""
    return unary(POSITIVE, x, out)


def positive_(x: T, /) -> T:
    """`positive` in place. Returns this tensor."""
    return apply_into(x, POSITIVE, (x,))


_CONJ = Unary("conj", Vjp(lambda g: g.conj()))


def conj(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The complex conjugate."""
    return unary(_CONJ, x, out)


def conj_(x: T, /) -> T:
    """`conj` in place. Returns this tensor."""
    return apply_into(x, _CONJ, (x,))


def _sign_rule(g: Tensor, x: Tensor) -> Tensor:
    """Only turning a complex number changes its sign."""
    if g.dtype.kind != "c":
        return g.new_zeros(g.shape)
    size, turn = x.abs(), x.sign()
    return turn.conj() * 1j * ((g * turn).imag / size.where(size != 0.0, 1.0))


_SIGN = Unary("sign", Vjp(_sign_rule, X))


def sign(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """-1, 0 or 1, or NaN for NaN; for complex numbers, x / abs(x)."""
    return unary(_SIGN, x, out)


def sign_(x: T, /) -> T:
    """`sign` in place. Returns this tensor."""
    return apply_into(x, _SIGN, (x,))


_SQUARE = Unary("square", Vjp(lambda g, x: g * (x * 2.0), X))


def square(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """x * x."""
    return unary(_SQUARE, x, out)


def square_(x: T, /) -> T:
    """`square` in place. Returns this tensor."""
    return apply_into(x, _SQUARE, (x,))


_RECIPROCAL = Unary("reciprocal", Vjp(lambda g, out: -g * (out * out), OUT))


def reciprocal(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """1 / x."""
    return unary(_RECIPROCAL, x, out)


def reciprocal_(x: T, /) -> T:
    """`reciprocal` in place. Returns this tensor."""
    return apply_into(x, _RECIPROCAL, (x,))


_SQRT = Unary("sqrt", Vjp(lambda g, out: g / (out * 2.0), OUT))


def sqrt(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The square root."""
    return unary(_SQRT, x, out)


def sqrt_(x: T, /) -> T:
    """`sqrt` in place. Returns this tensor."""
    return apply_into(x, _SQRT, (x,))


_RSQRT = Unary("rsqrt", Vjp(lambda g, out: g * -0.5 * (out * out * out), OUT))


def rsqrt(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """1 / sqrt(x)."""
    return unary(_RSQRT, x, out)


def rsqrt_(x: T, /) -> T:
    """`rsqrt` in place. Returns this tensor."""
    return apply_into(x, _RSQRT, (x,))


_FLOOR = Unary("floor", ZERO)


def floor(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The largest whole number not above x."""
    return unary(_FLOOR, x, out)


def floor_(x: T, /) -> T:
    """`floor` in place. Returns this tensor."""
    return apply_into(x, _FLOOR, (x,))


_CEIL = Unary("ceil", ZERO)


def ceil(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The smallest whole number not below x."""
    return unary(_CEIL, x, out)


def ceil_(x: T, /) -> T:
    """`ceil` in place. Returns this tensor."""
    return apply_into(x, _CEIL, (x,))


_TRUNC = Unary("trunc", ZERO)


def trunc(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """The whole part."""
    return unary(_TRUNC, x, out)


def trunc_(x: T, /) -> T:
    """`trunc` in place. Returns this tensor."""
    return apply_into(x, _TRUNC, (x,))


_ROUND = Unary("round", ZERO)


def round(x: Operand, /, decimals: SupportsIndex = 0, out: Tensor | None = None) -> Tensor:
    """The nearest number with so many decimals, by default a whole one. Ties go to even.

    >>> tft.round([1250, 1351], -2).tolist()
    [1200, 1400]
    """
    if places := operator.index(decimals):
        return copied_to(out, _to_decimals(as_tensor(x), places), "round")
    return unary(_ROUND, x, out)


def _to_decimals(x: Tensor, places: int) -> Tensor:
    if x.dtype.kind in "biu":
        return x.clone() if places > 0 else _to_decimals(x.double(), places).astype(x.dtype)
    wide = half_as_float32(x)
    scale = 10.0 ** min(max(places, -places), 308 if wide.dtype in DOUBLES else 38)
    if places < 0:
        return narrowed(round(wide / scale) * scale, x)
    scaled = round(wide * scale)  # what overflows has no decimals anyway
    return narrowed((scaled / scale).where(scaled.isfinite(), wide), x)


def round_(x: T, /) -> T:
    """`round` in place. Returns this tensor."""
    return apply_into(x, _ROUND, (x,))
