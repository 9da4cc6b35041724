"""Gradients of reading and writing elements by position."""

from typing import Any

from .._functions.creation import arange
from .._tensor.indexing import add_at
from .._tensor.tensor import Tensor
from .rules import Shape, along, rule, same, zero


def _is_basic(key: Any) -> bool:
    """Whether it surely names each element once."""
    entries = key if isinstance(key, tuple) else (key,)
    return all(entry is None or type(entry) in (int, slice, type(...)) for entry in entries)


def _scattered(g: Tensor, x_shape: Shape, key: Any) -> Tensor:
    whole = g.new_zeros(x_shape)
    if _is_basic(key):
        whole[key] = g
    else:
        add_at(whole, key, g)
    return whole


def _not_overwritten(g: Tensor, key: Any) -> Tensor:
    rest = g.clone()
    rest[key] = 0.0
    return rest


def _written(g: Tensor, key: Any) -> Tensor:
    """Where an index repeats, only the value that stayed has an effect."""
    share = g[key]
    if not _is_basic(key):
        turns = arange(share.size, device=g.device).reshape(share.shape)
        last = turns.new_empty(g.shape)
        last[key] = turns
        share = share.where(last[key] == turns, 0.0)
    return share


def _scattered_along_axis(g: Tensor, x_shape: Shape, indices: Tensor, axis: Any) -> Tensor:
    rank = len(x_shape)
    key = [
        arange(n, device=g.device).reshape(n, *[1] * (rank - 1 - i)) for i, n in enumerate(x_shape)
    ]
    key[axis] = indices
    return _scattered(g, x_shape, tuple(key))


def _unrepeated(g: Tensor, x_shape: Shape, repeats: Tensor, axis: Any) -> Tensor:
    sources = arange(x_shape[axis], device=g.device).repeat_interleave(repeats)
    return _scattered(g, x_shape, along(axis, g.ndim, sources))


def _unsorted(g: Tensor, x: Tensor, axis: int, descending: bool) -> Tensor:
    if x.ndim == 0:
        return g
    order = x.argsort(axis, descending=descending, stable=True)
    return _scattered_along_axis(g, x.shape, order, axis)


rule("take_along_axis", x=_scattered_along_axis)
rule("repeat", x=_unrepeated)
rule("sort", x=_unsorted)
rule(
    "take",
    x=lambda g, x_shape, indices, axis: _scattered(g, x_shape, along(axis, len(x_shape), indices)),
)
rule("index", x=_scattered)
rule("__setitem__", x=_not_overwritten, value=_written)
rule("copy_", x=zero, src=same)
rule("fill_", x=zero, value=same)
