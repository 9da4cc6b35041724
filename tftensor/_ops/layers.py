"""The layers of neural networks that are more than one element-wise operation."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._base import Tensor
from .._native import calls
from .._native.handle import Handle, made
from .._native.marshal import c_dims
from ..autograd._primitive import SAME, Primitive, Vjp, X, Y, apply
from ..errors import ShapeError
from .creation import asarray
from .operands import Operand, as_tensor, require_tensor
from .products import ONE, as_rows
from .quantization import QuantizedTensor, dequantized_rows, quantized_linear
from .random import rand

_matmul, _reshape = calls.fast("matmul", gil=True), calls.fast("reshape")
_transpose, _addmm = calls.fast("transpose", gil=True), calls.products["addmm"]


def on_device_of(other: Tensor | QuantizedTensor, values: Operand) -> Tensor:
    return values if isinstance(values, Tensor) else asarray(values, device=other.device)


def as_parameter(name: str, values: Any) -> Tensor:
    return as_tensor(values) if isinstance(values, np.ndarray) else require_tensor(name, values)


def _linear(x: Handle, weight: Handle, bias: Handle | None, shape: Any, width: int) -> Handle:
    columns = made(_transpose(weight))
    if len(shape) != 2:
        x = made(_reshape(x, *c_dims(math.prod(shape[:-1]), shape[-1])))
    product = _matmul(x, columns) if bias is None else _addmm(bias, x, columns, ONE, ONE)
    return product if len(shape) == 2 else _reshape(made(product), *c_dims(*shape[:-1], width))


_LINEAR = Primitive(
    "linear",
    _linear,
    Vjp(lambda g, weight, *shapes: g @ weight, Y),
    Vjp(lambda g, x, *shapes: as_rows(g).T @ as_rows(x), X),
    SAME,
    keeps_half=True,
)


def linear(input: Operand, weight: Tensor | QuantizedTensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias, along the last axis of the input. The weight may be quantised.

    >>> tft.nn.functional.linear([1.0, 2.0], tft.ones((3, 2)), tft.ones(3)).tolist()
    [4.0, 4.0, 4.0]
    """
    if not isinstance(weight, QuantizedTensor):
        weight = as_parameter("linear: the weight", weight)
    bias = None if bias is None else as_parameter("linear: the bias", bias)
    dims = tuple(weight.shape)
    x = on_device_of(weight, input)
    shape = x.shape
    if len(dims) != 2 or shape[-1:] != dims[1:]:
        raise ShapeError(f"linear: shape {shape} does not fit a weight of shape {dims}")
    if bias is not None and dims[:1] != tuple(bias.shape):
        raise ShapeError(f"linear: the weight has shape {dims}, but the bias {bias.shape}")
    if isinstance(weight, QuantizedTensor):
        return quantized_linear(x, weight, bias)
    return apply(_LINEAR, (x, weight, bias), shape, dims[0])


def lowest_index(name: str, indices: Tensor) -> int:
    if indices.dtype.kind not in "iu":
        raise TypeError(f"{name}: needs integers, not {indices.dtype}")
    return int(indices.min()) if indices.size else 0


def embedding(input: Operand, weight: Tensor | QuantizedTensor) -> Tensor:
    """The rows that the integers name, of a weight that may be quantised. None may be negative."""
    if not isinstance(weight, QuantizedTensor):
        weight = as_parameter("embedding: the weight", weight)
    indices = on_device_of(weight, input)
    if (lowest := lowest_index("embedding", indices)) < 0:
        raise IndexError(f"embedding: {lowest} is out of range for {weight.shape[0]} rows")
    if isinstance(weight, QuantizedTensor):
        return dequantized_rows(weight, indices)
    return weight.take(indices, 0)


def probability(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout: p must be from 0 to 1, not {p}")
    return float(p)


def dropout(input: Operand, p: float = 0.5, training: bool = True) -> Tensor:
    """In training, each element is 0 with probability p, and otherwise divided by 1 - p."""
    x, p = as_tensor(input), probability(p)
    if not training or p == 0:
        return x
    return x.where(rand(x.shape, device=x.device) >= p, 0) * (1 / (1 - p) if p < 1 else 0.0)
