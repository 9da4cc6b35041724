"""NumPy's functions that find, pick and place elements, and its sets, with its arguments."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex

from .. import dtypes
from .._base import Tensor, result
from .._native.marshal import ShapeLike, as_shape
from ..errors import ShapeError
from . import counting, sets
from .arguments import resolve_axis
from .copies import copied_to
from .creation import arange
from .joining import concat, stack
from .numpy_shapes import flat_unless_axis, resize
from .operands import Operand, as_indices, as_tensor, as_tensors, constant, require_tensor
from .selection import nonzero, nonzero_positions, take, take_along_axis
from .sorting import argsort
from .ternary import where
from .views import broadcast_arrays

__all__ = [
    "argwhere", "choose", "compress", "copyto", "extract", "fill_diagonal", "flatnonzero",
    "intersect1d", "lexsort", "ndenumerate", "ndindex", "packbits", "put", "put_along_axis",
    "putmask", "ravel_multi_index", "select", "setdiff1d", "setxor1d", "union1d", "unique",
    "unpackbits", "unravel_index",
]  # fmt: skip

# ---- Positions ----


def argwhere(a: Operand) -> Tensor:
    """A row with the position of each element other than zero."""
    x = as_tensor(a)
    return nonzero_positions(x).T if x.ndim else nonzero_positions(x[None]).T[:, :0]


def flatnonzero(a: Operand) -> Tensor:
    """The positions of the elements other than zero, as if flattened."""
    return nonzero(as_tensor(a).flatten())[0]


def _below(name: str, given: Operand, limit: int) -> Tensor:
    """As int64. A gather checks the range, so that no value has to be read."""
    positions = as_tensor(given)
    if positions.dtype.kind not in "biu":
        raise TypeError(f"{name}: needs integers, not {positions.dtype}")
    positions = positions.long()
    try:
        take(positions.new_zeros(()).expand(limit), where(positions < 0, limit, positions))
    except IndexError:
        raise ValueError(f"{name}: an index is not from 0 to {limit - 1}") from None
    return positions


def unravel_index(indices: Operand, shape: ShapeLike) -> tuple[Tensor, ...]:
    """For positions among the flattened elements of that shape, those along each axis.

    >>> [int(position) for position in tft.unravel_index(5, (2, 3))]
    [1, 2]
    """
    dims = as_shape(shape)
    flat = _below("unravel_index", indices, math.prod(dims))
    return tuple(flat // math.prod(dims[axis + 1 :]) % size for axis, size in enumerate(dims))


def ravel_multi_index(multi_index: Sequence[Operand] | Tensor, dims: ShapeLike) -> Tensor:
    """The inverse of `unravel_index`."""
    sizes, flat = as_shape(dims), as_tensor(0)
    if len(multi_index) != len(sizes) or math.prod(sizes) >= 2**63:
        raise ValueError(f"ravel_multi_index: {len(multi_index)} indices for the shape {dims}")
    for index, size in zip(multi_index, sizes, strict=True):
        flat = _below("ravel_multi_index", index, size) + flat * size
    return flat


def ndindex(shape: ShapeLike, *more: SupportsIndex) -> Iterator[tuple[int, ...]]:
    """Each position in that shape, in row-major order."""
    return itertools.product(*map(range, as_shape(shape, more)))


def ndenumerate(arr: Operand) -> Iterator[tuple[tuple[int, ...], Tensor]]:
    """Each position, with its element."""
    x = as_tensor(arr)
    return ((key, x[key]) for key in ndindex(x.shape))


def lexsort(keys: Sequence[Operand] | Tensor, axis: SupportsIndex = -1) -> Tensor:
    """The positions that sort by the last key, then by the one before it, and so on."""
    columns = [as_tensor(key) for key in keys]
    if len({key.shape for key in columns}) != 1:
        raise ShapeError(f"lexsort: needs keys of one shape, not {[key.shape for key in columns]}")
    order = argsort(columns[0], axis=axis)
    for key in columns[1:]:
        ranked = argsort(take_along_axis(key, order, axis), axis=axis)
        order = take_along_axis(order, ranked, axis)
    return order


# ---- Picking ----


def compress(condition: Operand, a: Operand, axis: SupportsIndex | None = None) -> Tensor:
    """The positions of an axis, or the elements, for which a vector is other than zero."""
    x = as_tensor(a)
    chosen = as_indices(condition, x)
    if chosen.ndim != 1:
        raise ShapeError(f"compress: the condition must be a vector, not of shape {chosen.shape}")
    return take(x, nonzero(chosen)[0], axis)


def extract(condition: Operand, arr: Operand) -> Tensor:
    """The elements at which the condition is other than zero, both being flattened."""
    return compress(as_tensor(condition).flatten(), arr)


def choose(a: Operand, choices: Sequence[Operand] | Tensor) -> Tensor:
    """For each integer of a, the element of that choice. They all broadcast."""
    which, *options = broadcast_arrays(_below("choose", a, len(choices)), *as_tensors(*choices))
    table = stack([option.flatten() for option in options])
    return take_along_axis(table, which.flatten()[None], 0).reshape(which.shape)


def select(
    condlist: Sequence[Operand], choicelist: Sequence[Operand], default: Operand = 0
) -> Tensor:
    """For each element, the choice of the first bool condition that holds, or else the default."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(f"select: has {len(condlist)} conditions and {len(choicelist)} choices")
    chosen = default
    for condition, choice in reversed([*zip(condlist, choicelist, strict=True)]):
        chosen = where(condition, choice, chosen)
    return as_tensor(chosen)


