"""The constructors of the class, and the `new_*` methods of a tensor."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, ClassVar, SupportsIndex

import numpy as np

from .._native import calls, devices, memory, storage
from .._native.handle import Handle
from .._native.marshal import DtypeLike, Number, ShapeLike, as_dtype, as_shape, c_shape
from ..dtypes import Dtype
from ..errors import FormatError, ShapeError
from . import factories, importing
from .base import TensorBase
from .devices import c_device, device_of
from .importing import Operand

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor


class StoredDtypeError(FormatError, TypeError):
    """Bytes of another dtype are both not what the class reads and of the wrong type."""


def _as_bytes(buffer: Any) -> np.ndarray[Any, Any]:
    if isinstance(buffer, list | tuple):
        try:
            buffer = bytes(buffer)
        except (ValueError, TypeError) as error:
            raise FormatError(f"frombytes: {error}") from None
    view = memoryview(buffer)
    return np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)


class Constructors(TensorBase):
    __slots__ = ()

    _class_dtype: ClassVar[Dtype | None] = None  # a typed class fixes it

    def __init__(self, data_flatten: Operand, shape: ShapeLike) -> None:
        self._adopt(importing.from_flat(data_flatten, as_shape(shape), self._class_dtype))

    @classmethod
    def _around(cls, handle: Handle) -> Self:
        tensor = object.__new__(cls)._adopt(handle)
        if cls._class_dtype is not None and tensor.dtype != cls._class_dtype:
            raise TypeError(f"{cls.__name__} holds {cls._class_dtype}, not {tensor.dtype}")
        return tensor

    @classmethod
    def zeros(cls, shape: ShapeLike) -> Self:
        """A tensor of zeros in the class's dtype; for `Tensor`, float32."""
        return cls._around(factories.shaped(calls.zeros, c_shape(shape), cls._class_dtype))

    @classmethod
    def ones(cls, shape: ShapeLike) -> Self:
        """A tensor of ones in the class's dtype; for `Tensor`, float32."""
        return cls._around(factories.shaped(calls.ones, c_shape(shape), cls._class_dtype))

    @classmethod
    def full(cls, shape: ShapeLike, fill_value: Number) -> Self:
        """A tensor of one value in the class's dtype; for `Tensor`, the value's."""
        return cls._around(factories.full(c_shape(shape), fill_value, cls._class_dtype))

    @classmethod
    def arange(cls, start: float, stop: float | None = None, step: float | None = None) -> Self:
        """start, start + step, ... up to but not including stop. The step is 1 unless given.

        >>> tft.Tensor_i32.arange(5, 0, -2).tolist()
        [5, 3, 1]
        """
        return cls._around(factories.arange(start, stop, step, cls._class_dtype))

    @classmethod
    def randn(cls, shape: ShapeLike, seed: SupportsIndex | None = None) -> Self:
        """Standard normal values; rounded for an integer class, and without sign if unsigned."""
        return cls._around(factories.random(calls.randn, c_shape(shape), seed, cls._class_dtype))

    @classmethod
    def frombytes(cls, buffer: Any) -> Self:
        """The tensor that `tobytes` wrote, from a bytes-like object or a list of ints.

        A typed class refuses another dtype.

        >>> tft.Tensor.frombytes(tft.arange(3).tobytes())
        Tensor([0, 1, 2], shape=(3,), dtype=int64)
        """
        handle = memory.decode(_as_bytes(buffer))
        try:
            return cls._around(handle)
        except TypeError as error:
            raise StoredDtypeError(f"frombytes: {error}") from None

    @classmethod
    def from_handle(cls, handle: ctypes.c_void_p | int) -> Self:
        """A tensor over a `tft_array` from C code. It retains; the caller's handle stays theirs."""
        return cls._around(memory.retain(handle))

    def _like(self, dtype: DtypeLike | None, device: str | None) -> tuple[Dtype, int]:
        chosen = self.dtype if dtype is None else as_dtype(dtype)
        return chosen, c_device(device, self._layout.device)

    def new_tensor(
        self,
        data: Operand,
        dtype: DtypeLike | None = None,
        device: str | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        """A copy of the data. Like all `new_*` methods, it takes this tensor's dtype and device.

        >>> tft.zeros(1, dtype=tft.int8).new_tensor([[0, 1]])
        Tensor([[0, 1]], shape=(1, 2), dtype=int8)
        """
        source = data._alias() if isinstance(data, TensorBase) else data
        chosen, place = self._like(dtype, device)
        handle = importing.copy(source, chosen, device_of(place))
        return factories.finished(handle, requires_grad, pin_memory)

    def new_full(
        self,
        size: ShapeLike,
        fill_value: Number,
        dtype: DtypeLike | None = None,
        device: str | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        """A tensor of that size, filled with the value."""
        handle = factories.full(c_shape(size), fill_value, *self._like(dtype, device))
        return factories.finished(handle, requires_grad, pin_memory)

    def new_empty(
        self,
        size: ShapeLike,
        *more: SupportsIndex,
        dtype: DtypeLike | None = None,
        device: str | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        """A tensor of that size, whose elements are not set."""
        handle = factories.shaped(calls.empty, c_shape(size, more), *self._like(dtype, device))
        return factories.finished(handle, requires_grad, pin_memory)

    def new_empty_strided(
        self,
        size: ShapeLike,
        stride: ShapeLike,
        dtype: DtypeLike | None = None,
        device: str | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        """A tensor of that size and those strides, whose elements are not set."""
        shape, strides = as_shape(size), as_shape(stride)
        if len(shape) != len(strides):
            raise ShapeError(f"new_empty_strided: size {tuple(shape)} has strides {tuple(strides)}")
        handle = factories.shaped(
            calls.empty_strided, c_shape(shape), *self._like(dtype, device), strides.c_array
        )
        if pin_memory and 0 not in shape:  # pinning the strided tensor would close its gaps
            span = 1 + sum((dim - 1) * step for dim, step in zip(shape, strides, strict=True))
            flat = devices.pin_memory(storage.restride(handle, 0, (span,), (1,)))
            handle = storage.restride(flat, 0, shape, strides)
        return factories.finished(handle, requires_grad, pin_memory)

    def new_ones(
        self,
        size: ShapeLike,
        *more: SupportsIndex,
        dtype: DtypeLike | None = None,
        device: str | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        """A tensor of that size, filled with ones."""
        handle = factories.shaped(calls.ones, c_shape(size, more), *self._like(dtype, device))
        return factories.finished(handle, requires_grad, pin_memory)

    def new_zeros(
        self,
        size: ShapeLike,
        *more: SupportsIndex,
        dtype: DtypeLike | None = None,
        device: str | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        """A tensor of that size, filled with zeros."""
        handle = factories.shaped(calls.zeros, c_shape(size, more), *self._like(dtype, device))
        return factories.finished(handle, requires_grad, pin_memory)
