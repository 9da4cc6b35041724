"""Pickles and copies. docs/formats.md describes what a pickle holds."""

from __future__ import annotations

import math
import operator
import pickle
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from .. import dtypes
from .._native import calls, memory
from .._native.handle import Handle, made
from .._native.marshal import c_shape
from ..errors import FormatError
from . import importing
from .base import result
from .constructors import Constructors
from .conversion import ConversionMethods
from .options import MemoryFormat

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor

_DTYPE_OF_NAME = {dtype.name: dtype for dtype in dtypes.supported_dtypes}


class Pickling(Constructors, ConversionMethods):
    __slots__ = ()

    def __copy__(self) -> Self:
        return self._around(calls.clone(self._handle, MemoryFormat.preserve_format.value))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.tobytes(),)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        if operator.index(protocol) < 5:
            return self.__reduce__()
        elements = pickle.PickleBuffer(_as_bytes(self._handle))
        return _rebuild, (elements, self.dtype.name, tuple(self.shape))


def _as_bytes(handle: Handle) -> Any:
    """The elements in row-major order, without a copy if they lie so."""
    row_major = MemoryFormat.contiguous_format.value
    if not calls.is_contiguous(handle, row_major):
        handle = calls.clone(handle, row_major)
    layout = calls.layout_of(handle)
    count = math.prod(layout.shape) * layout.dtype.itemsize
    flat = layout._replace(dtype=dtypes.uint8, shape=calls.Dims([count]), strides=calls.Dims([1]))
    return memory.export_numpy(handle, flat)


def _rebuild(data: Any, dtype: str | None = None, shape: tuple[int, ...] = ()) -> Tensor:
    """Stored pickles call this as `tftensor._rebuild`, so that name and both forms must last."""
    raw = np.frombuffer(data, np.uint8)
    if dtype is None:
        return result(memory.decode(raw))
    found = _DTYPE_OF_NAME.get(dtype)
    if found is None:
        raise FormatError(f"unpickling: {dtype!r} is not a dtype")
    if min(shape, default=0) < 0 or raw.size != math.prod(shape) * found.itemsize:
        raise FormatError(f"unpickling: {raw.size} bytes do not hold {dtype} of shape {shape}")
    flat = result(memory.wrap_numpy(raw.view(found.dtype)))
    # Bytes are what a read-only tensor leaves inside a pickle. What is loaded from them is its own.
    handle = importing.copy(flat, None) if isinstance(data, bytes) else flat._handle
    return result(made(calls.fast_reshape(handle, *c_shape(shape))))


_rebuild.__module__ = "tftensor"
