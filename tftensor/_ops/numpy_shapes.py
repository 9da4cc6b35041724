"""NumPy's functions that view, join, cut and extend tensors, with its arguments."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import Any, SupportsIndex

import numpy as np

from .. import dtypes
from .._base import Tensor
from .._native.marshal import DtypeLike, Number, ShapeLike, as_shape, as_tuple
from ..errors import ShapeError
from . import patches, reductions, splitting, views
from .arguments import along, resolve_axes, resolve_axis
from .copies import copied_to
from .creation import arange
from .joining import concat, stack
from .operands import Operand, as_indices, as_tensor, as_tensors
from .selection import take
from .sorting import argsort
from .ternary import where

__all__ = [
    "append", "apply_along_axis", "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "block",
    "column_stack", "concatenate", "delete", "diagonal", "dsplit", "dstack", "fliplr", "flipud",
    "hsplit", "hstack", "insert", "lib", "ndim", "pad", "ravel", "resize", "rot90", "shape", "size",
    "sliding_window_view", "split", "swapaxes", "transpose", "vsplit", "vstack",
]  # fmt: skip

# ---- Descriptions and views ----


def shape(a: Operand) -> tuple[int, ...]:
    """The size of each axis."""
    return tuple(as_tensor(a).shape)


def ndim(a: Operand) -> int:
    """The number of axes."""
    return as_tensor(a).ndim


def size(a: Operand, axis: ShapeLike | None = None) -> int:
    """The number of elements, in all or along some axes."""
    dims = shape(a)
    return math.prod(dims[position] for position in resolve_axes("size", axis, len(dims)))


def ravel(a: Operand) -> Tensor:
    """The elements along one axis with no gaps. A view if they lie so."""
    return as_tensor(a).ravel()


def transpose(a: Operand, axes: ShapeLike | None = None) -> Tensor:
    """A view whose axis i is axis axes[i], or with all axes reversed."""
    return views.transpose(as_tensor(a), axes)


def swapaxes(a: Operand, axis1: SupportsIndex, axis2: SupportsIndex) -> Tensor:
    """A view with two axes swapped."""
    return views.transpose(as_tensor(a), axis1, axis2)


def diagonal(
    a: Operand, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
) -> Tensor:
    """A view whose last axis is a diagonal of two axes. A positive offset lies above the main."""
    return splitting.diagonal(as_tensor(a), offset, axis1, axis2)


def fliplr(m: Operand) -> Tensor:
    """A view with axis 1 reversed."""
    return views.flip(m, 1)


def flipud(m: Operand) -> Tensor:
    """A view with axis 0 reversed."""
    return views.flip(m, 0)


def rot90(m: Operand, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    """A view that is turned k times by a right angle, from the first axis towards the second."""
    x = as_tensor(m)
    if len(axes) != 2:
        raise ValueError(f"rot90: needs two axes, not {axes}")
    plane = resolve_axes("rot90", axes, x.ndim)
    turned = views.flip(x, [[], plane[1:], plane, plane[:1]][k % 4])
    return views.transpose(turned, *plane) if k % 2 else turned


def sliding_window_view(
    x: Operand, window_shape: ShapeLike, axis: ShapeLike | None = None
) -> Tensor:
    """A view of every window of that shape, along new last axes. It cannot be written to."""
    windows, sizes = as_tensor(x), as_tuple(window_shape)
    given = range(windows.ndim) if axis is None else as_tuple(axis)
    axes = [resolve_axis("sliding_window_view", each, windows.ndim) for each in given]
    if len(axes) != len(sizes):
        raise ShapeError(f"sliding_window_view: {len(axes)} axes have the window {sizes}")
    for position, length in zip(axes, sizes, strict=True):
        windows = splitting.unfold(windows, position, length, 1)
    return windows


# Where NumPy keeps it.
lib = SimpleNamespace(stride_tricks=SimpleNamespace(sliding_window_view=sliding_window_view))


def _raised(operands: Iterable[Operand], *keys: Any) -> list[Tensor]:
    """`keys` has one for each rank that is too low."""
    return [x[keys[x.ndim]] if x.ndim < len(keys) else x for x in as_tensors(*operands)]


_TO_1D, _TO_2D = [None], [(None, None), None]
_TO_3D = [(None, None, None), (None, ..., None), (..., None)]


def _at_least(operands: tuple[Operand, ...], keys: list[Any]) -> Any:
    made = tuple(_raised([x], *keys)[0] for x in operands)
    return made[0] if len(made) == 1 else made


def atleast_1d(*arys: Operand) -> Any:
    """Each with at least one axis. Several give a tuple."""
    return _at_least(arys, _TO_1D)


def atleast_2d(*arys: Operand) -> Any:
    """Each with at least two axes, a vector as a row. Several give a tuple."""
    return _at_least(arys, _TO_2D)


def atleast_3d(*arys: Operand) -> Any:
    """Each with at least three axes: (1, n, 1) or (m, n, 1). Several give a tuple."""
    return _at_least(arys, _TO_3D)


# ---- Joining ----


def concatenate(
    arrays: Iterable[Operand], /, axis: SupportsIndex | None = 0, out: Tensor | None = None, *,
    dtype: DtypeLike | None = None,
) -> Tensor:  # fmt: skip
    """`concat`, under NumPy's name."""
    parts = arrays if dtype is None else [as_tensor(x).astype(dtype, copy=False) for x in arrays]
    return copied_to(out, concat(parts, axis), "concatenate")


