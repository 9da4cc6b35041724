"""Gradients of views, copies, indexing and joining."""

from typing import Any

from .._functions.creation import arange
from .._tensor.indexing import add_at
from .._tensor.tensor import Tensor
from .rules import axes_of, rule, same, zero

Shape = tuple[int, ...]


def _unpermuted(g: Tensor, order: Any) -> Tensor:
    axes = axes_of(order, g.ndim)
    return g.permute([axes.index(axis) for axis in range(g.ndim)])


rule("clone", "expand", x=same)
rule("to", x=lambda g, x_device: g.to(device=x_device))
rule("reshape", x=lambda g, x_shape: g.reshape(x_shape))
rule("T", x=lambda g: g.T)
rule("permute", x=_unpermuted)
rule("swap_axes", x=lambda g, first, second: g.transpose(first, second))


def _is_basic(key: Any) -> bool:
    """Whether it surely names each element once."""
    entries = key if isinstance(key, tuple) else (key,)
    return all(entry is None or type(entry) in (int, slice, type(...)) for entry in entries)


def scattered(g: Tensor, x_shape: Shape, key: Any) -> Tensor:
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


def _written(g: Tensor, key: Any, value_device: str) -> Tensor:
    """Where an index repeats, only the value that stayed has an effect."""
    share = g[key]
    if not _is_basic(key):
        turns = arange(share.size, device=g.device).reshape(share.shape)
        last = turns.new_empty(g.shape)
        last[key] = turns
        share = share.where(last[key] == turns, 0.0)
    return share.to(device=value_device)


rule("index", x=scattered)
rule("__setitem__", x=_not_overwritten, value=_written)
rule("copy_", x=zero, src=lambda g, src_device: g.to(device=src_device))
rule("fill_", x=zero, value=lambda g, value_device: g.sum().to(device=value_device))
