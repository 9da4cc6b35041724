"""Element-wise methods with a factor, a condition or other arguments of their own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._native.marshal import Number
from .base import TensorBase
from .dispatch import apply, apply_into, binary, binary_in_place, compute, compute_into
from .importing import Operand, as_number
from .recording import differentiable

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor


_add, _sub, _pow = binary("add", ""), binary("sub", ""), binary("pow", "")
_add_, _sub_, _pow_ = binary_in_place("add"), binary_in_place("sub"), binary_in_place("pow")


def _is_default(alpha: Number) -> bool:
    """The default factor promotes nothing, not even bool."""
    return type(alpha) is int and alpha == 1


def _clipping(x: TensorBase, low: Operand | None, high: Operand | None) -> tuple[Any, ...]:
    if high is None:
        return ("maximum", x, x if low is None else low)
    return ("minimum", x, high) if low is None else ("clip", x, low, high)


def _exponent(x: TensorBase, value: Number) -> Number:
    exponent = as_number(value, "pow_scalar: the exponent")
    is_whole = isinstance(exponent, float) and exponent.is_integer()
    return int(exponent.real) if is_whole and x.dtype.kind in "iu" else exponent


class ScaledMethods(TensorBase):
    __slots__ = ()

    def add(self, other: Operand, *, alpha: Number = 1) -> Tensor:
        """self + alpha * other.

        >>> tft.tensor([1, 2]).add(tft.tensor([10, 20]), alpha=2).tolist()
        [21, 42]
        """
        if _is_default(alpha):
            return _add(self, other)
        return apply("add_scaled", self, other, as_number(alpha, "add: alpha"))

    def add_(self, other: Operand, *, alpha: Number = 1) -> Self:
        """`add` in place. Returns this tensor."""
        if _is_default(alpha):
            return _add_(self, other)
        return apply_into(self, "add_scaled", self, other, as_number(alpha, "add: alpha"))

    def sub(self, other: Operand, *, alpha: Number = 1) -> Tensor:
        """self - alpha * other."""
        if _is_default(alpha):
            return _sub(self, other)
        return apply("sub_scaled", self, other, as_number(alpha, "sub: alpha"))

    def sub_(self, other: Operand, *, alpha: Number = 1) -> Self:
        """`sub` in place. Returns this tensor."""
        if _is_default(alpha):
            return _sub_(self, other)
        return apply_into(self, "sub_scaled", self, other, as_number(alpha, "sub: alpha"))

    subtract = sub
    subtract_ = sub_

    def addcmul(self, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> Tensor:
        """self + value * tensor1 * tensor2, in one pass.

        >>> x = tft.tensor([1.0, 2.0])
        >>> x.addcmul(x, x, value=0.5).tolist()
        [1.5, 4.0]
        """
        return apply("addcmul", self, tensor1, tensor2, as_number(value, "addcmul: value"))

    def addcmul_(self, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> Self:
        """`addcmul` in place. Returns this tensor."""
        return apply_into(
            self, "addcmul", self, tensor1, tensor2, as_number(value, "addcmul: value")
        )

    def addcdiv(self, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> Tensor:
        """self + value * tensor1 / tensor2, in one pass. Integers give float32.

        >>> tft.ones(2).addcdiv(tft.ones(2), tft.tensor([2.0, 4.0]), value=2).tolist()
        [2.0, 1.5]
        """
        return apply("addcdiv", self, tensor1, tensor2, as_number(value, "addcdiv: value"))

    def addcdiv_(self, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> Self:
        """`addcdiv` in place. Returns this tensor."""
        return apply_into(
            self, "addcdiv", self, tensor1, tensor2, as_number(value, "addcdiv: value")
        )

    def pow(self, exponent: Operand) -> Tensor:
        """self ** exponent. An integer tensor refuses a negative Python exponent."""
        return _pow(self, exponent)

    def pow_(self, exponent: Operand) -> Self:
        """`pow` in place. Returns this tensor."""
        return _pow_(self, exponent)

    def pow_scalar(self, value: Number) -> Tensor:
        """self ** value. On an integer tensor, a whole float such as 2.0 counts as an int."""
        return self.pow(_exponent(self, value))

    def pow_scalar_(self, value: Number) -> Self:
        """`pow_scalar` in place. Returns this tensor."""
        return self.pow_(_exponent(self, value))

    @differentiable("clamp")
    def clip(self, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        """The elements limited to the range from min to max; None is no limit."""
        return compute(*_clipping(self, min, max))

    @differentiable("clamp", in_place=True)
    def clip_(self, min: Operand | None = None, max: Operand | None = None) -> Self:
        """`clip` in place. Returns this tensor."""
        return compute_into(self, *_clipping(self, min, max))

    clamp = clip
    clamp_ = clip_

    def where(self, condition: Operand, other: Operand) -> Tensor:
        """self where the bool condition holds, otherwise other."""
        return apply("where", condition, self, other)

    def where_(self, condition: Operand, other: Operand) -> Self:
        """`where` in place. Returns this tensor."""
        return apply_into(self, "where", condition, self, other)
