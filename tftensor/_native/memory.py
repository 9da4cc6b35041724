"""Memory shared between libtensor and Python objects."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from ..dtypes import CShape, Dtype
from . import calls, devices
from .handle import Handle
from .library import library
from .marshal import as_dtype

_python = ctypes.pythonapi
_HOST_FUNCTIONS = ("Py_IsInitialized", "PyGILState_Ensure", "PyGILState_Release", "Py_DecRef")
_addresses = [ctypes.cast(_python[name], ctypes.c_void_p) for name in _HOST_FUNCTIONS]
library.tft_private_set_host((ctypes.c_void_p * len(_addresses))(*_addresses))
_drop_object = ctypes.cast(library.tft_private_drop_object, ctypes.c_void_p)
_add_reference = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", _python))
_new_bytes = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", _python)
)


def can_share(array: np.ndarray[Any, Any]) -> bool:
    whole_steps = all(stride % array.itemsize == 0 for stride in array.strides)
    return array.dtype.isnative and array.flags.aligned and (whole_steps or array.size <= 1)


def wrap_numpy(array: np.ndarray[Any, Any], dtype: Dtype | None = None) -> Handle:
    """A handle over the array's memory if it can be shared, otherwise over a copy.

    `dtype`, if given, is what the bits mean, and is as wide as the array's own.
    """
    if hasattr(array, "mask"):
        raise TypeError("a masked array would lose its mask; pass its filled() instead")
    dtype, shape = dtype or as_dtype(array.dtype), CShape(*array.shape)
    if array.size == 0:  # its address need not be aligned
        return calls.empty(len(shape), shape.c_array, dtype.c_api_value, devices.CPU)
    if not can_share(array):
        array = np.array(array, array.dtype.newbyteorder("="), order="C")
    strides = CShape(*(stride // array.itemsize for stride in array.strides))
    address, read_only = array.__array_interface__["data"]
    handle = calls.wrap_buffer(
        address, len(shape), shape.c_array, strides.c_array, dtype.c_api_value, read_only,
        _drop_object, id(array),
    )  # fmt: skip
    _add_reference(array)  # the storage owns it, and may outlive every Python tensor
    return handle


class _Export:
    """The base of a NumPy array over a tensor's memory, which stays locked while this lives."""

    __slots__ = ("__array_interface__", "_handle")

    def __init__(self, handle: Handle, layout: calls.Layout) -> None:
        self.__array_interface__ = {
            "version": 3,
            "data": (calls.lock_data(handle), layout.read_only),
            "typestr": layout.dtype.dtype.str,
            "shape": tuple(layout.shape),
            "strides": tuple(stride * layout.dtype.itemsize for stride in layout.strides),
        }
        self._handle = handle

    def __del__(self, unlock: Callable[[Handle], int] = library.tft_unlock_data) -> None:
        if hasattr(self, "_handle"):  # locking can fail
            unlock(self._handle)


def export_numpy(handle: Handle, layout: calls.Layout) -> np.ndarray[Any, Any]:
    return np.asarray(_Export(handle, layout))


def encode(handle: Handle) -> bytes:
    size = calls.encoded_size(handle)
    encoded: bytes = _new_bytes(None, size)  # filled before anyone else sees it, to spare a copy
    calls.to_bytes(encoded, size, handle)
    return encoded


def decode(data: np.ndarray[Any, Any]) -> Handle:
    return calls.from_bytes(data.ctypes.data, data.size)


def borrow(handle: Handle) -> ctypes.c_void_p:
    """A plain pointer that keeps the handle alive, as it must for `(a + b).handle`."""
    pointer = ctypes.c_void_p(handle.value)
    vars(pointer)["owner"] = handle
    return pointer


def retain(pointer: ctypes.c_void_p | int) -> Handle:
    if isinstance(pointer, bool) or not isinstance(pointer, ctypes.c_void_p | int | None):
        raise TypeError(f"from_handle: needs a ctypes.c_void_p, not {type(pointer).__name__}")
    if isinstance(pointer, int) and not 0 <= pointer < 2**64:
        raise OverflowError(f"from_handle: {pointer} is not an address")
    return calls.retain(pointer)
