"""Switches of PyTorch's back ends. None changes a result, so they can be set and read."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

from .._missing import missing_names


def _backend(name: str, **switches: Any) -> ModuleType:
    module = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
    vars(module).update(switches, is_available=bool, is_built=bool)  # bool() is False
    vars(module)["__getattr__"] = missing_names(module.__name__)
    module.__spec__ = ModuleSpec(module.__name__, None)
    return module


cudnn = _backend(
    "cudnn",
    enabled=True,
    benchmark=False,
    deterministic=False,
    allow_tf32=True,
    version=lambda: None,
)
cuda = _backend("cuda", matmul=SimpleNamespace(allow_tf32=False))
mkl, mkldnn, mps = _backend("mkl"), _backend("mkldnn", enabled=True), _backend("mps")

__getattr__ = missing_names(__name__)
