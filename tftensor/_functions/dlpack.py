"""Other libraries' arrays as tensors."""

from typing import Any

from .._tensor import dlpack
from .._tensor.base import result
from .._tensor.devices import CPU, c_device
from .._tensor.tensor import Tensor

__all__ = ["from_dlpack"]


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Tensor:
    """A tensor over the memory of an array that has `__dlpack__`, or of a DLPack capsule.

    copy=True always copies, and copy=False raises BufferError where it would have to. Memory on a
    device that tftensor lacks needs `device`, and its owner is then asked for a copy. Memory that
    its owner does not mark as writable, such as JAX's, is read-only.

    >>> array = np.zeros(2)
    >>> _ = tft.from_dlpack(array).add_(1)
    >>> array
    array([1., 1.])
    """
    c_device(device)  # before a capsule is used up
    copy = None if copy is None else bool(copy)
    if isinstance(x, Tensor):  # the protocol would copy one with a negative stride
        handle, is_copy = x._exported(), False
    elif type(x).__name__ == "PyCapsule":
        handle, is_copy = dlpack.take_capsule(x, copy is not False)
    else:
        handle, is_copy = dlpack.take(x, None if device is None else CPU, copy)
    taken = result(handle)
    if copy is False and c_device(device, taken._layout.device) != taken._layout.device:
        raise dlpack.CopyNeededError(
            f"from_dlpack: copy=False, but the memory is on {taken.device}"
        )
    return taken.to(device=device, copy=bool(copy) and not is_copy)
