"""tftensor.linalg, with PyTorch's arguments and names for results."""

from __future__ import annotations

import bisect
import contextlib
import math
from collections import namedtuple
from collections.abc import Callable
from typing import Any

from .. import linalg
from .._ops.data_types import finfo
from .._ops.solvers import identity_like
from .._ops.ternary import where
from ..dtypes import int32
from ..linalg import LinAlgError as LinAlgError
from ..linalg import cholesky as cholesky
from ..linalg import cond as cond
from ..linalg import det as det
from ..linalg import inv as inv
from ..linalg import matrix_power as matrix_power
from ..linalg import multi_dot as multi_dot
from ..linalg import svdvals as svdvals
from ..linalg import tensorinv as tensorinv
from ._missing import missing_names, require_default
from ._promotion import in_dtype
from ._tensor import Tensor

matmul = Tensor.matmul
_OldSvd = namedtuple("_OldSvd", "U S V")
_OldSolve = namedtuple("_OldSolve", "solution cloned_coefficient")
_CholeskyEx = namedtuple("_CholeskyEx", "L info")
_InvEx = namedtuple("_InvEx", "inverse info")
_LUFactorEx = namedtuple("_LUFactorEx", "LU pivots info")
_SolveEx = namedtuple("_SolveEx", "result info")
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


def _are_vectors(A: Tensor, B: Tensor) -> bool:
    return B.ndim > 1 and B.shape == A.shape[:-1]


def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Any:
    if not left:
        return linalg.solve(A.mT, B.mT).mT
    return linalg.solve(A, B[..., None])[..., 0] if _are_vectors(A, B) else linalg.solve(A, B)


def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Any:
    if left:
        return linalg.solve_triangular(A, B, lower=not upper, unit_diagonal=unitriangular)
    return linalg.solve_triangular(A.mT, B.mT, lower=upper, unit_diagonal=unitriangular).mT


def _triangular_solve(
    b: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Any:
    matrix: Any = A.mT if transpose else A
    found = solve_triangular(matrix, b, upper=upper != transpose, unitriangular=unitriangular)
    return _OldSolve(found, A.expand(*found.shape[:-2], -1, -1).clone())


def _cholesky_solve(B: Any, L: Any, upper: bool = False) -> Any:
    lower = L.mH if upper else L
    return solve_triangular(lower.mH, solve_triangular(lower, B, upper=False), upper=True)


def _cholesky_inverse(L: Tensor, upper: bool = False) -> Any:
    return _cholesky_solve(identity_like(L), L, upper)


def tensorsolve(A: Tensor, B: Tensor, dims: Any = None) -> Any:
    return linalg.tensorsolve(A, B, dims)


def lstsq(A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """Every driver gives the same solution, and only the other results that it has in PyTorch."""
    if driver not in (None, "gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"linalg.lstsq: there is no driver {driver!r}")
    cutoff = max(A.shape[-2:]) * finfo(A).eps if rcond is None else rcond
    are_vectors = _are_vectors(A, B)
    x, residuals, rank, values = linalg.lstsq(A, B[..., None] if are_vectors else B, cutoff)
    nothing = values.new_empty(0)
    return linalg.LstsqResult(
        x[..., 0] if are_vectors else x,
        nothing if driver in (None, "gelsy") else residuals,
        rank.new_empty(0) if driver == "gels" else rank,
        values if driver in ("gelsd", "gelss") else nothing,
    )


def lu(A: Tensor, *, pivot: bool = True) -> Any:
    require_default("linalg.lu", pivot=not pivot)
    return linalg.lu(A)


def lu_factor(A: Tensor, *, pivot: bool = True) -> Any:
    """Its pivots count from 1."""
    return linalg.LUFactorResult(*lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Any:
    require_default("linalg.lu_solve", left=not left, adjoint=adjoint)
    return linalg.lu_solve((LU, pivots - 1), B)


def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    """`info` is the position of the first pivot that is 0, counting from 1, or else 0."""
    require_default("linalg.lu_factor", pivot=not pivot)
    factors, pivots = linalg.lu_factor(A)
    is_zero = linalg.diagonal(factors) == 0
    if check_errors and is_zero.any():
        raise RuntimeError("linalg.lu_factor: a matrix is singular, and so has a pivot of 0")
    info = ((is_zero.cumsum(-1) == 0).sum(-1) + 1) * is_zero.any(-1)
    return _LUFactorEx(factors, (pivots + 1).int(), info.int())


def _with_info(
    function: Callable[[Any], Any], A: Tensor, check_errors: bool, info_of: Callable[[Any], Any]
) -> tuple[Any, Any]:
    """A matrix that has no result gives NaN, where PyTorch leaves what it had reached."""
    with contextlib.suppress(LinAlgError):
        if not (found := function(A)).isnan().any():
            return found, A.new_zeros(A.shape[:-2], dtype=int32)
    info = info_of(A.detach())
    if check_errors and info.any():
        raise LinAlgError(
            f"a factorisation failed at pivot {int(info[info != 0][0])}, counting from 1"
        )
    return function(where(info[..., None, None] == 0, A, math.nan)), info


def _first_zero_pivot(A: Tensor) -> Any:
    return lu_factor_ex(A).info


def inv_ex(A: Tensor, *, check_errors: bool = False) -> Any:
    return _InvEx(*_with_info(inv, A, check_errors, _first_zero_pivot))


def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Any:
    def info_of(a: Any) -> Any:
        return _first_zero_pivot(a if left else a.mT)

    return _SolveEx(*_with_info(lambda a: solve(a, B, left=left), A, check_errors, info_of))


def _first_indefinite_corner(matrix: Tensor, upper: bool) -> int:
    def fails(order: int) -> bool:
        try:
            return bool(cholesky(matrix[:order, :order], upper=upper).isnan().any())
        except LinAlgError:
            return True

    n = len(matrix)
    return bisect.bisect_left(range(n), True, key=fails) if fails(n) else 0


def cholesky_ex(A: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    """`info` is the order of the first leading minor that is not positive definite, or else 0."""

    def info_of(a: Any) -> Any:
        orders = [_first_indefinite_corner(m, upper) for m in a.reshape(-1, *a.shape[-2:])]
        return a.new_tensor(orders, dtype=int32).reshape(a.shape[:-2])

    return _CholeskyEx(*_with_info(lambda a: cholesky(a, upper=upper), A, check_errors, info_of))


def svd(A: Tensor, full_matrices: bool = True) -> Any:
    return linalg.svd(A, full_matrices=full_matrices)


def _svd(input: Tensor, some: bool = True) -> Any:
    """The old form, which gives V and not its transpose."""
    left, values, right = linalg.svd(input, full_matrices=not some)
    return _OldSvd(left, values, right.mT.conj())


def qr(A: Tensor, mode: Any = "reduced") -> Any:
    if mode != "r":
        return linalg.qr(A, mode)
    return linalg.QRResult(A.new_empty(0), linalg.qr(A, "r"))


def _qr(input: Tensor, some: bool = True) -> Any:
    return linalg.qr(input, "reduced" if some else "complete")


def eig(A: Tensor) -> Any:
    return linalg.eig(A)


def eigvals(A: Tensor) -> Any:
    return linalg.eigvals(A)


def eigh(A: Tensor, UPLO: str = "L") -> Any:
    return linalg.eigh(A, UPLO)


def eigvalsh(A: Tensor, UPLO: str = "L") -> Any:
    return linalg.eigvalsh(A, UPLO)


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


__getattr__ = missing_names(__name__)
