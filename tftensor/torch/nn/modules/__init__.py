"""The layers, in files with PyTorch's names."""

from .... import nn as _core
from ..._missing import missing_names
from .._twins import twins_in

# Written twins must exist before the others are generated from them.
from . import (  # noqa: F401
    activation,
    batchnorm,
    container,
    conv,
    dropout,
    linear,
    loss,
    module,
    normalization,
    transformer,
)

_layers = twins_in(_core)
globals().update(_layers)
__all__ = sorted(_layers)

__getattr__ = missing_names(
    __name__, *"flatten instancenorm padding pooling rnn sparse upsampling utils".split()
)
