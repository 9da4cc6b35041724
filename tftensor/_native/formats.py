"""The calls behind PPX and the file formats."""

from ctypes import c_int, c_size_t, c_void_p
from typing import Any

import numpy as np

from ..dtypes import Dtype
from ..errors import FormatError, RankError
from .handle import Handle
from .marshal import c_count
from .memory import written_by
from .prototypes import action, maker, query

_PLACE = (c_void_p, c_size_t, c_size_t)  # a buffer, its size and a position in it

_copy_to_host = action("copy_to_host", c_void_p, c_size_t, c_void_p)
_ppx_size = query("get_ppx_size", c_size_t, c_void_p)
_to_ppx = action("to_ppx", c_void_p, c_size_t, c_void_p)
_from_ppx_table = maker("from_ppx_table", *_PLACE, c_int)
_ppx_root = query("private_ppx_root", c_size_t, *_PLACE)
_ppx_vectors = query("private_ppx_vectors", c_size_t * 4, *_PLACE)


class StoredRankError(FormatError, RankError):
    """A stored tensor of rank 9 or more is both unreadable and above the limit."""


def element_bytes(handle: Handle, size: int) -> bytes:
    return written_by(_copy_to_host, size, handle)


def encode_ppx(handle: Handle) -> bytes:
    return written_by(_to_ppx, _ppx_size(handle).value, handle)


def _at(function: Any, buffer: Any, position: int, *more: int) -> Any:
    data = np.frombuffer(buffer, np.uint8)  # which also keeps the buffer from being resized
    return function(data.ctypes.data, data.size, c_count(position, 64, "ppx: a position"), *more)


def ppx_root(buffer: Any, offset: int) -> int:
    """The position of the root table."""
    return int(_at(_ppx_root, buffer, offset).value)


def ppx_vectors(buffer: Any, table: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The start and length of the data, and of the shape. An absent one starts at 0."""
    words = _at(_ppx_vectors, buffer, table)
    return (words[0], words[1]), (words[2], words[3])


def decode_ppx(buffer: Any, table: int, dtype: Dtype) -> Handle:
    try:
        handle: Handle = _at(_from_ppx_table, buffer, table, dtype.c_api_value)
    except RankError as error:
        raise StoredRankError(str(error)) from None
    return handle
