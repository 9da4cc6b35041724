"""Methods that give the elements in another layout, dtype or container."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsInt, cast

import numpy as np

from .._native import calls, memory
from .._native.marshal import DtypeLike, Number, as_dtype
from .base import TensorBase, result
from .options import MemoryFormat, c_format, check_options, names_device

if TYPE_CHECKING:
    from .tensor import Tensor


class ConversionMethods(TensorBase):
    __slots__ = ()

    def clone(self, *, memory_format: MemoryFormat = MemoryFormat.preserve_format) -> Tensor:
        """A copy, by default with its axes in the same order in memory."""
        return result(calls.clone(self._handle, c_format(memory_format)))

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
    ) -> Tensor:
        """In a dtype, on a device, or like another tensor. It copies only if it must or is told."""
        for target in targets:
            if isinstance(target, str) and names_device(target):
                device = target
            else:
                dtype = target.dtype if isinstance(target, TensorBase) else target
        check_options(device)
        return self.astype(self.dtype if dtype is None else dtype, copy=copy)

    def numpy(self) -> np.ndarray[Any, Any]:
        """A NumPy array over the same memory, which it keeps alive.

        >>> t = tft.zeros(2)
        >>> t.numpy()[0] = 5
        >>> t.tolist()
        [5.0, 0.0]
        """
        return memory.export_numpy(self._handle, self._layout)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self.numpy(), dtype, copy=copy)

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers; for rank 0, one number."""
        return self.numpy().tolist()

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

    def __int__(self) -> int:
        return int(cast("SupportsInt", self.item()))

    def __float__(self) -> float:
        return float(cast("SupportsFloat", self.item()))

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.ndim != 0 or self.dtype.kind not in "iu":
            raise TypeError(
                f"an index is an integer of rank 0, not {self.dtype} of shape {self.shape}"
            )
        return int(self)

    def reprstr(self, spacing_size: int = 0) -> str:
        """The nested rows, with continuation lines indented by that much and long axes elided."""
        return np.array2string(self.numpy(), separator=", ", prefix=" " * spacing_size)

    def __repr__(self) -> str:
        return f"Tensor({self.reprstr(len('Tensor('))}, shape={self.shape}, dtype={self.dtype})"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec and self.ndim == 0 else super().__format__(spec)
