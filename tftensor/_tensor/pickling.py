"""Pickles and copies. docs/formats.md describes what a pickle holds."""

from __future__ import annotations

import math
import operator
import pickle
from typing import TYPE_CHECKING, Any, SupportsIndex, cast

import numpy as np

from .. import dtypes
from .._native import calls, memory
from .._native.handle import Handle, made
from .._native.marshal import c_shape
from ..errors import FormatError
from . import importing
from .base import result
from .conversion import ConversionMethods, has_numpy_twin
from .devices import CPU
from .options import MemoryFormat

if TYPE_CHECKING:
    from .tensor import Tensor

_DTYPE_OF_NAME = {dtype.name: dtype for dtype in dtypes.supported_dtypes}


class Pickling(ConversionMethods):
    __slots__ = ()

    def __copy__(self) -> Tensor:
        return cast("Tensor", self)._around(self.clone()._handle)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.__reduce_ex__(4)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return self._reduced(protocol, requires_grad=False)

    def _reduced(self, protocol: SupportsIndex, requires_grad: bool) -> tuple[Any, ...]:
        if operator.index(protocol) >= 5:
            elements = pickle.PickleBuffer(_as_bytes(self.cpu()._handle))
            arguments: tuple[Any, ...] = elements, self.dtype.name, tuple(self.shape)
        else:
            arguments = self.tobytes(), None, ()
        if self.device != CPU:
            return _rebuild, (*arguments, requires_grad, str(self.device))
        if requires_grad:
            return _rebuild, (*arguments, True)
        return _rebuild, arguments if arguments[1] else arguments[:1]


def _as_bytes(handle: Handle) -> Any:
    """The elements in row-major order, without a copy if they lie so."""
    row_major = MemoryFormat.contiguous_format.value
    if not calls.is_contiguous(handle, row_major):
        handle = calls.clone(handle, row_major)
    layout = calls.layout_of(handle)
    count = math.prod(layout.shape) * layout.dtype.itemsize
    flat = layout._replace(dtype=dtypes.uint8, shape=calls.Dims([count]), strides=calls.Dims([1]))
    return memory.export_numpy(handle, flat)


def _from_elements(data: Any, dtype: str, shape: tuple[int, ...]) -> Handle:
    raw = np.frombuffer(data, np.uint8)
    found = _DTYPE_OF_NAME.get(dtype)
    if found is None:
        raise FormatError(f"unpickling: {dtype!r} is not a dtype")
    if min(shape, default=0) < 0 or raw.size != math.prod(shape) * found.itemsize:
        raise FormatError(f"unpickling: {raw.size} bytes do not hold {dtype} of shape {shape}")
    bits = raw.view(found.dtype if has_numpy_twin(found) else np.uint16)
    flat = result(memory.wrap_numpy(bits, found, owner=data if type(data) is bytearray else None))
    # Bytes are what a read-only tensor leaves inside a pickle. What is loaded from them is its own.
    handle = importing.copy(flat, None) if isinstance(data, bytes) else flat._handle
    return made(calls.fast_reshape(handle, *c_shape(shape)))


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
        tensor = result(_from_elements(data, dtype, shape))
    return tensor.to(device).requires_grad_(requires_grad)


_rebuild.__module__ = "tftensor"
