"""The primitives of singular values and eigenvalues, which NumPy's LAPACK computes.

A matrix that is not finite gives NaN throughout. It never reaches LAPACK, which may not return.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import Tensor, result
from .._native import memory
from .._native.handle import Handle
from ..autograd._decomposition import Decomposition, decompose
from ..autograd._primitive import OUT, Primitive, Vjp, X, Y, apply, on_tensors
from .creation import to_tensor
from .data_types import result_type
from .operands import Operand, constant, narrowed, widened
from .parsing import is_number
from .solvers import (
    Gradients,
    adjoint,
    conjugate,
    identity_like,
    or_zeros,
    solved,
    without_extra_columns,
)

Array = np.ndarray[Any, Any]

_READ_ONE_TRIANGLE = (np.linalg.eigh, np.linalg.eigvalsh)


def _spoiled(part: Array, is_bad: Array) -> Array:
    return np.where(is_bad.reshape(is_bad.shape + (1,) * (part.ndim - is_bad.ndim)), np.nan, part)


def _of_finite(routine: Callable[..., Any], a: Array, **options: Any) -> list[Array]:
    is_finite: Any = np.isfinite(a)
    if routine in _READ_ONE_TRIANGLE:
        is_finite = ~np.tril(~is_finite)
    is_bad = ~is_finite.all((-2, -1))
    if is_bad.any():
        a = np.where(is_bad[..., None, None], np.eye(*a.shape[-2:], dtype=a.dtype), a)
    made = routine(a, **options)
    parts = made if isinstance(made, tuple) else [made]
    return [_spoiled(part, is_bad) if is_bad.any() else part for part in parts]


def in_lapack(routine: Callable[..., Any], x: Tensor, **options: Any) -> list[Tensor]:
    """The results of one of `np.linalg`'s routines, on the matrix's device and in its precision.

    A matrix on the CPU that has the dtype computed in goes without a copy, as do the results.
    """
    array = widened(result(constant(routine.__name__, x)).to("cpu")).numpy()
    with np.errstate(all="ignore"):
        made = memory.retrying_without_cache(_of_finite)(routine, array, **options)
    parts = [result(memory.wrap_numpy(part, exclusive=True), x) for part in made]
    return [narrowed(part, x).to(device=x.device) for part in parts]


def _handles(name: str, x: Handle, **options: Any) -> list[Handle]:
    return [part._handle for part in in_lapack(getattr(np.linalg, name), result(x), **options)]


def scaled_columns(matrices: Tensor, factors: Tensor) -> Tensor:
    return matrices * factors.unsqueeze(-2)


def _over(x: Tensor, gaps: Tensor, is_lenient: bool) -> Tensor:
    """Where a gap is 0, vectors may turn freely. The result is then 0 if nothing depends on that.

    The rules of values alone never do, but for rounding, and so are lenient.
    """
    is_flat = gaps == 0.0 if is_lenient else (gaps == 0.0) & (x == 0.0)
    return x * gaps.where(~is_flat, math.inf).reciprocal()


def _over_gaps(x: Tensor, values: Tensor, is_lenient: bool) -> Tensor:
    """The diagonal would be the gradient by the phases of the vectors, which are arbitrary."""
    gaps = values.unsqueeze(-2) - values.unsqueeze(-1)
    return _over(x, gaps.where(identity_like(gaps) == 0.0, math.inf), is_lenient)


def _skew(x: Tensor) -> Tensor:
    return (x - adjoint(x)) * 0.5


# ---- Eigenvalues ----


def _eigh_rule(
    gradients: Gradients, x: Tensor, values: Tensor, vectors: Tensor, is_lenient: bool
) -> Tensor:
    found = scaled_columns(vectors, or_zeros(gradients[0], values))
    if gradients[1] is not None:
        turns = _over_gaps(_skew(adjoint(vectors) @ gradients[1]), values, is_lenient)
        found = found + vectors @ turns
    return found @ adjoint(vectors)


def _eigvalsh_rule(g: Tensor, x: Tensor) -> Tensor:
    values, vectors = decompose(EIGH, x, True)
    return _eigh_rule([g, None], x, values, vectors, True)


EIGH = Decomposition("eigh", lambda x, is_lenient: _handles("eigh", x), _eigh_rule)
EIGVALSH = Primitive(
    "eigvalsh", lambda x: _handles("eigvalsh", x)[0], Vjp(_eigvalsh_rule, X), takes_complex=True
)


def as_complex(x: Tensor) -> Tensor:
    return x.to(dtype=result_type(x, 0j))


def _eig(x: Handle) -> list[Handle]:
    return [as_complex(part)._handle for part in in_lapack(np.linalg.eig, result(x))]


def _eig_rule(gradients: Gradients, x: Tensor, values: Tensor, vectors: Tensor) -> Tensor:
    """The vectors keep the length 1."""
    middle = scaled_columns(identity_like(vectors), or_zeros(gradients[0], values))
    if gradients[1] is not None:
        turns = adjoint(vectors) @ gradients[1]
        turns = turns - adjoint(vectors) @ scaled_columns(vectors, turns.diagonal(0, -2, -1).real)
        middle = middle + _over_gaps(turns, values.conj(), False)
    return solved(adjoint(vectors), middle @ adjoint(vectors))


EIG = Decomposition("eig", _eig, _eig_rule)

# ---- Singular values ----


def _svd_rule(
    gradients: Gradients, x: Tensor, u: Tensor, values: Tensor, vh: Tensor, full: bool,
    is_lenient: bool,
) -> Tensor:  # fmt: skip
    count = values.shape[-1]
    left, right = u[..., :count], adjoint(vh[..., :count, :])
    found = scaled_columns(left, or_zeros(gradients[1], values))
    if gradients[0] is None and gradients[2] is None:
        return found @ adjoint(right)
    by_left = without_extra_columns("svd", or_zeros(gradients[0], u), count)
    by_right = without_extra_columns("svd", adjoint(or_zeros(gradients[2], vh)), count)
    within_left, within_right = adjoint(left) @ by_left, adjoint(right) @ by_right
    row = values.unsqueeze(-2)
    together = _over_gaps(_skew(within_left + within_right), values, is_lenient)
    apart = _over(_skew(within_left - within_right), row + row.mT, is_lenient)
    found = found + left @ (together + apart)
    if x.shape[-2] > count:
        found = found + _over(by_left - left @ within_left, row, is_lenient)
    found = found @ adjoint(right)
    if x.shape[-1] > count:
        found = found + left @ adjoint(_over(by_right - right @ within_right, row, is_lenient))
    return found


def singular_vectors(x: Tensor) -> list[Tensor]:
    """The reduced SVD, for a result that does not depend on how ties are broken."""
    return decompose(SVD, x, False, True)


def _svdvals_rule(g: Tensor, x: Tensor) -> Tensor:
    left, _, right = singular_vectors(x)
    return scaled_columns(left, g) @ right


SVD = Decomposition(
    "svd", lambda x, full, is_lenient: _handles("svd", x, full_matrices=full), _svd_rule
)
SVDVALS = Primitive(
    "svdvals", lambda x: _handles("svdvals", x)[0], Vjp(_svdvals_rule, X), takes_complex=True
)

# ---- Pseudo-inverses. Their rules hold the rank fixed. ----


def significant(values: Tensor, rtol: Operand) -> Tensor:
    """Which singular values exceed rtol times the largest."""
    if not is_number(rtol):
        rtol = to_tensor(rtol, device=values.device).unsqueeze(-1)
    return values > values[..., :1] * rtol


def _pseudo_factors(x: Tensor, rtol: Operand) -> tuple[Tensor, Tensor]:
    """Their product is the pseudo-inverse."""
    left, values, right = singular_vectors(x)
    inverses = values.reciprocal().where(significant(values, rtol), 0)
    return scaled_columns(adjoint(right), inverses), adjoint(left)


def _pinv(x: Tensor, rtol: Operand) -> Tensor:
    first, second = _pseudo_factors(x, rtol)
    return first @ second


def _pinv_rule(g: Tensor, x: Tensor, out: Tensor) -> Tensor:
    """No product is a square of the longer side."""
    if x.shape[-2] < x.shape[-1]:
        return _pinv_rule(g.mT, x.mT, out.mT).mT
    by_range = adjoint(g) @ (out @ adjoint(out))
    by_rows = out @ adjoint(g)
    inner = by_rows - by_rows @ (out @ x) - g @ adjoint(out)
    return by_range - x @ (out @ by_range) + adjoint(out) @ inner


PINV = Primitive(
    "pinv",
    on_tensors(_pinv),
    Vjp(lambda g, x, out, rtol: _pinv_rule(g, conjugate(x), conjugate(out)), X, OUT),
    takes_complex=True,
)


def _shortest(a: Tensor, b: Tensor, rtol: float) -> Tensor:
    """pinv(a) @ b. Forming the pseudo-inverse would leave a residual as large as its rounding."""
    first, second = _pseudo_factors(a, rtol)
    return first @ (second @ b)


def _shortest_by_matrix(g: Tensor, a: Tensor, b: Tensor, rtol: float) -> Tensor:
    return _pinv_rule(g @ b.mT, conjugate(a), apply(PINV, (conjugate(a),), rtol))


SHORTEST: Primitive = Primitive(
    "lstsq",
    on_tensors(_shortest),
    Vjp(_shortest_by_matrix, X, Y),
    Vjp(lambda g, a, rtol: apply(SHORTEST, (a.mT, g), rtol), X),
    takes_complex=True,
)
