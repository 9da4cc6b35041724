"""Other libraries' arrays as tensors."""

from typing import Any

from .._native import capsules
from .._tensor import dlpack
from .._tensor.base import result
from .._tensor.options import CPU, check_options
from .._tensor.tensor import Tensor


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Tensor:
    """A tensor over the memory of an array that has `__dlpack__`, or of a DLPack capsule.

    copy=True always copies, and copy=False raises BufferError where it would have to. Memory on a
    device that tftensor lacks needs device="cpu", which asks its owner for a copy there.

    >>> array = np.zeros(2)
    >>> _ = tft.from_dlpack(array).add_(1)
    >>> array
    array([1., 1.])
    """
    check_options(device)
    if isinstance(x, Tensor):  # the protocol would copy one with a negative stride
        handle, is_copy = x._exported(), False
    elif type(x).__name__ == "PyCapsule":
        handle, is_copy = capsules.from_capsule(x), False
    else:
        handle, is_copy = dlpack.take(x, None if device is None else CPU, copy is not False)
    return result(handle).clone() if copy and not is_copy else result(handle)
