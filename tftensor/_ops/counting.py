"""Distinct values, and how often values occur."""

from __future__ import annotations

from typing import SupportsIndex

from .._base import Tensor
from .._native import sorting
from .._native.marshal import c_int64
from ..autograd._primitive import Primitive, Vjp, X, apply
from .joining import concat
from .operands import Operand, as_tensor, unrounded_beside
from .sorting import argsort

__all__ = ["bincount"]

_BINCOUNT = Primitive("bincount", sorting.bincount, None, Vjp(lambda g, x, _: g[x.long()], X))


def bincount(x: Operand, /, weights: Operand | None = None, minlength: SupportsIndex = 0) -> Tensor:
    """How often each integer from 0 up occurs in a vector, or the float64 sum of its weights.

    >>> tft.tensor([2, 0, 2]).bincount().tolist()
    [1, 0, 2]
    """
    numbers = as_tensor(x).long() if isinstance(x, list | tuple) and not x else as_tensor(x)
    masses = None if weights is None else unrounded_beside(weights, numbers)
    return apply(_BINCOUNT, (numbers, masses), c_int64(minlength, "bincount: minlength"))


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
