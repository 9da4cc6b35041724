"""The primitives that LAPACK computes. The gradients of symmetric matrices are symmetric.

A matrix that is not finite gives NaN throughout. It never reaches LAPACK, which may not return.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import Tensor
from ..autograd._primitive import OUT, Primitive, Vjp, X, apply, is_recorded, on_tensors
from .creation import arange
from .data_types import finfo
from .delegation import in_numpy
from .joining import concat
from .reductions import products_of_others

Array = np.ndarray[Any, Any]

_READ_ONE_TRIANGLE = (np.linalg.cholesky, np.linalg.eigh, np.linalg.eigvalsh)


def _spoiled(part: Array, is_bad: Array) -> Array:
    return np.where(is_bad.reshape(is_bad.shape + (1,) * (part.ndim - is_bad.ndim)), np.nan, part)


def in_lapack(routine: Callable[..., Any], x: Tensor, **options: Any) -> list[Tensor]:
    """The results of one of `np.linalg`'s routines of a matrix."""

    @functools.wraps(routine)
    def of_finite(a: Array, **options: Any) -> Any:
        is_finite = np.isfinite(a)
        if is_finite.all():
            return routine(a, **options)
        if routine in _READ_ONE_TRIANGLE:
            is_finite = ~(np.triu if options.get("upper") else np.tril)(~is_finite)
        is_bad: Any = ~is_finite.all((-2, -1))
        identity = np.eye(*a.shape[-2:], dtype=a.dtype)
        made = routine(np.where(is_bad[..., None, None], identity, a), **options)
        parts = made if isinstance(made, tuple) else (made,)
        return tuple(_spoiled(np.asarray(part), is_bad) for part in parts)

    return in_numpy(of_finite, x, **options)


def _primitive(name: str, vjp: Vjp, part: int = 0) -> Primitive:
    return Primitive(name, on_tensors(lambda x: in_lapack(getattr(np.linalg, name), x)[part]), vjp)


def _scaled_columns(matrices: Tensor, factors: Tensor) -> Tensor:
    return matrices * factors.unsqueeze(-2)


# ---- Systems of equations ----


@functools.wraps(np.linalg.solve)
def _solve_finite(a: Array, b: Array) -> Array:
    """Each column of b is a system of its own."""
    if np.isfinite(a).all() and np.isfinite(b).all():
        return np.linalg.solve(a, b)
    is_good: Any = np.isfinite(a).all((-2, -1), keepdims=True)
    solved = np.linalg.solve(np.where(is_good, a, np.eye(a.shape[-1], dtype=a.dtype)), b)
    if b.ndim == 1:
        return np.where(is_good[..., 0] & np.isfinite(b).all(), solved, np.nan)
    return np.where(is_good & np.isfinite(b).all(-2, keepdims=True), solved, np.nan)


def solved(a: Tensor, b: Tensor) -> Tensor:
    return apply(_SOLVE, (a, b), b.ndim == 1)


def _solve_by_right_side(g: Tensor, a: Tensor, is_vector: bool) -> Tensor:
    return solved(a.mT, g.unsqueeze(-1)).squeeze(-1) if is_vector else solved(a.mT, g)


def _solve_by_matrix(g: Tensor, a: Tensor, out: Tensor, is_vector: bool) -> Tensor:
    if is_vector:
        g, out = g.unsqueeze(-1), out.unsqueeze(-1)
    return -solved(a.mT, g) @ out.mT


_SOLVE = Primitive(
    "solve",
    on_tensors(lambda a, b, is_vector: in_numpy(_solve_finite, a, b)[0]),
    Vjp(_solve_by_matrix, X, OUT),
    Vjp(_solve_by_right_side, X),
)
INV = _primitive("inv", Vjp(lambda g, out: -(out.mT @ g @ out.mT), OUT))


def _cholesky_rule(g: Tensor, out: Tensor, upper: bool) -> Tensor:
    g, lower = (g.mT, out.mT) if upper else (g, out)
    middle = (lower.mT @ g.tril()).tril()
    middle = (middle + middle.tril(-1).mT) * 0.5
    return solved(lower.mT, solved(lower.mT, middle).mT)


