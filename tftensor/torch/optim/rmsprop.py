"""PyTorch's module of RMSprop."""

from .._missing import missing_names
from ._optimizers import RMSprop as RMSprop

__getattr__ = missing_names(__name__)
