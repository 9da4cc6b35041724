"""Layers. Their parameters have PyTorch's names, shapes and initial distributions."""

import math

from .._native.marshal import DtypeLike, ShapeLike, as_dtype, as_shape
from .._ops.creation import ones, zeros
from .._ops.layers import probability
from .._ops.operands import Operand
from .._ops.random import rand, randn
from .._tensor import Tensor
from ..dtypes import bfloat16, float16, float32
from . import functional
from ._module import Module
from ._parameter import Parameter


def uniform_parameter(
    shape: tuple[int, ...], fan_in: int, device: str | None, dtype: DtypeLike | None
) -> Parameter:
    """Uniform in ±1/sqrt(fan_in)."""
    # A uniform half lies on a grid of only 256 or 2048 values.
    is_half = dtype is not None and as_dtype(dtype) in (float16, bfloat16)
    values = rand(shape, dtype=float32 if is_half else dtype, device=device)
    values.sub_(0.5).mul_(2 / math.sqrt(max(fan_in, 1)))
    return Parameter(values.to(dtype=dtype).eval())


class Linear(Module):
    """input @ weight.T + bias along the last axis. Both start uniform in ±1/sqrt(in_features)."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: str | None = None,
        dtype: DtypeLike | None = None,
    ) -> None:
        self.in_features, self.out_features = in_features, out_features
        self.weight = uniform_parameter((out_features, in_features), in_features, device, dtype)
        self.bias = uniform_parameter((out_features,), in_features, device, dtype) if bias else None

    def forward(self, input: Operand) -> Tensor:
        return functional.linear(input, self.weight, self.bias)

    def _settings(self) -> str:
        return f"{self.in_features}, {self.out_features}, bias={self.bias is not None}"


class Embedding(Module):
    """A table of vectors that integers look up. They start standard normal."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        *,
        device: str | None = None,
        dtype: DtypeLike | None = None,
    ) -> None:
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.weight = Parameter(randn((num_embeddings, embedding_dim), dtype=dtype, device=device))

    def forward(self, input: Operand) -> Tensor:
        return functional.embedding(input, self.weight)

    def _settings(self) -> str:
        return f"{self.num_embeddings}, {self.embedding_dim}"


class LayerNorm(Module):
    """`tftensor.layer_norm` with a learned weight and bias, which start at 1 and 0."""

    def __init__(
        self,
        normalized_shape: ShapeLike,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: str | None = None,
        dtype: DtypeLike | None = None,
    ) -> None:
        self.normalized_shape, self.eps = tuple(as_shape(normalized_shape)), eps
        self.weight: Parameter | None = None
        self.bias: Parameter | None = None
        if elementwise_affine:
            self.weight = Parameter(ones(self.normalized_shape, dtype=dtype, device=device))
        if elementwise_affine and bias:
            self.bias = Parameter(zeros(self.normalized_shape, dtype=dtype, device=device))

    def forward(self, input: Operand) -> Tensor:
        return functional.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def _settings(self) -> str:
        return f"{self.normalized_shape}, eps={self.eps}"


class Dropout(Module):
    """While `training`, zeroes each element with probability p and scales the rest to make up."""

    def __init__(self, p: float = 0.5) -> None:
        self.p = probability(p)

    def forward(self, input: Operand) -> Tensor:
        return functional.dropout(input, self.p, self.training)

    def _settings(self) -> str:
        return f"p={self.p}"
