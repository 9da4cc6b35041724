"""Functions that reshape, broadcast, join and rearrange. Shapes and axes are tuples or lists."""

from collections.abc import Iterable
from typing import SupportsIndex

import numpy as np

from .._native.marshal import ShapeLike, spread
from .._tensor import arranging
from .._tensor.axes import resolve_axes
from .._tensor.importing import Operand
from .._tensor.options import MemoryFormat, either
from .._tensor.tensor import Tensor
from ..errors import ShapeError
from .creation import as_tensors, asarray

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "cat", "concat", "expand_dims", "flip",
    "matrix_transpose", "meshgrid", "moveaxis", "permute_dims", "repeat", "reshape", "roll",
    "squeeze", "stack", "tile", "tril", "triu", "unstack",
]  # fmt: skip


def reshape(x: Operand, /, shape: ShapeLike, *, copy: bool | None = None) -> Tensor:
    """The same elements in another shape, with at most one -1. A view if the strides allow.

    copy=True always copies, and copy=False raises ValueError where it would have to.
    """
    source = asarray(x)
    if copy is None:
        return source.reshape(shape)
    if copy:
        return source.clone(memory_format=MemoryFormat.contiguous_format).reshape(shape)
    return source.view(shape)


def permute_dims(x: Operand, /, axes: ShapeLike) -> Tensor:
    """A view whose axis i is axis axes[i] of x."""
    return asarray(x).permute(axes)


def moveaxis(x: Operand, source: ShapeLike, destination: ShapeLike, /) -> Tensor:
    """A view with some axes in new positions, and the rest in their old order."""
    return asarray(x).movedim(source, destination)


def matrix_transpose(x: Operand, /) -> Tensor:
    """A view with the last two axes swapped."""
    return asarray(x).mT


def expand_dims(x: Operand, /, axis: ShapeLike = 0) -> Tensor:
    """A view with new axes of size 1, at those positions of the result.

    >>> tft.expand_dims(tft.zeros(3), (0, -1)).shape
    (1, 3, 1)
    """
    expanded, axes = asarray(x), spread(axis)
    for position in sorted(resolve_axes("expand_dims", axes, expanded.ndim + len(axes))):
        expanded = expanded.unsqueeze(position)
    return expanded


def squeeze(x: Operand, /, axis: ShapeLike | None = None) -> Tensor:
    """A view without the given axes, which must have size 1, or without all that have it."""
    source = asarray(x)
    if axis is None:
        return source.squeeze()
    axes = resolve_axes("squeeze", axis, source.ndim)
    for position in axes:
        if source.shape[position] != 1:
            raise ShapeError(f"squeeze: axis {position} of shape {source.shape} is not of size 1")
    return source.squeeze(axes)


def flip(x: Operand, /, axis: ShapeLike | None = None) -> Tensor:
    """A view with the elements reversed along those axes, or along all."""
    return asarray(x).flip(axis)


def unstack(x: Operand, /, axis: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """A view of each position of one axis, without that axis."""
    return asarray(x).unbind(axis)


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape that all of them broadcast to.

    >>> tft.broadcast_shapes((2, 1), [3])
    (2, 3)
    """
    each = [spread(shape) for shape in shapes]
    try:
        return np.broadcast_shapes(*each)
    except ValueError:
        listed = " and ".join(map(str, each))
        raise ShapeError(f"broadcast_shapes: {listed} do not broadcast") from None


def broadcast_to(x: Operand, /, shape: ShapeLike) -> Tensor:
    """A view broadcast to that shape. Where it repeats elements, it cannot be written to."""
    return asarray(x).expand(shape)


def broadcast_arrays(*arrays: Operand) -> tuple[Tensor, ...]:
    """Views of all of them, broadcast to one shape."""
    tensors = [asarray(array) for array in arrays]
    shape = broadcast_shapes(*(tensor.shape for tensor in tensors))
    return tuple(tensor.expand(shape) for tensor in tensors)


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
        asarray(array).flatten()[(..., *[None] * (len(arrays) - 1 - axis))]
        for array, axis in zip(arrays, axes, strict=True)
    ]
    row_major = MemoryFormat.contiguous_format
    return tuple(grid.clone(memory_format=row_major) for grid in broadcast_arrays(*lines))


def concat(
    arrays: Iterable[Operand],
    /,
    axis: SupportsIndex | None = 0,
    *,
    dim: SupportsIndex | None = None,
) -> Tensor:
    """Join along an axis (or `dim`) that they have; with None, flattened. Their dtypes promote.

    >>> tft.concat([tft.zeros(1), tft.ones(2)]).tolist()
    [0.0, 1.0, 1.0]
    """
    tensors = as_tensors(*arrays)
    chosen = axis if dim is None else either(dim, axis or None)
    if chosen is None:
        return arranging.concat([tensor.flatten() for tensor in tensors], 0)
    return arranging.concat(tensors, chosen)


cat = concat


def stack(
    arrays: Iterable[Operand], /, axis: SupportsIndex = 0, *, dim: SupportsIndex | None = None
) -> Tensor:
    """Join tensors of one shape along a new axis (or `dim`). Their dtypes promote.

    >>> tft.stack([tft.zeros(2), tft.ones(2)], axis=1).tolist()
    [[0.0, 1.0], [0.0, 1.0]]
    """
    return arranging.stack(as_tensors(*arrays), either(dim, axis or None) or 0)


def tile(x: Operand, repetitions: ShapeLike, /) -> Tensor:
    """The whole of x so many times along each axis, counted from the last."""
    return asarray(x).tile(repetitions)


def repeat(x: Operand, repeats: Operand, /, axis: SupportsIndex | None = None) -> Tensor:
    """Each position of an axis, or each element, so many times: one count for all or for each.

    >>> tft.repeat([1, 2], 2).tolist()
    [1, 1, 2, 2]
    """
    return asarray(x).repeat_interleave(repeats, axis)


def roll(x: Operand, /, shift: ShapeLike, axis: ShapeLike | None = None) -> Tensor:
    """Shift along axes, or as if flattened. What leaves at one end comes back at the other."""
    return asarray(x).roll(shift, axis)


def tril(x: Operand, /, k: SupportsIndex = 0) -> Tensor:
    """A copy with zeros above diagonal k of the last two axes. A positive k is above the main."""
    return asarray(x).tril(k)


def triu(x: Operand, /, k: SupportsIndex = 0) -> Tensor:
    """A copy with zeros below diagonal k of the last two axes. A positive k is above the main."""
    return asarray(x).triu(k)
