"""Matrices made of diagonals, and diagonals of matrices."""

from __future__ import annotations

from .._base import Tensor
from .._native.marshal import Number
from ..errors import ShapeError
from .operands import T


def diag_embed(x: Tensor, /, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices, on those two axes, that have the last axis as a diagonal."""
    if x.ndim == 0:
        raise ShapeError("diag_embed: needs at least one axis")
    side = x.shape[-1] + abs(offset)
    matrices = x.new_zeros((*x.shape[:-1], side, side))
    matrices.diagonal(offset, -2, -1).copy_(x)
    return matrices.movedim((-2, -1), (dim1, dim2))


def diag(x: Tensor, /, diagonal: int = 0) -> Tensor:
    """The matrix with a vector as a diagonal, or a copy of that diagonal of a matrix.

    >>> tft.tensor([1, 2]).diag().tolist()
    [[1, 0], [0, 2]]
    """
    if x.ndim not in (1, 2):
        raise ShapeError(f"diag: needs a vector or a matrix, not shape {x.shape}")
    return diag_embed(x, diagonal) if x.ndim == 1 else x.diagonal(diagonal).clone()


def trace(x: Tensor, /) -> Tensor:
    """The sum of a matrix's diagonal."""
    if x.ndim != 2:
        raise ShapeError(f"trace: needs a matrix, not shape {x.shape}")
    return x.diagonal().sum()


def fill_diagonal_(x: T, /, fill_value: Number) -> T:
    """Set a matrix's diagonal, and return this tensor."""
    if x.ndim != 2:
        raise ShapeError(f"fill_diagonal_: needs a matrix, not shape {x.shape}")
    x.diagonal().fill_(fill_value)
    return x
