"""Elements chosen by their order along an axis, with PyTorch's rules for ties."""

from __future__ import annotations

from .. import dtypes
from .._base import Tensor
from ..autograd._primitive import is_recorded
from ..errors import ShapeError
from . import reductions
from .arguments import along, resolve_axis
from .creation import arange
from .joining import concat
from .selection import take_along_axis
from .sorting import SortResult, argsort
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


def median_of_numbers(x: Tensor, dim: int, keep: bool) -> SortResult:
    """The same without the NaNs, unless there is nothing else."""
    if x.ndim == 0 or x.numel() == 0:
        return median_along(x, dim, keep)
    middle = (reductions.sum(~x.isnan(), dim, True) - 1).clip(0) // 2
    return at_positions(x, take_along_axis(argsort(x, axis=dim), middle, dim), dim, keep)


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
