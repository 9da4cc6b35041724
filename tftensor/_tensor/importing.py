"""Python data and other libraries' arrays as tensors."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .._native import calls, devices, memory
from .._native.handle import Handle, made
from .._native.marshal import DOUBLES, Number, as_dtype, c_dims
from ..dtypes import CShape, Dtype
from ..errors import ShapeError
from . import dlpack
from .base import TensorBase
from .devices import c_device
from .parsing import NESTS, NUMBERS, parse, unrounded

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

Operand: TypeAlias = "TensorBase | Number | np.ndarray[Any, Any] | np.generic | Sequence[Any]"

_ARRAYS = (TensorBase, np.ndarray, np.generic)
ARRAY_LIKES = (*_ARRAYS, *NESTS)


def is_number(value: object) -> bool:
    """NumPy's float64 is also a Python float, but it has a dtype to keep."""
    return isinstance(value, NUMBERS) and not isinstance(value, np.generic)


def as_number(value: Any, meaning: str) -> Number:
    """A Python number, also from a NumPy scalar or anything of rank 0."""
    if isinstance(value, TensorBase) and value.ndim == 0:
        return calls.item(value._handle)  # not item(), which would drop a gradient
    is_scalar = isinstance(value, _ARRAYS) and value.ndim == 0
    number = value.item() if is_scalar else value
    if not isinstance(number, NUMBERS):
        raise TypeError(f"{meaning} must be a number, not {type(value).__name__}")
    return number


def is_python_data(data: object) -> bool:
    return isinstance(data, NESTS) or is_number(data)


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
    return parse(data, dtype)[0] if is_python_data(data) else share_foreign(data)


def share_foreign(data: Any, may_copy: bool = True) -> Handle:
    """A handle for another library's array, or for a buffer."""
    if hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray):
        return dlpack.take(data, copy=None if may_copy else False)[0]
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
    if is_python_data(data):
        # Where nobody asked for float32, what is beyond it becomes infinite, with NumPy's warning.
        source, is_own = parse(data, dtype, may_overflow=dtype is None)
        if is_own and c_device(device) == devices.CPU:
            return source
    else:
        source = share(data)
    layout = calls.layout_of(source)
    place = (_gpu_of(data) or layout.device) if device is None else c_device(device)
    target = calls.empty(*c_dims(*layout.shape), (dtype or layout.dtype).c_api_value, place)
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
