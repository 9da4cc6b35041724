"""Element-wise functions. Operands may be tensors, Python numbers, NumPy arrays or nested lists."""

from typing import cast

from .._native.marshal import Number
from .._tensor.dispatch import apply
from .._tensor.importing import Operand, beside
from .._tensor.tensor import Tensor
from .creation import asarray

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "addcdiv", "addcmul", "arccos", "arccosh", "arcsin",
    "arcsinh", "arctan", "arctan2", "arctanh", "asin", "asinh", "atan", "atan2", "atanh",
    "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "ceil", "clamp", "clip", "conj", "copysign", "cos",
    "cosh", "div", "divide", "eq", "equal", "erf", "exp", "exp2", "expm1", "floor", "floor_divide",
    "ge", "gelu", "greater", "greater_equal", "gt", "hypot", "imag", "isfinite", "isinf", "isnan",
    "le", "less", "less_equal", "log", "log10", "log1p", "log2", "logaddexp", "logical_and",
    "logical_not", "logical_or", "logical_xor", "lt", "maximum", "minimum", "mul", "multiply", "ne",
    "neg", "negative", "nextafter", "not_equal", "positive", "pow", "real", "reciprocal", "relu",
    "remainder", "round", "rsqrt", "sigmoid", "sign", "signbit", "sin", "sinh", "sqrt", "square",
    "sub", "subtract", "tan", "tanh", "true_divide", "trunc", "where",
]  # fmt: skip

# These methods take any operand in the place of self, so they are the functions too.
abs = absolute = Tensor.abs
neg = negative = Tensor.neg
positive = Tensor.positive
sign = Tensor.sign
square = Tensor.square
reciprocal = Tensor.reciprocal
sqrt = Tensor.sqrt
rsqrt = Tensor.rsqrt
conj = Tensor.conj
floor = Tensor.floor
ceil = Tensor.ceil
trunc = Tensor.trunc
round = Tensor.round
exp = Tensor.exp
exp2 = Tensor.exp2
expm1 = Tensor.expm1
log = Tensor.log
log2 = Tensor.log2
log10 = Tensor.log10
log1p = Tensor.log1p
sin = Tensor.sin
cos = Tensor.cos
tan = Tensor.tan
asin = arcsin = Tensor.asin
acos = arccos = Tensor.acos
atan = arctan = Tensor.atan
sinh = Tensor.sinh
cosh = Tensor.cosh
tanh = Tensor.tanh
asinh = arcsinh = Tensor.asinh
acosh = arccosh = Tensor.acosh
atanh = arctanh = Tensor.atanh
erf = Tensor.erf
sigmoid = Tensor.sigmoid
relu = Tensor.relu
isnan = Tensor.isnan
isinf = Tensor.isinf
isfinite = Tensor.isfinite
signbit = Tensor.signbit
logical_not = Tensor.logical_not
bitwise_not = bitwise_invert = Tensor.bitwise_not
mul = multiply = Tensor.mul
div = divide = true_divide = Tensor.div
floor_divide = Tensor.floor_divide
remainder = Tensor.remainder
maximum = Tensor.maximum
minimum = Tensor.minimum
atan2 = arctan2 = Tensor.atan2
hypot = Tensor.hypot
logaddexp = Tensor.logaddexp
copysign = Tensor.copysign
nextafter = Tensor.nextafter
eq = equal = Tensor.eq
ne = not_equal = Tensor.ne
lt = less = Tensor.lt
le = less_equal = Tensor.le
gt = greater = Tensor.gt
ge = greater_equal = Tensor.ge
logical_and = Tensor.logical_and
logical_or = Tensor.logical_or
logical_xor = Tensor.logical_xor
bitwise_and = Tensor.bitwise_and
bitwise_or = Tensor.bitwise_or
bitwise_xor = Tensor.bitwise_xor
bitwise_left_shift = Tensor.bitwise_left_shift
bitwise_right_shift = Tensor.bitwise_right_shift


def real(x: Operand, /) -> Tensor:
    """The real part, as a view."""
    return asarray(x).real


def imag(x: Operand, /) -> Tensor:
    """The imaginary part: a view, or zeros for a real dtype."""
    return asarray(x).imag


def gelu(x: Operand, /, approximate: str = "none") -> Tensor:
    """x times the normal distribution function of x; "tanh" gives the usual approximation."""
    return asarray(x).gelu(approximate)


def add(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """input + alpha * other.

    >>> tft.add(tft.ones(2), 3, alpha=2).tolist()
    [7.0, 7.0]
    """
    return Tensor.add(cast("Tensor", input), other, alpha=alpha)


def sub(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """input - alpha * other."""
    return Tensor.sub(cast("Tensor", input), other, alpha=alpha)


subtract = sub


def pow(input: Operand, exponent: Operand) -> Tensor:
    """input ** exponent."""
    return Tensor.pow(cast("Tensor", input), exponent)


def addcmul(input: Operand, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> Tensor:
    """input + value * tensor1 * tensor2."""
    return asarray(beside(input, [tensor1, tensor2])).addcmul(tensor1, tensor2, value=value)


def addcdiv(input: Operand, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> Tensor:
    """input + value * tensor1 / tensor2."""
    return asarray(beside(input, [tensor1, tensor2])).addcdiv(tensor1, tensor2, value=value)


def where(condition: Operand, x1: Operand, x2: Operand, /) -> Tensor:
    """x1 where the bool condition holds, otherwise x2.

    >>> x = tft.tensor([1, -2])
    >>> tft.where(x > 0, x, 0).tolist()
    [1, 0]
    """
    return apply("where", condition, x1, x2)


def clip(x: Operand, /, min: "Operand | None" = None, max: "Operand | None" = None) -> Tensor:
    """x limited to the range from min to max; None is no limit."""
    return asarray(beside(x, [min, max])).clip(min, max)


clamp = clip
