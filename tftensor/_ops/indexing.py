"""Reading and writing by a key, as in `t[key]`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from .._base import ALONE, Tensor, aliases_of, new, result
from .._capturing import is_capturing, recordings
from .._native import calls
from .._native.calls import fast_assign_at, fast_gather_first, fast_index, fast_view_at
from .._native.handle import Handle, last_error, made
from .._native.marshal import (
    NO_ARRAY,
    ShapeLike,
    as_shape,
    c_dims,
    float_packer,
    int_packer,
    pack_indexers,
    pack_key,
    pack_pointer,
)
from ..autograd._graph import PartialGradient
from ..autograd._primitive import SAME, Gives, Primitive, Vjp, apply, apply_into, is_recorded
from ..dtypes import int64
from ..errors import ShapeError
from .copies import copy_
from .creation import arange, filled
from .importing import from_flat, share
from .operands import Operand, constant
from .parsing import is_number

Slicing: TypeAlias = Sequence[Sequence[SupportsIndex | None]]
Entries: TypeAlias = list[Handle | bytes]  # for each item of a key: indices, or a packed indexer

_clone, _gather = calls.fast("clone"), calls.fast("gather")
_pack_float = float_packer(b"")
_pack_float_source, _pack_int_source = float_packer(NO_ARRAY), int_packer(NO_ARRAY)


def _entry(item: Any) -> Handle | bytes:
    if isinstance(item, Tensor) and (item.ndim or item.dtype.kind == "b"):
        return item._handle
    if packed := pack_indexers((item,)):
        return packed
    array = np.asarray(item)
    if array.size == 0 and not hasattr(item, "dtype"):  # NumPy makes floats of an empty list
        array = array.astype(np.int64)
    if array.dtype.kind not in "biu":
        raise IndexError(f"index: indices must be integers or bools, not {array.dtype}")
    return share(array)


def is_position(item: Any) -> bool:
    return isinstance(item, Tensor) and item.ndim == 0 and item.dtype.kind in "iu"


def _entries(key: Any, *operands: Tensor) -> Entries:
    """With copies of the indices if a rule will need them, since the caller may change those."""
    entries = [_entry(item) for item in (key if isinstance(key, tuple) else (key,))]
    if True in map(is_recorded, operands):
        return [made(_clone(entry, 0)) if type(entry) is Handle else entry for entry in entries]
    return entries


def _into_slice(g: Tensor, *key: Any) -> PartialGradient:
    return PartialGradient(lambda whole: apply(_SLICE, (whole,), *key).add_(g))


def _into_positions(g: Tensor, entries: Entries) -> PartialGradient:
    return PartialGradient(lambda whole: apply_into(whole, _SCATTER_ADD, (whole, g), entries))


def _gathered(g: Tensor, entries: Entries) -> Tensor:
    return apply(_GATHER, (g,), entries)


def _not_overwritten(g: Tensor, entries: Entries) -> Tensor:
    return apply_into(g, _SCATTER, (g, g.new_zeros(())), entries)


def _written(g: Tensor, entries: Entries) -> Tensor:
    """Where an index repeats, only the value that stayed has an effect."""
    share = _gathered(g, entries)
    turns = arange(share.numel(), device=g.device).reshape(share.shape)
    last = g.new_empty(g.shape, dtype=int64)
    apply_into(last, _SCATTER, (last, turns), entries)
    return share.where(_gathered(last, entries) == turns, 0.0)


_SLICE = Primitive("index", fast_index, Vjp(_into_slice), gives=Gives.VIEW)
_GATHER = Primitive(
    "index",
    lambda x, entries: _gather(x, *pack_key(entries)),
    Vjp(_into_positions),
    keeps_half=True,
)
_SCATTER = Primitive(
    "index_put",
    None,
    Vjp(_not_overwritten),
    Vjp(_written),
    compute_into=lambda x, _, values, entries: calls.scatter(x, *pack_key(entries), values),
    keeps_half=True,
    overwrites_gradient=True,
)
_SCATTER_ADD = Primitive(
    "index_add",
    None,
    SAME,
    Vjp(_gathered),
    compute_into=lambda x, _, values, entries: calls.scatter_add(x, *pack_key(entries), values),
    keeps_half=True,
)


def get_item(x: Tensor, key: Any, /) -> Tensor:
    """As in NumPy: a view by integers, slices, None and `...`; a copy by masks and arrays.

    >>> t = tft.arange(6).reshape(2, 3)
    >>> t[::-1, 1].tolist(), t[t > 3].tolist(), t[[1, 0], [0, 2]].tolist()
    ([4, 1], [4, 5], [3, 2])
    """
    aliases = x._aliases
    is_plain = x._node is aliases.node is None
    if is_plain and type(key) is not type(x):
        handle = fast_view_at(x._handle, pack_pointer(id(key)))
        if handle:
            view: Tensor = new(x._dialect)  # as view_result(), whose frame would add a tenth
            view._handle = handle
            view._known = view._node = None
            view._aliases = aliases_of(x) if aliases is ALONE else aliases
            return view
    if not isinstance(key, tuple):
        if is_plain and isinstance(key, Tensor):
            handle = fast_gather_first(x._handle, key._handle)
            if handle:
                return result(handle, x)
        key = (key,)
    packed = pack_indexers(key)
    if packed is None:
        return apply(_GATHER, (x,), _entries(key, x))
    return apply(_SLICE, (x,), len(key), packed)


def _values_for(target: Tensor, value: Operand) -> Tensor:
    if isinstance(value, Tensor):
        return value
    dtype = target.dtype
    if type(value) is float:
        return result(calls.fast_scalar(_pack_float(value), dtype.c_api_value))
    return result(filled(c_dims(), value, dtype) if is_number(value) else share(value, dtype))


def set_item(x: Tensor, key: Any, value: Operand, /) -> None:
    """Write into what `x[key]` selects, broadcasting and casting the value."""
    if x._node is x._aliases.node is None and type(key) is not type(x):
        packed: Any = None
        if type(value) is float:
            packed = _pack_float_source(value)
        elif isinstance(value, Tensor):
            packed = value._handle if value._node is value._aliases.node is None else None
        elif type(value) is int and -(2**63) <= value < 2**63:
            packed = _pack_int_source(value)
        if packed is not None:
            status = fast_assign_at(x._handle, pack_pointer(id(key)) + packed)
            if status == 0:
                return
            if status > 0:
                raise last_error()
    items = key if isinstance(key, tuple) else (key,)
    if recordings and True in map(is_position, items) and is_capturing():
        values = _values_for(x, value)
        entries = [item.clone()._handle if is_position(item) else _entry(item) for item in items]
        apply_into(x, _SCATTER, (x, values), entries)
        return
    packed = None if isinstance(key, Tensor) and key.ndim else pack_indexers(items)
    if packed is None:
        values = _values_for(x, value)
        apply_into(x, _SCATTER, (x, values), _entries(items, x, values))
    else:
        copy_(apply(_SLICE, (x,), len(items), packed), value)


def add_at(x: Tensor, key: Any, value: Operand) -> None:
    """`x[key] += value`, where an index that repeats is added to each time."""
    values = _values_for(x, value)
    apply_into(x, _SCATTER_ADD, (x, values), _entries(key, x, values))


def get_by_slicing(x: Tensor, /, slice: Slicing) -> Tensor:
    """A view, by one (start, stop, step) for each leading axis, read as a Python slice.

    >>> tft.arange(6).get_by_slicing([(1, None, 2)]).tolist()
    [1, 3, 5]
    """
    return x[_as_key(slice)]


def set_by_slicing(
    x: Tensor, /, slice: Slicing, data_flatten: Operand, shape_for_assert: ShapeLike
) -> None:
    """Write flat data into that region. Nothing is written unless both have the given shape."""
    region, shape = get_by_slicing(x, slice), as_shape(shape_for_assert)
    if region.shape != shape:
        raise ShapeError(f"set_by_slicing: the region has shape {region.shape}, not {tuple(shape)}")
    if isinstance(data_flatten, Tensor):
        constant("set_by_slicing", data_flatten)
    copy_(region, result(from_flat(data_flatten, shape, x.dtype)))


def _as_key(slicing: Slicing) -> tuple[slice, ...]:
    for bounds in slicing:
        if not isinstance(bounds, Sequence) or len(bounds) != 3:
            raise TypeError(f"each slice must be (start, stop, step), not {bounds!r}")
    return tuple(slice(*bounds) for bounds in slicing)
