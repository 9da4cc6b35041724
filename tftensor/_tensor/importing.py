"""Python data and other libraries' arrays as tensors."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import dtypes
from .._native import calls, devices, memory
from .._native.handle import Handle, made
from .._native.marshal import DOUBLES, Number, as_dtype, as_float
from ..dtypes import CShape, Dtype
from ..errors import RankError, ShapeError
from . import dlpack
from .base import TensorBase
from .devices import c_device

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

Operand: TypeAlias = "TensorBase | Number | np.ndarray[Any, Any] | np.generic | Sequence[Any]"

_NESTS = (list, tuple, range)
_ARRAYS = (TensorBase, np.ndarray, np.generic)
_NUMBERS = (int, float, complex)
ARRAY_LIKES = (*_ARRAYS, *_NESTS)
_DOUBLED = {dtypes.float32: dtypes.float64, dtypes.complex64: dtypes.complex128}
_ROUNDED_TWICE = (dtypes.float32, dtypes.complex64, dtypes.bfloat16)  # NumPy goes by way of float64
_BFLOAT16_OVERFLOW = (2 - 2**-8) * 2.0**127  # the least value that rounds to infinity


def is_number(value: object) -> bool:
    """NumPy's float64 is also a Python float, but it has a dtype to keep."""
    return isinstance(value, _NUMBERS) and not isinstance(value, np.generic)


def as_number(value: Any, meaning: str) -> Number:
    """A Python number, also from a NumPy scalar or anything of rank 0."""
    if isinstance(value, TensorBase) and value.ndim == 0:
        return calls.item(value._handle)  # not item(), which would drop a gradient
    is_scalar = isinstance(value, _ARRAYS) and value.ndim == 0
    number = value.item() if is_scalar else value
    if not isinstance(number, _NUMBERS):
        raise TypeError(f"{meaning} must be a number, not {type(value).__name__}")
    return number


def _leaf_types(data: Any) -> set[type]:
    """The types at the first depth where not everything is a list."""
    level = [data]
    for _ in range(5):
        types = set(map(type, level))
        if not types or not all(issubclass(kind, _NESTS) for kind in types):
            return types
        level = list(itertools.chain.from_iterable(level))
    raise RankError("the lists are nested more than 4 deep, which is the limit of the rank")


def _are_python_numbers(leaves: set[type]) -> bool:
    return all(issubclass(leaf, _NUMBERS) and not issubclass(leaf, np.generic) for leaf in leaves)


def _default_for(leaves: set[type]) -> Dtype:
    for kind, dtype in ((complex, dtypes.complex64), (float, dtypes.float32)):
        if any(issubclass(leaf, kind) for leaf in leaves):
            return dtype
    return dtypes.bool if leaves == {bool} else dtypes.int64 if leaves else dtypes.float32


def _as_array(data: Any, dtype: Dtype | None, may_overflow: bool = False) -> np.ndarray[Any, Any]:
    """Nested lists as an array. The numbers must fit the dtype, unless floats `may_overflow`."""
    try:
        with np.errstate(over="warn" if may_overflow else "raise"):
            return np.array(data, None if dtype is None else dtype.dtype)
    except (OverflowError, FloatingPointError, ValueError) as error:
        if isinstance(error, ValueError) and "sequence" in str(error):
            raise ShapeError(f"the nested lists are ragged: {error}") from None
        raise OverflowError(f"a value does not fit {dtype or 'any dtype'}: {error}") from None


def _as_bfloat16(values: np.ndarray[Any, Any]) -> Handle:
    """From float64 in one step, so that a value is rounded once."""
    too_large = values[np.isfinite(values) & (np.abs(values) >= _BFLOAT16_OVERFLOW)]
    if too_large.size:
        raise OverflowError(f"a value does not fit bfloat16: {too_large[0]}")
    return calls.cast(memory.wrap_numpy(values), dtypes.bfloat16.c_api_value)


def _ints_as_floats(data: Any) -> Any:
    if isinstance(data, _NESTS):
        return list(map(_ints_as_floats, data))
    return as_float(data, is_final=False) if isinstance(data, int) else data


def _from_numbers(data: Any, leaves: set[type], dtype: Dtype | None, may_overflow: bool) -> Handle:
    wanted = dtype or _default_for(leaves)
    if complex in leaves and wanted.kind in "iuf":
        raise TypeError(f"a complex number does not fit {wanted}; take its real part or abs")
    parsed = dtypes.float64 if wanted is dtypes.bfloat16 else wanted
    array = _as_array(data, parsed, may_overflow)
    is_at_risk = int in leaves and wanted.kind in "fc" and wanted in _ROUNDED_TWICE
    if is_at_risk and np.count_nonzero(abs(array.real) >= 2**53):
        array = _as_array(_ints_as_floats(data), parsed, may_overflow)
    return memory.wrap_numpy(array) if parsed is wanted else _as_bfloat16(array)


