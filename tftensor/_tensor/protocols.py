"""The protocols of NumPy, DLPack and pickle."""

from .base import TensorBase


class Protocols(TensorBase):
    __slots__ = ()
