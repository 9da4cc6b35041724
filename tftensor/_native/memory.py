"""Memory shared between libtensor and Python objects.

An interrupt can come between any two bytecodes, and is lost inside a `__del__` written in Python.
So ownership changes hands within one C call, and is given up through a C function.
"""

import ctypes
import functools
import struct
import sys
from collections.abc import Callable
from ctypes import c_int, c_void_p, py_object
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ..dtypes import Dtype
from . import calls
from .handle import Handle, last_error, made
from .marshal import DTYPE_OF_VALUE, as_dtype, c_dims
from .prototypes import declare
from .threads import IS_FREE_THREADED

P = ParamSpec("P")
R = TypeVar("R")

_CAN_COUNT_REFERENCES = sys.version_info >= (3, 14) or not IS_FREE_THREADED

_wrap_array = declare("private_wrap_array", Handle, py_object, c_int, c_int, c_void_p, gil=True)
# For the `__array_struct__` of most arrays, and sooner than `wrap_numpy`. Any other gives NULL.
wrap_plain: Callable[[object], Handle] = declare(
    "private_wrap_plain_array", Handle, py_object, gil=True
)
_export_array = declare("private_export_array", py_object, gil=True)


def retrying_without_cache(function: Callable[P, R]) -> Callable[P, R]:
    """For a call in which Python or NumPy allocates. They cannot reclaim libtensor's cache."""

    def attempt(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except MemoryError:
            calls.empty_cache()
        return function(*args, **kwargs)

    return attempt


copy_array = retrying_without_cache(np.array)
_new_bytes = retrying_without_cache(
    ctypes.PYFUNCTYPE(py_object, c_void_p, ctypes.c_ssize_t)(
        ("PyBytes_FromStringAndSize", ctypes.pythonapi)
    )
)


@functools.lru_cache(maxsize=64)
def _c_dtype(twin: np.dtype[Any]) -> int:
    return as_dtype(twin).c_api_value


def can_share(array: np.ndarray[Any, Any]) -> bool:
    """Whether libtensor can read the elements where they lie."""
    if not array.flags.aligned or not array.dtype.isnative:
        return False
    if array.dtype.kind != "c":  # other elements are aligned to their whole size
        return True
    steps = zip(array.shape, array.strides, strict=True)
    return not any(dim > 1 and stride % array.itemsize for dim, stride in steps)


def wrap_numpy(
    array: np.ndarray[Any, Any],
    dtype: Dtype | None = None,
    *,
    exclusive: bool = False,
    owner: bytearray | None = None,
) -> Handle:
    """A handle over the array's memory if it can be shared, otherwise over a copy.

    `dtype`, if given, is what the bits mean, and is as wide as the array's own. Work on shared
    memory cannot be deferred. `exclusive` promises that nothing else can reach this memory, and
    `owner` that nothing can but through that object, whose references then tell.
    """
    if type(array) is not np.ndarray and hasattr(array, "mask"):
        raise TypeError("a masked array would lose its mask; pass its filled() instead")
    c_dtype = _c_dtype(array.dtype) if dtype is None else dtype.c_api_value
    if not can_share(array):
        array, exclusive = copy_array(array, array.dtype.newbyteorder("="), order="C"), True
    counted = id(owner) if owner is not None and not exclusive and _CAN_COUNT_REFERENCES else None
    return made(_wrap_array(array.__array_struct__, c_dtype, exclusive, counted))


def share_numpy(array: np.ndarray[Any, Any]) -> Handle:
    """`wrap_numpy` with no options, and sooner."""
    return (type(array) is np.ndarray and wrap_plain(array.__array_struct__)) or wrap_numpy(array)


def copy_numpy(array: np.ndarray[Any, Any] | np.generic, dtype: Dtype) -> Handle:
    """For an array of that dtype. Bytes reach C sooner than the address of a small one."""
    return calls.create_array(array.tobytes(), *c_dims(*array.shape), dtype.c_api_value)


class _Export:
    """The base of a NumPy array over a tensor's memory, which its capsule keeps alive."""

    __slots__ = ("__array_struct__",)
    __array_struct__: object


def _table_of_twins(otherwise: np.dtype[Any] | None) -> bytes:
    """The addresses of NumPy's dtypes, which live for ever, by C's values of ours."""
    own = DTYPE_OF_VALUE
    twins = [own[value]._twin if value in own else None for value in range(max(own) + 1)]
    twins = [otherwise if twin is None else twin for twin in twins]
    return struct.pack(f"{len(twins)}P", *[0 if twin is None else id(twin) for twin in twins])


_TWINS, _TWINS_OR_BITS = _table_of_twins(None), _table_of_twins(np.dtype(np.uint16))


def try_export(handle: Handle, twins: bytes = _TWINS) -> np.ndarray[Any, Any] | None:
    """The elements where they lie. None after a failure, or if their dtype has no twin."""
    base = _Export()
    base.__array_struct__ = capsule = _export_array(handle, twins)
    return None if capsule is None else np.asarray(base)


def export_numpy(handle: Handle) -> np.ndarray[Any, Any]:
    """The elements where they lie; of bfloat16, their bits."""
    array = try_export(handle, _TWINS_OR_BITS)
    if array is None:
        raise last_error()
    return array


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
    pointer = ctypes.c_void_p.from_buffer_copy(handle)
    vars(pointer)["owner"] = handle
    return pointer


def retain(pointer: ctypes.c_void_p | int) -> Handle:
    if isinstance(pointer, bool) or not isinstance(pointer, ctypes.c_void_p | int | None):
        raise TypeError(f"from_handle: needs a ctypes.c_void_p, not {type(pointer).__name__}")
    if isinstance(pointer, int) and not 0 <= pointer < 2**64:
        raise OverflowError(f"from_handle: {pointer} is not an address")
    return calls.retain(pointer)
