"""Activations, and attention."""

from typing import Any

from .... import nn as core
from ....nn import _activations
from ..._missing import missing_names
from .. import functional
from .._twins import twins_in, written_twin
from . import dropout as dropout  # its written twins come first
from .linear import NonDynamicallyQuantizableLinear
from .module import Module


@written_twin
class _AlongAxis(_activations._AlongAxis, Module):
    def __init__(self, dim: Any = None) -> None:
        self.dim = dim


@written_twin
class Softmax(core.Softmax, _AlongAxis):
    def forward(self, input: Any) -> Any:
        return functional.softmax(input, self.dim)


@written_twin
class LogSoftmax(core.LogSoftmax, _AlongAxis):
    def forward(self, input: Any) -> Any:
        return functional.log_softmax(input, self.dim)


@written_twin
class Softmin(core.Softmin, _AlongAxis):
    def forward(self, input: Any) -> Any:
        return functional.softmin(input, self.dim)


@written_twin
class MultiheadAttention(core.MultiheadAttention, Module):
    def _layer_class(self, layer: Any) -> Any:
        return NonDynamicallyQuantizableLinear

    def _projected_out(self, joined: Any) -> Any:
        """PyTorch does not call the layer, so its hooks do not run."""
        return core.functional.linear(joined, self.out_proj.weight, self.out_proj.bias)


globals().update(twins_in(_activations))
__getattr__ = missing_names(__name__)
