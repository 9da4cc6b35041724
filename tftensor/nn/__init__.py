"""Layers, activations and losses, named and called as in PyTorch.

>>> model = tft.nn.Sequential(tft.nn.Linear(4, 8), tft.nn.ReLU(), tft.nn.Linear(8, 2))
>>> model(tft.ones((3, 4))).shape, list(model.state_dict())
((3, 2), ['0.weight', '0.bias', '2.weight', '2.bias'])
"""

from .._naming import publish as _publish
from . import functional, utils
from ._attention import MultiheadAttention
from ._containers import ModuleList, Sequential
from ._convolutions import Conv1d, Conv2d, Conv3d, ConvTranspose1d, ConvTranspose2d, ConvTranspose3d
from ._images import (
    AdaptiveAvgPool1d,
    AdaptiveAvgPool2d,
    AdaptiveMaxPool1d,
    AdaptiveMaxPool2d,
    AvgPool1d,
    AvgPool2d,
    CircularPad1d,
    CircularPad2d,
    ConstantPad1d,
    ConstantPad2d,
    Fold,
    MaxPool1d,
    MaxPool2d,
    PixelShuffle,
    ReflectionPad1d,
    ReflectionPad2d,
    ReplicationPad1d,
    ReplicationPad2d,
    Unfold,
    Upsample,
    ZeroPad1d,
    ZeroPad2d,
)
from ._layers import Dropout, Embedding, LayerNorm, Linear
from ._module import Mismatches, Module
from ._norms import BatchNorm1d, BatchNorm2d, GroupNorm, InstanceNorm1d, InstanceNorm2d, RMSNorm
from ._parameter import Parameter
from ._recurrent import GRU, LSTM, RNN, GRUCell, LSTMCell, RNNBase, RNNCell, RNNCellBase
from ._stateless import GELU, CrossEntropyLoss, MSELoss, ReLU, Sigmoid, SiLU, Softmax, Tanh

__all__ = [
    "AdaptiveAvgPool1d", "AdaptiveAvgPool2d", "AdaptiveMaxPool1d", "AdaptiveMaxPool2d", "AvgPool1d",
    "AvgPool2d", "CircularPad1d", "CircularPad2d", "ConstantPad1d", "ConstantPad2d", "Fold",
    "MaxPool1d", "MaxPool2d", "PixelShuffle", "ReflectionPad1d", "ReflectionPad2d",
    "ReplicationPad1d", "ReplicationPad2d", "Unfold", "Upsample", "ZeroPad1d", "ZeroPad2d",
    "Conv1d", "Conv2d", "Conv3d", "ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d",
    "BatchNorm1d", "BatchNorm2d", "GroupNorm", "InstanceNorm1d", "InstanceNorm2d", "RMSNorm",
    "GRU", "GRUCell", "LSTM", "LSTMCell", "RNN", "RNNBase", "RNNCell", "RNNCellBase", "utils",
    "CrossEntropyLoss", "Dropout", "Embedding", "GELU", "LayerNorm", "Linear", "MSELoss",
    "Mismatches", "Module", "ModuleList", "MultiheadAttention", "Parameter", "ReLU", "Sequential",
    "SiLU", "Sigmoid", "Softmax", "Tanh", "functional",
]  # fmt: skip

_publish(__name__, map(globals().get, __all__))
