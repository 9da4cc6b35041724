"""tftensor's schedulers, which are PyTorch's as they are."""

from ...optim.lr_scheduler import *  # noqa: F403
from ...optim.lr_scheduler import _LRScheduler as _LRScheduler
from .._missing import missing_names
from .optimizer import Optimizer as Optimizer

__getattr__ = missing_names(__name__)
