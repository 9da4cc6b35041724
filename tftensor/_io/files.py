"""Chooses the format of a file by its suffix."""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._tensor import importing
from .._tensor.base import result
from .._tensor.parsing import unrounded
from .._tensor.tensor import Tensor
from ..errors import FormatError
from .atomic import replacing

if TYPE_CHECKING:
    from .._tensor.importing import Operand

_HOLDS_NAMES = {"npy": False, "npz": True, "safetensors": True, "ppx": False}


def _format_of(path: str, operation: str) -> str:
    _, dot, suffix = path.lower().rpartition(".")
    if not dot or suffix not in _HOLDS_NAMES:
        known = ", ".join(f".{name}" for name in _HOLDS_NAMES)
        raise ValueError(f"{operation}: the name {path!r} must end in one of {known}")
    return suffix


def _codec(suffix: str) -> Any:
    """Its module, imported on first use because json and zipfile are slow to import."""
    return importlib.import_module(f"{__package__}.{suffix}")


def _values_of(data: Any) -> Tensor:
    return data.detach() if isinstance(data, Tensor) else result(importing.share(data))


def _checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"save: a tensor's name must be a str, not {type(name).__name__}")
    return name


def save(path: str | os.PathLike[str], data: Operand | Mapping[str, Operand]) -> None:
    """Write a tensor to a .npy or .ppx file, or a dict of them to a .npz or .safetensors file.

    Only values are stored, not gradients. If it fails, a file that was there stays as it was.
    """
    if isinstance(path, Tensor | Mapping):
        raise TypeError("save: the path comes first, and then the data")
    path = os.fsdecode(path)
    suffix = _format_of(path, "save")
    if isinstance(data, Mapping) != _HOLDS_NAMES[suffix]:
        wanted = "a dict of tensors" if _HOLDS_NAMES[suffix] else "one tensor"
        raise TypeError(f"save: a .{suffix} file holds {wanted}, not a {type(data).__name__}")
    if suffix == "ppx":  # which holds only float64
        data = unrounded(data)
    content = (
        {_checked_name(name): _values_of(value) for name, value in data.items()}
        if isinstance(data, Mapping)
        else _values_of(data)
    )
    with replacing(path) as file:
        _codec(suffix).write(file, content)


def load(path: str | os.PathLike[str]) -> Any:
    """The tensor in a .npy or .ppx file, or the dict of them in a .npz or .safetensors file.

    A .safetensors file is mapped into memory; writing to its tensors does not change the file.
    Nothing is ever unpickled, and a malformed file raises `FormatError`.
    """
    path = os.fsdecode(path)
    codec = _codec(_format_of(path, "load"))
    with open(path, "rb") as file:
        try:
            return codec.read(file, os.fstat(file.fileno()).st_size)
        except FormatError as error:
            raise type(error)(f"load: {path}: {error}") from None
