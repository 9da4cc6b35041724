"""The methods that NumPy's ufuncs have, as in `add.outer(a, b)`. Each takes the function first."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, Literal, SupportsIndex

from .._base import Tensor
from .._native.marshal import DtypeLike, Number, ShapeLike
from . import arithmetic, exponential, logic, reductions, scans, trigonometric
from .arguments import along, resolve_axes, resolve_axis
from .copies import copied_to
from .creation import arange
from .indexing import add_at
from .joining import concat, stack
from .operands import Operand, as_indices, as_tensor, require_tensor
from .parsing import is_number

Ufunc = Callable[..., Tensor]

_REDUCTIONS: dict[Ufunc, Callable[..., Tensor]] = {
    arithmetic.add: reductions.sum,
    arithmetic.mul: reductions.prod,
    arithmetic.maximum: reductions.max,
    arithmetic.minimum: reductions.min,
    logic.logical_and: reductions.all,
    logic.logical_or: reductions.any,
}
_SCANS: dict[Ufunc, Callable[..., Tensor]] = {
    arithmetic.add: scans.cumsum,
    arithmetic.mul: scans.cumprod,
}
_SCATTERS: dict[Ufunc, Literal["prod", "amax", "amin"]] = {
    arithmetic.mul: "prod",
    arithmetic.maximum: "amax",
    arithmetic.minimum: "amin",
}
# Those whose operands may be grouped in any way, each with what it gives for none.
_IDENTITIES: dict[Ufunc, Number | None] = {
    arithmetic.maximum: None,
    arithmetic.minimum: None,
    exponential.logaddexp: -math.inf,
    logic.bitwise_and: -1,
    logic.bitwise_or: 0,
    logic.bitwise_xor: 0,
    logic.logical_and: True,
    logic.logical_or: False,
    logic.logical_xor: False,
    trigonometric.hypot: 0,
}


def outer(function: Ufunc, a: Operand, b: Operand, /, *, out: Tensor | None = None) -> Tensor:
    """The function of each element of a with each of b. The axes of a come first."""
    x, y = (
        each if isinstance(each, Tensor) or is_number(each) else as_tensor(each, a, b)
        for each in (a, b)
    )
    if isinstance(x, Tensor) and isinstance(y, Tensor):
        x = x[(..., *[None] * y.ndim)]
    return function(x, y, out)


def _terms(function: Ufunc, array: Operand, dtype: DtypeLike | None) -> Tensor:
    """In the dtype of the function's results, as each of those becomes an operand."""
    x = as_tensor(array) if dtype is None else as_tensor(array).astype(dtype, copy=False)
    none = x.new_empty(0)
    return x.astype(function(none, none).dtype, copy=False)


def _folded(function: Ufunc, rows: Tensor) -> Tensor:
    if not len(rows):
        if (identity := _IDENTITIES.get(function)) is None:
            raise ValueError(f"{function.__name__}.reduce: an empty axis needs an initial value")
        nothing = rows.new_zeros(rows.shape[1:])
        return ~nothing if identity == -1 else nothing.fill_(identity)
    while function in _IDENTITIES and len(rows) > 2:
        half = len(rows) // 2
        rows = concat([function(rows[:half], rows[half : 2 * half]), rows[2 * half :]])
    return functools.reduce(function, rows[1:], rows[0].clone())


def reduce(
    function: Ufunc, array: Operand, /, axis: ShapeLike | None = 0, dtype: DtypeLike | None = None,
    out: Tensor | None = None, keepdims: bool = False, initial: Number | None = None,
) -> Tensor:  # fmt: skip
    """Folds some axes or all with the function, starting from `initial` if that is given."""
    name, x = f"{function.__name__}.reduce", as_tensor(array)
    axes = resolve_axes(name, axis, x.ndim)
    count = math.prod(x.shape[each] for each in axes)
    if function in _SCANS or (function in _REDUCTIONS and count):
        if function in _SCANS:
            made = _REDUCTIONS[function](x, axes, keepdims, dtype=dtype)
        else:
            made = _REDUCTIONS[function](_terms(function, x, dtype), axes, keepdims)
        return copied_to(out, made if initial is None else function(made, initial), name)
    if len(axes) > 1 and function not in _IDENTITIES:
        raise ValueError(f"{name}: the order matters, so it takes only one axis")
    moved = _terms(function, x, dtype).movedim(axes, range(len(axes)))
    rows = moved.reshape((count, *moved.shape[len(axes) :]))
    if initial is not None:
        rows = concat([rows.new_full((1, *rows.shape[1:]), initial), rows])
    made = _folded(function, rows)
    kept = [1 if each in axes else size for each, size in enumerate(x.shape)]
    return copied_to(out, made.reshape(kept) if keepdims else made, name)


def accumulate(
    function: Ufunc, array: Operand, /, axis: SupportsIndex = 0, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The running results of `reduce` along one axis."""
    name = f"{function.__name__}.accumulate"
    if function in _SCANS:
        return copied_to(out, _SCANS[function](array, axis, dtype=dtype), name)
    x = _terms(function, array, dtype)
    rows, span = x.movedim(resolve_axis(name, axis, x.ndim), 0).clone(), 1
    if function in _IDENTITIES:
        while span < len(rows):  # each round takes in a stretch that is twice as long
            rows, span = concat([rows[:span], function(rows[:-span], rows[span:])]), 2 * span
    elif len(rows):
        rows = stack([*itertools.accumulate(rows, function)])
    return copied_to(out, rows.movedim(0, axis), name)


def reduceat(
    function: Ufunc, array: Operand, indices: Operand, /, axis: SupportsIndex = 0,
    dtype: DtypeLike | None = None,
) -> Tensor:  # fmt: skip
    """`reduce` from each position up to the next, or of that one alone if the next is no later."""
    name, x = f"{function.__name__}.reduceat", as_tensor(array)
    axis, starts = resolve_axis(name, axis, x.ndim), as_indices(indices, x).flatten().tolist()
    if not all(0 <= start < x.shape[axis] for start in starts):
        raise IndexError(f"{name}: a position is outside axis {axis} of shape {x.shape}")
    parts = [
        reduce(
            function, x[along(axis, slice(start, max(stop, start + 1)))], axis, dtype, None, True
        )
        for start, stop in itertools.pairwise([*starts, x.shape[axis]])
    ]
    return concat(parts, axis) if parts else x[along(axis, slice(0))].clone()


def at(function: Ufunc, a: Tensor, indices: Any, b: Operand, /) -> None:
    """`a[indices] = function(a[indices], b)`, where an index that repeats counts each time."""
    name = f"{function.__name__}.at"
    values = as_tensor(b, require_tensor(name, a)).to(a)
    if function is arithmetic.add or function is arithmetic.sub:
        add_at(a, indices, values if function is arithmetic.add else -values)
    elif function in _SCATTERS:
        places = arange(a.numel(), device=a.device).reshape(a.shape)[indices]
        terms = values.expand(places.shape).flatten()
        made = a.flatten().scatter_reduce(0, places.flatten(), terms, _SCATTERS[function])
        a.copy_(made.reshape(a.shape))
    else:
        raise TypeError(f"{name}: only add, subtract, multiply, maximum and minimum have it")
