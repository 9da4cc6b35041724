"""Pickles, copies and bytes. docs/formats.md describes what they hold."""

from __future__ import annotations

import math
import operator
import pickle
from typing import Any, SupportsIndex

import numpy as np

from .. import dtypes
from .._base import Tensor, result
from .._devices import CPU
from .._native import memory
from .._native.handle import Handle
from ..errors import FormatError
from . import importing
from .conversion import has_numpy_twin
from .operands import T

_DTYPE_OF_NAME = {dtype.name: dtype for dtype in dtypes.supported_dtypes}


class StoredDtypeError(FormatError, TypeError):
    """Bytes of another dtype are both not what the class reads and of the wrong type."""


def decode(buffer: Any) -> Handle:
    if isinstance(buffer, list | tuple):
        try:
            buffer = bytes(buffer)
        except (ValueError, TypeError) as error:
            raise FormatError(f"frombytes: {error}") from None
    view = memoryview(buffer)
    return memory.decode(np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8))


def values_of_leaf(action: str, x: Tensor) -> Tensor:
    if not x.is_leaf:
        raise RuntimeError(
            f"{action}: would lose the tensor's gradient, as it is not a leaf; use detach()"
        )
    return x.detach()


def duplicate(x: T, /) -> T:
    """A leaf of the same class, with copies of the elements and of any `grad`."""
    twin = x._around(values_of_leaf("copy", x).clone()._handle)
    twin.grad = None if x.grad is None else x.grad.clone()
    return twin.requires_grad_(x.requires_grad)


def reduced(x: Tensor, protocol: SupportsIndex, /) -> tuple[Any, ...]:
    """What `pickle` stores. From protocol 5 on, the elements can travel out of band."""
    values = values_of_leaf("pickle", x)
    if operator.index(protocol) >= 5:
        elements = pickle.PickleBuffer(_as_bytes(values))
        arguments: tuple[Any, ...] = elements, x.dtype.name, tuple(x.shape)
    else:
        arguments = values.tobytes(), None, ()
    if x.device != CPU:
        return _rebuild, (*arguments, x.requires_grad, str(x.device))
    if x.requires_grad:
        return _rebuild, (*arguments, True)
    return _rebuild, arguments if arguments[1] else arguments[:1]


def _as_bytes(x: Tensor) -> Any:
    """The elements in row-major order, without a copy if they lie so."""
    dense = x.cpu().contiguous()
    return memory.export_numpy(dense._handle).reshape(-1).view(np.uint8)


def _from_elements(data: Any, dtype: str, shape: tuple[int, ...]) -> Tensor:
    raw = np.frombuffer(data, np.uint8)
    found = _DTYPE_OF_NAME.get(dtype)
    if found is None:
        raise FormatError(f"unpickling: {dtype!r} is not a dtype")
    if min(shape, default=0) < 0 or raw.size != math.prod(shape) * found.itemsize:
        raise FormatError(f"unpickling: {raw.size} bytes do not hold {dtype} of shape {shape}")
    bits = raw.view(found.dtype if has_numpy_twin(found) else np.uint16)
    flat = result(memory.wrap_numpy(bits, found, owner=data if type(data) is bytearray else None))
    # Bytes are what a read-only tensor leaves inside a pickle. What is loaded from them is its own.
    return (result(importing.copy(flat, None)) if isinstance(data, bytes) else flat).reshape(shape)


def _rebuild(
    data: Any,
    dtype: str | None = None,
    shape: tuple[int, ...] = (),
    requires_grad: bool = False,
    device: str = "cpu",
) -> Tensor:
    """Stored pickles call this as `tftensor._rebuild`, so that name and every form must last."""
    if dtype is None:
        tensor = result(memory.decode(np.frombuffer(data, np.uint8)))
    else:
        tensor = _from_elements(data, dtype, shape)
    return tensor.to(device).requires_grad_(requires_grad)


_rebuild.__module__ = "tftensor"
