"""The tensors that a module learns, or keeps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ... import nn as core
from ..._ops.creation import zeros
from ..._ops.operands import require_tensor
from .._missing import missing_names
from .._tensor import Tensor, as_dialect

if TYPE_CHECKING:
    from typing_extensions import Self


class Parameter(Tensor, core.Parameter, dialect=False):
    """A leaf over the data's memory. A module that has it as an attribute lists it as its own."""

    def __new__(cls, data: Any = None, requires_grad: bool = True) -> Self:
        values = zeros(0) if data is None else require_tensor("Parameter", data)
        return cls._around(values._handle).requires_grad_(requires_grad)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class _Marked(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and "_is_buffer" in vars(instance)


class Buffer(metaclass=_Marked):
    """Gives a tensor that becomes a buffer of the module that it is assigned to."""

    def __new__(cls, data: Any = None, *, persistent: bool = True) -> Any:
        values = zeros(0) if data is None else require_tensor("Buffer", data)
        marked = as_dialect(values.detach()).requires_grad_(values.requires_grad)
        vars(marked).update(_is_buffer=True, persistent=persistent)
        return marked


__getattr__ = missing_names(__name__)
