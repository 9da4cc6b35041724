"""The class that users hold."""

from . import shortcuts as shortcuts
from .tensor import Tensor

__all__ = ["Tensor"]
