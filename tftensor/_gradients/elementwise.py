"""Gradients of element-wise operations. At a kink they are PyTorch's."""

import math
from typing import Any

from .._functions.elementwise import where
from .._tensor.tensor import Tensor
from .rules import like, rule, same, zero

_LN2, _LN10 = math.log(2), math.log(10)

rule("positive", "conj", "real", x=same)
rule("sign", "floor", "ceil", "trunc", "round", "imag", x=zero)
rule("neg", x=lambda g: -g)
rule("abs", x=lambda g, x: g * x.sign())
rule("square", x=lambda g, x: g * (x * 2.0))
rule("reciprocal", x=lambda g, out: -g * (out * out))
rule("sqrt", x=lambda g, out: g / (out * 2.0))
rule("rsqrt", x=lambda g, out: g * -0.5 * (out * out * out))
rule("exp", x=lambda g, out: g * out)
rule("exp2", x=lambda g, out: g * out * _LN2)
rule("expm1", x=lambda g, x: g * x.exp())  # out + 1 would cancel for a negative x
rule("log", x=lambda g, x: g / x)
rule("log2", x=lambda g, x: g / (x * _LN2))
rule("log10", x=lambda g, x: g / (x * _LN10))
rule("log1p", x=lambda g, x: g / (x + 1.0))
rule("sin", x=lambda g, x: g * x.cos())
rule("cos", x=lambda g, x: -g * x.sin())
rule("tan", x=lambda g, out: g * (out * out + 1.0))
rule("asin", x=lambda g, x: g * ((1.0 - x) * (1.0 + x)).rsqrt())
rule("acos", x=lambda g, x: -g * ((1.0 - x) * (1.0 + x)).rsqrt())
rule("atan", x=lambda g, x: g / (x * x + 1.0))
rule("sinh", x=lambda g, x: g * x.cosh())
rule("cosh", x=lambda g, x: g * x.sinh())
rule("tanh", x=lambda g, out: g * (1.0 - out * out))
rule("asinh", x=lambda g, x: g / x.hypot(1.0))
rule("acosh", x=lambda g, x: g * (x - 1.0).rsqrt() * (x + 1.0).rsqrt())
rule("atanh", x=lambda g, x: g / ((1.0 - x) * (1.0 + x)))
rule("erf", x=lambda g, x: g * (-x * x).exp() * (2 / math.sqrt(math.pi)))
rule("sigmoid", x=lambda g, out: g * (1.0 - out) * out)
rule("relu", x=lambda g, out: where(out <= 0.0, 0.0, g))


def _gelu(g: Tensor, x: Tensor) -> Tensor:
    distribution = ((x * math.sqrt(0.5)).erf() + 1.0) * 0.5
    density = (x * x * -0.5).exp() * (1 / math.sqrt(2 * math.pi))
    return g * (distribution + x * density)


def _gelu_tanh(g: Tensor, x: Tensor) -> Tensor:
    """The function is x * sigmoid(u) with u = scale * (x + cubic * x**3)."""
    scale, cubic = 2 * math.sqrt(2 / math.pi), 0.044715
    x = x.clip(-30.0, 30.0)  # the slope is 0 or 1 from there on, and the cube could overflow
    square = x * x
    gate = (x * (square * (scale * cubic) + scale)).sigmoid()
    return g * (gate + gate * (1.0 - gate) * x * (square * (3 * scale * cubic) + scale))


rule("gelu", x=_gelu)
rule("gelu_tanh", x=_gelu_tanh)

rule("add", x=same, y=same)
rule("sub", x=same, y=lambda g: -g)
rule("mul", x=lambda g, y: g * y, y=lambda g, x: g * x)
rule("div", x=lambda g, y: g / y, y=lambda g, y, out: -g * (out / y))
rule("floor_divide", x=zero, y=zero)
rule("remainder", x=same, y=lambda g, x, y: -g * (x // y))
rule("nextafter", x=same, y=zero)
rule("add_scaled", x=same, y=lambda g, z: g * z)
rule("sub_scaled", x=same, y=lambda g, z: g * -z)
rule("addcmul", x=same, y=lambda g, z, w: g * w * z, z=lambda g, y, w: g * w * y)
rule("addcdiv", x=same, y=lambda g, z, w: g * w / z, z=lambda g, y, z, w: g * -w * (y / z / z))
rule("where", x=None, y=lambda g, x: where(x, g, 0.0), z=lambda g, x: where(x, 0.0, g))


def _power_by_base(g: Tensor, x: Tensor, y: Any) -> Tensor:
    if not isinstance(y, Tensor):
        return zero(g) if y == 0 else g * ((x if y == 2 else x ** (y - 1)) * y)
    y = like(g, y)
    return where(y == 0.0, 0.0, g * (y * x ** (y - 1.0)))


def _power_by_exponent(g: Tensor, x: Any, y: Tensor, out: Tensor) -> Tensor:
    x = like(g, x)
    return g * where((x == 0.0) & (y >= 0.0), 0.0, out * x.log())


def _share(g: Tensor, loses: Tensor, ties: Tensor) -> Tensor:
    return where(loses, 0.0, where(ties, g * 0.5, g))


def _over_squared_radius(g: Tensor, side: Any, x: Any, y: Any) -> Tensor:
    radius = like(g, x).hypot(y)
    return where(radius == 0.0, 0.0, g * (side / radius) / radius)


rule("pow", x=_power_by_base, y=_power_by_exponent)
rule(
    "maximum",
    x=lambda g, x, y: _share(g, x < y, x == y),
    y=lambda g, x, y: _share(g, y < x, x == y),
)
rule(
    "minimum",
    x=lambda g, x, y: _share(g, x > y, x == y),
    y=lambda g, x, y: _share(g, y > x, x == y),
)
rule("hypot", x=lambda g, x, out: g * (x / out), y=lambda g, y, out: g * (y / out))
rule("logaddexp", x=lambda g, x, y: g * (x - y).sigmoid(), y=lambda g, x, y: g * (y - x).sigmoid())
rule("copysign", x=lambda g, x, out: g * (x.sign() * out.sign()), y=zero)
rule(
    "atan2",
    x=lambda g, x, y: _over_squared_radius(g, y, x, y),
    y=lambda g, x, y: _over_squared_radius(-g, x, x, y),
)


def _within(g: Tensor, x: Tensor, min: Any, max: Any) -> Tensor:
    g = g if min is None else where(x >= min, g, 0.0)
    return g if max is None else where(x <= max, g, 0.0)


def _at_lower_limit(g: Tensor, x: Any, min: Tensor, max: Any) -> Tensor:
    return where(x < min if max is None else (x < min) & (min <= max), g, 0.0)


def _at_upper_limit(g: Tensor, x: Any, min: Any, max: Tensor) -> Tensor:
    return where(x > max if min is None else (x > max) | (min > max), g, 0.0)


rule("clamp", x=_within, min=_at_lower_limit, max=_at_upper_limit)

# These give bool, which in place can land in a float tensor.
rule("isnan", "isinf", "isfinite", "signbit", "logical_not", x=None)
rule("eq", "ne", "lt", "le", "gt", "ge", "logical_and", "logical_or", "logical_xor", x=None, y=None)
# These refuse floats, and can say so themselves.
rule("bitwise_not", x=None)
rule(*(f"bitwise_{op}" for op in ("and", "or", "xor", "left_shift", "right_shift")), x=None, y=None)
