"""Devices by name."""

import functools

from ._native import devices


class Device(str):
    """A place for tensors. It equals its name, in which the index 0 may be left out."""

    __slots__ = ()
    __hash__ = str.__hash__

    @property
    def type(self) -> str:
        """One of "cpu", "cuda" and "opencl"."""
        return str(self).partition(":")[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self.removesuffix(":0") == other.removesuffix(":0")

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"device({str(self)!r})"

    def __reduce__(self) -> tuple[object, tuple[str]]:
        """A stored pickle must not name a private class."""
        return str, (str(self),)

    def __deepcopy__(self, memo: object) -> "Device":
        return self


@functools.cache
def device_of(number: int) -> Device:
    return Device(devices.name_of(number))


CPU = device_of(devices.CPU)


def c_device(device: object, default: int = devices.CPU) -> int:
    """C's number for a device that is there. Another library's device object goes by its name."""
    return default if device is None else devices.find(str(device).strip().lower())


def names_device(target: object) -> bool:
    return devices.is_kind(str(target).partition(":")[0].strip().lower())
