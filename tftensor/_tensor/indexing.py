"""Reading and writing parts of a tensor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from .._native import calls
from .._native.calls import fast_index
from .._native.handle import Handle
from .._native.marshal import (
    NotBasicError,
    Number,
    ShapeLike,
    as_shape,
    c_dims,
    c_scalar,
    pack_indexer,
    pack_key,
)
from ..errors import ShapeError
from . import factories
from .base import TensorBase, result
from .dispatch import apply
from .importing import Operand, as_number, from_flat, is_number, share
from .recording import differentiable

if TYPE_CHECKING:
    from typing_extensions import Self

    from .tensor import Tensor

Slicing = Sequence[Sequence[SupportsIndex | None]]


def _as_key(slicing: Slicing) -> tuple[slice, ...]:
    for bounds in slicing:
        if not isinstance(bounds, Sequence) or len(bounds) != 3:
            raise TypeError(f"each slice must be (start, stop, step), not {bounds!r}")
    return tuple(slice(*bounds) for bounds in slicing)


def _entry(item: Any) -> Handle | bytes:
    """An array of indices, or a packed indexer."""
    try:
        return pack_indexer(item)
    except NotBasicError:
        pass
    if isinstance(item, TensorBase):
        return item._handle
    array = np.asarray(item)
    if array.size == 0 and not hasattr(item, "dtype"):  # NumPy makes floats of an empty list
        array = array.astype(np.int64)
    if array.dtype.kind not in "biu":
        raise IndexError(f"index: indices must be integers or bools, not {array.dtype}")
    return share(array)


def _entries(key: Any) -> list[Handle | bytes]:
    return [_entry(item) for item in (key if isinstance(key, tuple) else (key,))]


def _values_for(target: TensorBase, value: Operand) -> Handle:
    if is_number(value):
        return factories.full(c_dims(), value, target.dtype)
    return share(value, target.dtype)


def add_at(target: TensorBase, key: Any, value: Operand) -> None:
    """`target[key] += value`, where an index that repeats is added to each time."""
    entries = _entries(key)
    calls.scatter_add(target._handle, *pack_key(entries), _values_for(target, value))


class IndexingMethods(TensorBase):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Tensor:
        """As in NumPy: a view by integers, slices, None and `...`; a copy by masks and arrays.

        >>> t = tft.arange(6).reshape(2, 3)
        >>> t[::-1, 1].tolist(), t[t > 3].tolist(), t[[1, 0], [0, 2]].tolist()
        ([4, 1], [4, 5], [3, 2])
        """
        try:
            if isinstance(key, tuple):
                return result(fast_index(self._handle, len(key), b"".join(map(pack_indexer, key))))
            return result(fast_index(self._handle, 1, pack_indexer(key)))
        except NotBasicError:
            pass
        entries = _entries(key)
        return result(calls.gather(self._handle, *pack_key(entries)))

    @differentiable("__setitem__", in_place=True)
    def __setitem__(self, key: Any, value: Operand) -> None:
        entries = _entries(key)
        if any(isinstance(entry, Handle) for entry in entries):
            calls.scatter(self._handle, *pack_key(entries), _values_for(self, value))
        else:
            self[key].copy_(value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Operand) -> bool:
        return bool(apply("eq", self, value).any())

    @differentiable("fill_", in_place=True)
    def fill_(self, value: Number | TensorBase) -> Self:
        """Set every element to the value, and return this tensor."""
        number = as_number(value, "fill_: the value")
        calls.fill(self._handle, c_scalar(number, self.dtype))
        return self

    def zero_(self) -> Self:
        """Set every element to 0, and return this tensor."""
        return self.fill_(0)

    @differentiable("copy_", in_place=True)
    def copy_(self, src: Operand, *, non_blocking: bool = False) -> Self:
        """Copy src into this tensor, broadcasting and casting it, and return this tensor.

        `non_blocking` changes nothing, as in `to`.
        """
        if is_number(src):
            return self.fill_(as_number(src, "copy_: src"))
        calls.assign(
            self._handle, src._handle if isinstance(src, TensorBase) else share(src, self.dtype)
        )
        return self

    def get_by_slicing(self, slice: Slicing) -> Tensor:
        """A view, by one (start, stop, step) for each leading axis, read as a Python slice.

        >>> tft.arange(6).get_by_slicing([(1, None, 2)]).tolist()
        [1, 3, 5]
        """
        return self[_as_key(slice)]

    def set_by_slicing(
        self, slice: Slicing, data_flatten: Operand, shape_for_assert: ShapeLike
    ) -> None:
        """Write flat data into that region. Nothing is written unless both have the given shape."""
        region, shape = self.get_by_slicing(slice), as_shape(shape_for_assert)
        if region.shape != shape:
            raise ShapeError(
                f"set_by_slicing: the region has shape {region.shape}, not {tuple(shape)}"
            )
        region.copy_(result(from_flat(data_flatten, shape, self.dtype)))
