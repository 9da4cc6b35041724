"""The class that users hold."""

from . import ufuncs as ufuncs
from .tensor import Tensor

__all__ = ["Tensor"]
