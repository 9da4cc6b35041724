"""Functions that pick elements by position, or say where they are."""

from typing import SupportsIndex

from .._native.marshal import ShapeLike
from .._tensor.importing import Operand
from .._tensor.tensor import Tensor
from .creation import asarray

__all__ = ["count_nonzero", "nonzero", "take", "take_along_axis"]


def take(x: Operand, indices: Operand, /, axis: SupportsIndex | None = None) -> Tensor:
    """Those positions of one axis, or of x flattened. A negative one counts from the end."""
    return asarray(x).take(indices, axis)


def take_along_axis(x: Operand, indices: Operand, /, axis: SupportsIndex | None = -1) -> Tensor:
    """Along one axis, the positions that `indices` has there. The other axes broadcast."""
    return asarray(x).take_along_dim(indices, axis)


def nonzero(x: Operand, /) -> tuple[Tensor, ...]:
    """For each axis, the int64 positions of the elements other than zero, in row-major order.

    >>> [positions.tolist() for positions in tft.nonzero([[0, 5], [7, 9]])]
    [[0, 1, 1], [1, 0, 1]]
    """
    return asarray(x).nonzero(as_tuple=True)


def count_nonzero(
    x: Operand,
    /,
    axis: ShapeLike | None = None,
    keepdims: bool = False,
    *,
    dim: ShapeLike | None = None,
    keepdim: bool = False,
) -> Tensor:
    """How many elements are other than zero, along some axes or all, as int64."""
    return asarray(x).count_nonzero(dim, keepdims, axis=axis, keepdim=keepdim)
