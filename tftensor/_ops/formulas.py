"""Element-wise functions that are short formulas of others."""

from __future__ import annotations

import math
from typing import Any

from .._base import Tensor, result
from .._native import standard
from ..autograd._primitive import OUT, Primitive, Vjp, X, Y, apply
from .copies import copy_
from .exponential import log
from .operands import Operand, T, as_real, as_tensor, as_tensors, like_gradient, narrowed, widened
from .parsing import is_number
from .ternary import where

_LARGEST = {
    "float16": 65504.0,
    "bfloat16": (2 - 2**-7) * 2.0**127,
    "float32": (2 - 2**-23) * 2.0**127,
    "float64": (2 - 2**-52) * 2.0**1023,
}


def lerp(x: Tensor, /, end: Operand, weight: Any) -> Tensor:
    """x + weight * (end - x), which is exact at both ends.

    >>> tft.tensor([0.0, 2.0]).lerp(10.0, 0.25).tolist()
    [2.5, 4.0]
    """
    start, stop = widened(x), widened(as_tensor(end, x))
    gap = stop - start
    if isinstance(weight, Tensor):
        weight = widened(weight)
        return narrowed(where(weight < 0.5, start + weight * gap, stop - gap * (1 - weight)), x)
    return narrowed(
        start + gap * float(weight) if weight < 0.5 else stop - gap * float(1 - weight), x
    )


def lerp_(x: T, /, end: Operand, weight: Any) -> T:
    """`lerp` in place. Returns this tensor."""
    return copy_(x, lerp(x, end, weight))


def fmod(x: Tensor, /, other: Any) -> Tensor:
    """The remainder with the sign of x, as in C."""
    if x.dtype.kind == "f":
        size = x.abs() % abs(other)
        return where(x.signbit(), -size, size)
    rest = x % other
    return where((rest != 0) & ((rest < 0) != (x < 0)), rest - other, rest)


def frac(x: Tensor, /) -> Tensor:
    """x less its whole part, and so with its sign."""
    return x - x.trunc()


_LOGIT = Primitive("logit", standard.logit, Vjp(lambda g, x: g / (x * (1 - x)), X))


def logit(x: Operand, /, eps: float | None = None) -> Tensor:
    """The inverse of `sigmoid`, after keeping x at least `eps` from 0 and 1."""
    p = as_tensor(x)
    return narrowed(apply(_LOGIT, (p if eps is None else widened(p).clip(eps, 1 - eps),)), p)


def _where_it_counts(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """y, but 1 where it would turn the product with an x of 0 into NaN."""
    return where((x == 0) & ((y <= 0) | y.isinf()), 1.0, like_gradient(g, y))


_XLOGY = Primitive(
    "xlogy",
    standard.xlogy,
    Vjp(lambda g, x, y: g * log(_where_it_counts(g, x, y)), X, Y),
    Vjp(lambda g, x, y: g * x / _where_it_counts(g, x, y), X, Y),
)


def xlogy(x: Operand, /, other: Operand) -> Tensor:
    """x * log(other), or 0 where x is 0 and the other is a number."""
    if is_number(x) == is_number(other):
        return apply(_XLOGY, as_tensors(x, other))
    array = as_tensor(other if is_number(x) else x)
    operands = [
        widened(array).new_tensor(each) if is_number(each) else array for each in (x, other)
    ]
    return narrowed(apply(_XLOGY, operands), array)


def sinc(x: Tensor, /) -> Tensor:
    """sin(pi x) / (pi x), and 1 at 0."""
    angle = where(x == 0, 1.0, widened(x)) * math.pi
    return narrowed(where(x == 0, 1.0, angle.sin() / angle), x)


_ERFINV = Primitive(
    "erfinv",
    standard.erfinv,
    Vjp(lambda g, out: g * out.square().exp() * (math.sqrt(math.pi) / 2), OUT),
)


def erfinv(x: Operand, /) -> Tensor:
    """The inverse of `erf`."""
    return apply(_ERFINV, (as_tensor(x),))


_NDTR = Primitive(
    "ndtr", standard.ndtr, Vjp(lambda g, x: g * (x * x * -0.5).exp() / math.sqrt(math.tau), X)
)


def ndtr(x: Operand, /) -> Tensor:
    """The probability that a standard normal value is below x."""
    return apply(_NDTR, (as_tensor(x),))


def nan_to_num(
    x: Tensor, /, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """With numbers for NaN and the infinities: by default 0 and the dtype's extremes."""
    if x.dtype.kind != "f":
        return (
            x.clone()
            if x.dtype.kind != "c"
            else x.real.nan_to_num(nan, posinf, neginf)
            + 1j * x.imag.nan_to_num(nan, posinf, neginf)
        )
    largest = _LARGEST[x.dtype.name]
    x = where(x == math.inf, largest if posinf is None else posinf, x)
    x = where(x == -math.inf, -largest if neginf is None else neginf, x)
    return where(x.isnan(), nan or 0.0, x)


def isclose(
    x: Tensor, /, other: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Where the two are equal, or finite and within atol + rtol * abs(other)."""
    limits = as_real(rtol, "isclose", "rtol"), as_real(atol, "isclose", "atol")
    y = as_tensor(other, x)
    return result(standard.isclose(x._handle, y._handle, *limits, bool(equal_nan)), x)


def allclose(
    x: Tensor, /, other: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(x, other, rtol, atol, equal_nan).all())
