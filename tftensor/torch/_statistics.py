"""The methods for medians, quantiles and histograms, which differ from NumPy's functions."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from .. import dtypes
from .._base import Tensor
from .._ops import counting, histograms, order_statistics, reductions
from .._ops.arguments import either
from .._ops.quantiles import quantiles

_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")


class Histogram(NamedTuple):
    hist: Tensor
    bin_edges: Any


def _lower_median(x: Tensor, skips_nan: bool) -> Tensor:
    if x.numel() == 0:
        return x.new_full((), math.nan)
    found = quantiles(x.detach(), 0.5, None, False, "lower", skips_nan)
    if not x.requires_grad:
        return found
    # As with `max`, ties share the gradient.
    ties = (x == found) | (x.isnan() & found.isnan())
    return found + (x - x.detach()).nan_to_num()[ties].mean()


def median(
    x: Tensor, /, dim: int | None = None, keepdim: bool = False, *, axis: int | None = None
) -> Any:
    if (dim := either(dim, axis)) is None:
        return _lower_median(x, False)
    return order_statistics.median_along(x, dim, keepdim)


def nanmedian(
    x: Tensor, /, dim: int | None = None, keepdim: bool = False, *, axis: int | None = None
) -> Any:
    if (dim := either(dim, axis)) is None:
        return _lower_median(x, True)
    return order_statistics.median_of_numbers(x, dim, keepdim)


def _quantile(x: Tensor, q: Any, dim: Any, keep: bool, method: str, skips_nan: bool) -> Tensor:
    if x.dtype.kind != "f" or x.numel() == 0:
        raise ValueError(f"quantile: needs some floats, not {x.dtype} of shape {x.shape}")
    if getattr(q, "ndim", 0) > 1:
        raise ValueError("quantile: q must be a number or a vector, from 0 to 1")
    if method not in _INTERPOLATIONS:
        raise ValueError(f"quantile: interpolation is one of {_INTERPOLATIONS}, not {method!r}")
    shares = q.to(x.device) if isinstance(q, Tensor) else q
    return quantiles(x, shares, dim if x.ndim else None, keep, method, skips_nan)


def quantile(
    x: Tensor, /, q: Any, dim: int | None = None, keepdim: bool = False, *,
    interpolation: str = "linear",
) -> Tensor:  # fmt: skip
    return _quantile(x, q, dim, keepdim, interpolation, False)


def nanquantile(
    x: Tensor, /, q: Any, dim: int | None = None, keepdim: bool = False, *,
    interpolation: str = "linear",
) -> Tensor:  # fmt: skip
    return _quantile(x, q, dim, keepdim, interpolation, True)


def bincount(x: Tensor, /, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    counts = counting.bincount(x, weights, minlength)
    return counts.float() if weights is not None and weights.dtype == dtypes.float32 else counts


def histc(x: Tensor, /, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    values = x.detach()
    if min == max and values.numel():
        min, max = float(reductions.min(values)), float(reductions.max(values))
    if min == max:
        min, max = min - 1, max + 1
    if not (bins > 0 and -math.inf < min < max < math.inf):
        raise ValueError(f"histc: cannot make {bins} bins from {min} to {max}")
    return histograms.histogram(values, bins, (min, max))[0].astype(x.dtype)


def histogram(
    x: Tensor, /, bins: Any = 100, *, range: Any = None, weight: Tensor | None = None,
    density: bool = False,
) -> Histogram:  # fmt: skip
    masses = None if weight is None else weight.detach()
    parts = histograms.histogram(x, bins, range, density, masses)
    return Histogram(*[part.astype(x.dtype, copy=False) for part in parts])


def _histogram_of_rows(x: Tensor, bins: Any, limits: Any, weight: Any, density: bool) -> Histogram:
    pairs = None if limits is None else [*zip(limits[::2], limits[1::2], strict=True)]
    masses = None if weight is None else weight.detach().flatten()
    counts, edges = histograms.histogramdd(x.reshape(-1, x.shape[-1]), bins, pairs, density, masses)
    return Histogram(counts.astype(x.dtype), tuple(each.astype(x.dtype) for each in edges))
