"""The primitives of element-wise operations, and the ways to call them.

For a small tensor the call is all of the cost. So the common operands that take part in no gradient
go to C at once, and all others go through `apply`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._base import ALONE, Tensor, new, result
from .._native import calls
from .._native.calls import fast_dtype, fast_update, fast_update_scalar, fast_with_scalar
from .._native.handle import Handle, check, last_error
from .._native.marshal import (
    DOUBLES,
    Number,
    as_float,
    fits_64_bits,
    float_packer,
    int_packer,
    pack_operands,
    pack_scalar,
)
from .._native.memory import share_numpy
from ..autograd._modes import modes
from ..autograd._primitive import Primitive, Vjp, apply, apply_into, record
from ..dtypes import float32, float64
from .copies import copied_to
from .operands import ARRAY_LIKES, Operand, T, as_tensor
from .parsing import is_number

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_INEXACT = ("div", "addcdiv", "atan2", "hypot", "logaddexp", "copysign", "nextafter")
_NUMPY_FLOATS = (np.float32, np.float64)
_FLOAT64 = float64.c_api_value


class Elementwise(Primitive):
    """The row of that name in libtensor's table of operations. Any operand may be a number."""

    __slots__ = ("keeps_dtype", "op")

    def __init__(self, name: str, *vjps: Vjp | None) -> None:
        super().__init__(
            name, self._compute, *vjps, compute_into=self._compute_into, takes_complex=True
        )
        self.op = calls.find_op(name)
        self.keeps_dtype = any(vjps)  # of floats; the others give bool

    def _compute(self, *operands: Any) -> Handle:
        return calls.fast_apply(self.op, len(operands), pack_operands(operands))

    def _compute_into(self, target: Handle, *operands: Any) -> int:
        return calls.fast_apply_into(target, self.op, len(operands), pack_operands(operands))


class Unary(Elementwise):
    __slots__ = ("of_handle",)

    def __init__(self, name: str, vjp: Vjp | None) -> None:
        super().__init__(name, vjp)
        self.of_handle = calls.fast(name, gil=True)

    def _compute(self, x: Any) -> Handle:
        return self.of_handle(x) if type(x) is Handle else super()._compute(x)


class Binary(Elementwise):
    """It also has the three forms of Python's operator."""

    __slots__ = ("in_place", "of_handles", "operator", "reflected", "scalar_first", "scalar_second")

    def __init__(self, name: str, *vjps: Vjp | None) -> None:
        super().__init__(name, *vjps)
        self.of_handles = calls.fast(name, gil=True)
        self.scalar_first = calls.scalar_request(name, scalar_first=True)
        self.scalar_second = calls.scalar_request(name)
        self.operator, self.reflected = _operator(self), _reflected(self)
        self.in_place: Callable[[T, Any], T] = _in_place(self)

    def _compute(self, x: Any, y: Any) -> Handle:
        if type(x) is Handle:
            if type(y) is Handle:
                return self.of_handles(x, y)
            return fast_with_scalar(x, self.scalar_second + pack_scalar(y))
        if type(y) is Handle:
            return fast_with_scalar(y, self.scalar_first + pack_scalar(x))
        return super()._compute(x, y)

    def _compute_into(self, target: Handle, _: Handle, y: Any) -> int:
        if type(y) is Handle:
            return fast_update(self.op, target, y)
        return fast_update_scalar(target, self.scalar_second + pack_scalar(y))


def as_operands(name: str, *values: Any) -> list[Any]:
    """Tensors, and numbers that C can hold."""
    operands, too_large = [*values], []
    for position, value in enumerate(values):
        if type(value) is float or isinstance(value, Tensor):
            continue
        if type(value) is not int and not is_number(value):
            operands[position] = as_tensor(value, *values)
        elif isinstance(value, int) and not fits_64_bits(value):
            too_large.append(position)
    for position in too_large:
        operands[position] = _stand_in(name, values[position], operands)
    return operands


def _stand_in(name: str, value: int, operands: Sequence[Any]) -> Number:
    """For an integer that C cannot hold, a float that gives the same result, if there is one."""
    others = [each.dtype for each in operands if isinstance(each, Tensor)]
    if name in _INEXACT or any(dtype.kind in "fc" for dtype in others):
        return as_float(value, any(dtype in DOUBLES for dtype in others))
    if name in _COMPARISONS or name.startswith("logical"):
        return math.inf if value > 0 else -math.inf
    raise OverflowError(f"{name}: an integer of {value.bit_length()} bits fits no integer dtype")


def compute(op: Elementwise, *values: Operand) -> Tensor:
    return apply(op, as_operands(op.name, *values))


def compute_into(target: T, op: Elementwise, *values: Operand) -> T:
    return apply_into(target, op, as_operands(op.name, *values))


def compute_out(out: Tensor, op: Elementwise, *values: Operand) -> Tensor:
    """For `out=`, to whose shape the result broadcasts."""
    if not isinstance(out, Tensor):
        raise TypeError(f"{op.name}: out must be a tensor, not {type(out).__name__}")
    operands = as_operands(op.name, *values)
    if any(isinstance(x, Tensor) and x.requires_grad for x in (out, *operands)):
        return copied_to(out, apply(op, operands).expand(out.shape), op.name)
    handles = [x._handle if isinstance(x, Tensor) else x for x in operands]
    check(Elementwise._compute_into(op, out._handle, *handles))
    return out


