"""A file that is one PPX buffer."""

from typing import IO

from .. import ppx
from .._native.mapping import map_file
from .._tensor import Tensor


def read(file: IO[bytes], size: int) -> Tensor:
    return ppx.decode(map_file(file.fileno(), size))  # so that a huge file is refused unread


def write(file: IO[bytes], tensor: Tensor) -> None:
    file.write(ppx.encode(tensor))
