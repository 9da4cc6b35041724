"""Distinct values, and how often values occur."""

from __future__ import annotations

from .. import dtypes
from .._base import Tensor
from ..errors import ShapeError
from . import reductions
from .joining import concat
from .sorting import argsort


def bincount(x: Tensor, /, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from 0 up occurs in a vector, or the sum of its weights.

    >>> tft.tensor([2, 0, 2]).bincount().tolist()
    [1, 0, 2]
    """
    if x.ndim != 1 or x.dtype.kind not in "iu" or (len(x) and int(reductions.min(x)) < 0):
        raise ValueError("bincount: needs a vector of integers that are not negative")
    if weights is None:
        weights = x.new_ones((), dtype=dtypes.int64).expand(x.shape)
    elif weights.shape != x.shape:
        raise ShapeError(f"bincount: the weights have shape {weights.shape}, not {x.shape}")
    elif weights.dtype != dtypes.float32:
        weights = weights.double()
    length = max(int(reductions.max(x)) + 1 if len(x) else 0, minlength)
    return weights.new_zeros(length).index_add_(0, x.long(), weights)


def runs(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The first of each run of equal entries of axis 0, the run of each, and their lengths."""
    differs = (rows[1:] != rows[:-1]).any(tuple(range(1, rows.ndim)))
    starts = concat([differs.new_ones(min(len(rows), 1)), differs])
    numbers = starts.cumsum(0) - 1
    return rows[starts], numbers, bincount(numbers)


def distinct_rows(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """As `runs`, after sorting the entries as words are."""
    columns = rows.flatten(1).unbind(1) if rows.ndim > 1 else (rows,)
    order = argsort(columns[-1])
    for column in reversed(columns[:-1]):
        order = order[argsort(column[order])]
    values, numbers, counts = runs(rows[order])
    return values, numbers.scatter(0, order, numbers), counts
