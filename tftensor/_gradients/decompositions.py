"""Gradients of what LAPACK computes. Those of symmetric matrices are symmetric, as in PyTorch."""

import numpy as np

from .._functions.delegation import in_numpy
from .._tensor.tensor import Tensor
from .rules import Shape, rule


def _solved(a: Tensor, b: Tensor) -> Tensor:
    return in_numpy(np.linalg.solve, a, b)[0]


def _log_determinant(g: Tensor, x: Tensor) -> Tensor:
    return g[..., None, None] * in_numpy(np.linalg.inv, x)[0].mT


def _solve_by_right_side(g: Tensor, x: Tensor, x2_shape: Shape) -> Tensor:
    is_vector = len(x2_shape) == 1
    return _solved(x.mT, g.unsqueeze(-1)).squeeze(-1) if is_vector else _solved(x.mT, g)


def _solve_by_matrix(g: Tensor, x: Tensor, x2_shape: Shape, out: Tensor) -> Tensor:
    if len(x2_shape) == 1:
        g, out = g.unsqueeze(-1), out.unsqueeze(-1)
    return -_solved(x.mT, g) @ out.mT


def _cholesky(g: Tensor, out: Tensor, upper: bool) -> Tensor:
    g, lower = (g.mT, out.mT) if upper else (g, out)
    middle = (lower.mT @ g.tril()).tril()
    middle = (middle + middle.tril(-1).mT) * 0.5
    return _solved(lower.mT, _solved(lower.mT, middle).mT)


def _eigenvalues(g: Tensor, x: Tensor) -> Tensor:
    _, vectors = in_numpy(np.linalg.eigh, x)
    return (vectors * g.unsqueeze(-2)) @ vectors.mT


def _singular_values(g: Tensor, x: Tensor) -> Tensor:
    left, _, right = in_numpy(np.linalg.svd, x, full_matrices=False)
    return (left * g.unsqueeze(-2)) @ right


rule("inv", x=lambda g, out: -(out.mT @ g @ out.mT))
rule("det", x=lambda g, x, out: _log_determinant(g * out, x))
rule("slogdet", x=_log_determinant)
rule("solve", x=_solve_by_matrix, x2=_solve_by_right_side)
rule("cholesky", x=_cholesky)
rule("eigvalsh", x=_eigenvalues)
rule("svdvals", x=_singular_values)
