"""PyTorch's `nn`. Each layer is a twin of tftensor's, which overrides only what differs."""

from .._missing import missing_names
from . import functional as functional
from . import init as init
from .modules import *  # noqa: F403
from .parameter import Buffer as Buffer
from .parameter import Parameter as Parameter

__getattr__ = missing_names(
    __name__, "attention", "common_types", "parallel", "utils", DataParallel="parallel"
)
