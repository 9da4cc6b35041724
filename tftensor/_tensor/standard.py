"""What the Array API standard asks of an array, beyond PyTorch's methods."""

from .base import TensorBase


class StandardMethods(TensorBase):
    __slots__ = ()
