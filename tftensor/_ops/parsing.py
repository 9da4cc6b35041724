"""Python numbers and nested lists as handles."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import numpy as np

from .. import dtypes
from .._base import Tensor
from .._native import calls, memory
from .._native.devices import CPU
from .._native.handle import Handle, made
from .._native.marshal import Number, as_float, default_dtype, pack_handles
from ..dtypes import Dtype
from ..errors import RankError, ShapeError

NESTS = (list, tuple, range)
NUMBERS = (int, float, complex)

_DOUBLED = {"f": dtypes.float64, "c": dtypes.complex128}
_BFLOAT16_OVERFLOW = (2 - 2**-8) * 2.0**127  # the least value that rounds to infinity

Types = frozenset[type]

_cast, _stack = calls.fast("cast"), calls.fast("stack")


def is_number(value: object) -> bool:
    """NumPy's float64 is also a Python float, but it has a dtype to keep."""
    return isinstance(value, NUMBERS) and not isinstance(value, np.generic)


def is_python_data(data: object) -> bool:
    return isinstance(data, NESTS) or is_number(data)


@functools.lru_cache(maxsize=64)
def _are_nests(types: Types) -> bool:
    return bool(types) and all(issubclass(kind, NESTS) for kind in types)


def _leaf_types(data: Any) -> Types:
    """The types at the first depth where not everything is a list."""
    if not isinstance(data, NESTS):
        return frozenset((type(data),))
    level: Any = data
    for _ in range(8):
        types = frozenset(map(type, level))
        if not _are_nests(types):
            return types
        level = list(itertools.chain.from_iterable(level))
    raise RankError("the lists are nested more than 8 deep, which is the limit of the rank")


@functools.lru_cache(maxsize=64)
def _widest_among(leaves: Types) -> Number | None:
    """A number of the highest kind. None unless all are Python's own numbers."""
    if not all(issubclass(leaf, NUMBERS) and not issubclass(leaf, np.generic) for leaf in leaves):
        return None
    for sample in (0j, 0.0):
        if any(issubclass(leaf, type(sample)) for leaf in leaves):
            return sample
    return False if leaves == {bool} else 0 if leaves else 0.0


def _default_for(leaves: Types) -> Dtype | None:
    sample = _widest_among(leaves)
    return None if sample is None else default_dtype(sample)


def _as_array(data: Any, dtype: Dtype | None, may_overflow: bool = False) -> np.ndarray[Any, Any]:
    """Nested lists as an array. The numbers must fit the dtype, unless floats `may_overflow`."""
    try:
        if dtype is None or dtype.kind in "biu":  # errstate would take longer than the rest
            return memory.copy_array(data, dtype and dtype.dtype)
        with np.errstate(over="warn" if may_overflow else "raise"):
            return memory.copy_array(data, dtype.dtype)
    except (OverflowError, FloatingPointError, ValueError) as error:
        if isinstance(error, ValueError) and "sequence" in str(error):
            raise ShapeError(f"the nested lists are ragged: {error}") from None
        raise OverflowError(f"a value does not fit {dtype or 'any dtype'}: {error}") from None


def _as_bfloat16(values: np.ndarray[Any, Any]) -> Handle:
    """From float64 in one step, so that a value is rounded once."""
    too_large = values[np.isfinite(values) & (np.abs(values) >= _BFLOAT16_OVERFLOW)]
    if too_large.size:
        raise OverflowError(f"a value does not fit bfloat16: {too_large[0]}")
    return made(_cast(memory.wrap_numpy(values), dtypes.bfloat16.c_api_value))


def _ints_as_floats(data: Any) -> Any:
    if isinstance(data, NESTS):
        return list(map(_ints_as_floats, data))
    return as_float(data, is_final=False) if isinstance(data, int) else data


def _from_numbers(data: Any, leaves: Types, dtype: Dtype, may_overflow: bool) -> Handle:
    if complex in leaves and dtype.kind in "iuf":
        raise TypeError(f"a complex number does not fit {dtype}; take its real part or abs")
    parsed = dtypes.float64 if dtype is dtypes.bfloat16 else dtype
    array = _as_array(data, parsed, may_overflow)
    # NumPy takes an int to these by way of float64, and so rounds a large one twice.
    is_at_risk = int in leaves and dtype.name in ("float32", "complex64", "bfloat16")
    if is_at_risk and np.count_nonzero(abs(array.real) >= 2.0**53):
        array = _as_array(_ints_as_floats(data), parsed, may_overflow)
    return memory.copy_numpy(array, dtype) if parsed is dtype else _as_bfloat16(array)


def _for_numpy(data: Any, seen: set[Dtype | None]) -> Any:
    """The same nest with tensors that NumPy can read: on the CPU, and float32 for bfloat16."""
    if isinstance(data, list | tuple):
        return [_for_numpy(item, seen) for item in data]
    dtype = data._layout.dtype if isinstance(data, Tensor) else None
    seen.add(dtype)
    if dtype is None:
        return data
    exact = dtypes.float32 if dtype is dtypes.bfloat16 else dtype
    if data.ndim == 0 and not data.requires_grad:
        return exact.type(data.item())  # far quicker than an array over its memory
    return data.to("cpu", exact)


def _stacked(nest: Any) -> Handle | None:
    """None unless NumPy would have nothing to promote, to move or to complain of."""
    if not all(isinstance(item, Tensor) for item in nest):
        return None
    kinds = {(x._node, x._aliases.node, x._layout.device, x._layout.dtype.name) for x in nest}
    if kinds != {(None, None, CPU, nest[0].dtype.name)}:
        return None
    return _stack(len(nest), pack_handles([x._handle for x in nest]), 0) or None


def _from_arrays(data: Any, leaves: Types) -> Handle:
    for leaf in leaves:
        if not issubclass(leaf, (*NUMBERS, *NESTS)) and not hasattr(leaf, "__array__"):
            raise TypeError(f"a tensor holds numbers, not {leaf.__name__}")
    seen: set[Dtype | None] = set()
    if any(issubclass(leaf, Tensor) for leaf in leaves):
        if stacked := _stacked(data):
            return stacked
        data = _for_numpy(data, seen)
    array = _as_array(data, None)
    return (
        _as_bfloat16(array)
        if seen == {dtypes.bfloat16}
        else memory.wrap_numpy(array, exclusive=True)
    )


def parse(data: Any, dtype: Dtype | None, may_overflow: bool = False) -> tuple[Handle, bool]:
    """A handle on the CPU, and whether the data is all Python numbers.

    Those must fit the dtype, and arrive in it and in the library's own memory. Others keep theirs.
    """
    leaves = _leaf_types(data)
    default = _default_for(leaves)
    if default is None:
        return _from_arrays(data, leaves), False
    return _from_numbers(data, leaves, dtype or default, may_overflow), True


def unrounded(data: Any) -> Any:
    """Python floats as an array with all their digits, which float32 would drop."""
    leaves = _leaf_types(data)
    default = _default_for(leaves) if leaves else None
    return _as_array(data, _DOUBLED[default.kind]) if default and default.kind in "fc" else data
