"""NumPy's ufuncs on tensors. NumPy chooses the dtypes, and libtensor computes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import dtypes
from ..._base import Tensor, result
from ..._native.calls import fast_dtype
from ..._native.marshal import DTYPE_OF_VALUE
from ..._native.memory import share_numpy
from ..._ops import arithmetic, exponential, logic, trigonometric, unary
from ..._ops.creation import ones
from ..._ops.elementwise import Binary
from ..._ops.products import matmul
from ...dtypes import Dtype
from . import functions
from .operands import (
    LeaveToNumpyError,
    as_operand,
    cast,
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

_FAMILIES = arithmetic, exponential, logic, trigonometric, unary
_OURS = {name: vars(family)[name] for family in _FAMILIES for name in family.__all__}

OPERATIONS: dict[np.ufunc, Callable[..., Tensor]] = {
    **{getattr(np, name): _OURS[name] for name in _SAME_NAME},
    np.fabs: unary.abs,
    np.rint: unary.round,
    np.matmul: matmul,
}

_BINARIES = {
    op.name: op for family in _FAMILIES for op in vars(family).values() if isinstance(op, Binary)
}

_ARRAY = np.ndarray
_COMMON = {np.ndarray, float, int}
_SHARED = {np.dtype(code) for code in "fdFDil"}
_FLOATS = {float, np.float32, np.float64}

_FOLDS: dict[tuple[np.ufunc, str], Any] = {
    (np.add, "reduce"): np.sum,
    (np.multiply, "reduce"): np.prod,
    (np.maximum, "reduce"): np.max,
    (np.minimum, "reduce"): np.min,
    (np.logical_and, "reduce"): np.all,
    (np.logical_or, "reduce"): np.any,
}


def call(asked: Tensor, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    """What `__array_ufunc__` answers."""
    if method == "__call__" and not options:
        own, x, y = type(asked), inputs[0], inputs[-1]
        first: Any = type(x)
        second: Any = type(y)
        if first is _ARRAY and x.ndim and x.dtype in _SHARED:
            x, first = result(share_numpy(x)), own
        elif second is _ARRAY and y.ndim and y.dtype in _SHARED:
            y, second = result(share_numpy(y)), own
        first = fast_dtype(x._handle) if first is own else first
        try:
            if len(inputs) == 1 and (direct := _direct_call(ufunc, first)):
                return direct(x)
            second = fast_dtype(y._handle) if second is own else second
            if len(inputs) == 2 and (direct := _direct_call(ufunc, first, second)):
                return direct(x, y)
        except OverflowError:
            pass
    others = [each for each in (*inputs, *options.get("out", ())) if type(each) not in _COMMON]
    if any(map(_has_own_rules, others)):
        return NotImplemented
    is_ours = ufunc in OPERATIONS if method == "__call__" else (ufunc, method) in _FOLDS
    is_ours = is_ours and not any(map(_is_pandas, others))
    try:
        if is_ours and method == "__call__":
            return _apply(ufunc, inputs, **options)
        if is_ours:
            return functions.compute(_FOLDS[ufunc, method], inputs, {"axis": 0} | options)
    except (LeaveToNumpyError, OverflowError):
        pass  # of a number that does not fit, NumPy sometimes makes infinity and sometimes raises
    return run_in_numpy(getattr(ufunc, method), inputs, options, wrap=is_ours)


@functools.lru_cache(maxsize=1024)
def _direct_call(ufunc: np.ufunc, *kinds: Any) -> Callable[..., Tensor] | None:
    """For tensors, and floats beside one, a call that has nothing left to decide."""
    scalars = [kind for kind in kinds if not isinstance(kind, int)]
    if ufunc not in OPERATIONS or not _FLOATS.issuperset(scalars):
        return None
    types = [
        kind if kind not in scalars or kind is float else our_dtype(kind).c_api_value
        for kind in kinds
    ]
    casts, operation = _casts(ufunc, None, *types, _type_of(None)), OPERATIONS[ufunc]
    if casts is None:
        return None
    op = _BINARIES.get(operation.__name__)  # whose operators spare two frames
    if types == list(kinds):
        if any(casts):
            return lambda *operands: operation(*map(cast, operands, casts))
        return op.operator if op and kinds[0] is not float else operation
    # A NumPy scalar is exact as a Python float, once the tensor has the dtype of the loop.
    position = 1 - kinds.index(scalars[0])
    loop = casts[position] or DTYPE_OF_VALUE[types[position]]
    if op is None or loop not in (dtypes.float32, dtypes.float64):
        return None
    if position == 0:
        return lambda x, y: op.operator(x.astype(loop) if casts[0] else x, float(y))
    return lambda x, y: op.reflected(y.astype(loop) if casts[1] else y, float(x))


def _is_pandas(value: object) -> bool:
    return hasattr(type(value), "__pandas_priority__")


def _has_own_rules(value: object) -> bool:
    """Whether it is another library's array, which gets its turn. pandas would decline that."""
    handler = getattr(type(value), "__array_ufunc__", None)
    is_known = handler in (None, np.ndarray.__array_ufunc__) or isinstance(value, Tensor)
    return not is_known and not _is_pandas(value)


