"""Methods that show the same storage in another shape."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from .._native import calls
from .._native.handle import Handle, made
from .._native.marshal import ShapeLike, c_axes, c_axis, c_shape, spread
from .base import TensorBase, result
from .dispatch import apply
from .importing import Operand
from .options import either

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor


class ViewMethods(TensorBase):
    __slots__ = ()

    def _reshaped(self, shape: ShapeLike, more: tuple[SupportsIndex, ...]) -> Handle:
        return calls.fast_reshape(self._handle, *c_shape(shape, more))

    def reshape(self, shape: ShapeLike, *more: SupportsIndex) -> Tensor:
        """The same elements in another shape, with at most one -1. A view if the strides allow.

        >>> tft.arange(6).reshape(2, -1).tolist()
        [[0, 1, 2], [3, 4, 5]]
        """
        return result(self._reshaped(shape, more))

    def reshape_(self, shape: ShapeLike, *more: SupportsIndex) -> Self:
        """Become what `reshape` gives, and return this tensor. Other views keep their shapes."""
        return self._adopt(made(self._reshaped(shape, more)))

    def flatten(self, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> Tensor:
        """Merge the axes from start_dim to end_dim, both included. A view if the strides allow."""
        return result(calls.flatten(self._handle, c_axis(start_dim), c_axis(end_dim)))

    @property
    def T(self) -> Tensor:
        """A view with all axes reversed."""
        return result(calls.transpose(self._handle))

    @T.setter
    def T(self, values: Operand) -> None:  # `t.T += x` ends with this
        self.T.copy_(values)

    def permute(self, dims: ShapeLike, *more: SupportsIndex) -> Tensor:
        """A view whose axis i is this tensor's axis dims[i]."""
        return self._permuted(spread(dims, more))

    def _permuted(self, order: tuple[SupportsIndex, ...]) -> Tensor:
        return result(calls.permute(self._handle, *c_axes(order)))

    def _swapped(self, first: SupportsIndex, second: SupportsIndex) -> Tensor:
        return result(calls.swap_axes(self._handle, c_axis(first), c_axis(second)))

    def transpose(self, axis_order: ShapeLike | None = None, *more: SupportsIndex) -> Tensor:
        """A view with other axes: a sequence permutes them, two ints swap two, nothing reverses.

        >>> t = tft.zeros((2, 3, 4))
        >>> t.transpose([2, 0, 1]).shape, t.transpose(0, 1).shape
        ((4, 2, 3), (3, 2, 4))
        """
        if axis_order is None:
            return self.T
        if len(more) == 1:
            return self._swapped(*spread(axis_order, more))
        return self.permute(axis_order, *more)

    def expand(self, size: ShapeLike, *more: SupportsIndex) -> Tensor:
        """A view broadcast to a larger shape, where -1 keeps a dim. It cannot be written to."""
        return result(calls.expand(self._handle, *c_shape(size, more)))

    def squeeze(self, dim: ShapeLike | None = None, *, axis: ShapeLike | None = None) -> Tensor:
        """A view without the axes of size 1, or without those of the given axes that have it."""
        return result(calls.squeeze(self._handle, *c_axes(either(dim, axis))))

    def unsqueeze(self, dim: SupportsIndex) -> Tensor:
        """A view with a new axis of size 1 at that position."""
        return result(calls.unsqueeze(self._handle, c_axis(dim)))

    @property
    def real(self) -> Tensor:
        """A view of the real part."""
        if self.dtype.kind == "c":
            return result(calls.complex_part(self._handle, False))
        return result(calls.retain(self._handle))

    @real.setter
    def real(self, values: Operand) -> None:
        self.real.copy_(values)

    @property
    def imag(self) -> Tensor:
        """A view of the imaginary part, or zeros for a real dtype."""
        if self.dtype.kind == "c":
            return result(calls.complex_part(self._handle, True))
        return apply("imag", self)

    @imag.setter
    def imag(self, values: Operand) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"imag: a tensor of {self.dtype} has no imaginary part to write")
        self.imag.copy_(values)
