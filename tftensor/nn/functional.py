"""The layers and losses as functions."""

from .._naming import publish as _publish
from .._ops.activations import gelu, relu, sigmoid, silu
from .._ops.attention import scaled_dot_product_attention
from .._ops.channel_norms import batch_norm, group_norm, instance_norm, rms_norm
from .._ops.convolution import (
    conv1d,
    conv2d,
    conv3d,
    conv_transpose1d,
    conv_transpose2d,
    conv_transpose3d,
)
from .._ops.interpolation import interpolate
from .._ops.layers import dropout, embedding, linear
from .._ops.losses import cross_entropy, mse_loss
from .._ops.normalization import layer_norm, log_softmax, softmax
from .._ops.patches import fold, pad, pixel_shuffle, unfold
from .._ops.pooling import (
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_max_pool1d,
    adaptive_max_pool2d,
    avg_pool1d,
    avg_pool2d,
    max_pool1d,
    max_pool2d,
)
from .._ops.scattering import one_hot
from .._ops.trigonometric import tanh

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_max_pool1d", "adaptive_max_pool2d",
    "avg_pool1d", "avg_pool2d", "batch_norm", "conv1d", "conv2d", "conv3d", "conv_transpose1d",
    "conv_transpose2d", "conv_transpose3d", "cross_entropy", "dropout", "embedding", "fold",
    "gelu", "group_norm", "instance_norm", "interpolate", "layer_norm", "linear", "log_softmax",
    "max_pool1d", "max_pool2d", "mse_loss", "one_hot", "pad", "pixel_shuffle", "relu", "rms_norm",
    "scaled_dot_product_attention", "sigmoid", "silu", "softmax", "tanh", "unfold",
]  # fmt: skip

_publish(__name__, map(globals().get, __all__))
