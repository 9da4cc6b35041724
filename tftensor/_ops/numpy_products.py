"""NumPy's other products, and its averages and covariances, with its arguments."""

from __future__ import annotations

import math
from typing import Any, SupportsIndex

from .._base import Tensor
from .._native import numerical
from .._native.calls import Layout
from .._native.marshal import DtypeLike, ShapeLike
from ..autograd._primitive import LAYOUT, Primitive, Vjp, X, Y, apply
from ..errors import ShapeError
from . import contractions, reductions, splitting
from .arguments import resolve_axes, resolve_axis
from .copies import copied_to
from .data_types import result_type
from .joining import concat, stack
from .operands import Operand, as_real, as_tensor, as_tensors, half_as_float32, narrowed, widened

__all__ = [
    "average", "corrcoef", "cov", "cross", "inner", "kron", "outer", "ptp", "trace", "vdot",
]  # fmt: skip

# ---- Products ----


def outer(a: Operand, b: Operand, out: Tensor | None = None) -> Tensor:
    """The matrix of each element of a times each of b, both being flattened."""
    x, y = as_tensors(a, b)
    return copied_to(out, x.flatten()[:, None] * y.flatten(), "outer")


def inner(a: Operand, b: Operand, /) -> Tensor:
    """Sums of products over the last axis of each."""
    x, y = as_tensors(a, b)
    return contractions.tensordot(x, y, ([-1], [-1])) if x.ndim and y.ndim else x * y


def vdot(a: Operand, b: Operand, /) -> Tensor:
    """The sum of conj(a) * b, both being flattened."""
    x, y = as_tensors(a, b)
    return contractions.dot(_conjugate(x.flatten()), y.flatten())


def _conjugate(x: Tensor) -> Tensor:
    return x.conj() if x.dtype.kind == "c" else x


