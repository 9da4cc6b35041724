"""The choice of a kernel for attention, which is a hint that changes no result."""

import contextlib
import enum
from collections.abc import Iterator

from ..._missing import missing_names


class SDPBackend(enum.Enum):
    """The kernels of PyTorch."""

    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3


@contextlib.contextmanager
def sdpa_kernel(backends: object, set_priority: bool = False) -> Iterator[None]:
    """There is one kernel."""
    yield


__getattr__ = missing_names(__name__)