# ---- Placing ----


class FlatView:
    """What `Tensor.flat` gives: the elements as if they were a vector, to read or to write."""

    def __init__(self, base: Tensor) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.numel()

    def __iter__(self) -> Iterator[Tensor]:
        return (element for _, element in ndenumerate(self.base))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.base.flatten().__array__(dtype, copy)

    def __getitem__(self, key: Any) -> Tensor:
        return self.base.flatten()[key].clone()

    def __setitem__(self, key: Any, values: Operand) -> None:
        """Values that are too few are used again."""
        is_view = self.base.is_contiguous()
        flat = self.base.ravel()
        if isinstance(values, Sequence) or getattr(values, "ndim", None):
            if not as_tensor(values).numel():
                return
            values = resize(as_tensor(values, flat), flat[key].shape).to(device=flat.device)
        flat[key] = values
        if not is_view:
            self.base.copy_(flat.reshape(self.base.shape))


def put(a: Tensor, ind: Operand, v: Operand) -> None:
    """Write at those positions of the flattened elements. Too few values are used again."""
    FlatView(require_tensor("put", a))[as_indices(ind, a).flatten()] = v


def putmask(a: Tensor, /, mask: Operand, values: Operand) -> None:
    """Where the mask holds, write the value of that position. Too few values are used again."""
    repeated = resize(as_tensor(values, a), require_tensor("putmask", a).shape)
    a.where_(~as_indices(mask, a).bool().reshape(a.shape), repeated.to(a))


def put_along_axis(arr: Tensor, indices: Operand, values: Operand, axis: int | None) -> None:
    """Write where `take_along_axis` would read."""
    positions = as_indices(indices, require_tensor("put_along_axis", arr))
    if axis is None:
        return put(arr, positions, values)
    if positions.ndim != arr.ndim:
        raise ShapeError(f"put_along_axis: indices of shape {positions.shape} for {arr.shape}")
    lines = [arange(size, device=arr.device) for size in arr.shape]
    key = [line[(..., *[None] * (arr.ndim - 1 - i))] for i, line in enumerate(lines)]
    key[resolve_axis("put_along_axis", axis, arr.ndim)] = positions
    arr[tuple(key)] = values


def copyto(dst: Tensor, src: Operand, *, where: Operand = True) -> None:
    """Write the source, which broadcasts and is of no higher kind, where a bool mask holds."""
    kept = ~as_tensor(where).to(device=require_tensor("copyto", dst).device)
    copied_to(dst, dst.where(kept, src), "copyto")


def fill_diagonal(a: Tensor, val: Operand) -> None:
    """Write the main diagonal. Values that are too few are used again."""
    line = require_tensor("fill_diagonal", a)
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ShapeError(f"fill_diagonal: needs a matrix or equal dims, not shape {a.shape}")
    while line.ndim > 1:
        line = line.diagonal()
    FlatView(line)[:] = val


# ---- Bits ----


def _shifts(bitorder: str, like: Tensor) -> Tensor:
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}")
    shifts = arange(8, dtype=dtypes.uint8, device=like.device)
    return shifts.flip() if bitorder == "big" else shifts


