"""Makes the methods and functions of element-wise operations, each one call into the library.

They try the exact type before `isinstance`, which would walk through all of Tensor's mixins.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .._native import calls
from .._native.calls import fast_update, fast_update_scalar, fast_with_scalar
from .._native.handle import Handle, check, last_error
from .._native.marshal import DOUBLES, Number, as_float, fits_64_bits, pack_operands, pack_scalar
from .._native.memory import wrap_numpy
from . import base
from .base import NeedsGradient, TensorBase, result
from .importing import ARRAY_LIKES, Operand, beside, is_number, share
from .naming import named
from .recording import record_operation

if TYPE_CHECKING:
    from .tensor import Tensor

T = TypeVar("T", bound=TensorBase)

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_INEXACT = ("div", "addcdiv", "atan2", "hypot", "logaddexp", "copysign", "nextafter")


def _operands(name: str, values: tuple[Operand, ...]) -> list[Handle | Number]:
    operands: list[Any] = []
    too_large = []
    for value in values:
        if type(value) is float:
            operands.append(value)
        elif isinstance(value, TensorBase):
            operands.append(value._handle)
        else:
            if isinstance(value, int) and not fits_64_bits(value):
                too_large.append(len(operands))
            operands.append(value if is_number(value) else share(beside(value, values)))
    for position in too_large:
        operands[position] = _stand_in(name, operands[position], operands)
    return operands


def _stand_in(name: str, value: int, operands: list[Any]) -> Number:
    """For an integer that C cannot hold, a float that gives the same result, if there is one."""
    others = [calls.layout_of(each).dtype for each in operands if isinstance(each, Handle)]
    if name in _INEXACT or any(dtype.kind in "fc" for dtype in others):
        return as_float(value, any(dtype in DOUBLES for dtype in others))
    if name in _COMPARISONS or name.startswith("logical"):
        return math.inf if value > 0 else -math.inf
    raise OverflowError(f"{name}: an integer of {value.bit_length()} bits fits no integer dtype")


def compute(name: str, *values: Operand) -> Tensor:
    """`apply` without the tape."""
    operands = _operands(name, values)
    return result(calls.fast_apply(calls.find_op(name), len(values), pack_operands(operands)))


def compute_into(target: T, name: str, *values: Operand) -> T:
    operands = _operands(name, values)
    op = calls.find_op(name)
    check(calls.fast_apply_into(target._handle, op, len(values), pack_operands(operands)))
    return target


def _recorded(name: str, *values: Operand) -> Tensor:
    made: Tensor = record_operation(name, functools.partial(compute, name), values)
    return made


def apply(name: str, *values: Operand) -> Tensor:
    try:
        return compute(name, *values)
    except NeedsGradient:
        pass  # not handled here, or a later error would show this one as its context
    return _recorded(name, *values)


def apply_into(target: T, name: str, *values: Operand) -> T:
    try:
        return compute_into(target, name, *values)
    except NeedsGradient:
        pass
    record_operation(name, functools.partial(compute_into, target._alias(), name), values, target)
    return target


def _in_place_doc(name: str) -> str:
    return f"`{name}` in place. Returns this tensor."


def unary(name: str, doc: str) -> Callable[[Operand], Tensor]:
    """It serves as both the method and the function."""
    quick = calls.fast_operation(name)

    def operation(x: Operand, /) -> Tensor:
        try:
            if type(x) is base.result_class or isinstance(x, TensorBase):
                return result(quick(x._handle))
            return apply(name, x)
        except NeedsGradient:
            pass
        return record_operation(name, operation, (x,))  # type: ignore[no-any-return]

    return named(operation, name, doc)


def unary_in_place(name: str) -> Callable[[T], T]:
    def operation(self: T, /) -> T:
        return apply_into(self, name, self)

    return named(operation, f"{name}_", _in_place_doc(name))


def binary(name: str, doc: str) -> Callable[[Operand, Operand], Tensor]:
    """It serves as both the method and the function."""
    quick = operator(name)

    def operation(x: Operand, /, other: Operand) -> Tensor:
        made = quick(x, other) if isinstance(x, TensorBase) else NotImplemented
        return apply(name, x, other) if made is NotImplemented else made

    return named(operation, name, doc)


def binary_in_place(name: str) -> Callable[[T, Operand], T]:
    quick = operator_in_place(name)

    def operation(self: T, /, other: Operand) -> T:
        return apply_into(self, name, self, other) if quick(self, other) is NotImplemented else self

    return named(operation, f"{name}_", _in_place_doc(name))


def _is_plain(value: Any) -> bool:
    """Whether it is a Python number that C can take as it is."""
    kind = type(value)
    return kind is float or (kind is int and fits_64_bits(value))


def _is_operand(value: object) -> bool:
    """Operators leave other types to their own reflected methods."""
    return isinstance(value, ARRAY_LIKES) or is_number(value)


def operator(name: str) -> Callable[[TensorBase, Any], Tensor]:
    quick, request = calls.fast_operation(name), calls.scalar_request(name)

    def operation(self: TensorBase, other: Any, /) -> Tensor:
        try:
            kind = type(other)
            if kind is type(self) or (kind is not float and isinstance(other, TensorBase)):
                return result(quick(self._handle, other._handle))
            if kind is float or _is_plain(other):
                return result(fast_with_scalar(self._handle, request + pack_scalar(other)))
            if kind is np.ndarray:
                return result(quick(self._handle, wrap_numpy(other)))
        except NeedsGradient:
            pass
        else:
            return apply(name, self, other) if _is_operand(other) else NotImplemented
        return record_operation(name, operation, (self, other))  # type: ignore[no-any-return]

    return operation


def operator_reflected(name: str) -> Callable[[TensorBase, Any], Tensor]:
    request = calls.scalar_request(name, scalar_first=True)

    def operation(self: TensorBase, other: Any, /) -> Tensor:
        try:
            if type(other) is float or _is_plain(other):
                return result(fast_with_scalar(self._handle, request + pack_scalar(other)))
        except NeedsGradient:
            pass
        else:
            return apply(name, other, self) if _is_operand(other) else NotImplemented
        return _recorded(name, other, self)

    return operation


def operator_in_place(name: str) -> Callable[[T, Any], T]:
    op, request = calls.find_op(name), calls.scalar_request(name)

    def operation(self: T, other: Any, /) -> T:
        try:
            if type(other) is type(self) or isinstance(other, TensorBase):
                if fast_update(op, self._handle, other._handle):
                    raise last_error()
                return self
            if _is_plain(other):
                if fast_update_scalar(self._handle, request + pack_scalar(other)):
                    raise last_error()
                return self
        except NeedsGradient:
            pass
        return apply_into(self, name, self, other) if _is_operand(other) else NotImplemented

    return operation
