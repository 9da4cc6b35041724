"""The methods that ask for gradients."""

from .base import TensorBase


class GradientMethods(TensorBase):
    __slots__ = ()
