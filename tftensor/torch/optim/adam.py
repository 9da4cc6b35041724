"""PyTorch's module of Adam."""

from .._missing import missing_names
from ._optimizers import Adam as Adam

__getattr__ = missing_names(__name__)
