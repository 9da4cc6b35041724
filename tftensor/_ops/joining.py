"""Tensors made of several others."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

from .._base import Tensor, result
from .._native import calls
from .._native.marshal import c_axis, pack_handles
from ..autograd._primitive import POSITION, Primitive, Vjp, apply
from .arguments import ROW_MAJOR, along, either
from .operands import Operand, as_tensor, as_tensors
from .views import broadcast_arrays

__all__ = ["cat", "concat", "meshgrid", "stack"]

_concat, _stack = calls.fast("concat"), calls.fast("stack")


def _piece(g: Tensor, position: int, axis: int, cuts: Sequence[int]) -> Tensor:
    return g[along(axis, slice(cuts[position], cuts[position + 1]))]


_CONCAT = Primitive(
    "concat",
    lambda *given: _concat(len(given) - 2, pack_handles(given[:-2]), given[-2]),
    Vjp(_piece, POSITION),
    keeps_half=True,
)
_STACK = Primitive(
    "stack",
    lambda *given: _stack(len(given) - 2, pack_handles(given[:-2]), given[-2]),
    Vjp(lambda g, position, axis, cuts: g[along(axis, position)], POSITION),
    keeps_half=True,
)


def _join(op: Primitive, join: Any, parts: list[Any], axis: int) -> Tensor:
    handles = []
    for x in parts:
        if not isinstance(x, Tensor) or x._node is not None or x._aliases.node is not None:
            break
        handles.append(x._handle)
    else:
        return result(join(len(parts), pack_handles(handles), axis), parts[0] if parts else Tensor)
    parts = as_tensors(*parts)
    lengths = [x.shape[axis] if -x.ndim <= axis < x.ndim else 0 for x in parts]
    return apply(op, parts, axis, [0, *itertools.accumulate(lengths)])


def concat(
    arrays: Iterable[Operand], /, axis: SupportsIndex | None = 0, *,
    dim: SupportsIndex | None = None,
) -> Tensor:  # fmt: skip
    """Join along an axis (or `dim`) that they have; with None, flattened. Their dtypes promote.

    >>> tft.concat([tft.zeros(1), tft.ones(2)]).tolist()
    [0.0, 1.0, 1.0]
    """
    chosen = axis if dim is None else either(dim, axis or None)
    if chosen is None:
        return concat([x.flatten() for x in as_tensors(*arrays)])
    return _join(_CONCAT, _concat, [*arrays], c_axis(chosen))


cat = concat


def stack(
    arrays: Iterable[Operand], /, axis: SupportsIndex = 0, *, dim: SupportsIndex | None = None
) -> Tensor:
    """Join tensors of one shape along a new axis (or `dim`). Their dtypes promote.

    >>> tft.stack([tft.zeros(2), tft.ones(2)], axis=1).tolist()
    [[0.0, 1.0], [0.0, 1.0]]
    """
    chosen = axis if dim is None else either(dim, axis or None)
    return _join(_STACK, _stack, [*arrays], c_axis(chosen or 0))


def meshgrid(*arrays: Operand, indexing: str = "xy") -> tuple[Tensor, ...]:
    """For each vector, its value at every point of their grid. "xy" swaps the first two axes.

    >>> [grid.tolist() for grid in tft.meshgrid([1, 2], [8, 9], indexing="ij")]
    [[[1, 1], [2, 2]], [[8, 9], [8, 9]]]
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    lines = [
        as_tensor(array).flatten()[(..., *[None] * (len(arrays) - 1 - axis))]
        for array, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(grid.clone(memory_format=ROW_MAJOR) for grid in broadcast_arrays(*lines))