def cross(a: Operand, b: Operand, *, axis: SupportsIndex = -1) -> Tensor:
    """The cross product along an axis of size 3. The other axes broadcast.

    >>> tft.cross([1, 0, 0], [0, 1, 0]).tolist()
    [0, 0, 1]
    """
    x, y = as_tensors(a, b)
    if any(each.shape[resolve_axis("cross", axis, each.ndim)] != 3 for each in (x, y)):
        raise ShapeError(f"cross: axis {axis} of shapes {x.shape} and {y.shape} must have size 3")
    u, v = half_as_float32(x).unbind(axis), half_as_float32(y).unbind(axis)
    parts = [u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return narrowed(stack(parts, axis), x, y)


def trace(
    a: Operand, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1,
    dtype: DtypeLike | None = None,
) -> Tensor:  # fmt: skip
    """The sum of a diagonal of two axes."""
    return splitting.diagonal(as_tensor(a), offset, axis1, axis2).sum(-1, dtype=dtype)


def _summed_over_partner(terms: Tensor, own: Layout, is_first: bool) -> Tensor:
    """One axis at a time, which keeps the rank within its limit."""
    if terms.numel() == 0:
        return terms.new_zeros(own.shape)
    total = terms.shape
    dims = (1,) * (len(total) - len(own.shape)) + tuple(own.shape)
    for axis, size in enumerate(dims):
        pair = (size, total[axis] // size) if is_first else (total[axis] // size, size)
        terms = terms.reshape(math.prod(dims[:axis]), *pair, -1).sum(2 if is_first else 1)
    return terms.reshape(own.shape)


def _by_first(g: Tensor, own: Layout, b: Tensor) -> Tensor:
    return _summed_over_partner(g * kron(g.new_ones(own.shape), b), own, True)


def _by_second(g: Tensor, own: Layout, a: Tensor) -> Tensor:
    return _summed_over_partner(g * kron(a, g.new_ones(own.shape)), own, False)


_KRON = Primitive(
    "kron",
    numerical.kron,
    Vjp(_by_first, LAYOUT, Y),
    Vjp(_by_second, LAYOUT, X),
    takes_complex=True,
)


def kron(a: Operand, b: Operand) -> Tensor:
    """The Kronecker product: b, scaled by each element of a, as a block in that element's place.

    >>> tft.kron([1, 10], [2, 3]).tolist()
    [2, 3, 20, 30]
    """
    return apply(_KRON, as_tensors(a, b))


# ---- Statistics ----


def ptp(a: Operand, axis: ShapeLike | None = None, *, keepdims: bool = False) -> Tensor:
    """The largest value less the smallest, along some axes or all."""
    x = as_tensor(a)
    return reductions.max(x, axis, keepdims) - reductions.min(x, axis, keepdims)


def average(
    a: Operand, axis: ShapeLike | None = None, weights: Operand | None = None,
    returned: bool = False, *, keepdims: bool = False,
) -> Any:  # fmt: skip
    """The mean, with weights of a's shape or of that of the axes. `returned` adds their sum.

    Weights whose sum is 0 give NaN or an infinity.

    >>> tft.average([1.0, 5.0], weights=[3, 1]).item()
    2.0
    """
    x = as_tensor(a, weights)
    axes = resolve_axes("average", axis, x.ndim)
    if weights is None:
        mean = x.mean(axes, keepdims)
        count = math.prod(x.shape[each] for each in axes)
        return (mean, mean.new_full(mean.shape, count)) if returned else mean
    w = as_tensor(weights, x).to(device=x.device)
    if w.shape != x.shape:
        if axis is None or w.shape != tuple(x.shape[each] for each in axes):
            raise ShapeError(f"average: weights of shape {w.shape} for axis {axis} of {x.shape}")
        w = w[(..., *[None] * (x.ndim - w.ndim))].movedim(range(len(axes)), axes)
    dtype = result_type(x, w, 0.0)
    x, w = (half_as_float32(each.astype(dtype, copy=False)) for each in (x, w))
    total = w.sum(axes, keepdims)
    mean = ((x * w).sum(axes, keepdims) / total).astype(dtype, copy=False)
    return (mean, total.expand(mean.shape).astype(dtype)) if returned else mean


def _cov_rule(g: Tensor, x: Tensor, correction: float) -> Tensor:
    centred = _conjugate(x - x.mean(1, True))  # which undoes what a rule's operands undergo
    return (g + _conjugate(g).mT) @ centred / max(x.shape[1] - correction, 0.0)


_COV = Primitive("cov", numerical.cov, Vjp(_cov_rule, X), takes_complex=True)


def _variables(name: str, given: list[Any], rowvar: bool) -> Tensor:
    """A row for each."""
    parts = as_tensors(*(each for each in given if each is not None))
    if any(part.ndim > 2 for part in parts):
        raise ShapeError(f"{name}: needs vectors or matrices, not {[x.shape for x in parts]}")
    rows = [x.flatten()[None] if x.ndim < 2 else x if rowvar else x.mT for x in parts]
    return concat(rows) if len(rows) > 1 else rows[0]


def _weighted_cov(rows: Tensor, correction: float, fweights: Any, aweights: Any) -> Tensor:
    x = widened(rows)
    often, trust = (
        x.real.new_ones(x.shape[1]) if given is None else as_tensor(given, x).to(x.real)
        for given in (fweights, aweights)
    )
    if not often.shape == trust.shape == x.shape[1:]:
        raise ShapeError(f"cov: needs a weight for each of the {x.shape[1]} observations")
    w = often * trust
    total = w.sum()
    centred = x - (x * w).sum(1, True) / total
    freedom = (total - correction * (w * trust).sum() / total).maximum(0)
    return narrowed((centred * w) @ _conjugate(centred).mT / freedom, rows)


def cov(
    m: Operand, y: Operand | None = None, rowvar: bool = True, bias: bool = False,
    ddof: float | None = None, fweights: Operand | None = None, aweights: Operand | None = None,
) -> Tensor:  # fmt: skip
    """The covariances of the rows of m and y, or without `rowvar` of their columns.

    The divisor is the count less `ddof`, which is 1, or 0 with `bias`. An observation may have
    weights for its frequency and its reliability, which must not be negative.

    >>> tft.cov([[0, 1, 2], [4, 2, 0]]).tolist()
    [[1.0, -2.0], [-2.0, 4.0]]
    """
    rows = _variables("cov", [m, y], rowvar)
    correction = as_real((not bias) if ddof is None else ddof, "cov", "ddof")
    if fweights is None and aweights is None:
        return apply(_COV, (rows,), correction).squeeze()
    return _weighted_cov(rows, correction, fweights, aweights).squeeze()


def corrcoef(x: Operand, y: Operand | None = None, rowvar: bool = True) -> Tensor:
    """Pearson's correlations of the variables, which are given as for `cov`."""
    rows = _variables("corrcoef", [x, y], rowvar)
    covariances = apply(_COV, (half_as_float32(rows),), 1.0)
    deviations = covariances.diagonal().real.sqrt()
    made = covariances / deviations[:, None] / deviations
    return narrowed(made if made.dtype.kind == "c" else made.clip(-1, 1), rows).squeeze()
