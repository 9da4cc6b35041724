"""Agreeing with another library on DLPack's version, device and copying."""

from __future__ import annotations

from typing import Any

from .._native import calls, capsules
from .._native.handle import Handle
from .options import CPU, Device, MemoryFormat

_VERSION = (1, 0)
_HOST = (1, 0)
_HOST_TYPES = (1, 3, 11)  # plain memory, and memory pinned by CUDA or ROCm


class CopyNeededError(BufferError, ValueError):
    """The standard asks for each of these, in different places."""


class ForeignDeviceError(BufferError, RuntimeError):
    """The standard asks for the first, and every other device error is the second."""


def describe_device(device: Device) -> tuple[int, int]:
    """DLPack's type and number for it."""
    return {CPU: _HOST}[device]


def _is_ours(dl_device: tuple[int, int]) -> bool:
    return dl_device[0] in _HOST_TYPES


def give(
    handle: Handle,
    device: Device,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """The capsule that `__dlpack__` returns."""
    if stream not in (None, -1):  # -1 asks for no synchronising
        raise ValueError(f"__dlpack__: the CPU has no streams, so stream cannot be {stream!r}")
    if dl_device is not None and tuple(dl_device) != describe_device(device):
        raise ForeignDeviceError(f"__dlpack__: cannot export to DLPack device {tuple(dl_device)}")
    layout = calls.layout_of(handle)
    # PyTorch aborts the process on a negative stride, and a producer cannot tell who is asking.
    steps = zip(layout.shape, layout.strides, strict=True)
    is_reversed = 0 not in layout.shape and any(dim > 1 and stride < 0 for dim, stride in steps)
    if is_reversed and copy is False:
        raise CopyNeededError("__dlpack__: copy=False, but a negative stride needs a copy")
    is_copy = bool(copy) or is_reversed
    is_versioned = max_version is not None and max_version[0] >= _VERSION[0]
    if is_copy:
        handle = calls.clone(handle, MemoryFormat.contiguous_format.value)
    elif layout.read_only and not is_versioned:
        raise BufferError("__dlpack__: a read-only tensor needs max_version=(1, 0) or copy=True")
    return capsules.to_capsule(handle, is_versioned, is_copy)


def _ask(producer: Any, **options: Any) -> Handle:
    try:
        capsule = producer.__dlpack__(max_version=_VERSION, **options)
    except TypeError:  # before DLPack 1.0 it took none of these
        capsule = producer.__dlpack__()
    return capsules.from_capsule(capsule)


def take(producer: Any, device: Device | None = None, may_copy: bool = True) -> tuple[Handle, bool]:
    """A handle over the producer's memory or else over a copy, and whether it is a copy."""
    place = tuple(map(int, producer.__dlpack_device__()))
    if not _is_ours((place[0], place[1])):
        if device is None:
            raise ForeignDeviceError(
                f"from_dlpack: the memory is on DLPack device {place}; move it to the CPU first"
            )
        _allow_copy(may_copy, f"is on DLPack device {place}")
        return _ask(producer, dl_device=describe_device(device)), True
    # PyTorch marks some views as negated, and exports their memory without the mark.
    if hasattr(producer, "resolve_neg") and (producer.is_neg() or producer.is_conj()):
        _allow_copy(may_copy, "is negated or conjugated lazily")
        return _ask(producer.resolve_conj().resolve_neg()), True
    try:
        return _ask(producer, **({} if may_copy else {"copy": False})), False
    except ValueError as error:
        if "is not aligned" not in str(error):
            raise
    _allow_copy(may_copy, "is not aligned")
    return _ask(producer, copy=True), True


def _allow_copy(may_copy: bool, reason: str) -> None:
    if not may_copy:
        raise CopyNeededError(f"from_dlpack: copy=False, but the memory {reason}")
