"""Matrix products as functions."""

from .._native.marshal import Number
from .._tensor.importing import Operand
from .._tensor.tensor import Tensor
from .creation import asarray


def matmul(x1: Operand, x2: Operand, /) -> Tensor:
    """The matrix product, as NumPy's `matmul`."""
    return asarray(x1).matmul(x2)


def dot(x1: Operand, x2: Operand, /) -> Tensor:
    """As NumPy's `dot`."""
    return asarray(x1).dot(x2)


def addmm(
    input: Operand, mat1: Operand, mat2: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (mat1 @ mat2)."""
    return asarray(input).addmm(mat1, mat2, beta=beta, alpha=alpha)


def addmv(
    input: Operand, mat: Operand, vec: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (mat @ vec)."""
    return asarray(input).addmv(mat, vec, beta=beta, alpha=alpha)


def addbmm(
    input: Operand, batch1: Operand, batch2: Operand, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    """beta * input + alpha * (batch1 @ batch2).sum(0)."""
    return asarray(input).addbmm(batch1, batch2, beta=beta, alpha=alpha)
