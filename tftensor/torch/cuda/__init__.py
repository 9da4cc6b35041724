"""CUDA devices. There is no current one to choose: "cuda" is the first."""

from __future__ import annotations

from typing import Any

from ..._ops import settings
from .. import random
from .._missing import missing, missing_names
from .._typed_tensors import typed_tensors
from .._types import device as _device

globals().update(typed_tensors(__name__))
empty_cache = settings.empty_cache


def device_count() -> int:
    return sum(each.type == "cuda" for each in settings.devices())


def is_available() -> bool:
    return device_count() > 0


def is_bf16_supported() -> bool:
    return is_available()


def _name(device: Any) -> str:
    return str(_device("cuda" if device is None else device))


def current_device() -> int:
    settings.device_info("cuda")  # which raises if there is none
    return 0


def set_device(device: Any) -> None:
    if _device(device) != "cuda":
        raise missing(f"a current device other than the first, such as {device}; pass device=")


def get_device_name(device: Any = None) -> Any:
    return settings.device_info(_name(device))["model"]


def memory_allocated(device: Any = None) -> Any:
    return settings.device_info(_name(device))["live_bytes"] if is_available() else 0


def synchronize(device: Any = None) -> None:
    settings.synchronize(_name(device))


def manual_seed(seed: int) -> None:
    """All devices share one stream, which this leaves alone if there is no GPU."""
    if is_available():
        random.manual_seed(seed)


manual_seed_all = manual_seed


__getattr__ = missing_names(__name__, "amp")
