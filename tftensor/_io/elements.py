"""What the file formats share: checking a stored shape, and writing elements."""

import math
import reprlib
from collections.abc import Sequence
from typing import IO

from .._native import formats
from .._tensor.tensor import Tensor
from ..errors import FormatError

BLOCK_BYTES = 4 << 20  # files are read and written in such pieces, so that no tensor is doubled


def is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**63


def stored_size(shape: Sequence[int]) -> int:
    """The number of elements in a shape that a file claims."""
    if len(shape) > 8:
        raise formats.StoredRankError(f"rank {len(shape)} is above the limit of 8")
    if not all(map(is_count, shape)):
        raise FormatError(f"{reprlib.repr(shape)} is not a shape")
    if math.prod(filter(None, shape)) > 2**54:
        raise FormatError(f"shape {tuple(shape)} is too large: the limit is 2**54 elements")
    return math.prod(shape)


def write_elements(file: IO[bytes], tensor: Tensor) -> None:
    """In row-major order."""
    size = tensor.nbytes
    if size <= BLOCK_BYTES:
        file.write(formats.element_bytes(tensor._handle, size))
        return
    length = tensor.shape[0]
    rows = BLOCK_BYTES // (size // length)
    for start in range(0, length, max(rows, 1)):
        write_elements(file, tensor[start : start + rows] if rows else tensor[start])
