"""Methods that give the elements in another layout, dtype or container."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsInt, cast

import numpy as np

from .. import dtypes
from .._native import calls, devices, memory
from .._native.handle import Handle
from .._native.marshal import DtypeLike, Number, as_dtype
from ..dtypes import Dtype
from .base import TensorBase, result
from .devices import CPU, c_device, names_device
from .options import MemoryFormat, c_format
from .recording import differentiable

if TYPE_CHECKING:
    from .tensor import Tensor


def has_numpy_twin(dtype: Dtype) -> bool:
    return dtype is not dtypes.bfloat16


def _is_half(dtype: Dtype) -> bool:
    return dtype.kind == "f" and dtype.itemsize == 2


def widened(x: Tensor) -> Tensor:
    """In the dtype that it is computed in, which is float32 for integers and half precision."""
    return x.astype(dtypes.float32) if x.dtype.kind in "biu" or _is_half(x.dtype) else x


def narrowed(values: Tensor, source: Tensor) -> Tensor:
    """A result that was computed from `widened(source)`, in the source's own precision."""
    return values.to(dtype=source.dtype) if _is_half(source.dtype) else values


class ConversionMethods(TensorBase):
    __slots__ = ()

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements, whether or not they share memory."""
        return self.size * self.dtype.itemsize

    @property
    def base(self) -> None:
        """None. Views share their storage as equals, so no tensor is the base of another."""
        return None

    def clone(self, *, memory_format: MemoryFormat = MemoryFormat.preserve_format) -> Tensor:
        """A copy, by default with its axes in the same order in memory."""
        return result(calls.clone(self._handle, c_format(memory_format)))

    def copy(self) -> Tensor:
        """A row-major copy, under NumPy's name."""
        return self.clone(memory_format=MemoryFormat.contiguous_format)

    def ravel(self) -> Tensor:
        """The elements along one axis with no gaps. A view if this tensor `is_contiguous`."""
        return self.contiguous().reshape(-1)

    def is_contiguous(self, memory_format: MemoryFormat = MemoryFormat.contiguous_format) -> bool:
        """Whether the elements lie in that format, by default row-major, with no gaps."""
        return calls.is_contiguous(self._handle, c_format(memory_format))

    def contiguous(self, memory_format: MemoryFormat = MemoryFormat.contiguous_format) -> Tensor:
        """This tensor if it `is_contiguous`, otherwise a copy that is.

        >>> tft.zeros((2, 3)).T.contiguous().strides
        (2, 1)
        """
        if self.is_contiguous(memory_format):
            return cast("Tensor", self)
        return self.clone(memory_format=memory_format)

    def astype(self, dtype: DtypeLike, *, copy: bool = True) -> Tensor:
        """A copy in another dtype; with copy=False, this tensor if it has that dtype.

        Float to integer truncates and saturates, and NaN gives 0. Complex to real is refused.

        >>> tft.tensor([-1.9, 300.0]).astype(tft.int8).tolist()
        [-1, 127]
        """
        target = as_dtype(dtype)
        if not copy and target == self.dtype:
            return cast("Tensor", self)
        return result(calls.cast(self._handle, target.c_api_value))

    def to(
        self,
        *targets: DtypeLike | TensorBase,
        dtype: DtypeLike | None = None,
        device: str | None = None,
        copy: bool = False,
        non_blocking: bool = False,
    ) -> Tensor:
        """In a dtype, on a device, or like another tensor. It copies only if it must or is told.

        `non_blocking` changes nothing: a copy to or from the CPU always waits.
        """
        for target in targets:
            if isinstance(target, TensorBase):
                dtype, device = target.dtype, target.device
            elif names_device(target):
                device = str(target)
            else:
                dtype = target
        wanted = self.dtype if dtype is None else as_dtype(dtype)
        place = c_device(device, self._layout.device)
        if place == self._layout.device:
            return self.astype(wanted, copy=copy)
        # The narrower form travels, and a GPU need not have the dtype that it is not left with.
        growth = wanted.itemsize - self.dtype.itemsize
        if growth < 0 or (growth == 0 and place != devices.CPU):
            return result(devices.to_device(self.astype(wanted, copy=False)._handle, place))
        return result(devices.to_device(self._handle, place)).astype(wanted, copy=False)

    def type_as(self, other: TensorBase) -> Tensor:
        """`to` the other tensor's dtype and device."""
        if not isinstance(other, TensorBase):
            raise TypeError(f"type_as: needs a tensor, not {type(other).__name__}")
        return self.to(dtype=other.dtype, device=other.device)

    def cpu(self) -> Tensor:
        """This tensor if it is on the CPU, otherwise a copy there."""
        return self.to(CPU)

    @property
    def is_cuda(self) -> bool:
        """Whether it is on a CUDA device."""
        return self.device.type == "cuda"

    def cuda(self, *, non_blocking: bool = False) -> Tensor:
        """This tensor if it `is_cuda`, otherwise a copy on the first CUDA device."""
        return cast("Tensor", self) if self.is_cuda else self.to("cuda")

    def pin_memory(self) -> Tensor:
        """A copy in page-locked memory, which a GPU reads faster, unless it `is_pinned` already."""
        return cast("Tensor", self) if self.is_pinned() else self._pinned()

    @differentiable("clone")
    def _pinned(self) -> Tensor:
        return result(devices.pin_memory(self._handle))

    def is_pinned(self) -> bool:
        """Whether the elements are in page-locked memory that tftensor allocated."""
        return devices.is_pinned(self._raw)

    def _exported(self) -> Handle:
        """Whatever hands the elements to another library gets the handle here."""
        if cast("Tensor", self).requires_grad:
            raise RuntimeError(
                "a tensor that requires a gradient cannot leave tftensor, which would lose track "
                "of it; use its detach()"
            )
        return self._handle

    def _values(self) -> np.ndarray[Any, Any]:
        """The elements for reading and printing, whatever their dtype and device."""
        exact = self.dtype if has_numpy_twin(self.dtype) else dtypes.float32
        readable = self.to(dtype=exact, device=CPU)
        return memory.export_numpy(readable._handle, readable._layout)

    def numpy(self) -> np.ndarray[Any, Any]:
        """A NumPy array over the same memory, which it keeps alive. It must be the CPU's.

        >>> t = tft.zeros(2)
        >>> t.numpy()[0] = 5
        >>> t.tolist()
        [5.0, 0.0]
        """
        if not has_numpy_twin(self.dtype):
            raise TypeError(f"NumPy has no {self.dtype}; convert with astype(tft.float32) first")
        if self._layout.device != devices.CPU:
            raise RuntimeError(f"NumPy cannot reach a tensor on {self.device}; call cpu() first")
        return memory.export_numpy(self._exported(), self._layout)

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers; for rank 0, one number."""
        return self._values().tolist()

    def item(self) -> Number:
        """The only element, as a Python number."""
        return calls.item(self._handle)

    def tobytes(self) -> bytes:
        """The dtype, shape and elements as bytes that `frombytes` reads."""
        return memory.encode(self._handle)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth of a tensor of shape {self.shape} is ambiguous; use any() or all()"
            )
        return bool(self.item())

    def _number(self) -> Number:
        if self.ndim != 0:
            raise TypeError(
                f"only a tensor of rank 0 converts to a number, not one of shape {self.shape}; "
                "item() takes any that has one element"
            )
        return self.item()

    def __int__(self) -> int:
        return int(cast("SupportsInt", self._number()))

    def __float__(self) -> float:
        return float(cast("SupportsFloat", self._number()))

    def __complex__(self) -> complex:
        return complex(self._number())

    def __round__(self, ndigits: int | None = None) -> float:
        """A Python number, since `np.mean(t)` is a tensor where a program may expect a scalar."""
        return round(cast("float", self._number()), ndigits)

    def __index__(self) -> int:
        if self.ndim != 0 or self.dtype.kind not in "iu":
            raise TypeError(
                f"an index is an integer of rank 0, not {self.dtype} of shape {self.shape}"
            )
        return int(self)

    def reprstr(self, spacing_size: int = 0) -> str:
        """The nested rows, with continuation lines indented by that much and long axes elided."""
        return np.array2string(self._values(), separator=", ", prefix=" " * spacing_size)

    def __repr__(self) -> str:
        place = "" if self.device == CPU else f", device='{self.device}'"
        rows = self.reprstr(len("Tensor("))
        return f"Tensor({rows}, shape={self.shape}, dtype={self.dtype}{place})"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if self.ndim == 0 else super().__format__(spec)
