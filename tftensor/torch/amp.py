"""Mixed precision, which is accepted only where it is disabled."""

from __future__ import annotations

import contextlib
import warnings
from typing import Any

from .. import dtypes
from . import cuda
from ._missing import missing, missing_names


def _is_off(name: str, device_type: str, enabled: bool) -> bool:
    """As in PyTorch, asking for it on a GPU that is not there disables it."""
    if enabled and device_type == "cuda" and not cuda.is_available():
        warnings.warn(f"{name} is disabled, since there is no CUDA device", stacklevel=4)
        return True
    return not enabled


class autocast(contextlib.ContextDecorator):
    """A block, or a decorator, that changes nothing. If it would have to, entering it raises."""

    def __init__(
        self, device_type: str, dtype: Any = None, enabled: bool = True, cache_enabled: Any = None
    ) -> None:
        self._is_off = dtype == dtypes.float32 or _is_off("autocast", device_type, enabled)

    def __enter__(self) -> autocast:
        if not self._is_off:
            raise missing("autocast, unless enabled=False; cast the model and its inputs instead")
        return self

    def __exit__(self, *exception: object) -> None:
        """Nothing was changed."""


class GradScaler:
    """A disabled one, which passes everything through."""

    def __init__(
        self, device: str = "cuda", init_scale: float = 65536.0, growth_factor: float = 2.0,
        backoff_factor: float = 0.5, growth_interval: int = 2000, enabled: bool = True,
    ) -> None:  # fmt: skip
        if not _is_off("GradScaler", str(device).partition(":")[0], enabled):
            raise missing("GradScaler, unless enabled=False")

    def scale(self, outputs: Any) -> Any:
        return outputs

    def unscale_(self, optimizer: Any) -> None:
        """Nothing was scaled."""

    def step(self, optimizer: Any, *args: Any, **options: Any) -> Any:
        return optimizer.step(*args, **options)

    def update(self, new_scale: Any = None) -> None:
        """The scale stays 1."""

    def get_scale(self) -> float:
        return 1.0

    def is_enabled(self) -> bool:
        return False

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """A disabled scaler has no state."""


def custom_fwd(fwd: Any = None, *, device_type: str = "cuda", cast_inputs: Any = None) -> Any:
    """It casts only under autocast, and so never."""
    return fwd or (lambda function: function)


custom_bwd = custom_fwd

__getattr__ = missing_names(__name__)
