"""Mapping a file into memory. The mmap module would keep a descriptor open for each mapping."""

import ctypes
import os
from collections.abc import Callable
from ctypes import c_int, c_long, c_size_t, c_void_p
from typing import Any

import numpy as np

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = c_long
_libc.mmap.argtypes = (c_void_p, c_size_t, c_int, c_int, c_int, c_long)
_libc.munmap.argtypes = (c_void_p, c_size_t)
_READ_AND_WRITE = 0x3
_PRIVATE_AND_UNRESERVED = 0x4002  # unreserved, so that a file may be larger than memory


class _Mapping:
    def __init__(self, address: int, size: int) -> None:
        self._span = address, size
        self.__array_interface__ = {
            "version": 3, "data": (address, False), "typestr": "|u1", "shape": (size,),
        }  # fmt: skip

    def __del__(self, unmap: Callable[[int, int], int] = _libc.munmap) -> None:
        unmap(*self._span)


def map_file(descriptor: int, size: int) -> np.ndarray[Any, Any]:
    """The file's bytes. Writing to them does not change it."""
    if size == 0:
        return np.empty(0, np.uint8)
    address = _libc.mmap(None, size, _READ_AND_WRITE, _PRIVATE_AND_UNRESERVED, descriptor, 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return np.asarray(_Mapping(address, size))
