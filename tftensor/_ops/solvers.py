"""The primitives of libtensor's solvers and factorisations.

The gradients of Hermitian matrices are Hermitian. A `Vjp` is handed complex values conjugated, and
the rule of a `Decomposition` is handed them as they are.
"""

from __future__ import annotations

import functools

from .._base import Tensor, result
from .._native import linalg as native
from .._native.handle import Handle
from ..autograd._decomposition import Decomposition, decompose
from ..autograd._primitive import OUT, Primitive, Vjp, X, apply, is_recorded
from .creation import eye
from .joining import concat
from .selection import take_along_axis

Gradients = list[Tensor | None]

# Of a triangular matrix: whether it is upper, and whether its diagonal is taken as ones.
Triangle = tuple[bool, bool]
LOWER, UPPER, UNIT_LOWER = (False, False), (True, False), (False, True)


def conjugate(x: Tensor) -> Tensor:
    return x.conj() if x.dtype.kind == "c" else x


def adjoint(x: Tensor) -> Tensor:
    return conjugate(x).mT


def identity_like(x: Tensor) -> Tensor:
    return eye(x.shape[-2], x.shape[-1], dtype=x.dtype, device=x.device)


def or_zeros(g: Tensor | None, out: Tensor) -> Tensor:
    return out.new_zeros(out.shape) if g is None else g


def without_extra_columns(name: str, g: Tensor, count: int) -> Tensor:
    """For the gradient of a basis that was completed, in one of many ways, to a square."""
    if g.shape[-1] > count and g[..., count:].any():
        raise RuntimeError(
            f"{name}: the vectors that only complete a basis are not unique, and have no gradient"
        )
    return g[..., :count]


# ---- Systems of equations ----


def solved(a: Tensor, b: Tensor, triangle: Triangle | None = None) -> Tensor:
    if not triangle and a._node is b._node is a._aliases.node is b._aliases.node is None:
        return result(native.solve(a._handle, b._handle), a)
    return apply(_SOLVE, (a, b), triangle, b.ndim == 1)


def _solved_by_transpose(a: Tensor, b: Tensor, triangle: Triangle | None) -> Tensor:
    return solved(a.mT, b, triangle and (not triangle[0], triangle[1]))


def _over_adjoint(b: Tensor, a: Tensor, triangle: Triangle) -> Tensor:
    """b times the inverse of a's adjoint."""
    return adjoint(solved(a, adjoint(b), triangle))


def _solve(a: Handle, b: Handle, triangle: Triangle | None, is_vector: bool) -> Handle:
    return native.solve(a, b) if triangle is None else native.solve_triangular(a, b, *triangle)


def _solve_by_right_side(
    g: Tensor, a: Tensor, triangle: Triangle | None, is_vector: bool
) -> Tensor:
    found = _solved_by_transpose(a, g.unsqueeze(-1) if is_vector else g, triangle)
    return found.squeeze(-1) if is_vector else found


def _solve_by_matrix(
    g: Tensor, a: Tensor, out: Tensor, triangle: Triangle | None, is_vector: bool
) -> Tensor:
    if is_vector:
        g, out = g.unsqueeze(-1), out.unsqueeze(-1)
    found = -_solved_by_transpose(a, g, triangle) @ out.mT
    if triangle is None:
        return found
    upper, skipped = triangle[0], int(triangle[1])
    return found.triu(skipped) if upper else found.tril(-skipped)


_SOLVE = Primitive(
    "solve", _solve, Vjp(_solve_by_matrix, X, OUT), Vjp(_solve_by_right_side, X), takes_complex=True
)
INV = Primitive(
    "inv", native.inv, Vjp(lambda g, out: -(out.mT @ g @ out.mT), OUT), takes_complex=True
)

# ---- Factorisations ----


def _hermitian_from_upper(x: Tensor) -> Tensor:
    above = x.triu(1)
    return above + adjoint(above) + identity_like(x) * x.real


def _cholesky_rule(g: Tensor, out: Tensor, upper: bool) -> Tensor:
    g, factor = (g, conjugate(out)) if upper else (adjoint(g), out.mT)
    middle = _hermitian_from_upper(g.triu() @ adjoint(factor)) * 0.5
    return solved(factor, adjoint(solved(factor, middle, UPPER)), UPPER)


CHOLESKY = Primitive("cholesky", native.cholesky, Vjp(_cholesky_rule, OUT), takes_complex=True)


def _qr_rule(gradients: Gradients, x: Tensor, q: Tensor, r: Tensor, complete: bool) -> Tensor:
    """Of a wide matrix, the columns past the square are Q times theirs in R."""
    count = min(x.shape[-2:])
    by_q = without_extra_columns("qr", or_zeros(gradients[0], q), count)
    q, r, by_r = q[..., :count], r[..., :count, :], or_zeros(gradients[1], r)[..., :count, :]
    is_wide, by_rest = x.shape[-1] > count, by_r[..., count:]
    if is_wide:
        by_q = by_q + x[..., count:] @ adjoint(by_rest)
    r, by_r = r[..., :count], by_r[..., :count]
    middle = _hermitian_from_upper(by_r @ adjoint(r) - adjoint(q) @ by_q)
    found = _over_adjoint(by_q + q @ middle, r, UPPER)
    return concat([found, q @ by_rest], -1) if is_wide else found


QR = Decomposition("qr", functools.partial(native.pair, "qr"), _qr_rule)


def triangle_of_qr(x: Tensor) -> Tensor:
    """Q takes half of the time, and only the gradient needs it."""
    return (
        decompose(QR, x, False)[1] if is_recorded(x) else result(native.qr_triangle(x._handle), x)
    )


def row_order(pivots: Tensor, rows: int) -> Tensor:
    """For each row of L @ U, the row of the matrix that it equals."""
    return result(native.lu_order(pivots._handle, rows), pivots)


def rows_at(x: Tensor, order: Tensor) -> Tensor:
    """The batches of the two broadcast."""
    x, order = x[(None,) * (order.ndim + 1 - x.ndim)], order[..., None]
    return take_along_axis(x, order[(None,) * (x.ndim - order.ndim)], axis=-2)


def _lu_rule(gradients: Gradients, x: Tensor, factors: Tensor, pivots: Tensor) -> Tensor:
    """What is right of the leading square was solved with its L, and what is below with its U."""
    g, count = or_zeros(gradients[0], factors), min(x.shape[-2:])
    square, by_square = factors[..., :count, :count], g[..., :count, :count]
    is_wide = x.shape[-1] > count
    if is_wide:
        rest = _solved_by_transpose(conjugate(square), g[..., count:], UNIT_LOWER)
        by_square = by_square - (rest @ adjoint(factors[..., count:])).tril(-1)
    else:
        rest = _over_adjoint(g[..., count:, :], square, UPPER)
        by_square = by_square - (adjoint(factors[..., count:, :]) @ rest).triu()
    lower = square.tril(-1) + identity_like(square)
    middle = (adjoint(lower) @ by_square.tril(-1)).tril(-1)
    middle = middle + (by_square.triu() @ adjoint(square.triu())).triu()
    found = _over_adjoint(
        _solved_by_transpose(conjugate(square), middle, UNIT_LOWER), square, UPPER
    )
    order = row_order(pivots, x.shape[-2])
    return rows_at(concat([found, rest], -1 if is_wide else -2), order.argsort(-1))


LU = Decomposition("lu_factor", functools.partial(native.pair, "lu_factor"), _lu_rule)
