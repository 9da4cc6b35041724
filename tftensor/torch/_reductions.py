"""The methods along axes whose arguments or results differ from tftensor's."""

from __future__ import annotations

from typing import Any, NamedTuple

from .. import dtypes
from .._base import Tensor
from .._ops import arithmetic, counting, joining, normalization, reductions, scans, sets
from .._ops import order_statistics as ordered
from .._ops.arguments import either
from .._ops.sorting import SortResult
from ._promotion import in_dtype, weakened


class Extremes(NamedTuple):
    min: Tensor
    max: Tensor


def _axes(dim: Any, axis: Any) -> Any:
    """An empty list means all."""
    chosen = dim if axis is None else either(dim, axis)
    return None if isinstance(chosen, list | tuple) and not chosen else chosen


def _total_dtype(x: Tensor, dtype: Any) -> Any:
    return dtypes.int64 if dtype is None and x._layout.dtype.kind == "u" else dtype


def _fold(function: Any, x: Tensor, axes: Any, keep: bool, **options: Any) -> Tensor:
    """Rank 0 counts as having one axis."""
    if axes is not None and not x._layout.shape:
        x, keep = x[None], False
    return function(x, axes, keep, **options)  # type: ignore[no-any-return]


def sum(
    x: Tensor, /, dim: Any = None, keepdim: bool = False, *, dtype: Any = None, axis: Any = None,
    keepdims: bool = False, out: None = None,
) -> Tensor:  # fmt: skip
    options = {"dtype": _total_dtype(x, dtype), "out": out}
    return _fold(reductions.sum, x, _axes(dim, axis), keepdim or keepdims, **options)


def prod(
    x: Tensor, /, dim: Any = None, keepdim: bool = False, *, dtype: Any = None, axis: Any = None,
    keepdims: bool = False,
) -> Tensor:  # fmt: skip
    return _fold(
        reductions.prod, x, _axes(dim, axis), keepdim or keepdims, dtype=_total_dtype(x, dtype)
    )


def mean(
    x: Tensor, /, dim: Any = None, keepdim: bool = False, *, dtype: Any = None, axis: Any = None,
    keepdims: bool = False, out: None = None,
) -> Tensor:  # fmt: skip
    return _fold(reductions.mean, x, _axes(dim, axis), keepdim or keepdims, dtype=dtype, out=out)