def _apply(
    ufunc: np.ufunc, inputs: tuple[Any, ...], out: Any = (None,), dtype: Any = None, **others: Any
) -> Tensor:
    (target,) = out
    if others or (target is not None and not isinstance(target, Tensor)):
        raise LeaveToNumpyError
    operands = [value if isinstance(value, Tensor) else as_operand(value) for value in inputs]
    wanted = None if dtype is None else our_dtype(dtype)
    casts = _casts(ufunc, wanted, *map(_type_of, (*operands, target)))
    if casts is None:
        raise LeaveToNumpyError
    if any(casts):
        operands = list(map(cast, operands, casts))
    answer = OPERATIONS[ufunc](*operands)
    if target is None:
        return answer
    # copy_ would drop leading axes of size 1, and broadcast a product's core axes.
    if answer.ndim > target.ndim or (ufunc is np.matmul and answer.shape != target.shape):
        raise LeaveToNumpyError
    return target.copy_(answer)


def _type_of(operand: Any) -> Any:
    """A tensor's dtype goes by its number, which hashes quickly and equals no Python type."""
    return fast_dtype(operand._handle) if isinstance(operand, Tensor) else type(operand)


@functools.cache
def _casts(ufunc: np.ufunc, wanted: Dtype | None, *types: Any) -> tuple[Dtype | None, ...] | None:
    """For each operand, any cast that NumPy's loop needs. None if libtensor has no such loop."""
    given = [DTYPE_OF_VALUE[kind] if isinstance(kind, int) else kind for kind in types]
    if not any(isinstance(kind, Dtype) for kind in given[:-1]):
        return None
    if any(kind is dtypes.bfloat16 for kind in (*given, wanted)):  # NumPy has no rule to follow
        return (wanted,) * ufunc.nin
    try:
        signature = (*[None] * ufunc.nin, None if wanted is None else wanted.dtype)
        chosen = ufunc.resolve_dtypes(tuple(map(_as_numpy_type, given)), signature=signature)
        *loop, output = map(our_dtype, chosen)
        trial = OPERATIONS[ufunc](*(ones(1, dtype=dtype) for dtype in loop))
    except (TypeError, LeaveToNumpyError):
        return None
    if trial.dtype != output:
        return None
    pairs = zip(given[:-1], loop, strict=True)
    return tuple(new if isinstance(old, Dtype) and old is not new else None for old, new in pairs)


def _as_numpy_type(kind: Any) -> Any:
    """As `resolve_dtypes` takes it: int, float and complex stand for Python's own numbers."""
    if isinstance(kind, Dtype) or kind is bool:
        return np.dtype(kind)
    return None if kind is type(None) else kind
