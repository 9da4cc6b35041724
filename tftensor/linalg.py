"""The Array API standard's linear algebra. The last two axes are matrices, and the rest a batch.

Decompositions, `det`, `inv` and `solve` run in NumPy's LAPACK, on the tensor's own memory. Norms,
products and the rest run in libtensor. Where a result cannot be whole, integers give float32.
A matrix that holds NaN or an infinity gives NaN throughout its decomposition.

>>> tft.linalg.solve([[2.0, 0.0], [0.0, 4.0]], [1.0, 1.0]).tolist()
[0.5, 0.25]
"""

import math
import operator
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.linalg import LinAlgError

from ._native.marshal import DtypeLike, ShapeLike
from ._ops import lapack
from ._ops.arguments import resolve_axis
from ._ops.contractions import tensordot, vecdot
from ._ops.creation import eye, to_tensor
from ._ops.data_types import finfo, result_type
from ._ops.joining import stack
from ._ops.lapack import in_lapack
from ._ops.operands import (
    Operand,
    as_number,
    as_tensors,
    constant,
    half_as_float32,
    narrowed,
    widened,
)
from ._ops.parsing import is_number
from ._ops.products import matmul
from ._ops.views import broadcast_shapes, matrix_transpose
from ._tensor import Tensor
from .autograd._primitive import apply
from .errors import ShapeError

__all__ = [
    "LinAlgError", "cholesky", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "inv", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "outer",
    "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot", "trace", "vecdot",
    "vector_norm",
]  # fmt: skip


def __dir__() -> list[str]:
    return __all__


class EigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class QRResult(NamedTuple):
    Q: Tensor
    R: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def _matrices(name: str, x: Operand) -> Tensor:
    tensor = to_tensor(x)
    if tensor.ndim < 2:
        raise ShapeError(f"{name}: needs matrices, not shape {tensor.shape}")
    return tensor


def _squares(name: str, x: Operand) -> Tensor:
    tensor = _matrices(name, x)
    if tensor.shape[-2] != tensor.shape[-1]:
        raise ShapeError(f"{name}: needs square matrices, not shape {tensor.shape}")
    return tensor


# ---- In LAPACK ----


def cholesky(x: Operand, /, *, upper: bool = False) -> Tensor:
    """The lower triangular L with L @ conj(L).mT equal to x, or with upper=True, conj(L).mT.

    A matrix that is not positive definite is a LinAlgError.
    """
    return apply(lapack.CHOLESKY, (_squares("cholesky", x),), bool(upper))


def det(x: Operand, /) -> Tensor:
    """The determinant."""
    return apply(lapack.DET, (_squares("det", x),))


def slogdet(x: Operand, /) -> SlogdetResult:
    """The `sign` of the determinant, and `logabsdet`, the logarithm of its magnitude."""
    source = _squares("slogdet", x)
    sign, size = in_lapack(np.linalg.slogdet, source.detach())
    return SlogdetResult(sign, apply(lapack.LOG_DET, (source,)) if source.requires_grad else size)


def _as_complex(x: Tensor) -> Tensor:
    return x.to(dtype=result_type(x, 0j))


def eig(x: Operand, /) -> EigResult:
    """The `eigenvalues`, in no order, and the `eigenvectors` as columns. Both are complex."""
    return EigResult(*map(_as_complex, in_lapack(np.linalg.eig, widened(_squares("eig", x)))))


def eigvals(x: Operand, /) -> Tensor:
    """The eigenvalues, which are complex and in no order."""
    return _as_complex(in_lapack(np.linalg.eigvals, widened(_squares("eigvals", x)))[0])


def eigh(x: Operand, /) -> EigResult:
    """The ascending `eigenvalues`, and the `eigenvectors` as columns, of a Hermitian matrix.

    Only the lower triangle is read.
    """
    return EigResult(*in_lapack(np.linalg.eigh, _squares("eigh", x)))


def eigvalsh(x: Operand, /) -> Tensor:
    """The ascending eigenvalues of a Hermitian matrix. Only the lower triangle is read."""
    return apply(lapack.EIGVALSH, (_squares("eigvalsh", x),))


def inv(x: Operand, /) -> Tensor:
    """The inverse. A singular matrix is a LinAlgError."""
    return apply(lapack.INV, (_squares("inv", x),))


def solve(x1: Operand, x2: Operand, /) -> Tensor:
    """The y with x1 @ y equal to x2, a vector or matrices. A singular x1 is a LinAlgError."""
    a, b = as_tensors(x1, x2)
    _squares("solve", a)
    if b.shape[-2:][:1] != a.shape[-1:]:
        raise ShapeError(f"solve: shapes {a.shape} and {b.shape} differ in their number of rows")
    broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return lapack.solved(a, b)


