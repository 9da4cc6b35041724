"""PyTorch's module of SGD."""

from .._missing import missing_names
from ._optimizers import SGD as SGD

__getattr__ = missing_names(__name__)
