"""A file that is one PPX buffer."""

import mmap
from typing import IO

from .. import ppx
from .._tensor.tensor import Tensor


def read(file: IO[bytes], size: int) -> Tensor:
    # Mapped, so that a large file is refused before any of it is read. An empty one cannot be.
    return ppx.decode(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) if size else b"")


def write(file: IO[bytes], tensor: Tensor) -> None:
    file.write(ppx.encode(tensor))
