"""Functions that fold axes away, or work along them."""

from typing import Any, SupportsIndex

from .._native.marshal import ShapeLike
from .._tensor.importing import Operand
from .._tensor.tensor import Tensor
from .creation import asarray

__all__ = [
    "all", "any", "argmax", "argmin", "diff", "layer_norm", "log_softmax", "logsumexp", "max",
    "mean", "min", "prod", "softmax", "std", "sum", "var",
]  # fmt: skip

# These methods take any operand in the place of self, so they are the functions too.
sum = Tensor.sum
prod = Tensor.prod
mean = Tensor.mean
max = Tensor.max
min = Tensor.min
argmax = Tensor.argmax
argmin = Tensor.argmin
any = Tensor.any
all = Tensor.all
logsumexp = Tensor.logsumexp


def var(
    x: Operand,
    /,
    axis: ShapeLike | None = None,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    **options: Any,
) -> Tensor:
    """The variance, with the options of `Tensor.var`. The correction is 0 unless given."""
    return asarray(x).var(axis=axis, keepdims=keepdims, correction=correction, **options)


def std(
    x: Operand,
    /,
    axis: ShapeLike | None = None,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    **options: Any,
) -> Tensor:
    """The standard deviation, with the options of `Tensor.var`."""
    return asarray(x).std(axis=axis, keepdims=keepdims, correction=correction, **options)


def diff(
    x: Operand,
    /,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    prepend: "Operand | None" = None,
    append: "Operand | None" = None,
) -> Tensor:
    """Each element less the one before it, n times over, after joining values to either end."""
    return asarray(x).diff(n, axis, prepend, append)


def softmax(
    x: Operand, /, dim: SupportsIndex | None = None, *, axis: SupportsIndex | None = None
) -> Tensor:
    """exp(x) / sum(exp(x)) along one axis, by default the last, without overflow."""
    return asarray(x).softmax(dim, axis=axis)


def log_softmax(
    x: Operand, /, dim: SupportsIndex | None = None, *, axis: SupportsIndex | None = None
) -> Tensor:
    """The logarithm of `softmax`, without overflow or underflow."""
    return asarray(x).log_softmax(dim, axis=axis)


def layer_norm(
    x: Operand,
    /,
    normalized_shape: ShapeLike,
    weight: "Operand | None" = None,
    bias: "Operand | None" = None,
    eps: float = 1e-5,
) -> Tensor:
    """(x - mean) / sqrt(var + eps) * weight + bias over the last axes, which have that shape."""
    return asarray(x).layer_norm(normalized_shape, weight, bias, eps)
