"""tftensor.linalg, with PyTorch's arguments and names for results."""

from __future__ import annotations

import functools
import math
from collections import namedtuple
from typing import Any

from .. import linalg
from .._ops.ternary import where
from ..linalg import LinAlgError as LinAlgError
from ..linalg import cholesky as cholesky
from ..linalg import det as det
from ..linalg import inv as inv
from ..linalg import matrix_power as matrix_power
from ..linalg import svdvals as svdvals
from ._missing import missing_names, require_default
from ._promotion import in_dtype
from ._tensor import Tensor

matmul = Tensor.matmul
_OldSvd = namedtuple("_OldSvd", "U S V")
_Slogdet = namedtuple("_Slogdet", "sign logabsdet")


def vector_norm(
    x: Tensor, ord: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    return linalg.vector_norm(
        in_dtype(x, dtype),
        axis=dim if dim is None or isinstance(dim, int) else tuple(dim),
        keepdims=keepdim,
        ord=ord,
    )


def matrix_norm(
    A: Tensor, ord: Any = "fro", dim: Any = (-2, -1), keepdim: bool = False, *, dtype: Any = None
) -> Any:
    found = linalg.matrix_norm(in_dtype(A, dtype).movedim(dim, (-2, -1)), keepdims=keepdim, ord=ord)
    return found.movedim((-2, -1), dim) if keepdim else found


def norm(
    A: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None,
    axis: Any = None, keepdims: bool = False,
) -> Any:  # fmt: skip
    dim, keepdim = dim if axis is None else axis, keepdim or keepdims
    rank = A.ndim if dim is None else 1 if isinstance(dim, int) else len(dim)
    if ord is None or rank == 1:
        return vector_norm(A, 2 if ord is None else ord, dim, keepdim, dtype=dtype)
    return matrix_norm(A, ord, dim or range(rank), keepdim, dtype=dtype)


def slogdet(A: Tensor) -> Any:
    return _Slogdet(*linalg.slogdet(A))


def _logdet(A: Tensor) -> Any:
    sign, size = linalg.slogdet(A)
    return where(sign < 0, math.nan, size)


def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Any:
    if not left:
        return linalg.solve(A.mT, B.mT).mT
    are_vectors = B.ndim > 1 and B.shape == A.shape[:-1]
    return linalg.solve(A, B[..., None])[..., 0] if are_vectors else linalg.solve(A, B)


def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Any:
    triangle = A.triu(int(unitriangular)) if upper else A.tril(-int(unitriangular))
    if unitriangular:
        triangle = triangle + A.new_ones(A.shape[-1]).diag()
    return linalg.solve(triangle, B) if left else linalg.solve(triangle.mT, B.mT).mT


def svd(A: Tensor, full_matrices: bool = True) -> Any:
    return linalg.svd(A, full_matrices=full_matrices)


def _svd(input: Tensor, some: bool = True) -> Any:
    """The old form, which gives V and not its transpose."""
    left, values, right = linalg.svd(input, full_matrices=not some)
    return _OldSvd(left, values, right.mT.conj())


def qr(A: Tensor, mode: str = "reduced") -> Any:
    return linalg.qr(A, mode=mode)


def eig(A: Tensor) -> Any:
    return linalg.eig(A)


def eigvals(A: Tensor) -> Any:
    return linalg.eigvals(A)


def eigh(A: Tensor, UPLO: str = "L") -> Any:
    return linalg.eigh(A if UPLO.upper() == "L" else A.mH)


def eigvalsh(A: Tensor, UPLO: str = "L") -> Any:
    return linalg.eigvalsh(A if UPLO.upper() == "L" else A.mH)


def pinv(
    A: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: None = None, rtol: Any = None
) -> Any:
    require_default("linalg.pinv", atol=atol, hermitian=hermitian)
    return linalg.pinv(A, rtol=rtol if rcond is None else rcond)


def matrix_rank(A: Tensor, *, atol: None = None, rtol: Any = None, hermitian: bool = False) -> Any:
    require_default("linalg.matrix_rank", atol=atol, hermitian=hermitian)
    return linalg.matrix_rank(A, rtol=rtol)


def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Any:
    return linalg.cross(input, other, axis=dim % input.ndim - input.ndim)


def _cross(input: Tensor, other: Tensor, dim: int | None = None) -> Any:
    """By default along the first axis of size 3."""
    return cross(input, other, dim=input.shape.index(3) if dim is None else dim)


def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Any:
    return (x.conj() * y).sum(dim)


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Any:
    return A.diagonal(offset, dim1, dim2)


def multi_dot(tensors: Any) -> Any:
    return functools.reduce(matmul, tensors)


__getattr__ = missing_names(__name__)
