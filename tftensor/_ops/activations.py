"""The activation functions of neural networks."""

from __future__ import annotations

import math
from collections.abc import Callable

from .._base import Tensor
from .._native.formulas import Formula, Term
from ..autograd._primitive import (
    OUT,
    Primitive,
    Vjp,
    X,
    apply,
    apply_into,
    on_tensors,
)
from ..errors import ShapeError
from .arguments import resolve_axis
from .elementwise import (
    Elementwise,
    Unary,
    unary,
)
from .operands import Operand, T, as_number, as_tensor, narrowed, widened
from .random import rand_like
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


def _in_one_pass(numbers: int, rule: Callable[..., Term]) -> Callable[..., None]:
    """The `compute_into` of a function of floats. Composed, it would need a temporary."""
    formula = Formula(1, numbers)
    formula.stores({formula.arrays[0]: rule(*formula.arrays, *formula.numbers)})
    return lambda target, _, *values: formula.run([target], values)


def _activate(primitive: Primitive, input: Operand, inplace: bool, *numbers: float) -> Tensor:
    x = as_tensor(input)
    if inplace and x.dtype.kind != "f":
        raise TypeError(f"{primitive.name}: cannot work in place on {x.dtype}")
    return apply_into(x, primitive, (x,), *numbers) if inplace else apply(primitive, (x,), *numbers)


_SILU = Primitive(
    "silu",
    on_tensors(_silu),
    Vjp(_silu_rule, X),
    compute_into=_in_one_pass(0, lambda x: x * x.apply("sigmoid")),
)


def silu(input: Operand, inplace: bool = False) -> Tensor:
    """x * sigmoid(x)."""
    return _activate(_SILU, input, inplace)


def written(x: Tensor, values: Tensor, inplace: bool) -> Tensor:
    """The values; or with `inplace` x, which takes them."""
    return x.copy_(values) if inplace else values


def _finished(x: Tensor, values: Tensor, inplace: bool = False) -> Tensor:
    """`written`, for values that were computed from x widened."""
    return written(x, narrowed(values, x), inplace)


_CLIP = Elementwise("clip")
# It differs from `clip` at the limits, where no gradient passes; so its result tells all.
_HARDTANH = Primitive(
    "hardtanh",
    _CLIP.compute,
    Vjp(lambda g, out, low, high: where((out <= low) | (out >= high), 0.0, g), OUT),
    compute_into=_CLIP.compute_into,
    keeps_half=True,
)


