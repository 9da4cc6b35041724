"""The linear layers of neural networks."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base import Tensor
from .._native import calls
from ..autograd._primitive import SAME, Primitive, Vjp, X, Y, apply
from ..errors import ShapeError
from .creation import asarray
from .operands import Operand, as_tensor, require_tensor
from .products import as_rows
from .quantization import QuantizedTensor, quantized_linear


def on_device_of(other: Tensor | QuantizedTensor, values: Operand) -> Tensor:
    return values if isinstance(values, Tensor) else asarray(values, device=other.device)


def as_parameter(name: str, values: Any) -> Tensor:
    return as_tensor(values) if isinstance(values, np.ndarray) else require_tensor(name, values)


_LINEAR = Primitive(
    "linear",
    calls.fast("linear"),
    Vjp(lambda g, weight: g @ weight, Y),
    Vjp(lambda g, x: as_rows(g).T @ as_rows(x), X),
    SAME,
    keeps_half=True,
)


def linear(input: Operand, weight: Tensor | QuantizedTensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias, along the last axis of the input. The weight may be quantised.

    >>> tft.nn.functional.linear([1.0, 2.0], tft.ones((3, 2)), tft.ones(3)).tolist()
    [4.0, 4.0, 4.0]
    """
    if not isinstance(weight, (Tensor, QuantizedTensor)):
        weight = as_parameter("linear: the weight", weight)
    if not (bias is None or isinstance(bias, Tensor)):
        bias = as_parameter("linear: the bias", bias)
    x = input if isinstance(input, Tensor) else on_device_of(weight, input)
    # Plain tuples, which compare quickly: a small layer's time is all in this call.
    dims = (
        weight.shape[:]
        if isinstance(weight, QuantizedTensor)
        else (weight._known or weight._layout).shape[:]
    )
    shape = x._layout.shape[:]
    if len(dims) != 2 or shape[-1:] != dims[1:]:
        raise ShapeError(f"linear: shape {shape} does not fit a weight of shape {dims}")
    if bias is not None and dims[:1] != (bias._known or bias._layout).shape[:]:
        raise ShapeError(f"linear: the weight has shape {dims}, but the bias {bias._layout.shape}")
    if isinstance(weight, QuantizedTensor):
        return quantized_linear(x, weight, bias)
    return apply(_LINEAR, (x, weight, bias))


def bilinear(
    input1: Operand, input2: Operand, weight: Tensor, bias: Tensor | None = None
) -> Tensor:
    """input1 @ weight[k] @ input2 + bias[k] for each output k, along the inputs' last axes."""
    weight = as_parameter("bilinear: the weight", weight)
    x, y = on_device_of(weight, input1), on_device_of(weight, input2)
    if weight.ndim != 3 or (*x.shape[-1:], *y.shape[-1:]) != weight.shape[1:]:
        raise ShapeError(
            f"bilinear: shapes {x.shape} and {y.shape} do not fit a weight of shape {weight.shape}"
        )
    halfway = linear(y, weight.flatten(0, 1)).reshape(*y.shape[:-1], *weight.shape[:2])
    out = (halfway @ x.unsqueeze(-1)).squeeze(-1)
    return out if bias is None else out + bias
