"""The kind of GPU in use, which can only be CUDA."""

from . import cuda
from ._missing import missing_names
from ._types import device

is_available, device_count, synchronize = cuda.is_available, cuda.device_count, cuda.synchronize


def current_accelerator(check_available: bool = False) -> device | None:
    return device("cuda") if is_available() else None


__getattr__ = missing_names(__name__)
