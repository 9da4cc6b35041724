"""Python's operators."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .base import TensorBase
from .dispatch import operator, operator_in_place, operator_reflected, unary
from .importing import Operand

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor


class Operators(TensorBase):
    __slots__ = ()

    __add__ = operator("add")
    __radd__ = operator_reflected("add")
    __iadd__ = operator_in_place("add")
    __sub__ = operator("sub")
    __rsub__ = operator_reflected("sub")
    __isub__ = operator_in_place("sub")
    __mul__ = operator("mul")
    __rmul__ = operator_reflected("mul")
    __imul__ = operator_in_place("mul")
    __truediv__ = operator("div")
    __rtruediv__ = operator_reflected("div")
    __itruediv__ = operator_in_place("div")
    __floordiv__ = operator("floor_divide")
    __rfloordiv__ = operator_reflected("floor_divide")
    __ifloordiv__ = operator_in_place("floor_divide")
    __mod__ = operator("remainder")
    __rmod__ = operator_reflected("remainder")
    __imod__ = operator_in_place("remainder")
    __pow__ = operator("pow")
    __rpow__ = operator_reflected("pow")
    __ipow__ = operator_in_place("pow")
    __and__ = operator("bitwise_and")
    __rand__ = operator_reflected("bitwise_and")
    __iand__ = operator_in_place("bitwise_and")
    __or__ = operator("bitwise_or")
    __ror__ = operator_reflected("bitwise_or")
    __ior__ = operator_in_place("bitwise_or")
    __xor__ = operator("bitwise_xor")
    __rxor__ = operator_reflected("bitwise_xor")
    __ixor__ = operator_in_place("bitwise_xor")
    __lshift__ = operator("bitwise_left_shift")
    __rlshift__ = operator_reflected("bitwise_left_shift")
    __ilshift__ = operator_in_place("bitwise_left_shift")
    __rshift__ = operator("bitwise_right_shift")
    __rrshift__ = operator_reflected("bitwise_right_shift")
    __irshift__ = operator_in_place("bitwise_right_shift")

    __eq__ = operator("eq")  # type: ignore[assignment]
    __ne__ = operator("ne")  # type: ignore[assignment]
    __lt__ = operator("lt")
    __le__ = operator("le")
    __gt__ = operator("gt")
    __ge__ = operator("ge")
    __hash__ = object.__hash__  # by identity, as in PyTorch

    __neg__ = unary("neg", "-self")
    __pos__ = unary("positive", "+self")
    __abs__ = unary("abs", "abs(self)")
    __invert__ = unary("bitwise_not", "~self")

    def __divmod__(self, other: Operand) -> tuple[Tensor, Tensor]:
        quotient = self.__floordiv__(other)
        return quotient if quotient is NotImplemented else (quotient, self % other)

    def __rdivmod__(self, other: Operand) -> tuple[Tensor, Tensor]:
        quotient = self.__rfloordiv__(other)
        return quotient if quotient is NotImplemented else (quotient, self.__rmod__(other))

    def __div__(self, other: Operand) -> Tensor:
        """`//` for an integer tensor, otherwise `/`."""
        return self // other if self.dtype.kind in "iu" else self / other

    def __idiv__(self, other: Operand) -> Self:
        """`//=` for an integer tensor, otherwise `/=`."""
        return self.__ifloordiv__(other) if self.dtype.kind in "iu" else self.__itruediv__(other)
