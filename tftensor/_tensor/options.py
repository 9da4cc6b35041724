"""Memory formats, and the two names of the argument for axes."""

import enum
from typing import Any, TypeVar

T = TypeVar("T")


class MemoryFormat(enum.Enum):
    """How `clone` and `contiguous` lay elements out."""

    preserve_format = 0  # the values are those of tft_memory_format
    contiguous_format = 1
    channels_last = 2

    def __reduce_ex__(self, protocol: object) -> Any:
        """As the constant of that name."""
        return self.name


MemoryFormat.__module__ = "tftensor"


def c_format(memory_format: MemoryFormat) -> int:
    if not isinstance(memory_format, MemoryFormat):
        choices = ", ".join(f"tftensor.{choice.name}" for choice in MemoryFormat)
        raise TypeError(f"memory_format must be one of {choices}; not {memory_format!r}")
    return memory_format.value


def either(dim: T | None, axis: T | None) -> T | None:
    """The axes, under PyTorch's name for the argument or NumPy's."""
    if dim is not None and axis is not None:
        raise TypeError("give dim or axis, not both")
    return axis if dim is None else dim