def packbits(a: Operand, /, axis: SupportsIndex | None = None, bitorder: str = "big") -> Tensor:
    """Each eight truth values along an axis, or of all, as a uint8. The last is filled with 0."""
    x, axis = flat_unless_axis("packbits", a, axis)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits: needs integers or bools, not {x.dtype}")
    bits = x.movedim(axis, -1).bool().astype(dtypes.uint8)
    *outer, length = bits.shape
    bits = concat([bits, bits.new_zeros((*outer, -length % 8))], -1)
    octets = bits.reshape(bits.numel() // 8, 8) << _shifts(bitorder, x)
    return octets.sum(1, dtype=dtypes.uint8).reshape((*outer, -(-length // 8))).movedim(-1, axis)


def unpackbits(
    a: Operand, /, axis: SupportsIndex | None = None, *, bitorder: str = "big"
) -> Tensor:
    """Each uint8 as eight of 0 or 1, along an axis or flattened."""
    x, axis = flat_unless_axis("unpackbits", a, axis)
    if x.dtype != dtypes.uint8:
        raise TypeError(f"unpackbits: needs uint8, not {x.dtype}")
    octets = x.movedim(axis, -1)
    bits = (octets.flatten()[:, None] >> _shifts(bitorder, x)) & 1
    return bits.reshape((*octets.shape[:-1], 8 * octets.shape[-1])).movedim(-1, axis)


# ---- Sets ----


def _distinct_slices(x: Tensor, axis: int) -> list[Tensor]:
    rows = result(constant("unique", x), x).movedim(axis, 0)
    values, inverse, counts = counting.distinct_rows(rows)
    first = counts.new_empty(len(counts))
    first[inverse.flip()] = arange(len(rows), device=x.device).flip()  # the last write stays
    return [values.movedim(0, axis), first, inverse, counts]


def _with_one_nan(parts: list[Tensor]) -> list[Tensor]:
    """Of `unique_all` or its first part, whose NaNs come last."""
    values = parts[0]
    if values.dtype.kind not in "fc" or (nans := int(values.isnan().sum())) < 2:
        return parts
    count = len(values) - nans + 1
    if len(parts) == 1:
        return [values[:count]]
    _, first, inverse, counts = parts
    counts[count - 1] = nans
    return [values[:count], first[:count], inverse.clip(max=count - 1), counts[:count]]


def unique(
    ar: Operand, return_index: bool = False, return_inverse: bool = False,
    return_counts: bool = False, axis: SupportsIndex | None = None, *, equal_nan: bool = True,
) -> Any:  # fmt: skip
    """The distinct elements, or slices along an axis, in order. Flags add what `unique_all` has.

    >>> [part.tolist() for part in tft.unique([7, 2, 7], return_counts=True)]
    [[2, 7], [1, 2]]
    """
    x, wanted = as_tensor(ar), (True, return_index, return_inverse, return_counts)
    if axis is not None and (resolve_axis("unique", axis, x.ndim) or x.ndim > 1):
        parts = _distinct_slices(x, resolve_axis("unique", axis, x.ndim))
    else:
        parts = [*sets.unique_all(x)] if any(wanted[1:]) else [sets.unique_values(x)]
        parts = _with_one_nan(parts) if equal_nan else parts
    return tuple(itertools.compress(parts, wanted)) if any(wanted[1:]) else parts[0]


def union1d(ar1: Operand, ar2: Operand) -> Tensor:
    """The distinct elements that are in either, in order."""
    return as_tensor(unique(concat([ar1, ar2], None)))


def intersect1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Tensor:
    """The distinct elements that are in both, in order."""
    first, second = as_tensors(ar1, ar2)
    values = union1d(first, second.flatten()[:0])  # in the dtype that the two promote to
    return values[sets.isin(values, second)]


def setdiff1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Tensor:
    """The distinct elements of the first that are not in the second: sorted, unless assumed so."""
    values = as_tensor(ar1).flatten() if assume_unique else as_tensor(unique(ar1))
    return values[sets.isin(values, ar2, invert=True)]


def setxor1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Tensor:
    """The distinct elements that are in just one of the two, in order."""
    values, counts = sets.unique_counts(concat([unique(x) for x in as_tensors(ar1, ar2)]))
    return values[counts == 1]
