"""Sorting and running totals."""

from .base import TensorBase


class SortingMethods(TensorBase):
    __slots__ = ()
