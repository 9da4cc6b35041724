"""The class that users hold."""

from .tensor import Tensor

__all__ = ["Tensor"]
