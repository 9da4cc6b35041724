"""The prototypes of the device functions, and devices as C numbers them."""

import atexit
import ctypes
import functools
import os
import sys
from ctypes import c_bool, c_char, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from typing import Any

from .handle import Handle
from .prototypes import action, declare, maker, query

CPU = 0
_KINDS = ("cpu", "cuda", "opencl")
_KIND_SPACING = 0x10000
_COUNTS = ("total_bytes", "live_bytes", "cached_bytes", "compilations", "cached_kernels")


class _Info(ctypes.Structure):
    _fields_ = (
        ("name", c_char * 24),
        ("model", c_char * 128),
        *((count, c_int64) for count in _COUNTS),
        ("has_float64", c_bool),
    )


to_device = maker("to_device")
synchronize = action("synchronize")
synchronize_all = action("private_synchronize_all")
hold_stream = action("private_hold_stream", c_int32, c_void_p)
pin_memory = maker("pin_memory")
_is_pinned = query("is_pinned", c_bool, c_void_p)
_find = query("find_device", c_int32, c_char_p)
_list = query("list_devices", c_int, c_void_p, c_int)
_info = query("get_device_info", _Info, c_int32)
_set_library_folders = declare("private_set_library_folders", None, c_char_p, c_char_p)
_kernel_source = action("private_kernel_source", c_char_p, c_size_t, c_int32, c_int64)


def cuda_folders(is_windows: bool) -> tuple[list[str], list[str]]:
    """Where CUDA's libraries are off the loader's path: in packages, and in a toolkit."""
    roots = list(filter(os.path.isabs, sys.path))
    packages = [
        os.path.join(root, name)
        for root in filter(os.path.isdir, (os.path.join(root, "nvidia") for root in roots))
        for name in sorted(os.listdir(root))
        if name.startswith("cu")
    ]
    toolkits = list(filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH"))))
    if not is_windows:
        return _within(packages, "lib"), _within(toolkits or ["/usr/local/cuda"], "lib64")
    # CUDA 13 has a folder for each processor, and PyTorch keeps copies of its own.
    packaged = _within(packages, "bin/x86_64", "bin") + _within(roots, "torch/lib")
    return packaged, _within(toolkits, "bin/x64", "bin")


def _within(roots: list[str], *names: str) -> list[str]:
    return [os.path.normpath(os.path.join(root, name)) for root in roots for name in names]


_set_library_folders(*(os.fsencode(os.pathsep.join(f)) for f in cuda_folders(os.name == "nt")))
# A driver's threads must not be at work while the process takes its libraries down.
atexit.register(declare("private_synchronize_all", c_int))


@functools.cache
def find(name: str) -> int:
    return int(_find(name.replace("\0", "\\0").encode(errors="backslashreplace")).value)


def is_present(name: str) -> bool:
    """Unlike `listed`, it starts only that device's driver."""
    try:
        find(name)
    except RuntimeError:
        return False
    return True


def name_of(device: int) -> str:
    kind, index = divmod(device, _KIND_SPACING)
    return "cpu" if device == CPU else f"{_KINDS[kind]}:{index}"


def is_kind(name: str) -> bool:
    return name in _KINDS


def listed() -> list[int]:
    found = (c_int32 * _list(None, 0).value)()
    _list(found, len(found))
    return list(found)


def info(device: int) -> dict[str, Any]:
    facts = _info(device)
    texts = {key: getattr(facts, key).decode(errors="replace") for key in ("name", "model")}
    return texts | {key: getattr(facts, key) for key in (*_COUNTS, "has_float64")}


def is_pinned(handle: Handle) -> bool:
    return bool(_is_pinned(handle))


def kernel_source(device: int, number: int) -> str:
    """The text of the device's compilation with that number."""
    text = ctypes.create_string_buffer(1 << 18)
    _kernel_source(text, len(text), device, number)
    return text.value.decode()
