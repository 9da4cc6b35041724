"""Python data and other libraries' arrays as handles."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._base import Tensor
from .._devices import c_device
from .._native import calls, devices, memory
from .._native.handle import Handle, made
from .._native.marshal import as_dtype, c_dims
from ..dtypes import CShape, Dtype
from ..errors import ShapeError
from . import dlpack
from .parsing import is_python_data, parse

_reshape = calls.fast("reshape")


def share(data: Any, dtype: Dtype | None = None) -> Handle:
    """A handle over the data's own memory where that can be. `dtype` guides only Python numbers."""
    if isinstance(data, Tensor):
        return data._handle
    if isinstance(data, np.ndarray):
        return memory.wrap_numpy(data)
    if isinstance(data, np.inexact | np.integer | np.bool_) and data.dtype.kind != "m":
        return memory.copy_numpy(data, as_dtype(data.dtype))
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
    return {nest._layout.device} if isinstance(nest, Tensor) else set()


def _gpu_of(data: Any) -> int | None:
    """Where a nest of tensors belongs, although it is read through the host."""
    first = data
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if first is data or not isinstance(first, Tensor):  # spares lists of numbers a second pass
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
    target = made(
        calls.fast_empty(*c_dims(*layout.shape), (dtype or layout.dtype).c_api_value, place)
    )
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
    return made(_reshape(flat, len(shape), shape.c_array))
