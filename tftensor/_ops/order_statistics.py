"""Elements chosen by their order along an axis, with PyTorch's rules for ties."""

from __future__ import annotations

import math
from typing import Any

from .. import dtypes
from .._base import Tensor
from ..autograd._primitive import is_recorded
from ..errors import ShapeError
from . import reductions
from .arguments import along, resolve_axis
from .creation import arange
from .formulas import lerp
from .joining import concat
from .selection import take_along_axis
from .sorting import SortResult, argsort, sort
from .ternary import where


def at_positions(x: Tensor, indices: Tensor, axis: int, keep: bool) -> SortResult:
    """`indices` has kept the axis, at size 1."""
    values = take_along_axis(x, indices, axis)
    return SortResult(*[each if keep else each.squeeze(axis) for each in (values, indices)])


def extreme_along(x: Tensor, dim: int, keep: bool, largest: bool) -> SortResult:
    """The gradient goes to the first of any ties alone."""
    if x.ndim == 0:
        return extreme_along(x[None], dim, False, largest)
    value, position = (
        (reductions.max, reductions.argmax) if largest else (reductions.min, reductions.argmin)
    )
    if is_recorded(x):
        return at_positions(x, position(x, dim, True), dim, keep)
    return SortResult(value(x, dim, keep), position(x, dim, keep))


def median_along(x: Tensor, dim: int, keep: bool) -> SortResult:
    """The lower of two middle elements, or the first NaN."""
    if x.ndim == 0:
        return median_along(x[None], dim, False)
    axis = resolve_axis("median", dim, x.ndim)
    if x.shape[axis] == 0:
        raise ShapeError(f"median: axis {axis} of shape {x.shape} is empty")
    middle = x.detach().kthvalue((x.shape[axis] + 1) // 2, axis, True).indices
    nan = x.isnan()
    return at_positions(x, where(nan.any(axis, True), nan.argmax(axis, True), middle), axis, keep)


def _positions_along(x: Tensor, axis: int) -> Tensor:
    return arange(x.shape[axis], device=x.device)[(..., *[None] * (x.ndim - 1 - axis))]


def running_extreme(x: Tensor, dim: int, largest: bool) -> SortResult:
    """For each position the extreme so far: the last of any ties, and NaN once there is one."""
    axis, best, span = resolve_axis("cummax" if largest else "cummin", dim, x.ndim), x.detach(), 1
    indices = x.new_empty(x.shape, dtype=dtypes.int64).copy_(_positions_along(x, axis))
    while span < x.shape[axis]:  # each round looks twice as far back
        head, earlier, later = (
            along(axis, s) for s in (slice(span), slice(-span), slice(span, None))
        )
        stays = (best[later] >= best[earlier] if largest else best[later] <= best[earlier]) | best[
            later
        ].isnan()
        best, indices = (
            concat([each[head], where(stays, each[later], each[earlier])], axis)
            for each in (best, indices)
        )
        span *= 2
    return at_positions(x, indices, axis, True)


def most_common(x: Tensor, dim: int, keep: bool) -> SortResult:
    """The least of the most frequent values, at its last position."""
    axis = resolve_axis("mode", dim, x.ndim)
    order = argsort(x, axis=axis)
    values, turns = take_along_axis(x.detach(), order, axis), _positions_along(x, axis)
    starts = running_extreme(where(values != values.roll(1, axis), turns, 0), axis, True).values
    return at_positions(
        x, take_along_axis(order, (turns - starts).argmax(axis, True), axis), axis, keep
    )


def quantiles(x: Tensor, q: Any, dim: int | None, keep: bool, interpolation: str) -> Tensor:
    """With the axis of q first, if it has one."""
    if x.dtype.kind != "f" or x.numel() == 0:
        raise ValueError(f"quantile: needs some floats, not {x.dtype} of shape {x.shape}")
    shares = q.to(x) if isinstance(q, Tensor) else x.new_tensor(q)
    if shares.ndim > 1 or not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("quantile: q must be a number or a vector, from 0 to 1")
    rows = sort(x.flatten() if dim is None else x.movedim(dim, -1))
    ranks = shares.double().reshape(-1) * (rows.shape[-1] - 1)
    low, high = ranks.floor(), ranks.ceil()
    ends = {
        "linear": (low, high),
        "midpoint": (low, high),
        "lower": (low, low),
        "higher": (high, high),
        "nearest": (ranks.round(),) * 2,
    }
    if interpolation not in ends:
        raise ValueError(f"quantile: interpolation must be one of {[*ends]}, not {interpolation!r}")
    below, above = (rows[..., end.long()] for end in ends[interpolation])
    if interpolation in ("linear", "midpoint"):
        below = lerp(below, above, (ranks - low).to(x) if interpolation == "linear" else 0.5)
    found = where(rows[..., -1:].isnan(), math.nan, below).movedim(-1, 0)
    if keep:
        found = found.reshape(
            -1, *[1 if dim is None or i == dim % x.ndim else n for i, n in enumerate(x.shape)]
        )
    return found if shares.ndim else found[0]