def qr(x: Operand, /, *, mode: str = "reduced") -> QRResult:
    """Orthonormal columns `Q` and an upper triangular `R`. The mode "complete" makes Q square."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: mode must be 'reduced' or 'complete', not {mode!r}")
    return QRResult(*in_lapack(np.linalg.qr, _matrices("qr", x), mode=mode))


def svd(x: Operand, /, *, full_matrices: bool = True) -> SVDResult:
    """`U`, the descending singular values `S`, and `Vh`. full_matrices makes U and Vh square."""
    return SVDResult(*in_lapack(np.linalg.svd, _matrices("svd", x), full_matrices=full_matrices))


def svdvals(x: Operand, /) -> Tensor:
    """The singular values, descending."""
    return apply(lapack.SVDVALS, (_matrices("svdvals", x),))


# ---- From singular values ----


def _significant(values: Tensor, source: Tensor, rtol: Operand | None) -> Tensor:
    """Which singular values exceed rtol times the largest."""
    if rtol is None:
        rtol = max(source.shape[-2:]) * finfo(values).eps
    elif not is_number(rtol):
        rtol = to_tensor(rtol, device=values.device).unsqueeze(-1)
    return values > values[..., :1] * rtol


def matrix_rank(x: Operand, /, *, rtol: Operand | None = None) -> Tensor:
    """How many singular values exceed rtol times the largest; by default, max(M, N) * eps."""
    source = _matrices("matrix_rank", x)
    values = svdvals(widened(source.detach()))
    if values.isnan().any():
        raise LinAlgError("matrix_rank: a matrix that holds NaN or an infinity has no rank")
    return _significant(values, source, rtol).count_nonzero(-1)


def pinv(x: Operand, /, *, rtol: Operand | None = None) -> Tensor:
    """The pseudo-inverse, which drops the singular values that `matrix_rank` does not count."""
    source = _matrices("pinv", x)
    constant("pinv", source)
    u, values, vh = svd(widened(source), full_matrices=False)
    inverses = values.reciprocal().where(_significant(values, source, rtol), 0)
    return narrowed((vh.conj().mT * inverses.unsqueeze(-2)) @ u.conj().mT, source)


# ---- In libtensor ----


def cross(x1: Operand, x2: Operand, /, *, axis: SupportsIndex = -1) -> Tensor:
    """The cross product along an axis of size 3. The other axes broadcast.

    >>> tft.linalg.cross([1, 0, 0], [0, 1, 0]).tolist()
    [0, 0, 1]
    """
    a, b = as_tensors(x1, x2)
    if any(x.shape[resolve_axis("cross", axis, x.ndim)] != 3 for x in (a, b)):
        raise ShapeError(f"cross: axis {axis} of shapes {a.shape} and {b.shape} must have size 3")
    u, v = half_as_float32(a).unbind(axis), half_as_float32(b).unbind(axis)
    parts = [u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return narrowed(stack(parts, axis), a, b)


def diagonal(x: Operand, /, *, offset: SupportsIndex = 0) -> Tensor:
    """A view of one diagonal of each matrix. A positive offset lies above the main one."""
    return _matrices("diagonal", x).diagonal(offset, -2, -1)


def trace(x: Operand, /, *, offset: SupportsIndex = 0, dtype: DtypeLike | None = None) -> Tensor:
    """The `sum` of one diagonal of each matrix."""
    return _matrices("trace", x).diagonal(offset, -2, -1).sum(-1, dtype=dtype)


def outer(x1: Operand, x2: Operand, /) -> Tensor:
    """The matrix of each element of one vector times each of another."""
    a, b = as_tensors(x1, x2)
    return a.outer(b)


def matrix_power(x: Operand, n: SupportsIndex, /) -> Tensor:
    """The product of n copies of x, or for a negative n, of its inverse.

    >>> tft.linalg.matrix_power([[1, 1], [1, 0]], 10).tolist()
    [[89, 55], [55, 34]]
    """
    base, exponent = _squares("matrix_power", x), operator.index(n)
    if exponent == 0:
        identity = eye(base.shape[-1], dtype=base.dtype, device=base.device)
        return identity.tile([*base.shape[:-2], 1, 1])
    if exponent == 1:
        return base.clone()
    power = factor = inv(widened(base)) if exponent < 0 else half_as_float32(base)
    for bit in f"{abs(exponent):b}"[1:]:
        power = power @ power @ factor if bit == "1" else power @ power
    return narrowed(power, base)


def vector_norm(
    x: Operand, /, *, axis: ShapeLike | None = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """sum(abs(x) ** ord) ** (1 / ord) over some axes or all.

    ord=0 counts the elements other than zero, and inf and -inf give the extremes of abs(x).

    >>> tft.linalg.vector_norm([3, 4]).item()
    5.0
    """
    if isinstance(ord, str):
        raise ValueError(f"vector_norm: ord must be a number, not {ord!r}")
    order: Any = 2 if ord is None else as_number(ord, "vector_norm: ord")
    return to_tensor(x).norm(order, axis, keepdims)


def matrix_norm(x: Operand, /, *, keepdims: bool = False, ord: float | str = "fro") -> Tensor:
    """The norm of each matrix.

    ord is "fro" (Frobenius), "nuc" (the sum of singular values), or 1, inf or 2 for the largest
    column sum, row sum or singular value. Their negatives give the smallest.
    """
    source = _matrices("matrix_norm", x)
    values = widened(source)
    if ord == "fro":
        norms = values.norm(2, (-2, -1))
    elif ord == "nuc":
        norms = svdvals(values).sum(-1)
    elif not isinstance(ord, str) and ord in (1, -1, 2, -2, math.inf, -math.inf):
        sizes = svdvals(values) if abs(ord) == 2 else values.abs().sum(-2 if abs(ord) == 1 else -1)
        norms = sizes.norm(math.copysign(math.inf, ord), -1)
    else:
        raise ValueError(f"matrix_norm: ord must be 'fro', 'nuc', ±1, ±2 or ±inf, not {ord!r}")
    return narrowed(norms[..., None, None] if keepdims else norms, source)
