"""Devices, memory formats, and the checks on the options that factories share."""

import enum
from typing import TypeVar

T = TypeVar("T")


class Device(str):
    """A place for tensors. It equals its name."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"device({str(self)!r})"


CPU = Device("cpu")


class MemoryFormat(enum.Enum):
    """How `clone` and `contiguous` lay elements out."""

    preserve_format = 0  # the values are those of tft_memory_format
    contiguous_format = 1
    channels_last = 2


def c_format(memory_format: MemoryFormat) -> int:
    if not isinstance(memory_format, MemoryFormat):
        choices = ", ".join(f"tftensor.{choice.name}" for choice in MemoryFormat)
        raise TypeError(f"memory_format must be one of {choices}; not {memory_format!r}")
    return memory_format.value


def names_device(text: str) -> bool:
    return text.partition(":")[0] in ("cpu", "cuda", "opencl")


def check_options(
    device: str | None, requires_grad: bool = False, pin_memory: bool = False
) -> None:
    if device is not None and str(device) not in ("cpu", "cpu:0"):
        raise RuntimeError(
            f"the device {str(device)!r} is not available; this version has only 'cpu'"
        )
    if pin_memory:
        raise RuntimeError("pin_memory=True is not available: this version has no pinned memory")


def either(dim: T | None, axis: T | None) -> T | None:
    """The axes, under PyTorch's name for the argument or NumPy's."""
    if dim is not None and axis is not None:
        raise TypeError("give dim or axis, not both")
    return axis if dim is None else dim