CHOLESKY = Primitive(
    "cholesky",
    on_tensors(lambda x, upper: in_lapack(np.linalg.cholesky, x, upper=upper)[0]),
    Vjp(_cholesky_rule, OUT),
)

# ---- Determinants ----


def _cofactors_from_minors(x: Tensor) -> Tensor:
    """It takes n**4 elements, but can be differentiated at any matrix."""
    n = x.shape[-1]
    positions, rest = arange(n, device=x.device), arange(n - 1, device=x.device)
    others = rest + (rest >= positions.unsqueeze(-1))
    batch = x.reshape(math.prod(x.shape[:-2]), n, n)
    minors = apply(DET, (batch[:, others[:, None, :, None], others[None, :, None, :]],))
    return minors.reshape(x.shape) * (1 - (positions + positions.unsqueeze(-1)) % 2 * 2)


def _cofactors(x: Tensor, determinants: Tensor) -> Tensor:
    limits = finfo(x)
    if is_recorded(x) and x.numel():  # the derivative of an inverse cancels near a singular matrix
        values = apply(SVDVALS, (x.detach(),))
        if (values[..., -1] <= values[..., 0] * math.sqrt(limits.eps)).any():
            return _cofactors_from_minors(x)
    sizes = determinants.detach().abs()
    if ((sizes >= limits.tiny) & (sizes < math.inf)).all():
        return determinants[..., None, None] * apply(INV, (x,)).mT
    if is_recorded(x):
        return _cofactors_from_minors(x)
    left, values, right = in_lapack(np.linalg.svd, x)
    sign = apply(DET, (left @ right,)).sign().unsqueeze(-1)
    return _scaled_columns(left, sign * products_of_others(values, (-1,))) @ right


DET = _primitive("det", Vjp(lambda g, x, out: g[..., None, None] * _cofactors(x, out), X, OUT))
LOG_DET = _primitive(
    "slogdet", Vjp(lambda g, x: g[..., None, None] * apply(INV, (x,)).mT, X), part=1
)

# ---- Spectra ----


def _eigenvectors_rule(g: Tensor, x: Tensor, vectors: Tensor) -> Tensor:
    """Vectors of one eigenvalue may turn among themselves, which the rules below do not notice."""
    values = apply(EIGVALSH, (x,))
    gaps = values.unsqueeze(-2) - values.unsqueeze(-1)
    turns = (vectors.mT @ g) / gaps.where(gaps != 0.0, math.inf)
    return vectors @ ((turns + turns.mT) * 0.5) @ vectors.mT


def _eigenvalues_rule(g: Tensor, x: Tensor) -> Tensor:
    vectors = apply(_EIGENVECTORS, (x,))
    return _scaled_columns(vectors, g) @ vectors.mT


def _singular_values_rule(g: Tensor, x: Tensor) -> Tensor:
    """To be recorded, the singular vectors come from the eigenvectors of [[0, x], [x.T, 0]]."""
    if not is_recorded(x):
        left, _, right = in_lapack(np.linalg.svd, x, full_matrices=False)
        return _scaled_columns(left, g) @ right
    *batch, rows, columns = x.shape
    top = concat([x.new_zeros(*batch, rows, rows), x], -1)
    bottom = concat([x.mT, x.new_zeros(*batch, columns, columns)], -1)
    vectors = apply(_EIGENVECTORS, (concat([top, bottom], -2),)).flip(-1)[..., : g.shape[-1]]
    return _scaled_columns(vectors[..., :rows, :], g * 2.0) @ vectors[..., rows:, :].mT


_EIGENVECTORS = _primitive("eigh", Vjp(_eigenvectors_rule, X, OUT), part=1)
EIGVALSH = _primitive("eigvalsh", Vjp(_eigenvalues_rule, X))
SVDVALS = _primitive("svdvals", Vjp(_singular_values_rule, X))
