"""PyTorch's files: a pickle whose tensors point into blocks of elements, the storages."""

from collections.abc import Sequence
from typing import IO, Any

from ..elements import chosen
from .pickler import Pickler
from .reading import read_checkpoint
from .rebuilding import Rebuilder
from .vocabulary import Dialect
from .writing import write_checkpoint

__all__ = ["Dialect", "Pickler", "Rebuilder", "read_checkpoint", "write_checkpoint"]


def read(file: IO[bytes], size: int, names: Sequence[str] | None) -> Any:
    content = read_checkpoint(file, Rebuilder(Dialect()))
    if names is None:
        return content
    if not isinstance(content, dict):
        raise TypeError(f"it holds a {type(content).__name__}, and no names")
    return chosen(content, names)


def write(file: IO[bytes], content: object) -> None:
    write_checkpoint(file, Pickler(Dialect(), portable=True), content)