def hstack(tup: Iterable[Operand]) -> Tensor:
    """Join along axis 1, or vectors end to end.

    >>> tft.hstack([[1, 2], 3]).tolist(), tft.vstack([[1, 2], [3, 4]]).tolist()
    ([1, 2, 3], [[1, 2], [3, 4]])
    """
    parts = _raised(tup, *_TO_1D)
    return concat(parts, 1 if parts and parts[0].ndim > 1 else 0)


def vstack(tup: Iterable[Operand]) -> Tensor:
    """Join along axis 0, with vectors as rows."""
    return concat(_raised(tup, *_TO_2D), 0)


def dstack(tup: Iterable[Operand]) -> Tensor:
    """Join along axis 2, after `atleast_3d`."""
    return concat(_raised(tup, *_TO_3D), 2)


def column_stack(tup: Iterable[Operand]) -> Tensor:
    """Join along axis 1, with vectors as columns."""
    return concat(_raised(tup, (None, None), (..., None)), 1)


def _assembled(nest: Any) -> tuple[Tensor, int]:
    """The blocks joined, and how deep the lists were."""
    if not isinstance(nest, list):
        return as_tensor(nest), 0
    inner = [_assembled(item) for item in nest]
    if len({depth for _, depth in inner}) != 1:
        raise ValueError("block: the lists must not be empty, and must all be equally deep")
    depth = inner[0][1] + 1
    rank = max(depth, *(part.ndim for part, _ in inner))
    return concat([part[(None,) * (rank - part.ndim)] for part, _ in inner], -depth), depth


def block(arrays: Any) -> Tensor:
    """A tensor from nested lists of blocks. The innermost lists join along the last axis."""
    made, depth = _assembled(arrays)
    return made if depth else made.clone()


def append(arr: Operand, values: Operand, axis: SupportsIndex | None = None) -> Tensor:
    """A copy with the values at the end of an axis, or of the flattened elements."""
    return concat([arr, values], axis)


def flat_unless_axis(name: str, a: Operand, axis: SupportsIndex | None) -> tuple[Tensor, int]:
    x = as_tensor(a)
    return (x.flatten(), 0) if axis is None else (x, resolve_axis(name, axis, x.ndim))


