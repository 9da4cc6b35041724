"""The tensors that a module learns."""

from typing import Any

from .._functions.creation import asarray
from .._tensor.tracked import TrackedTensor


class Parameter(TrackedTensor):
    """A leaf over the data's memory. A module that has it as an attribute lists it as its own."""

    __slots__ = ()

    def __init__(self, data: Any, requires_grad: bool = True) -> None:
        self._adopt(asarray(data).detach()._raw).requires_grad_(requires_grad)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self._as_leaf("pickle"), self.requires_grad)
