"""Comparisons, tests and bitwise operations. None depends smoothly on its operands."""

from __future__ import annotations

from .._base import Tensor
from ..autograd._primitive import (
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

__all__ = [
    "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "eq", "equal", "ge", "greater", "greater_equal", "gt",
    "isfinite", "isinf", "isnan", "le", "less", "less_equal", "logical_and", "logical_not",
    "logical_or", "logical_xor", "lt", "ne", "not_equal", "signbit",
]  # fmt: skip

EQ = Binary("eq", None)


def eq(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x == other."""
    return binary(EQ, x, other, out)


def eq_(x: T, /, other: Operand) -> T:
    """`eq` in place. Returns this tensor."""
    return binary_into(EQ, x, other)


equal = eq

NE = Binary("ne", None)


def ne(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x != other."""
    return binary(NE, x, other, out)


def ne_(x: T, /, other: Operand) -> T:
    """`ne` in place. Returns this tensor."""
    return binary_into(NE, x, other)


not_equal = ne

LT = Binary("lt", None)


def lt(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x < other."""
    return binary(LT, x, other, out)


def lt_(x: T, /, other: Operand) -> T:
    """`lt` in place. Returns this tensor."""
    return binary_into(LT, x, other)


less = lt

LE = Binary("le", None)


def le(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x <= other."""
    return binary(LE, x, other, out)


def le_(x: T, /, other: Operand) -> T:
    """`le` in place. Returns this tensor."""
    return binary_into(LE, x, other)


less_equal = le

GT = Binary("gt", None)


def gt(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x > other."""
    return binary(GT, x, other, out)


def gt_(x: T, /, other: Operand) -> T:
    """`gt` in place. Returns this tensor."""
    return binary_into(GT, x, other)


greater = gt

GE = Binary("ge", None)


def ge(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x >= other."""
    return binary(GE, x, other, out)


def ge_(x: T, /, other: Operand) -> T:
    """`ge` in place. Returns this tensor."""
    return binary_into(GE, x, other)


greater_equal = ge

_ISNAN = Unary("isnan", None)


def isnan(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """Whether x, or a part of it, is NaN."""
    return unary(_ISNAN, x, out)


def isnan_(x: T, /) -> T:
    """`isnan` in place. Returns this tensor."""
    return apply_into(x, _ISNAN, (x,))


_ISINF = Unary("isinf", None)


def isinf(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """Whether x, or a part of it, is infinite."""
    return unary(_ISINF, x, out)


def isinf_(x: T, /) -> T:
    """`isinf` in place. Returns this tensor."""
    return apply_into(x, _ISINF, (x,))


_ISFINITE = Unary("isfinite", None)


def isfinite(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """Whether x is neither NaN nor infinite."""
    return unary(_ISFINITE, x, out)


def isfinite_(x: T, /) -> T:
    """`isfinite` in place. Returns this tensor."""
    return apply_into(x, _ISFINITE, (x,))


_SIGNBIT = Unary("signbit", None)


def signbit(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """Whether the sign bit is set, as it is for -0.0."""
    return unary(_SIGNBIT, x, out)


def signbit_(x: T, /) -> T:
    """`signbit` in place. Returns this tensor."""
    return apply_into(x, _SIGNBIT, (x,))


_LOGICAL_NOT = Unary("logical_not", None)


def logical_not(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """Whether x is zero."""
    return unary(_LOGICAL_NOT, x, out)


def logical_not_(x: T, /) -> T:
    """`logical_not` in place. Returns this tensor."""
    return apply_into(x, _LOGICAL_NOT, (x,))


_LOGICAL_AND = Binary("logical_and", None)


def logical_and(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """Whether both are other than zero."""
    return binary(_LOGICAL_AND, x, other, out)


def logical_and_(x: T, /, other: Operand) -> T:
    """`logical_and` in place. Returns this tensor."""
    return binary_into(_LOGICAL_AND, x, other)


_LOGICAL_OR = Binary("logical_or", None)


def logical_or(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """Whether either is other than zero."""
    return binary(_LOGICAL_OR, x, other, out)


def logical_or_(x: T, /, other: Operand) -> T:
    """`logical_or` in place. Returns this tensor."""
    return binary_into(_LOGICAL_OR, x, other)


_LOGICAL_XOR = Binary("logical_xor", None)


def logical_xor(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """Whether exactly one is other than zero."""
    return binary(_LOGICAL_XOR, x, other, out)


def logical_xor_(x: T, /, other: Operand) -> T:
    """`logical_xor` in place. Returns this tensor."""
    return binary_into(_LOGICAL_XOR, x, other)


_BITWISE_NOT = Unary("bitwise_not", None)


def bitwise_not(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """Every bit flipped; the `~` operator."""
    return unary(_BITWISE_NOT, x, out)


def bitwise_not_(x: T, /) -> T:
    """`bitwise_not` in place. Returns this tensor."""
    return apply_into(x, _BITWISE_NOT, (x,))


bitwise_invert = bitwise_not

BITWISE_AND = Binary("bitwise_and", None)


def bitwise_and(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x & other."""
    return binary(BITWISE_AND, x, other, out)


def bitwise_and_(x: T, /, other: Operand) -> T:
    """`bitwise_and` in place. Returns this tensor."""
    return binary_into(BITWISE_AND, x, other)


BITWISE_OR = Binary("bitwise_or", None)


def bitwise_or(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x | other."""
    return binary(BITWISE_OR, x, other, out)


def bitwise_or_(x: T, /, other: Operand) -> T:
    """`bitwise_or` in place. Returns this tensor."""
    return binary_into(BITWISE_OR, x, other)


BITWISE_XOR = Binary("bitwise_xor", None)


def bitwise_xor(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x ^ other."""
    return binary(BITWISE_XOR, x, other, out)


def bitwise_xor_(x: T, /, other: Operand) -> T:
    """`bitwise_xor` in place. Returns this tensor."""
    return binary_into(BITWISE_XOR, x, other)


BITWISE_LEFT_SHIFT = Binary("bitwise_left_shift", None)


def bitwise_left_shift(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x << other."""
    return binary(BITWISE_LEFT_SHIFT, x, other, out)


def bitwise_left_shift_(x: T, /, other: Operand) -> T:
    """`bitwise_left_shift` in place. Returns this tensor."""
    return binary_into(BITWISE_LEFT_SHIFT, x, other)


BITWISE_RIGHT_SHIFT = Binary("bitwise_right_shift", None)


def bitwise_right_shift(x: Operand, /, other: Operand, out: Tensor | None = None) -> Tensor:
    """x >> other, keeping the sign."""
    return binary(BITWISE_RIGHT_SHIFT, x, other, out)


def bitwise_right_shift_(x: T, /, other: Operand) -> T:
    """`bitwise_right_shift` in place. Returns this tensor."""
    return binary_into(BITWISE_RIGHT_SHIFT, x, other)
