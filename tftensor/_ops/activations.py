"""The activation functions of neural networks."""

from __future__ import annotations

import math

from .._base import Tensor
from ..autograd._primitive import (
    OUT,
    Primitive,
    Vjp,
    X,
    apply,
    apply_into,
    on_tensors,
)
from .elementwise import (
    Unary,
    unary,
)
from .operands import Operand, T, as_tensor, narrowed, widened
from .ternary import where

__all__ = ["gelu", "relu", "sigmoid"]

_SIGMOID = Unary("sigmoid", Vjp(lambda g, out: g * (1.0 - out) * out, OUT))


def sigmoid(x: Operand, /) -> Tensor:
    """1 / (1 + exp(-x))."""
    return unary(_SIGMOID, x)


def sigmoid_(x: T, /) -> T:
    """`sigmoid` in place. Returns this tensor."""
    return apply_into(x, _SIGMOID, (x,))


_RELU = Unary("relu", Vjp(lambda g, out: where(out <= 0.0, 0.0, g), OUT))


def relu(x: Operand, /) -> Tensor:
    """maximum(x, 0)."""
    return unary(_RELU, x)


def relu_(x: T, /) -> T:
    """`relu` in place. Returns this tensor."""
    return apply_into(x, _RELU, (x,))


def _gelu_rule(g: Tensor, x: Tensor) -> Tensor:
    x = x.clip(-40.0, 40.0)  # the slope is 0 or 1 from there on, also at infinity
    distribution = ((x * math.sqrt(0.5)).erf() + 1.0) * 0.5
    density = (x * x * -0.5).exp() * (1 / math.sqrt(2 * math.pi))
    return g * (distribution + x * density)


def _gelu_tanh_rule(g: Tensor, x: Tensor) -> Tensor:
    """The function is x * sigmoid(u) with u = scale * (x + cubic * x**3)."""
    scale, cubic = 2 * math.sqrt(2 / math.pi), 0.044715
    x = x.clip(-30.0, 30.0)  # the slope is 0 or 1 from there on, and the cube could overflow
    square = x * x
    gate = (x * (square * (scale * cubic) + scale)).sigmoid()
    return g * (gate + gate * (1.0 - gate) * x * (square * (3 * scale * cubic) + scale))


_GELU = Unary("gelu", Vjp(_gelu_rule, X))
_GELU_TANH = Unary("gelu_tanh", Vjp(_gelu_tanh_rule, X))


def _gelu_form(approximate: str) -> Unary:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"gelu: approximate must be 'none' or 'tanh', not {approximate!r}")
    return _GELU if approximate == "none" else _GELU_TANH


def gelu(x: Operand, /, approximate: str = "none") -> Tensor:
    """x times the normal distribution function of x; "tanh" gives the usual approximation."""
    return unary(_gelu_form(approximate), as_tensor(x))


def gelu_(x: T, /, approximate: str = "none") -> T:
    """`gelu` in place. Returns this tensor."""
    return apply_into(x, _gelu_form(approximate), (x,))


def _silu(x: Tensor) -> Tensor:
    wide = widened(x)
    return narrowed(wide * wide.sigmoid(), x)


def _silu_rule(g: Tensor, x: Tensor) -> Tensor:
    x = x.clip(-800.0, 800.0)  # the slope is 0 or 1 from there on, also at infinity
    gate = x.sigmoid()
    return g * (gate * (x * (1.0 - gate) + 1.0))


_SILU = Primitive("silu", on_tensors(_silu), Vjp(_silu_rule, X))


def silu(input: Operand) -> Tensor:
    """x * sigmoid(x)."""
    return apply(_SILU, (as_tensor(input),))
