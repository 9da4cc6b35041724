"""Differentiable draws from gamma distributions of rate 1.

They are logarithms in float64, since at a small concentration the draws themselves underflow.
"""

from __future__ import annotations

import math

from .._ops.ternary import where
from .._ops.variates import gamma
from .._tensor import Tensor
from ..autograd._modes import is_grad_enabled
from ..dtypes import float64
from ._continuous import open_uniform

_SERIES_LIMIT = 1000.0  # of the concentration; from there on the approximation is within 1e-4


def _draw(concentration: Tensor) -> Tensor:
    """A draw for a concentration that is 1 higher, scaled down. An invalid one gives NaN."""
    is_valid = concentration.isfinite() & (concentration >= 0)
    higher = gamma(where(is_valid, concentration + 1, 1.0), None, float64).log()
    shrinkage = open_uniform(higher, higher.shape).log() / concentration
    return where(is_valid, higher + shrinkage, math.nan)


def _slope_by_series(concentration: Tensor, log_draw: Tensor) -> Tensor:
    """The series of the incomplete gamma function, differentiated term by term."""
    draw, term, order = log_draw.exp(), concentration.reciprocal(), concentration + 1
    excess = order.digamma() - log_draw
    total = term * excess
    while (term > 1e-13).any():
        term, excess, order = term * draw / order, excess + order.reciprocal(), order + 1
        total = total + term * excess
    return total


def slope_of_log_draw(concentration: Tensor, log_draw: Tensor) -> Tensor:
    """How the logarithm moves with the concentration, while its quantile stays the same."""
    is_small = concentration < _SERIES_LIMIT
    exact = _slope_by_series(where(is_small, concentration, 1.0), where(is_small, log_draw, 0.0))
    # By Wilson and Hilferty, this cube root is nearly normal.
    root = ((log_draw - concentration.log()) / 3).exp()
    approximate = (1 + 1.5 * (1 - root + 1 / (9 * concentration)) / root) / concentration
    return where(is_small, exact, approximate)


def log_gamma_draws(concentration: Tensor) -> Tensor:
    wide = concentration.double()
    fixed = wide.detach()
    log_draw = _draw(fixed)
    if wide.requires_grad and is_grad_enabled():
        return log_draw + (wide - fixed) * slope_of_log_draw(fixed, log_draw)
    return log_draw
