"""Methods that pick elements by position or by mask, or say where they are."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, SupportsIndex, cast, overload

from .. import dtypes
from .._native import standard
from .._native.marshal import ShapeLike, c_axes, c_axis, c_flag
from ..errors import ShapeError
from .axes import resolve_axis
from .base import TensorBase, result
from .importing import Operand, is_python_data, share
from .options import either
from .recording import differentiable

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor


def as_indices(values: Operand, beside: TensorBase) -> Tensor:
    """Positions or counts as a tensor. An empty list has no values to say that it is of ints."""
    if isinstance(values, TensorBase):
        return cast("Tensor", values)
    indices = result(share(values))
    if indices.size and beside._layout.device == indices._layout.device:
        return indices
    dtype = dtypes.int64 if indices.size == 0 and is_python_data(values) else None
    return indices.to(dtype=dtype, device=beside.device)


@differentiable("take")
def _take(x: TensorBase, indices: TensorBase, axis: SupportsIndex) -> Tensor:
    return result(standard.take(x._handle, indices._handle, c_axis(axis)))


@differentiable("take_along_axis")
def _take_along_axis(x: TensorBase, indices: TensorBase, axis: SupportsIndex) -> Tensor:
    return result(standard.take_along_axis(x._handle, indices._handle, c_axis(axis)))


def _kept_and_filler(x: TensorBase, mask: Operand, value: Operand) -> tuple[Tensor, Tensor]:
    filled = as_indices(mask, x)
    if filled.dtype != dtypes.bool:
        raise TypeError(f"masked_fill: the mask must be bool, not {filled.dtype}")
    filler = value if isinstance(value, TensorBase) else cast("Tensor", x).new_tensor(value)
    return ~filled, cast("Tensor", filler).to(dtype=x.dtype)


class SelectingMethods(TensorBase):
    __slots__ = ()

    def take(self, index: Operand, axis: SupportsIndex | None = None) -> Tensor:
        """The elements at those positions of the flattened tensor, or of one axis.

        >>> tft.tensor([[1, 2], [3, 4]]).take([0, -1]).tolist()
        [1, 4]
        """
        x, indices = cast("Tensor", self), as_indices(index, self)
        return _take(x.flatten(), indices, 0) if axis is None else _take(x, indices, axis)

    def index_select(self, dim: SupportsIndex, index: Operand) -> Tensor:
        """Those positions of one axis, which is kept even for an index of rank 0."""
        indices = as_indices(index, self)
        if indices.ndim > 1:
            raise ShapeError(f"index_select: the index must be a vector, not {indices.shape}")
        return _take(self, indices.flatten(), dim)

    def take_along_dim(self, indices: Operand, dim: SupportsIndex | None = None) -> Tensor:
        """Along one axis, the positions that `indices` has there. The other axes broadcast.

        >>> tft.tensor([[1, 2], [3, 4]]).take_along_dim([[1], [0]], 1).tolist()
        [[2], [3]]
        """
        positions = as_indices(indices, self)
        if dim is None:
            return self.take(positions.flatten())
        return _take_along_axis(self, positions, dim)

    def gather(self, dim: SupportsIndex, index: Operand) -> Tensor:
        """As `take_along_dim`, but the result has the index's shape: nothing broadcasts."""
        axis, indices = resolve_axis("gather", dim, self.ndim), as_indices(index, self)
        used = [*indices.shape[:axis], self.shape[axis], *indices.shape[axis + 1 :]]
        if indices.ndim != self.ndim or any(a > b for a, b in zip(used, self.shape, strict=True)):
            raise ShapeError(
                f"gather: an index of shape {indices.shape} must have the rank of {self.shape}, "
                f"and be no longer but on axis {axis}"
            )
        return _take_along_axis(cast("Tensor", self)[tuple(map(slice, used))], indices, axis)

    def masked_fill(self, mask: Operand, value: Operand) -> Tensor:
        """A copy with the value, cast to this dtype, wherever the bool mask holds.

        >>> x = tft.tensor([1, -2])
        >>> x.masked_fill(x < 0, 0).tolist()
        [1, 0]
        """
        return cast("Tensor", self).where(*_kept_and_filler(self, mask, value))

    def masked_fill_(self, mask: Operand, value: Operand) -> Self:
        """`masked_fill` in place. Returns this tensor."""
        cast("Tensor", self).where_(*_kept_and_filler(self, mask, value))
        return self

    @overload
    def nonzero(self, *, as_tuple: Literal[False] = False) -> Tensor: ...
    @overload
    def nonzero(self, *, as_tuple: Literal[True]) -> tuple[Tensor, ...]: ...
    def nonzero(self, *, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
        """The positions of the elements other than zero: a row for each, or a vector for each axis.

        >>> tft.tensor([[0, 5], [7, 0]]).nonzero().tolist()
        [[0, 1], [1, 0]]
        """
        if self.ndim == 0:
            raise ShapeError("nonzero: a tensor of rank 0 has no positions")
        positions = result(standard.nonzero(self._raw))
        return tuple(positions) if as_tuple else positions.T

    @differentiable("count_nonzero")
    def count_nonzero(
        self,
        dim: ShapeLike | None = None,
        keepdims: bool = False,
        *,
        axis: ShapeLike | None = None,
        keepdim: bool = False,
    ) -> Tensor:
        """How many elements are other than zero, along some axes or all, as int64."""
        keep = c_flag(keepdims or keepdim, "keepdims")
        return result(standard.count_nonzero(self._handle, *c_axes(either(dim, axis)), keep))
