"""Element-wise arithmetic of two operands. At a kink the gradients are PyTorch's."""

from __future__ import annotations

import math
from typing import Any

from .._base import Tensor
from .._native.marshal import Number
from ..autograd._primitive import (
    OUT,
    SAME,
    ZERO,
    Vjp,
    X,
    Y,
    Z,
)
from .elementwise import (
    Binary,
    Elementwise,
    binary,
    binary_into,
    compute,
    compute_into,
    compute_out,
)
from .operands import Operand, T, as_number, like_gradient
from .ternary import where

__all__ = [
    "add", "copysign", "div", "divide", "floor_divide", "maximum", "minimum", "mul", "multiply",
    "nextafter", "pow", "remainder", "sub", "subtract", "true_divide",
]  # fmt: skip


def _is_default(alpha: Number) -> bool:
    """The default factor promotes nothing, not even bool."""
    return type(alpha) is int and alpha == 1


ADD = Binary("add", SAME, SAME)
_ADD_SCALED = Elementwise("add_scaled", SAME, Vjp(lambda g, alpha: g * alpha, Z))


def add(input: Operand, other: Operand, out: Tensor | None = None, *, alpha: Number = 1) -> Tensor:
    """input + alpha * other.

    >>> tft.tensor([1, 2]).add(tft.tensor([10, 20]), alpha=2).tolist()
    [21, 42]
    """
    if _is_default(alpha):
        return binary(ADD, input, other, out)
    operands = input, other, as_number(alpha, "add: alpha")
    return (
        compute(_ADD_SCALED, *operands) if out is None else compute_out(out, _ADD_SCALED, *operands)
    )


def add_(x: T, /, other: Operand, *, alpha: Number = 1) -> T:
    """`add` in place. Returns this tensor."""
    if _is_default(alpha):
        return binary_into(ADD, x, other)
    return compute_into(x, _ADD_SCALED, x, other, as_number(alpha, "add: alpha"))


SUB = Binary("sub", SAME, Vjp(lambda g: -g))
_SUB_SCALED = Elementwise("sub_scaled", SAME, Vjp(lambda g, alpha: g * -alpha, Z))


def sub(input: Operand, other: Operand, out: Tensor | None = None, *, alpha: Number = 1) -> Tensor:
    """input - alpha * other."""
    if _is_default(alpha):
        return binary(SUB, input, other, out)
    operands = input, other, as_number(alpha, "sub: alpha")
    return (
        compute(_SUB_SCALED, *operands) if out is None else compute_out(out, _SUB_SCALED, *operands)
    )


def sub_(x: T, /, other: Operand, *, alpha: Number = 1) -> T:
    """`sub` in place. Returns this tensor."""
    if _is_default(alpha):
        return binary_into(SUB, x, other)
    return compute_into(x, _SUB_SCALED, x, other, as_number(alpha, "sub: alpha"))


subtract = sub

MUL = Binary("mul", Vjp(lambda g, y: g * y, Y), Vjp(lambda g, x: g * x, X))