def insert(
    arr: Operand, obj: Operand | slice, values: Operand, axis: SupportsIndex | None = None
) -> Tensor:
    """A copy with values before those positions of an axis, or of the flattened elements.

    >>> tft.insert([1, 2, 3], [0, 2], [8, 9]).tolist()
    [8, 1, 2, 9, 3]
    """
    x, axis = flat_unless_axis("insert", arr, axis)
    gaps, new = arange(x.shape[axis] + 1, device=x.device), as_tensor(values, x)
    places = gaps[:-1][obj] if isinstance(obj, slice) else as_indices(obj, x)
    if places.ndim > 1:
        raise ShapeError(f"insert: the positions must be a vector, not of shape {places.shape}")
    places = take(gaps, where(places < 0, places - 1, places))
    if places.numel() == 1:
        new = new[(None,) * (x.ndim - new.ndim)]
        new = new if places.ndim else new.movedim(0, axis)
        places = places.expand(new.shape[axis])
    places = places + argsort(argsort(places))
    made = x.new_empty((*x.shape[:axis], x.shape[axis] + len(places), *x.shape[axis + 1 :]))
    is_old = x.new_ones(made.shape[axis], dtype=dtypes.bool)
    is_old[places] = False
    made[along(axis, places)] = new.to(device=x.device)
    made[along(axis, is_old)] = x
    return made


def delete(arr: Operand, obj: Operand | slice, axis: SupportsIndex | None = None) -> Tensor:
    """A copy without those positions of an axis, or of the flattened elements."""
    x, axis = flat_unless_axis("delete", arr, axis)
    stays = x.new_ones(x.shape[axis], dtype=dtypes.bool)
    stays[obj if isinstance(obj, slice) else as_indices(obj, x)] = False
    return x[along(axis, stays)]


