"""What every family of methods builds on: the handle, its layout, and the making of results."""

from __future__ import annotations

import ctypes
import math
from typing import TYPE_CHECKING, cast

from .._native import calls, memory
from .._native.handle import Handle, last_error
from ..dtypes import Dtype
from .devices import Device, device_of

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tape import Node
    from .tensor import Tensor

_new = object.__new__
result_class: type[Tensor]
# Only a TrackedTensor fills them, but a tensor can change to that class only if it has them.
_TRACKING_SLOTS = ("_family", "_grad_slot", "_guarded", "_node_slot")


def set_result_class(cls: type[Tensor]) -> None:
    """Called once: the mixins make Tensors, but must be defined before that class is."""
    global result_class
    result_class = cls


def result(handle: Handle) -> Tensor:
    """Every operation's result is made here. A NULL handle raises the library's error."""
    if not handle:
        raise last_error()
    tensor = _new(result_class)
    tensor._handle = handle
    tensor._known = None
    return tensor


class NeedsGradient(RuntimeError):
    """The handle of a tensor that needs a gradient was asked for. `recording.py` tells the rest."""

    def __str__(self) -> str:
        return super().__str__() or (
            f"{self._operation()} cannot pass a gradient on, but was given a tensor that requires "
            "one; detach() that first, or work under tftensor.no_grad()"
        )

    def _operation(self) -> str:
        """The function by which the caller entered the package."""
        entry, package = self.__traceback__, __name__.partition(".")[0]
        while entry:
            module, name = entry.tb_frame.f_globals.get("__name__"), entry.tb_frame.f_code.co_name
            if str(module).partition(".")[0] == package and name not in ("hooked", "operation"):
                return name
            entry = entry.tb_next
        return "the operation"


class TensorBase:
    __slots__ = ("__weakref__", "_handle", "_known", *_TRACKING_SLOTS)

    _handle: Handle  # raises NeedsGradient where a gradient would be lost
    _raw: Handle  # the same slot with no such check, for what does not read the elements
    _known: calls.Layout | None
    _node: Node | None = None
    _grad: Tensor | None = None

    def _adopt(self, handle: Handle) -> Self:
        self._raw = handle
        self._known = None
        return self

    def _alias(self) -> Tensor:
        """A plain tensor around the same handle, for the length of one call."""
        plain = result(self._raw)
        plain._known = self._known
        return plain

    @property
    def _layout(self) -> calls.Layout:
        if self._known is None:
            self._known = calls.layout_of(self._raw)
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
        """The number of axes, from 0 to 8."""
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
        return device_of(self._layout.device)

    @property
    def requires_grad(self) -> bool:
        """Whether operations on it are recorded, so that `backward` can find gradients."""
        return self._node is not None

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        cast("Tensor", self).requires_grad_(wanted)

    @property
    def handle(self) -> ctypes.c_void_p:
        """The `tft_array`, for passing to C code. It is borrowed: do not release it."""
        return memory.borrow(self._handle)

    def eval(self) -> Self:
        """Compute the elements now if that was deferred, and return this tensor.

        >>> (tft.ones(100_000) * 2).eval().shape
        (100000,)
        """
        if calls.fast_eval(self._raw):
            raise last_error()
        return self


TensorBase._raw = vars(TensorBase)["_handle"]