def _for_numpy(data: Any, seen: set[Dtype | None]) -> Any:
    """The same nest with tensors that NumPy can read: on the CPU, and float32 for bfloat16."""
    if isinstance(data, list | tuple):
        return [_for_numpy(item, seen) for item in data]
    dtype = data.dtype if isinstance(data, TensorBase) else None
    seen.add(dtype)
    if dtype is None:
        return data
    return data.to("cpu", dtypes.float32 if dtype is dtypes.bfloat16 else dtype)


def _parse(data: Any, dtype: Dtype | None, may_overflow: bool = False) -> Handle:
    """Nested lists as a handle. Python numbers must fit the dtype; others are cast later."""
    leaves = _leaf_types(data)
    for leaf in leaves:
        if not issubclass(leaf, (*_NUMBERS, *ARRAY_LIKES)) and not hasattr(leaf, "__array__"):
            raise TypeError(f"a tensor holds numbers, not {leaf.__name__}")
    if _are_python_numbers(leaves):
        return _from_numbers(data, leaves, dtype, may_overflow)
    seen: set[Dtype | None] = set()
    if any(issubclass(leaf, TensorBase) for leaf in leaves):
        data = _for_numpy(data, seen)
    array = _as_array(data, None)
    return _as_bfloat16(array) if seen == {dtypes.bfloat16} else memory.wrap_numpy(array)


def is_python_data(data: object) -> bool:
    return isinstance(data, _NESTS) or is_number(data)


def unrounded(data: Any) -> Any:
    """Python floats as an array with all their digits, which float32 would drop."""
    leaves = _leaf_types(data) if is_python_data(data) else None
    double = _DOUBLED.get(_default_for(leaves)) if leaves and _are_python_numbers(leaves) else None
    return data if double is None else _as_array(data, double)


def any_is_double(operands: Iterable[Any]) -> bool:
    return any(isinstance(each, _ARRAYS) and each.dtype in DOUBLES for each in operands)


def beside(data: Any, operands: Iterable[Any]) -> Any:
    """The data, `unrounded` if one of the operands makes the result double precision anyway."""
    return unrounded(data) if is_python_data(data) and any_is_double(operands) else data


def share(data: Any, dtype: Dtype | None = None) -> Handle:
    """A handle over the data's own memory where that can be. `dtype` guides only Python numbers."""
    if isinstance(data, TensorBase):
        return data._handle
    if isinstance(data, np.ndarray):
        return memory.wrap_numpy(data)
    return _parse(data, dtype) if is_python_data(data) else share_foreign(data)


def share_foreign(data: Any, may_copy: bool = True) -> Handle:
    """A handle for another library's array, or for a buffer."""
    if hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray):
        return dlpack.take(data, may_copy=may_copy)[0]
    array = np.asanyarray(data)
    if array.dtype.kind in "OUS" and not isinstance(data, np.ndarray):
        raise TypeError(f"a tensor holds numbers, not {type(data).__name__}")
    if not may_copy:
        try:
            array = np.array(data, copy=False, subok=True)
        except ValueError:
            raise copy_refusal(data) from None
        if not memory.can_share(array):
            raise copy_refusal(data)
    return memory.wrap_numpy(array)


def copy_refusal(data: object) -> ValueError:
    return ValueError(f"asarray: copy=False, but this {type(data).__name__} must be copied")


def _devices_in(nest: Any) -> set[int]:
    if isinstance(nest, list | tuple):
        return set().union(*map(_devices_in, nest))
    return {nest._layout.device} if isinstance(nest, TensorBase) else set()


def _gpu_of(data: Any) -> int | None:
    """Where a nest of tensors belongs, although it is read through the host."""
    first = data
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if first is data or not isinstance(first, TensorBase):  # spares lists of numbers a second pass
        return None
    found = _devices_in(data) - {devices.CPU}
    if len(found) > 1:
        names = " and ".join(map(devices.name_of, sorted(found)))
        raise RuntimeError(f"the tensors are on different devices, {names}; name one with device=")
    return found.pop() if found else None


def copy(data: Any, dtype: Dtype | None, device: str | None = None) -> Handle:
    """A row-major copy in the library's own memory, made now, by default on the data's device."""
    # Where nobody asked for float32, what is beyond it becomes infinite, with NumPy's warning.
    source = _parse(data, dtype, dtype is None) if is_python_data(data) else share(data)
    layout = calls.layout_of(source)
    shape = CShape(*layout.shape)
    place = (_gpu_of(data) or layout.device) if device is None else c_device(device)
    target = calls.empty(len(shape), shape.c_array, (dtype or layout.dtype).c_api_value, place)
    calls.assign(target, source)
    return target


def from_flat(data: Any, shape: CShape, dtype: Dtype | None) -> Handle:
    flat = copy(data, dtype)
    given = calls.layout_of(flat).shape
    if len(given) != 1:
        raise ShapeError(f"the data must be flat, but has shape {given}")
    if any(dim < 0 for dim in shape):
        raise ShapeError(f"shape {tuple(shape)} has a negative dim")
    if given[0] != math.prod(shape):
        raise ShapeError(f"the data has {given[0]} elements, which do not fit shape {tuple(shape)}")
    return made(calls.fast_reshape(flat, len(shape), shape.c_array))


def optional_dtype(spec: Any) -> Dtype | None:
    return None if spec is None else as_dtype(spec)