def unary(op: Unary, x: Operand, out: Tensor | None = None) -> Tensor:
    if out is not None:
        return compute_out(out, op, x)
    if not isinstance(x, Tensor):
        return compute(op, x)
    handle = op.of_handle(x._handle)
    if not handle:
        raise last_error()
    out = new(x._dialect)
    out._handle = handle
    out._known = out._node = None
    out._aliases = ALONE
    if (x._node is not None or x._aliases.node is not None) and modes.stack[-1]:
        out._node = record(op, (x,), (), out, x._layout if op.keeps_dtype else None)
    return out


def binary(op: Binary, x: Operand, y: Operand, out: Tensor | None = None) -> Tensor:
    if out is not None:
        return compute_out(out, op, x, y)
    if isinstance(x, Tensor):
        made = op.operator(x, y)
    else:
        made = op.reflected(y, x) if isinstance(y, Tensor) else NotImplemented
    return compute(op, x, y) if made is NotImplemented else made


def binary_into(op: Binary, x: T, y: Operand) -> T:
    return compute_into(x, op, x, y) if op.in_place(x, y) is NotImplemented else x


# ---- Operators. They are closures, since one more frame would add a tenth to a small call. ----


def _is_operand(value: object) -> bool:
    """Operators leave other types to those types' own reflected methods."""
    return isinstance(value, ARRAY_LIKES) or is_number(value)


def _operator(op: Binary) -> Callable[[Tensor, Any], Tensor]:
    of_handles = op.of_handles
    with_float, with_int = float_packer(op.scalar_second), int_packer(op.scalar_second)

    def operator(x: Tensor, y: Any, /) -> Tensor:
        """The operator on each pair of elements, after broadcasting and promotion."""
        kind = type(y)
        if kind is type(x) or (kind is not float and kind is not int and isinstance(y, Tensor)):
            handle = of_handles(x._handle, y._handle)
            is_plain = x._node is y._node is x._aliases.node is y._aliases.node is None
        else:
            is_plain = x._node is x._aliases.node is None
            if kind is float:
                handle = fast_with_scalar(x._handle, with_float(y))
            elif kind is int and -(2**63) <= y < 2**63:
                handle = fast_with_scalar(x._handle, with_int(y))
            elif kind is np.float64 and is_plain and fast_dtype(x._handle) == _FLOAT64:
                handle = fast_with_scalar(x._handle, with_float(y))
            elif kind is np.ndarray and is_plain:
                handle = of_handles(x._handle, share_numpy(y))
            elif kind in _NUMPY_FLOATS and x.dtype in (float32, float64):  # they promote
                return operator(
                    x.astype(float64, copy=False) if kind is np.float64 else x, float(y)
                )
            else:
                return compute(op, x, y) if _is_operand(y) else NotImplemented
        if not handle:
            raise last_error()
        out: Tensor = new(x._dialect)
        out._handle = handle
        out._known = out._node = None
        out._aliases = ALONE
        if not is_plain and modes.stack[-1]:
            layout = x._known or x._layout
            is_alike = op.keeps_dtype and (
                kind in (float, int) or (y._known or y._layout) is layout
            )
            out._node = record(op, (x, y), (), out, layout if is_alike else None)
        return out

    return operator


def _reflected(op: Binary) -> Callable[[Tensor, Any], Tensor]:
    with_float, with_int = float_packer(op.scalar_first), int_packer(op.scalar_first)

    def reflected(y: Tensor, x: Any, /) -> Tensor:
        """The operator, with this tensor on its right."""
        if type(x) is float:
            request = with_float(x)
        elif type(x) is int and -(2**63) <= x < 2**63:
            request = with_int(x)
        else:
            return compute(op, x, y) if _is_operand(x) else NotImplemented
        if y._node is y._aliases.node is None:
            return result(fast_with_scalar(y._handle, request), y)
        return apply(op, (x, y))

    return reflected


def _in_place(op: Binary) -> Callable[[T, Any], T]:
    number = op.op
    with_float, with_int = float_packer(op.scalar_second), int_packer(op.scalar_second)

    def in_place(x: T, y: Any, /) -> T:
        """The operator in place. Returns this tensor."""
        if type(y) is float and x._node is x._aliases.node is None:
            status = fast_update_scalar(x._handle, with_float(y))
        elif isinstance(y, Tensor):
            if not (x._node is y._node is x._aliases.node is y._aliases.node is None):
                return apply_into(x, op, (x, y))
            status = fast_update(number, x._handle, y._handle)
        elif type(y) is int and -(2**63) <= y < 2**63 and x._node is x._aliases.node is None:
            status = fast_update_scalar(x._handle, with_int(y))
        elif type(y) is float:
            return apply_into(x, op, (x, y))
        else:
            return compute_into(x, op, x, y) if _is_operand(y) else NotImplemented
        if status:
            raise last_error()
        return x

    return in_place
