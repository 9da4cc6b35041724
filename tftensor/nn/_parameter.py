"""The tensors that a module learns."""

from typing import Any

from .._ops.creation import asarray
from .._ops.pickling import values_of_leaf
from .._tensor import Tensor


class Parameter(Tensor):
    """A leaf over the data's memory. A module that has it as an attribute lists it as its own."""

    __slots__ = ()

    def __init__(self, data: Any, requires_grad: bool = True) -> None:
        self._adopt(asarray(data)._handle).requires_grad_(requires_grad)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (values_of_leaf("pickle", self), self.requires_grad)
