"""Matrix products as functions."""

import operator
from collections.abc import Sequence
from typing import SupportsIndex

from .._native.marshal import Number, ShapeLike, spread
from .._tensor import contracting
from .._tensor.importing import Operand, beside
from .._tensor.tensor import Tensor
from ..errors import AxisError
from .creation import as_tensors, asarray

__all__ = ["addbmm", "addmm", "addmv", "dot", "matmul", "tensordot", "vecdot"]


def matmul(x1: Operand, x2: Operand, /) -> Tensor:
    """The matrix product, as NumPy's `matmul`."""
    return asarray(beside(x1, [x2])).matmul(x2)


def dot(x1: Operand, x2: Operand, /) -> Tensor:
    """As NumPy's `dot`."""
    return asarray(beside(x1, [x2])).dot(x2)


def tensordot(x1: Operand, x2: Operand, /, axes: SupportsIndex | Sequence[ShapeLike] = 2) -> Tensor:
    """Sums products over so many last axes of x1 and first of x2, or over two lists of axes.

    The other axes of x1 come first in the result, and then those of x2.

    >>> tft.tensordot(tft.ones((2, 3)), tft.ones((4, 3)), axes=([1], [1])).shape
    (2, 4)
    """
    a, b = as_tensors(x1, x2)
    if not isinstance(axes, Sequence):
        count = operator.index(axes)
        if not 0 <= count <= min(a.ndim, b.ndim):
            raise AxisError(f"tensordot: cannot sum over {count} axes of {a.shape} and {b.shape}")
        return contracting.tensordot(a, b, range(-count, 0), range(count))
    lists = [spread(each) for each in axes]
    if len(lists) != 2 or len(lists[0]) != len(lists[1]):
        raise ValueError(f"tensordot: axes must be a count or two lists of one length, not {axes}")
    return contracting.tensordot(a, b, *lists)


def vecdot(x1: Operand, x2: Operand, /, *, axis: SupportsIndex = -1) -> Tensor:
    """The sum of conj(x1) * x2 along an axis. The other axes broadcast.

    >>> tft.vecdot([[1, 2], [3, 4]], [10, 1]).tolist()
    [12, 34]
    """
    a, b = as_tensors(x1, x2)
    return contracting.vecdot(a, b, axis)


def addmm(
    input: Operand, mat1: Operand, mat2: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (mat1 @ mat2)."""
    return asarray(beside(input, [mat1, mat2])).addmm(mat1, mat2, beta=beta, alpha=alpha)


def addmv(
    input: Operand, mat: Operand, vec: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (mat @ vec)."""
    return asarray(beside(input, [mat, vec])).addmv(mat, vec, beta=beta, alpha=alpha)


def addbmm(
    input: Operand, batch1: Operand, batch2: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (batch1 @ batch2).sum(0)."""
    return asarray(beside(input, [batch1, batch2])).addbmm(batch1, batch2, beta=beta, alpha=alpha)
