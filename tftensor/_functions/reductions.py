"""Functions that fold axes away, or normalise along them."""

from typing import Any, SupportsIndex

from .._native.marshal import ShapeLike
from .._tensor.importing import Operand
from .._tensor.tensor import Tensor
from .creation import asarray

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
    x: Operand, /, axis: ShapeLike | None = None, keepdims: bool = False, **options: Any
) -> Tensor:
    """The variance, with the options of `Tensor.var`."""
    return asarray(x).var(axis=axis, keepdims=keepdims, **options)


def std(
    x: Operand, /, axis: ShapeLike | None = None, keepdims: bool = False, **options: Any
) -> Tensor:
    """The standard deviation, with the options of `Tensor.var`."""
    return asarray(x).std(axis=axis, keepdims=keepdims, **options)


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