def resize(a: Operand, new_shape: ShapeLike) -> Tensor:
    """A tensor of that shape, filled with the elements over and over, or with 0 if it has none."""
    flat, dims = as_tensor(a).flatten(), as_shape(new_shape)
    if not len(flat) or min(dims, default=1) < 0:
        return flat.new_zeros(dims)
    count = math.prod(dims)
    return flat.tile(-(-count // len(flat)))[:count].reshape(dims)


def apply_along_axis(
    func1d: Callable[..., Any], axis: SupportsIndex, arr: Operand, *args: Any, **options: Any
) -> Tensor:
    """The function of each vector along an axis, one call at a time. Its axes replace that one."""
    x = as_tensor(arr)
    position = resolve_axis("apply_along_axis", axis, x.ndim)
    rows = x.movedim(position, -1)
    outer = rows.shape[:-1]
    if 0 in outer:
        raise ShapeError(f"apply_along_axis: shape {x.shape} has no vectors along axis {position}")
    keys = itertools.product(*map(range, outer))
    made = stack([func1d(rows[key], *args, **options) for key in keys])
    made = made.reshape((*outer, *made.shape[1:]))
    new_axes = range(len(outer), made.ndim)
    return made.movedim(new_axes, range(position, position + len(new_axes)))


# ---- Cutting ----


def _pieces(name: str, a: Operand, sections: Any, axis: Any, is_even: bool) -> list[Tensor]:
    x = as_tensor(a)
    axis = resolve_axis(name, axis, x.ndim)
    if isinstance(sections, Sequence) or getattr(sections, "ndim", None):
        cuts = [*sections]
    else:
        count = operator.index(sections)
        if count < 1:
            raise ValueError(f"{name}: the number of sections must be positive, not {count}")
        each, extra = divmod(x.shape[axis], count)
        if extra and is_even:
            raise ShapeError(f"{name}: {x.shape[axis]} does not divide into {count} equal sections")
        cuts = [each * i + min(i, extra) for i in range(1, count)]
    return [x[along(axis, slice(*ends))] for ends in itertools.pairwise([0, *cuts, None])]


def split(ary: Operand, indices_or_sections: ShapeLike, axis: SupportsIndex = 0) -> list[Tensor]:
    """Views of so many equal pieces of an axis, or of those between the given positions.

    The method `split` is PyTorch's, and takes the sizes of the pieces.

    >>> [piece.tolist() for piece in tft.split(tft.arange(6), 2)]
    [[0, 1, 2], [3, 4, 5]]
    """
    return _pieces("split", ary, indices_or_sections, axis, True)


def array_split(
    ary: Operand, indices_or_sections: ShapeLike, axis: SupportsIndex = 0
) -> list[Tensor]:
    """As `split`, but the first pieces may be longer by one."""
    return _pieces("array_split", ary, indices_or_sections, axis, False)


def hsplit(ary: Operand, indices_or_sections: ShapeLike) -> list[Tensor]:
    """`split` along axis 1, or along a vector."""
    return _pieces("hsplit", ary, indices_or_sections, int(ndim(ary) > 1), True)


def vsplit(ary: Operand, indices_or_sections: ShapeLike) -> list[Tensor]:
    """`split` along axis 0."""
    return _pieces("vsplit", ary, indices_or_sections, 0, True)


def dsplit(ary: Operand, indices_or_sections: ShapeLike) -> list[Tensor]:
    """`split` along axis 2."""
    return _pieces("dsplit", ary, indices_or_sections, 2, True)


# ---- Padding ----

_MODES_OF_LAYERS = {"edge": "replicate", "reflect": "reflect", "wrap": "circular"}
_STATISTICS = {"maximum": reductions.max, "minimum": reductions.min, "mean": reductions.mean}
_PAD_MODES = ("constant", *_MODES_OF_LAYERS, "symmetric", *_STATISTICS)


def _for_each_side(name: str, given: Any, rank: int) -> list[list[Any]]:
    values = np.array(given.tolist() if isinstance(given, Tensor) else given, object)
    try:
        return np.broadcast_to(values, (rank, 2)).tolist()  # type: ignore[no-any-return]
    except ValueError:
        raise ShapeError(f"pad: {name} of shape {values.shape} does not fit {rank} pairs") from None


def _sources(mode: str, length: int, places: Tensor) -> Tensor:
    """For places within and beyond an axis, the positions whose elements they get."""
    if mode == "edge" or length == 1:
        return places.clip(0, length - 1)
    if mode == "wrap":
        return places % length
    period = 2 * length - (2 if mode == "reflect" else 0)
    phases = places % period
    return phases.minimum(period - (mode == "symmetric") - phases)


def _padded_along(x: Tensor, axis: int, widths: list[int], mode: str, values: list[Any]) -> Tensor:
    length = x.shape[axis]
    if mode == "constant":
        ends = [x.new_full((), value) for value in values]
    elif length == 0:
        raise ShapeError(f"pad: the mode {mode!r} cannot extend axis {axis} of shape {x.shape}")
    elif mode in _STATISTICS:
        found = _STATISTICS[mode](x, axis, True)
        ends = [(found if found.dtype == x.dtype else found.round().astype(x.dtype))] * 2
    else:
        places = arange(-widths[0], length + widths[1], device=x.device)
        return take(x, _sources(mode, length, places), axis)
    before, after = (
        end.expand((*x.shape[:axis], width, *x.shape[axis + 1 :]))
        for end, width in zip(ends, widths, strict=True)
    )
    return concat([before, x, after], axis)


def pad(
    array: Operand, pad_width: Any, mode: str = "constant", *, constant_values: Any = None
) -> Tensor:
    """Extends each axis by one width, one pair (before, after), or a pair for each axis.

    The mode is "constant", with those values or 0, "edge", "reflect", "symmetric", "wrap",
    "maximum", "minimum" or "mean". `nn.functional.pad` is PyTorch's.

    >>> tft.pad([1, 2, 3], (2, 1), "symmetric").tolist()
    [2, 1, 1, 2, 3, 3]
    """
    x = as_tensor(array)
    if mode not in _PAD_MODES:
        raise ValueError(f"pad: the mode must be one of {_PAD_MODES}, not {mode!r}")
    if constant_values is not None and mode != "constant":
        raise ValueError(f"pad: the mode {mode!r} takes no constant_values")
    pairs = [[*map(operator.index, p)] for p in _for_each_side("pad_width", pad_width, x.ndim)]
    amounts = [width for pair in reversed(pairs) for width in pair]
    if min(amounts, default=0) < 0:
        raise ValueError(f"pad: a width is negative in {pad_width}")
    if not any(amounts):
        return x.clone()
    if mode == "constant" and isinstance(constant_values, Number | None):
        return patches.pad(x, amounts, value=constant_values)
    if mode in _MODES_OF_LAYERS and all(max(p) < n for p, n in zip(pairs, x.shape, strict=True)):
        return patches.pad(x, amounts, _MODES_OF_LAYERS[mode])
    for axis, values in enumerate(_for_each_side("constant_values", constant_values, x.ndim)):
        x = _padded_along(x, axis, pairs[axis], mode, values) if any(pairs[axis]) else x
    return x
