"""Reductions and running totals that pass over NaN, with NumPy's arguments."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, SupportsIndex

from .._base import Tensor
from .._capturing import holds
from .._native import statistics
from .._native.handle import Handle
from .._native.marshal import DtypeLike, ShapeLike, as_axes, c_axes, c_flag
from ..autograd._primitive import OUT, Primitive, Vjp, X, apply
from . import reductions, scans
from .copies import copied_to
from .operands import Operand, as_tensor, narrowed, widened
from .reductions import Axes, kept
from .ternary import where

__all__ = [
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod",
    "nanstd", "nansum", "nanvar",
]  # fmt: skip


def _shared_among(chosen: Tensor, g: Tensor, axes: Axes) -> Tensor:
    count = reductions.sum(chosen, axes, True).clip(1)
    return where(chosen, kept(g, chosen.shape, axes) / count, 0.0)


def _primitive(call: Callable[..., Handle], name: str, vjp: Vjp) -> Primitive:
    return Primitive(name, lambda x, axes, keep: call(x, *c_axes(axes), keep), vjp)


_TO_NUMBERS = Vjp(lambda g, x, axes, _: where(x.isnan(), 0.0, kept(g, x.shape, axes)), X)
_AMONG_NUMBERS = Vjp(lambda g, x, axes, _: _shared_among(~x.isnan(), g, axes), X)
_AMONG_TIES = Vjp(
    lambda g, x, out, axes, _: _shared_among(x == kept(out, x.shape, axes), g, axes), X, OUT
)
_SUM = _primitive(statistics.nansum, "nansum", _TO_NUMBERS)
_MEAN = _primitive(statistics.nanmean, "nanmean", _AMONG_NUMBERS)
_MAX = _primitive(statistics.nanmax, "nanmax", _AMONG_TIES)
_MIN = _primitive(statistics.nanmin, "nanmin", _AMONG_TIES)


def _reduce(op: Primitive, x: Tensor, axis: Any, out: Tensor | None, keep: bool) -> Tensor:
    return copied_to(out, apply(op, (x,), as_axes(axis), c_flag(keep, "keepdims")))


def _typed(a: Operand, dtype: DtypeLike | None) -> Tensor:
    return as_tensor(a) if dtype is None else as_tensor(a).astype(dtype, copy=False)


def filled(a: Operand, filler: float) -> Tensor:
    x = as_tensor(a)
    return where(x.isnan(), filler, x) if x.dtype.kind in "fc" else x


def nansum(
    a: Operand, axis: ShapeLike | None = None, dtype: DtypeLike | None = None,
    out: Tensor | None = None, keepdims: bool = False,
) -> Tensor:  # fmt: skip
    """`sum`, where NaN counts as 0."""
    if dtype is None:
        return _reduce(_SUM, as_tensor(a), axis, out, keepdims)
    return copied_to(out, reductions.sum(filled(a, 0), axis, keepdims, dtype=dtype))


def nanprod(
    a: Operand, axis: ShapeLike | None = None, dtype: DtypeLike | None = None,
    out: Tensor | None = None, keepdims: bool = False,
) -> Tensor:  # fmt: skip
    """`prod`, where NaN counts as 1."""
    return copied_to(out, reductions.prod(filled(a, 1), axis, keepdims, dtype=dtype))


def nancumsum(
    a: Operand, axis: SupportsIndex | None = None, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """`cumsum`, where NaN counts as 0."""
    return copied_to(out, scans.cumsum(filled(a, 0), axis, dtype=dtype))


def nancumprod(
    a: Operand, axis: SupportsIndex | None = None, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """`cumprod`, where NaN counts as 1."""
    return copied_to(out, scans.cumprod(filled(a, 1), axis, dtype=dtype))


def nanmean(
    a: Operand, axis: ShapeLike | None = None, dtype: DtypeLike | None = None,
    out: Tensor | None = None, keepdims: bool = False,
) -> Tensor:  # fmt: skip
    """The mean of the elements that are not NaN, or NaN if there is none.

    >>> tft.nanmean(tft.tensor([1.0, float("nan"), 2.0])).item()
    1.5
    """
    return _reduce(_MEAN, _typed(a, dtype), axis, out, keepdims)


def _variance(x: Tensor, axis: Any, ddof: float, keep: bool) -> Tensor:
    is_number = ~x.isnan()
    deviations = where(is_number, x - nanmean(x, axis, keepdims=True), 0)
    squares = (deviations.abs() if x.dtype.kind == "c" else deviations).square()
    freedom = is_number.count_nonzero(axis, keep).astype(squares.dtype) - ddof
    return reductions.sum(squares, axis, keep) / where(freedom > 0, freedom, math.nan)


def nanvar(
    a: Operand, axis: ShapeLike | None = None, dtype: DtypeLike | None = None,
    out: Tensor | None = None, ddof: float = 0, keepdims: bool = False,
) -> Tensor:  # fmt: skip
    """The variance of the elements that are not NaN. The divisor is their count less `ddof`."""
    x = _typed(a, dtype)
    return copied_to(out, narrowed(_variance(widened(x), axis, ddof, keepdims), x))


def nanstd(
    a: Operand, axis: ShapeLike | None = None, dtype: DtypeLike | None = None,
    out: Tensor | None = None, ddof: float = 0, keepdims: bool = False,
) -> Tensor:  # fmt: skip
    """The square root of `nanvar`."""
    x = _typed(a, dtype)
    return copied_to(out, narrowed(_variance(widened(x), axis, ddof, keepdims).sqrt(), x))


def nanmax(
    a: Operand, axis: ShapeLike | None = None, out: Tensor | None = None, keepdims: bool = False
) -> Tensor:
    """The largest element that is not NaN, or NaN if there is none."""
    return _reduce(_MAX, as_tensor(a), axis, out, keepdims)


def nanmin(
    a: Operand, axis: ShapeLike | None = None, out: Tensor | None = None, keepdims: bool = False
) -> Tensor:
    """The smallest element that is not NaN, or NaN if there is none."""
    return _reduce(_MIN, as_tensor(a), axis, out, keepdims)


def _position(op: Primitive, a: Operand, axis: Any, keep: bool) -> Tensor:
    x = as_tensor(a).detach()
    extreme = _reduce(op, x, axis, None, True)
    complaint = f"{op.name.replace('nan', 'nanarg')}: a slice holds nothing but NaN"
    if not holds(~extreme.isnan(), complaint):
        raise ValueError(complaint)
    return reductions.argmax(x == extreme, axis, keep)


def nanargmax(
    a: Operand, axis: SupportsIndex | None = None, out: Tensor | None = None, *,
    keepdims: bool = False,
) -> Tensor:  # fmt: skip
    """The first position of `nanmax`. Nothing but NaN is a ValueError."""
    return copied_to(out, _position(_MAX, a, axis, keepdims))


def nanargmin(
    a: Operand, axis: SupportsIndex | None = None, out: Tensor | None = None, *,
    keepdims: bool = False,
) -> Tensor:  # fmt: skip
    """The first position of `nanmin`. Nothing but NaN is a ValueError."""
    return copied_to(out, _position(_MIN, a, axis, keepdims))
