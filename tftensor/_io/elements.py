"""What the file formats share: choosing names, checking shapes, and moving elements."""

import math
import reprlib
from collections.abc import Sequence
from typing import IO, Any, TypeVar

import numpy as np

from .._native import formats
from .._tensor import Tensor
from ..errors import FormatError

BLOCK_BYTES = 4 << 20  # files are read and written in such pieces, so that no tensor is doubled

T = TypeVar("T")


class located:
    """Puts the place before the message of an error of these kinds that leaves the block."""

    def __init__(self, place: str, kinds: tuple[type[Exception], ...] = (FormatError,)) -> None:
        self._place, self._kinds = place, kinds

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, self._kinds) and error.args:
            error.args = (f"{self._place}: {error.args[0]}", *error.args[1:])


def chosen(entries: dict[str, T], names: Sequence[str] | None) -> dict[str, T]:
    """Those that are named, in that order. None names them all."""
    if names is None:
        return entries
    if missing := [name for name in names if name not in entries]:
        more = f" (and {len(missing) - 1} more)" if len(missing) > 1 else ""
        raise KeyError(f"it holds no tensor named {missing[0][:200]!r}{more}")
    return {name: entries[name] for name in names}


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


def read_elements(file: IO[bytes], flat: np.ndarray[Any, Any]) -> None:
    """Fills a contiguous vector."""
    for start in range(0, flat.nbytes, BLOCK_BYTES):
        block = flat.view(np.uint8)[start : start + BLOCK_BYTES]
        if file.readinto(block) != block.size:  # type: ignore[attr-defined]
            raise FormatError(f"the elements end before their {flat.nbytes} bytes")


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
