"""Memory shared between libtensor and Python objects."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..dtypes import CShape, Dtype
from . import calls, devices
from .handle import Handle
from .library import library
from .marshal import as_dtype, c_dims

_python = ctypes.pythonapi
_HOST_FUNCTIONS = ("Py_IsInitialized", "PyGILState_Ensure", "PyGILState_Release", "Py_DecRef")
_addresses = [ctypes.cast(_python[name], ctypes.c_void_p) for name in _HOST_FUNCTIONS]
library.tft_private_set_host((ctypes.c_void_p * len(_addresses))(*_addresses))
_drop_object = ctypes.cast(library.tft_private_drop_object, ctypes.c_void_p)
_add_reference = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", _python))
_new_bytes = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", _python)
)


@functools.lru_cache(maxsize=256)  # it takes longer than a small operation
def _c_layout(
    twin: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]
) -> tuple[int, Any, Any, int] | None:
    """The rank, dims, strides and dtype for C, or None if libtensor cannot read such an array."""
    dtype, dims = as_dtype(twin), CShape(*shape)
    steps = zip(shape, strides, strict=True)
    if not twin.isnative or any(dim > 1 and stride % twin.itemsize for dim, stride in steps):
        return None
    in_elements = CShape(*(stride // twin.itemsize for stride in strides))
    return len(dims), dims.c_array, in_elements.c_array, dtype.c_api_value


def can_share(array: np.ndarray[Any, Any]) -> bool:
    return _c_layout(array.dtype, array.shape, array.strides) is not None and array.flags.aligned


def wrap_numpy(array: np.ndarray[Any, Any], dtype: Dtype | None = None) -> Handle:
    """A handle over the array's memory if it can be shared, otherwise over a copy.

    `dtype`, if given, is what the bits mean, and is as wide as the array's own.
    """
    if hasattr(array, "mask"):
        raise TypeError("a masked array would lose its mask; pass its filled() instead")
    layout = _c_layout(array.dtype, array.shape, array.strides)
    if layout is None or not array.flags.aligned:
        return wrap_numpy(np.array(array, array.dtype.newbyteorder("="), order="C"), dtype)
    rank, dims, strides, own_dtype = layout
    c_dtype = own_dtype if dtype is None else dtype.c_api_value
    if array.size == 0:  # its address need not be aligned
        return calls.empty(rank, dims, c_dtype, devices.CPU)
    address, read_only = array.__array_interface__["data"]
    handle = calls.wrap_buffer(
        address, rank, dims, strides, c_dtype, read_only, _drop_object, id(array)
    )
    _add_reference(array)  # the storage owns it, and may outlive every Python tensor
    return handle


def copy_numpy(array: np.ndarray[Any, Any], dtype: Dtype) -> Handle:
    """For an array of that dtype. Bytes reach C sooner than the address of a small one."""
    return calls.create_array(array.tobytes(), *c_dims(*array.shape), dtype.c_api_value)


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


def written_by(write: Callable[[bytes, int, Handle], None], size: int, handle: Handle) -> bytes:
    written: bytes = _new_bytes(None, size)  # filled before anyone else sees it, to spare a copy
    write(written, size, handle)
    return written


def encode(handle: Handle) -> bytes:
    return written_by(calls.to_bytes, calls.encoded_size(handle), handle)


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
