"""Element-wise operations of three operands."""

from __future__ import annotations

from typing import Any, overload

from .._base import Tensor
from .._native.marshal import Number
from ..autograd._primitive import SAME, Primitive, Vjp, W, X, Y, Z, apply, apply_into
from .copies import copied_to
from .elementwise import Elementwise, as_operands, compute, compute_into
from .operands import Operand, T, as_number, as_tensor

__all__ = ["addcdiv", "addcmul", "clamp", "clip", "where"]

_WHERE = Elementwise(
    "where",
    None,
    Vjp(lambda g, condition: where(condition, g, 0.0), X),
    Vjp(lambda g, condition: where(condition, 0.0, g), X),
)


@overload
def where(condition: Operand, /) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Operand, x1: Operand, x2: Operand, /) -> Tensor: ...
def where(condition: Operand, x1: Any = None, x2: Any = None, /) -> Tensor | tuple[Tensor, ...]:
    """x1 where the bool condition holds, otherwise x2. The condition alone gives its `nonzero`.

    >>> x = tft.tensor([1, -2])
    >>> tft.where(x > 0, x, 0).tolist()
    [1, 0]
    """
    if x1 is None and x2 is None:
        return as_tensor(condition).nonzero(as_tuple=True)
    return compute(_WHERE, condition, x1, x2)


def where_(x: T, /, condition: Operand, other: Operand) -> T:
    """The method `where` in place. Returns this tensor."""
    return compute_into(x, _WHERE, condition, x, other)


_LIMITED = {name: Elementwise(name) for name in ("clip", "maximum", "minimum")}


def _clipping(x: Any, low: Any, high: Any) -> tuple[Elementwise, tuple[Any, ...]]:
    if high is None:
        return _LIMITED["maximum"], (x, x if low is None else low)
    return (_LIMITED["minimum"], (x, high)) if low is None else (_LIMITED["clip"], (x, low, high))


def _clip(*given: Any) -> Any:
    op, operands = _clipping(*given)
    return op.compute(*operands)


def _clip_into(target: Any, *given: Any) -> Any:
    op, operands = _clipping(*given)
    return op.compute_into(target, *operands)


def _within(g: Tensor, x: Tensor, low: Any, high: Any) -> Tensor:
    g = g if low is None else where(x >= low, g, 0.0)
    return g if high is None else where(x <= high, g, 0.0)


def _at_lower_limit(g: Tensor, x: Tensor, low: Tensor, high: Any) -> Tensor:
    return where(x < low if high is None else (x < low) & (low <= high), g, 0.0)


def _at_upper_limit(g: Tensor, x: Tensor, low: Any, high: Tensor) -> Tensor:
    return where(x > high if low is None else (x > high) | (low > high), g, 0.0)


_CLIP = Primitive(
    "clamp",
    _clip,
    *[Vjp(rule, X, Y, Z) for rule in (_within, _at_lower_limit, _at_upper_limit)],
    compute_into=_clip_into,
)


def _with_limits(x: Tensor, low: Any, high: Any) -> list[Any]:
    _, low_operand, high_operand = as_operands(
        "clip", x, 0.0 if low is None else low, 0.0 if high is None else high
    )
    return [x, None if low is None else low_operand, None if high is None else high_operand]


def clip(
    x: Operand, /, min: Operand | None = None, max: Operand | None = None, out: Tensor | None = None
) -> Tensor:
    """x limited to the range from min to max; None is no limit."""
    return copied_to(out, apply(_CLIP, _with_limits(as_tensor(x, min, max), min, max)), "clip")


def clip_(x: T, /, min: Operand | None = None, max: Operand | None = None) -> T:
    """`clip` in place. Returns this tensor."""
    return apply_into(x, _CLIP, _with_limits(x, min, max))


clamp = clip

_ADDCMUL = Elementwise(
    "addcmul", SAME, Vjp(lambda g, z, w: g * w * z, Z, W), Vjp(lambda g, y, w: g * w * y, Y, W)
)


def addcmul(input: Operand, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> Tensor:
    """input + value * tensor1 * tensor2, in one pass.

    >>> x = tft.tensor([1.0, 2.0])
    >>> x.addcmul(x, x, value=0.5).tolist()
    [1.5, 4.0]
    """
    x = as_tensor(input, tensor1, tensor2)
    return compute(_ADDCMUL, x, tensor1, tensor2, as_number(value, "addcmul: value"))


def addcmul_(x: T, /, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> T:
    """`addcmul` in place. Returns this tensor."""
    return compute_into(x, _ADDCMUL, x, tensor1, tensor2, as_number(value, "addcmul: value"))


_ADDCDIV = Elementwise(
    "addcdiv",
    SAME,
    Vjp(lambda g, z, w: g * w / z, Z, W),
    Vjp(lambda g, y, z, w: g * -w * (y / z / z), Y, Z, W),
)


def addcdiv(input: Operand, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> Tensor:
    """input + value * tensor1 / tensor2, in one pass. Integers give float32.

    >>> tft.ones(2).addcdiv(tft.ones(2), tft.tensor([2.0, 4.0]), value=2).tolist()
    [2.0, 1.5]
    """
    x = as_tensor(input, tensor1, tensor2)
    return compute(_ADDCDIV, x, tensor1, tensor2, as_number(value, "addcdiv: value"))


def addcdiv_(x: T, /, tensor1: Operand, tensor2: Operand, *, value: Number = 1) -> T:
    """`addcdiv` in place. Returns this tensor."""
    return compute_into(x, _ADDCDIV, x, tensor1, tensor2, as_number(value, "addcdiv: value"))
