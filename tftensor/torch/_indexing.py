"""PyTorch's rule for keys: integers select first, and only then do arrays index what is left."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import Tensor
from .._capturing import is_capturing
from .._ops import indexing

_BASIC = {int, slice, type(None), type(...)}
_WHOLE = slice(None)


def _entry(item: Any, x: Tensor) -> Any:
    if type(item) in _BASIC or isinstance(item, bool):
        return item
    if isinstance(item, np.integer):
        return int(item)
    if isinstance(item, Tensor):
        index = item
    else:
        array = np.asarray(item)
        is_listed = isinstance(item, list | tuple) and array.dtype.kind == "f"
        index = x.new_tensor(array, np.int64 if is_listed else array.dtype, "cpu")
    if index.dtype.name == "uint8":
        index = index.bool()
    return int(index) if index.ndim == 0 and index.dtype.kind in "iu" else index.to(device=x.device)


def _is_nested(key: Any) -> bool:
    """A short list of sequences or slices counts as a tuple."""
    inner = (Tensor, Sequence, np.ndarray, slice, type(None), type(...))
    return type(key) is list and len(key) < 32 and any(isinstance(item, inner) for item in key)


def _narrowed(x: Tensor, key: Any) -> tuple[Tensor, Any]:
    """A view by the integers, and what is left of the key."""
    items = [
        _entry(item, x) for item in (key if isinstance(key, tuple) or _is_nested(key) else (key,))
    ]
    if all(type(item) in _BASIC for item in items) or int not in map(type, items):
        return x, tuple(items)
    basic: list[Any] = []
    for item in items:
        if type(item) is int or item is ...:
            basic.append(item)
        elif item is not None and type(item) is not bool:
            is_mask = isinstance(item, Tensor) and item.dtype.kind == "b"
            basic += [_WHOLE] * (item.ndim if is_mask else 1)
    return indexing.get_item(x, tuple(basic)), tuple(
        item for item in items if type(item) is not int
    )


def _is_basic(key: Any) -> bool:
    return type(key) in _BASIC or (type(key) is tuple and _BASIC.issuperset(map(type, key)))


def _is_usual(index: Tensor, x: Tensor) -> bool:
    own = index._layout
    return bool(own.shape) and own.dtype.kind != "u" and own.device == x._layout.device


def get_item(x: Tensor, key: Any, /) -> Tensor:
    if _is_basic(key) or (type(key) is type(x) and _is_usual(key, x)):
        return indexing.get_item(x, key)
    view, rest = _narrowed(x, key)
    return indexing.get_item(view, rest[0] if len(rest) == 1 else rest)


def _has_one_position(key: Any) -> bool:
    """Among slices, a tensor of rank 0 means the same by both rules, and need not be read."""
    items = key if type(key) is tuple else (key,)
    rest = [item for item in items if type(item) not in _BASIC - {int}]
    return len(rest) == 1 and indexing.is_position(rest[0]) and rest[0].dtype.kind == "i"


def set_item(x: Tensor, key: Any, value: Any, /) -> None:
    if not _is_basic(key) and not (is_capturing() and _has_one_position(key)):
        x, key = _narrowed(x, key)
        if isinstance(value, Tensor) and value.ndim == 0:
            value = value.to(device=x.device)
    indexing.set_item(x, key, value)