def hardtanh(
    input: Operand, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """x limited to a range."""
    x = as_tensor(input)
    limits = as_number(min_val, "hardtanh: min_val"), as_number(max_val, "hardtanh: max_val")
    if min_val > max_val:
        raise ValueError(f"hardtanh: the range from {min_val} to {max_val} is empty")
    if x.dtype.kind in "iu":
        limits = int(min_val), int(max_val)
    return apply_into(x, _HARDTANH, (x,), *limits) if inplace else apply(_HARDTANH, (x,), *limits)


def relu6(input: Operand, inplace: bool = False) -> Tensor:
    """x limited to the range from 0 to 6."""
    return hardtanh(input, 0.0, 6.0, inplace)


def hardsigmoid(input: Operand, inplace: bool = False) -> Tensor:
    """relu6(x + 3) / 6."""
    x = as_tensor(input)
    return _finished(x, (hardtanh(widened(x), -3.0, 3.0) + 3.0) / 6.0, inplace)


def _hardswish(x: Tensor, zero: float, three: float, sixth: float) -> Tensor:
    wide = widened(x)
    return narrowed(wide * ((wide.minimum(three) + three).maximum(zero) * sixth), x)


def _hardswish_term(x: Term, zero: Term, three: Term, sixth: Term) -> Term:
    return x * ((x.apply("minimum", three) + three).apply("maximum", zero) * sixth)


def _hardswish_rule(g: Tensor, x: Tensor, *numbers: float) -> Tensor:
    return where(x <= -3.0, 0.0, where(x >= 3.0, g, g * (x * (1 / 3) + 0.5)))


_HARDSWISH = Primitive(
    "hardswish",
    on_tensors(_hardswish),
    Vjp(_hardswish_rule, X),
    compute_into=_in_one_pass(3, _hardswish_term),
)


def hardswish(input: Operand, inplace: bool = False) -> Tensor:
    """x * hardsigmoid(x)."""
    return _activate(_HARDSWISH, input, inplace, 0.0, 3.0, 1 / 6)


_LEAKY_RELU = Primitive(
    "leaky_relu",
    on_tensors(lambda x, zero, slope: where(x > zero, x, x * slope)),
    Vjp(lambda g, x, zero, slope: where(x > zero, g, g * slope), X),
    compute_into=_in_one_pass(
        2, lambda x, zero, slope: x.apply("maximum", zero) + x.apply("minimum", zero) * slope
    ),
    keeps_half=True,
)


def leaky_relu(input: Operand, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """x where it is positive, otherwise x times the slope."""
    return _activate(_LEAKY_RELU, input, inplace, 0.0, float(negative_slope))


def prelu(input: Operand, weight: Operand) -> Tensor:
    """`leaky_relu` with a tensor of one slope, or of one for each position of axis 1."""
    slopes = as_tensor(weight, x := as_tensor(input))
    if slopes.numel() != 1 and x.shape[1:2] != slopes.shape:
        raise ShapeError(f"prelu: slopes of shape {slopes.shape} do not fit shape {x.shape}")
    shape = () if slopes.numel() == 1 else (-1, *[1] * (x.ndim - 2))
    return where(x > 0.0, x, x * slopes.reshape(shape))


def rrelu(
    input: Operand, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False,
    inplace: bool = False,
) -> Tensor:  # fmt: skip
    """`leaky_relu` with the middle slope of that range, or in training with random ones."""
    x = as_tensor(input)
    slopes = rand_like(x) * (upper - lower) + lower if training else (lower + upper) / 2
    return written(x, where(x > 0.0, x, x * slopes), inplace)


def _exponential_unit(
    input: Operand, alpha: float, scale: float, rate: float, inplace: bool
) -> Tensor:
    wide = widened(x := as_tensor(input))
    is_positive = wide > 0.0
    # The branch that is not taken must not overflow, or its gradient would be 0 * inf.
    below = (where(is_positive, 0.0, wide) * rate).expm1() * (alpha * scale)
    return _finished(x, where(is_positive, wide * scale, below), inplace)


def elu(input: Operand, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, otherwise alpha * (exp(x) - 1)."""
    return _exponential_unit(input, alpha, 1.0, 1.0, inplace)


def celu(input: Operand, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, otherwise alpha * (exp(x / alpha) - 1)."""
    if alpha == 0:
        raise ValueError("celu: alpha must not be 0")
    return _exponential_unit(input, alpha, 1.0, 1 / alpha, inplace)


SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805  # Klambauer et al., 2017


def selu(input: Operand, inplace: bool = False) -> Tensor:
    """A multiple of `elu` that keeps a mean of 0 and a variance of 1."""
    return _exponential_unit(input, SELU_ALPHA, SELU_SCALE, 1.0, inplace)


def softplus(input: Operand, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + exp(beta * x)) / beta, or x where beta * x is above the threshold."""
    wide = widened(x := as_tensor(input))
    scaled = wide * float(beta)
    return _finished(x, where(scaled > threshold, wide, scaled.logaddexp(0.0) / float(beta)))


def mish(input: Operand, inplace: bool = False) -> Tensor:
    """x * tanh(softplus(x))."""
    wide = widened(x := as_tensor(input))
    return _finished(x, wide * wide.logaddexp(0.0).tanh(), inplace)


def logsigmoid(input: Operand) -> Tensor:
    """The logarithm of `sigmoid`, without underflow."""
    return -(-as_tensor(input)).logaddexp(0.0)


def softsign(input: Operand) -> Tensor:
    """x / (1 + abs(x))."""
    wide = widened(x := as_tensor(input))
    return _finished(x, wide / (wide.abs() + 1.0))


def tanhshrink(input: Operand) -> Tensor:
    """x - tanh(x)."""
    wide = widened(x := as_tensor(input))
    return _finished(x, wide - wide.tanh())


def hardshrink(input: Operand, lambd: float = 0.5) -> Tensor:
    """0 where abs(x) is at most lambd, otherwise x."""
    x = as_tensor(input)
    return where(x.abs() <= lambd, 0.0, x)


def softshrink(input: Operand, lambd: float = 0.5) -> Tensor:
    """x moved towards 0 by lambd, but not past it."""
    if lambd < 0:
        raise ValueError(f"softshrink: lambd must not be negative, but is {lambd}")
    x = as_tensor(input)
    return x - x.clip(-lambd, lambd)


def threshold(input: Operand, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """The value where x is at most the threshold, otherwise x."""
    x = as_tensor(input)
    return written(x, where(x <= threshold, x.new_full((), value), x), inplace)


def glu(input: Operand, dim: int = -1) -> Tensor:
    """The first half of an axis times the sigmoid of the second."""
    wide = widened(x := as_tensor(input))
    half, odd = divmod(x.shape[resolve_axis("glu", dim, x.ndim)], 2)
    if odd:
        raise ShapeError(f"glu: axis {dim} of shape {x.shape} cannot be halved")
    return _finished(x, wide.narrow(dim, 0, half) * wide.narrow(dim, half, half).sigmoid())


def softmin(input: Operand, dim: int = -1) -> Tensor:
    """The softmax of -x."""
    return (-as_tensor(input)).softmax(dim)


def gumbel_softmax(logits: Operand, tau: float = 1, hard: bool = False, *, dim: int = -1) -> Tensor:
    """A sample of the Gumbel-softmax distribution. A `hard` one is one-hot, with the same slope."""
    wide = widened(x := as_tensor(logits))
    noise = -(-rand_like(wide).clip(2.0**-60, None).log()).log()
    soft = ((wide + noise) / tau).softmax(dim)
    if hard:
        chosen = soft.new_zeros(soft.shape).scatter_(dim, soft.argmax(dim, True), 1.0)
        soft = chosen + (soft - soft.detach())
    return _finished(x, soft)
