"""NumPy's ufuncs on tensors. NumPy chooses the dtypes, and libtensor computes."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._functions import elementwise
from .._functions.creation import ones
from .._functions.products import matmul
from .._tensor.tensor import Tensor
from ..dtypes import Dtype
from . import numpy_functions
from .numpy_operands import (
    LeaveToNumpyError,
    as_operand,
    cast,
    follows_numpy,
    our_dtype,
    run_in_numpy,
)

_SAME_NAME = """
    absolute add arccos arccosh arcsin arcsinh arctan arctan2 arctanh bitwise_and bitwise_invert
    bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor ceil conj copysign cos cosh divide
    equal exp exp2 expm1 floor floor_divide greater greater_equal hypot isfinite isinf isnan less
    less_equal log log10 log1p log2 logaddexp logical_and logical_not logical_or logical_xor maximum
    minimum multiply negative nextafter not_equal positive pow reciprocal remainder sign signbit sin
    sinh sqrt square subtract tan tanh trunc
""".split()

OPERATIONS: dict[np.ufunc, Callable[..., Tensor]] = {
    **{getattr(np, name): getattr(elementwise, name) for name in _SAME_NAME},
    np.fabs: elementwise.abs,
    np.rint: elementwise.round,
    np.matmul: matmul,
}

_FOLDS: dict[tuple[np.ufunc, str], Any] = {
    (np.add, "reduce"): np.sum,
    (np.multiply, "reduce"): np.prod,
    (np.maximum, "reduce"): np.max,
    (np.minimum, "reduce"): np.min,
    (np.logical_and, "reduce"): np.all,
    (np.logical_or, "reduce"): np.any,
}


def call(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What `__array_ufunc__` answers."""
    if any(map(_has_own_rules, (*inputs, *options.get("out", ())))):
        return NotImplemented
    is_ours = ufunc in OPERATIONS if method == "__call__" else (ufunc, method) in _FOLDS
    # NumPy has the last word on a number that does not fit: some give infinity, and some raise.
    with contextlib.suppress(LeaveToNumpyError, OverflowError):
        if is_ours and method == "__call__":
            return _apply(ufunc, inputs, **options)
        if is_ours:
            return numpy_functions.compute(_FOLDS[ufunc, method], inputs, {"axis": 0} | options)
    wrap = is_ours and not any(map(_is_pandas, inputs))
    return run_in_numpy(getattr(ufunc, method), inputs, options, wrap=wrap)


def _is_pandas(value: object) -> bool:
    return hasattr(type(value), "__pandas_priority__")


def _has_own_rules(value: object) -> bool:
    """Whether it is another library's array, which gets its turn. pandas would decline that."""
    handler = getattr(type(value), "__array_ufunc__", None)
    known = (None, Tensor.__array_ufunc__, np.ndarray.__array_ufunc__)
    return handler not in known and not _is_pandas(value)


def _apply(
    ufunc: np.ufunc, inputs: tuple[Any, ...], out: Any = (None,), dtype: Any = None, **others: Any
) -> Tensor:
    (target,) = out
    if others or not isinstance(target, Tensor | None) or any(map(_is_pandas, inputs)):
        raise LeaveToNumpyError
    operands = [as_operand(value) for value in inputs]
    if follows_numpy([*operands, target]):
        if not any(isinstance(operand, Tensor) for operand in operands):
            raise LeaveToNumpyError
        wanted = None if dtype is None else our_dtype(dtype).dtype
        loop = _loop(ufunc, tuple(map(_numpy_type, (*operands, target))), wanted)
        if loop is None:
            raise LeaveToNumpyError
        operands = list(map(cast, operands, loop))
    elif dtype is not None:
        operands = [cast(operand, our_dtype(dtype)) for operand in operands]
    answer = OPERATIONS[ufunc](*operands)
    if target is None:
        return answer
    if ufunc is np.matmul and answer.shape != target.shape:  # copy_ would broadcast its core axes
        raise LeaveToNumpyError
    return target.copy_(answer)


def _numpy_type(operand: Any) -> Any:
    """As `resolve_dtypes` takes it: int, float and complex stand for Python's own numbers."""
    if operand is None or isinstance(operand, Tensor):
        return None if operand is None else operand.dtype.dtype
    if isinstance(operand, bool):
        return np.dtype(bool)
    if type(operand) not in (int, float, complex):  # NumPy's rule for subclasses has changed
        raise LeaveToNumpyError
    return type(operand)


@functools.cache
def _loop(ufunc: np.ufunc, types: tuple[Any, ...], wanted: Any) -> tuple[Dtype, ...] | None:
    """The dtypes of the operands in NumPy's loop, or None if libtensor has no such loop."""
    signature = (*[None] * ufunc.nin, wanted)
    try:
        chosen = ufunc.resolve_dtypes(types, signature=signature)
        *operands, output = map(our_dtype, chosen)
        trial = OPERATIONS[ufunc](*(ones(1, dtype=dtype) for dtype in operands))
    except (TypeError, LeaveToNumpyError):
        return None
    return tuple(operands) if trial.dtype == output else None
