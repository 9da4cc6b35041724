"""The primitives of determinants, whose gradients exist for singular matrices too."""

from __future__ import annotations

import functools
import math

from .._base import Tensor
from .._native import linalg as native
from ..autograd._decomposition import Decomposition
from ..autograd._primitive import OUT, Primitive, Vjp, X, apply, is_recorded
from .creation import arange
from .data_types import finfo
from .lapack import SVDVALS, scaled_columns, singular_vectors
from .reductions import products_of_others
from .solvers import INV, Gradients, adjoint, conjugate, or_zeros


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
    left, values, right = singular_vectors(x)
    sign = apply(DET, (left @ right,)).sign()[..., None, None]
    return sign * conjugate(scaled_columns(left, products_of_others(values, (-1,))) @ right)


def _det_rule(g: Tensor, x: Tensor, out: Tensor) -> Tensor:
    return g[..., None, None] * _cofactors(x, out)


def _slogdet_rule(gradients: Gradients, x: Tensor, sign: Tensor, size: Tensor) -> Tensor:
    by_sign, g = gradients[0], or_zeros(gradients[1], size)
    if by_sign is not None:
        g = g + 1j * (by_sign * sign.conj()).imag
    return g[..., None, None] * adjoint(apply(INV, (x,)))


DET = Primitive("det", native.det, Vjp(_det_rule, X, OUT), takes_complex=True)
SLOGDET = Decomposition("slogdet", functools.partial(native.pair, "slogdet"), _slogdet_rule)