def mul(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x * other."""
    return binary(MUL, x, other, out)


def mul_(x: T, /, other: Operand) -> T:
    """`mul` in place. Returns this tensor."""
    return binary_into(MUL, x, other)


multiply = mul

DIV = Binary("div", Vjp(lambda g, y: g / y, Y), Vjp(lambda g, y, out: -g * (out / y), Y, OUT))


def div(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x / other. Integers give float32."""
    return binary(DIV, x, other, out)


def div_(x: T, /, other: Operand) -> T:
    """`div` in place. Returns this tensor."""
    return binary_into(DIV, x, other)


divide = true_divide = div

FLOOR_DIVIDE = Binary("floor_divide", ZERO)


def floor_divide(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x // other, rounded down. An integer divisor of 0 gives 0."""
    return binary(FLOOR_DIVIDE, x, other, out)


def floor_divide_(x: T, /, other: Operand) -> T:
    """`floor_divide` in place. Returns this tensor."""
    return binary_into(FLOOR_DIVIDE, x, other)


REMAINDER = Binary("remainder", SAME, Vjp(lambda g, x, y: -g * (x // y), X, Y))


def remainder(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x % other, with the sign of other. An integer divisor of 0 gives 0."""
    return binary(REMAINDER, x, other, out)


def remainder_(x: T, /, other: Operand) -> T:
    """`remainder` in place. Returns this tensor."""
    return binary_into(REMAINDER, x, other)


def _base(g: Tensor, x: Any) -> Tensor:
    """A negative real base lies on the branch cut, and its conjugate on the other side of that."""
    is_complex = x.dtype.kind == "c" if isinstance(x, Tensor) else isinstance(x, complex)
    base = like_gradient(g, x)
    return base.conj() if g.dtype.kind == "c" and not is_complex else base


def _power_by_base(g: Tensor, x: Tensor, y: Any) -> Tensor:
    x = _base(g, x) if g.dtype.kind == "c" else x
    if not isinstance(y, Tensor):
        return g.new_zeros(g.shape) if y == 0 else g * ((x if y == 2 else x ** (y - 1)) * y)
    y = like_gradient(g, y)
    return where(y == 0.0, 0.0, g * (y * where(y == 0.0, 1.0, x) ** (y - 1.0)))


def _power_by_exponent(g: Tensor, x: Any, y: Tensor, out: Tensor) -> Tensor:
    """The result stays 0 around a base of 0 or of infinity, whose logarithm is infinite."""
    x = _base(g, x)
    is_flat = ((x == 0.0) & (y.real >= 0.0)) | ((x == math.inf) & (y.real <= 0.0))
    return g * (out * where(is_flat, 1.0, x).log())


POW = Binary("pow", Vjp(_power_by_base, X, Y), Vjp(_power_by_exponent, X, Y, OUT))


def pow(input: Operand, exponent: Operand, out: Tensor | None = None) -> Tensor:
    """input ** exponent. An integer tensor refuses a negative Python exponent."""
    return binary(POW, input, exponent, out)


def pow_(x: T, /, exponent: Operand) -> T:
    """`pow` in place. Returns this tensor."""
    return binary_into(POW, x, exponent)


def _exponent(x: Tensor, value: Number) -> Number:
    exponent = as_number(value, "pow_scalar: the exponent")
    is_whole = isinstance(exponent, float) and exponent.is_integer()
    return int(exponent.real) if is_whole and x.dtype.kind in "iu" else exponent


def pow_scalar(x: Tensor, /, value: Number) -> Tensor:
    """x ** value. On an integer tensor, a whole float such as 2.0 counts as an int."""
    return pow(x, _exponent(x, value))


def pow_scalar_(x: T, /, value: Number) -> T:
    """`pow_scalar` in place. Returns this tensor."""
    return pow_(x, _exponent(x, value))


def _unless_less(g: Tensor, x: Any, y: Any) -> Tensor:
    """A tie shares the gradient."""
    return where(x < y, 0.0, where(x == y, g * 0.5, g))


_MAXIMUM = Binary("maximum", Vjp(_unless_less, X, Y), Vjp(_unless_less, Y, X))


def maximum(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """The larger of the two. NaN propagates."""
    return binary(_MAXIMUM, x, other, out)


def maximum_(x: T, /, other: Operand) -> T:
    """`maximum` in place. Returns this tensor."""
    return binary_into(_MAXIMUM, x, other)


_MINIMUM = Binary("minimum", Vjp(_unless_less, Y, X), Vjp(_unless_less, X, Y))


def minimum(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """The smaller of the two. NaN propagates."""
    return binary(_MINIMUM, x, other, out)


def minimum_(x: T, /, other: Operand) -> T:
    """`minimum` in place. Returns this tensor."""
    return binary_into(_MINIMUM, x, other)


_COPYSIGN = Binary("copysign", Vjp(lambda g, x, out: g * (x.sign() * out.sign()), X, OUT), ZERO)


def copysign(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """The magnitude of x with the sign of other."""
    return binary(_COPYSIGN, x, other, out)


def copysign_(x: T, /, other: Operand) -> T:
    """`copysign` in place. Returns this tensor."""
    return binary_into(_COPYSIGN, x, other)


_NEXTAFTER = Binary("nextafter", SAME, ZERO)


def nextafter(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """The next float after x in the direction of other."""
    return binary(_NEXTAFTER, x, other, out)


def nextafter_(x: T, /, other: Operand) -> T:
    """`nextafter` in place. Returns this tensor."""
    return binary_into(_NEXTAFTER, x, other)
