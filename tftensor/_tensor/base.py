"""What every family of methods builds on: the handle, its layout, and the making of results."""

from __future__ import annotations

import ctypes
import math
from typing import TYPE_CHECKING

from .._native import calls, memory
from .._native.handle import Handle, last_error
from ..dtypes import Dtype
from .options import CPU, Device

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor

_new = object.__new__
_result_class: type[Tensor]


def set_result_class(cls: type[Tensor]) -> None:
    """Called once: the mixins make Tensors, but must be defined before that class is."""
    global _result_class
    _result_class = cls


def result(handle: Handle) -> Tensor:
    """Every operation's result is made here. A NULL handle raises the library's error."""
    if not handle:
        raise last_error()
    tensor = _new(_result_class)
    tensor._handle = handle
    tensor._known = None
    return tensor


class TensorBase:
    __slots__ = ("__weakref__", "_handle", "_known")

    _handle: Handle
    _known: calls.Layout | None

    def _adopt(self, handle: Handle) -> Self:
        self._handle = handle
        self._known = None
        return self

    @property
    def _layout(self) -> calls.Layout:
        if self._known is None:
            self._known = calls.layout_of(self._handle)
        return self._known

    @property
    def dtype(self) -> Dtype:
        """The type of the elements."""
        return (self._known or self._layout).dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis, as a tuple that also equals a list."""
        return (self._known or self._layout).shape

    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis, in elements."""
        return self._layout.strides

    @property
    def ndim(self) -> int:
        """The number of axes, from 0 to 4."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def numel(self) -> int:
        """The number of elements."""
        return self.size

    @property
    def device(self) -> Device:
        """Where the elements are. It equals its name."""
        return CPU

    @property
    def requires_grad(self) -> bool:
        """Whether gradients are recorded for it, which this version never does."""
        return False

    @property
    def handle(self) -> ctypes.c_void_p:
        """The `tft_array`, for passing to C code. It is borrowed: do not release it."""
        return memory.borrow(self._handle)

    def eval(self) -> Self:
        """Compute the elements now if that was deferred, and return this tensor.

        >>> (tft.ones(100_000) * 2).eval().shape
        (100000,)
        """
        if calls.fast_eval(self._handle):
            raise last_error()
        return self
