"""The layers and losses as functions."""

from .._naming import publish as _publish
from .._ops.activations import gelu, relu, sigmoid, silu
from .._ops.attention import scaled_dot_product_attention
from .._ops.layers import dropout, embedding, linear
from .._ops.losses import cross_entropy, mse_loss
from .._ops.normalization import layer_norm, log_softmax, softmax
from .._ops.scattering import one_hot
from .._ops.trigonometric import tanh

__all__ = [
    "cross_entropy", "dropout", "embedding", "gelu", "layer_norm", "linear", "log_softmax",
    "mse_loss", "one_hot", "relu", "scaled_dot_product_attention", "sigmoid", "silu", "softmax",
    "tanh",
]  # fmt: skip

_publish(__name__, map(globals().get, __all__))
