"""Arguments that many operations share: axes, dtypes, memory formats and versions."""

import enum
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeVar

import numpy as np

from .._native.marshal import DtypeLike, ShapeLike, as_dtype, as_tuple, c_axis
from ..dtypes import Dtype
from ..errors import AxisError

A = TypeVar("A")

DTYPE_LIKES = (Dtype, np.dtype, type, str)
API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")  # of the Array API standard


def either(dim: A | None, axis: A | None) -> A | None:
    """The axes, under PyTorch's name for the argument or NumPy's."""
    if dim is not None and axis is not None:
        raise TypeError("give dim or axis, not both")
    return axis if dim is None else dim


def last_unless(dim: SupportsIndex | None, axis: SupportsIndex | None) -> int:
    chosen = either(dim, axis)
    return -1 if chosen is None else c_axis(chosen)


def resolve_axis(name: str, axis: SupportsIndex, ndim: int) -> int:
    """For an operation that is composed in Python. The library resolves the axes it is given."""
    position = c_axis(axis)
    if not -ndim <= position < ndim:
        raise AxisError(f"{name}: axis {position} is out of range for rank {ndim}")
    return position % ndim


def resolve_axes(name: str, axes: ShapeLike | None, ndim: int) -> list[int]:
    """In the order given; None means all."""
    if axes is None:
        return list(range(ndim))
    positions = [resolve_axis(name, axis, ndim) for axis in as_tuple(axes)]
    if len(set(positions)) < len(positions):
        raise AxisError(f"{name}: an axis is named twice in {axes}")
    return positions


def from_zero(axes: Iterable[int] | None, ndim: int) -> list[int]:
    """For a rule, whose axes the library has accepted already. None means all."""
    return list(range(ndim)) if axes is None or ndim == 0 else [axis % ndim for axis in axes]


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """The index that applies the key to one axis."""
    whole = slice(None)
    return (*[whole] * axis, key) if axis >= 0 else (..., key, *[whole] * (-1 - axis))


def optional_dtype(spec: DtypeLike | None) -> Dtype | None:
    return None if spec is None else as_dtype(spec)


class MemoryFormat(enum.Enum):
    """How `clone` and `contiguous` lay elements out."""

    preserve_format = 0  # the values are those of tft_memory_format
    contiguous_format = 1
    channels_last = 2

    def __reduce_ex__(self, protocol: object) -> Any:
        """As the constant of that name."""
        return self.name


MemoryFormat.__module__ = "tftensor"
ROW_MAJOR = MemoryFormat.contiguous_format


def c_format(memory_format: MemoryFormat) -> int:
    if not isinstance(memory_format, MemoryFormat):
        choices = ", ".join(f"tftensor.{choice.name}" for choice in MemoryFormat)
        raise TypeError(f"memory_format must be one of {choices}; not {memory_format!r}")
    return memory_format._value_
