"""Settings. Hints that change no result are remembered, and nothing more."""

from __future__ import annotations

from typing import Any

from .. import dtypes
from .._ops import settings
from ._missing import missing
from ._types import device, own_dtype

__all__ = [
    "are_deterministic_algorithms_enabled", "get_default_device", "get_default_dtype",
    "get_float32_matmul_precision", "get_num_interop_threads", "is_autocast_enabled",
    "set_default_dtype", "set_default_tensor_type", "set_float32_matmul_precision",
    "set_num_interop_threads", "use_deterministic_algorithms",
]  # fmt: skip

_hints: dict[str, Any] = {"precision": "highest", "deterministic": False, "interop_threads": 1}


def get_default_dtype() -> Any:
    return own_dtype(settings.get_default_dtype())


def set_default_dtype(d: Any, /) -> None:
    """It is tftensor's setting too."""
    if d in (dtypes.float16, dtypes.bfloat16):
        raise missing(f"a default dtype of half precision, such as {d}; pass dtype=")
    settings.set_default_dtype(d)


def set_default_tensor_type(t: Any, /) -> None:
    name = getattr(t, "type_name", t)
    if name not in ("torch.FloatTensor", "torch.DoubleTensor"):
        raise missing(f"a default type other than FloatTensor and DoubleTensor, such as {t}")
    set_default_dtype(dtypes.float32 if name == "torch.FloatTensor" else dtypes.float64)


def get_default_device() -> device:
    return device("cpu")


def set_float32_matmul_precision(precision: str) -> None:
    """Products keep all of float32's precision anyway."""
    if precision not in ("highest", "high", "medium"):
        raise ValueError(f"the precision is 'highest', 'high' or 'medium', not {precision!r}")
    _hints["precision"] = precision


def get_float32_matmul_precision() -> Any:
    return _hints["precision"]


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """On the CPU every result is repeatable anyway."""
    _hints["deterministic"] = bool(mode)


def are_deterministic_algorithms_enabled() -> Any:
    return _hints["deterministic"]


def set_num_interop_threads(count: int, /) -> None:
    _hints["interop_threads"] = count


def get_num_interop_threads() -> Any:
    return _hints["interop_threads"]


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    return False
