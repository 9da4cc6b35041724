"""Layers, activations and losses, named and called as in PyTorch.

>>> model = tft.nn.Sequential(tft.nn.Linear(4, 8), tft.nn.ReLU(), tft.nn.Linear(8, 2))
>>> model(tft.ones((3, 4))).shape, list(model.state_dict())
((3, 2), ['0.weight', '0.bias', '2.weight', '2.bias'])
"""

from .._naming import publish as _publish
from . import functional
from ._attention import MultiheadAttention
from ._containers import ModuleList, Sequential
from ._layers import Dropout, Embedding, LayerNorm, Linear
from ._module import Mismatches, Module
from ._parameter import Parameter
from ._stateless import GELU, CrossEntropyLoss, MSELoss, ReLU, Sigmoid, SiLU, Softmax, Tanh

__all__ = [
    "CrossEntropyLoss", "Dropout", "Embedding", "GELU", "LayerNorm", "Linear", "MSELoss",
    "Mismatches", "Module", "ModuleList", "MultiheadAttention", "Parameter", "ReLU", "Sequential",
    "SiLU", "Sigmoid", "Softmax", "Tanh", "functional",
]  # fmt: skip

_publish(__name__, map(globals().get, __all__))
