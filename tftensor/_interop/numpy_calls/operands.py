"""What NumPy's ufuncs and functions share: operands as tensors, and the way back to NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base import Tensor
from ..._native.calls import fast_dtype
from ..._native.marshal import as_dtype
from ..._ops.conversion import has_numpy_twin
from ..._ops.creation import from_numpy, tensor
from ..._ops.parsing import is_number
from ...dtypes import Dtype


class LeaveToNumpyError(Exception):
    """libtensor lacks something that the call needs, or would not answer as NumPy does."""


def our_dtype(spec: Any) -> Dtype:
    try:
        return as_dtype(spec)
    except TypeError:
        raise LeaveToNumpyError from None


def as_tensor(value: Any) -> Tensor:
    """Read as NumPy would read it, so a list of floats is float64."""
    if isinstance(value, Tensor):
        return value
    array = np.asanyarray(value)
    if type(array) not in (np.ndarray, np.memmap):  # a mask or a matrix has rules of its own
        raise LeaveToNumpyError
    our_dtype(array.dtype)
    # Shared memory is read at once, so a shared scalar would end an expression that could fuse.
    return tensor(array) if array.ndim == 0 else from_numpy(array)


def as_ordered(value: Any) -> Tensor:
    """NumPy orders complex numbers too."""
    x = as_tensor(value)
    if x.dtype.kind == "c":
        raise LeaveToNumpyError
    return x


def as_operand(value: Any) -> Any:
    """A Python number stays one, since it adapts to the dtype beside it."""
    return value if is_number(value) else as_tensor(value)


def cast(operand: Any, dtype: Dtype | None) -> Any:
    if dtype is None or not isinstance(operand, Tensor):
        return operand
    return operand.astype(dtype, copy=False)


def _follows_numpy(operands: list[Any]) -> bool:
    """NumPy has no rule for a dtype that it lacks, so with one, tftensor's own rules hold."""
    return all(has_numpy_twin(each.dtype) for each in operands if isinstance(each, Tensor))


def promoted(*values: Any, read: Callable[[Any], Any] = as_tensor) -> list[Any]:
    """The operands, with each tensor in the dtype that NumPy would compute in."""
    first = values[0] if values else None
    if isinstance(first, Tensor):
        number = fast_dtype(first._handle)
        for value in values[1:]:
            if not isinstance(value, Tensor) or fast_dtype(value._handle) != number:
                break
        else:
            return list(values)
    operands = [read(value) for value in values]
    if not _follows_numpy(operands):
        return operands
    common = np.result_type(*(getattr(operand, "dtype", operand) for operand in operands))
    dtype = our_dtype(common)
    if not any(isinstance(operand, Tensor) for operand in operands):
        return [cast(as_tensor(operand), dtype) for operand in operands]
    return [cast(operand, dtype) for operand in operands]


def _as_arrays(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.numpy()
    if type(value) in (list, tuple):
        return type(value)(map(_as_arrays, value))
    return value


def run_in_numpy(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], *, wrap: bool
) -> Any:
    """Calls it on arrays over the tensors' memory. With `wrap`, a new result becomes a tensor."""
    arrays = _as_arrays(args)
    options = {name: _as_arrays(value) for name, value in kwargs.items()}
    outs = zip(_each(options.get("out")), _each(kwargs.get("out")), strict=True)
    given = {id(array): original for array, original in outs if array is not None}

    def finish(answer: Any) -> Any:
        if id(answer) in given:
            return given[id(answer)]
        if wrap and (type(answer) is np.ndarray or isinstance(answer, np.generic)):
            try:
                return as_tensor(answer)
            except LeaveToNumpyError:
                pass
        return answer

    answer = function(*arrays, **options)
    return tuple(map(finish, answer)) if type(answer) is tuple else finish(answer)


def _each(out: Any) -> tuple[Any, ...]:
    return out if isinstance(out, tuple) else (out,)