def nansum(x: Tensor, /, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return sum(x.masked_fill(x.isnan(), 0), dim, keepdim, dtype=dtype)


def nanmean(x: Tensor, /, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return nansum(x, dim, keepdim, dtype=dtype) / sum(~x.isnan(), dim, keepdim)


def _truth(function: Any, x: Tensor, axes: Any, keep: bool) -> Tensor:
    found = _fold(function, x, axes, keep)
    return found.astype(dtypes.uint8) if x._layout.dtype is dtypes.uint8 else found


def any(
    x: Tensor,
    /,
    dim: Any = None,
    keepdim: bool = False,
    *,
    axis: Any = None,
    keepdims: bool = False,
) -> Tensor:
    return _truth(reductions.any, x, either(dim, axis), keepdim or keepdims)


def all(
    x: Tensor,
    /,
    dim: Any = None,
    keepdim: bool = False,
    *,
    axis: Any = None,
    keepdims: bool = False,
) -> Tensor:
    return _truth(reductions.all, x, either(dim, axis), keepdim or keepdims)


def amax(
    x: Tensor, /, dim: Any = (), keepdim: bool = False, *, axis: Any = None, keepdims: bool = False
) -> Tensor:
    return _fold(reductions.max, x, _axes(_axes(dim, None), axis), keepdim or keepdims)


def amin(
    x: Tensor, /, dim: Any = (), keepdim: bool = False, *, axis: Any = None, keepdims: bool = False
) -> Tensor:
    return _fold(reductions.min, x, _axes(_axes(dim, None), axis), keepdim or keepdims)


def aminmax(x: Tensor, /, *, dim: int | None = None, keepdim: bool = False) -> Extremes:
    return Extremes(amin(x, dim, keepdim), amax(x, dim, keepdim))


def _extreme(x: Tensor, dim: Any, keep: bool, other: Tensor | None, largest: bool) -> Any:
    other = dim if isinstance(dim, Tensor) else other
    if other is not None:
        return (arithmetic.maximum if largest else arithmetic.minimum)(*weakened(x, other))
    if dim is None:
        return (reductions.max if largest else reductions.min)(x)
    return ordered.extreme_along(x, dim.__index__(), keep, largest)


def max(
    x: Tensor, /, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None,
    axis: Any = None, keepdims: bool = False,
) -> Any:  # fmt: skip
    """The largest element; along an axis, `values` and `indices`; with a tensor, `maximum`."""
    return _extreme(x, either(dim, axis), keepdim or keepdims, other, True)


def min(
    x: Tensor, /, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None,
    axis: Any = None, keepdims: bool = False,
) -> Any:  # fmt: skip
    """The smallest element; along an axis, `values` and `indices`; with a tensor, `minimum`."""
    return _extreme(x, either(dim, axis), keepdim or keepdims, other, False)


def mode(x: Tensor, /, dim: int = -1, keepdim: bool = False) -> SortResult:
    return ordered.most_common(x, dim, keepdim)


def _spread(
    function: Any, x: Tensor, dim: Any = None, unbiased: bool | None = None, keepdim: bool = False,
    *, correction: float | None = None, axis: Any = None, keepdims: bool = False,
) -> Tensor:  # fmt: skip
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    if correction is None:
        correction = 1 if unbiased is None else int(unbiased)
    elif unbiased is not None:
        raise TypeError(f"{function.__name__}: give correction or unbiased, not both")
    return _fold(function, x, _axes(dim, axis), keepdim or keepdims, correction=correction)


def var(x: Tensor, /, *args: Any, **options: Any) -> Tensor:
    """Takes dim, unbiased, keepdim and correction, which is 1 by default."""
    return _spread(reductions.var, x, *args, **options)


def std(x: Tensor, /, *args: Any, **options: Any) -> Tensor:
    """The square root of `var`."""
    return _spread(reductions.std, x, *args, **options)


def _mean_for(
    x: Tensor,
    dim: Any = None,
    unbiased: Any = None,
    keepdim: bool = False,
    *,
    correction: Any = None,
) -> Tensor:
    return mean(x, None if isinstance(dim, bool) else dim, keepdim)


def var_mean(x: Tensor, /, *args: Any, **options: Any) -> tuple[Tensor, Tensor]:
    return var(x, *args, **options), _mean_for(x, *args, **options)


def std_mean(x: Tensor, /, *args: Any, **options: Any) -> tuple[Tensor, Tensor]:
    return std(x, *args, **options), _mean_for(x, *args, **options)


def softmax(
    x: Tensor, /, dim: int | None = None, dtype: Any = None, *, axis: int | None = None
) -> Tensor:
    return normalization.softmax(in_dtype(x, dtype), dim, axis=axis)


def log_softmax(
    x: Tensor, /, dim: int | None = None, dtype: Any = None, *, axis: int | None = None
) -> Tensor:
    return normalization.log_softmax(in_dtype(x, dtype), dim, axis=axis)


def cumsum(
    x: Tensor, /, dim: int | None = None, *, dtype: Any = None, axis: int | None = None
) -> Tensor:
    return scans.cumsum(x, dim, axis=axis, dtype=_total_dtype(x, dtype))


def cumprod(
    x: Tensor, /, dim: int | None = None, *, dtype: Any = None, axis: int | None = None
) -> Tensor:
    return scans.cumprod(x, dim, axis=axis, dtype=_total_dtype(x, dtype))


def logcumsumexp(x: Tensor, /, dim: int) -> Tensor:
    """Each round adds the totals of a stretch twice as long."""
    totals, span = x.movedim(dim, -1), 1
    while span < totals.shape[-1]:
        later = totals[..., span:].logaddexp(totals[..., :-span])
        totals, span = joining.concat([totals[..., :span], later], -1), 2 * span
    return totals.movedim(-1, dim).clone()


def cummax(x: Tensor, /, dim: int) -> SortResult:
    return ordered.running_extreme(x, dim, True)


def cummin(x: Tensor, /, dim: int) -> SortResult:
    return ordered.running_extreme(x, dim, False)


def _grouped(group: Any, x: Tensor, inverse: bool, counts: bool, dim: int | None) -> Any:
    values, numbers, lengths = group(
        x.detach().flatten() if dim is None else x.detach().movedim(dim, 0)
    )
    found = [values if dim is None else values.movedim(0, dim)]
    found += [numbers.reshape(x.shape) if dim is None else numbers] * inverse + [lengths] * counts
    return tuple(found) if inverse or counts else found[0]


def unique(
    x: Tensor, /, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False,
    dim: int | None = None,
) -> Any:  # fmt: skip
    """They come in order, which is allowed whatever `sorted` says."""
    if dim is None and not (return_inverse or return_counts):
        return sets.unique_values(x.detach())
    return _grouped(counting.distinct_rows, x, return_inverse, return_counts, dim)


def unique_consecutive(
    x: Tensor, /, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    return _grouped(counting.runs, x, return_inverse, return_counts, dim)
