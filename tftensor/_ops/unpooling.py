"""Putting the maxima of windows back where they were."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .._base import Tensor
from .._native.images import sizes_for
from .._native.marshal import ShapeLike
from ..errors import ShapeError
from .embeddings import unsigned
from .operands import Operand, as_tensor


def _unpooled(
    input: Operand, indices: Tensor, naxes: int, kernel_size: ShapeLike, stride: ShapeLike | None,
    padding: ShapeLike, output_size: Sequence[int] | None,
) -> Tensor:  # fmt: skip
    x, name = as_tensor(input), f"max_unpool{naxes}d"
    if x.ndim <= naxes or x.shape != indices.shape:
        raise ShapeError(f"{name}: values of shape {x.shape} do not fit indices {indices.shape}")
    if output_size is None:
        window = kernel_size, kernel_size if stride is None else stride, padding
        axes = zip(x.shape[-naxes:], *(sizes_for(name, n, naxes) for n in window), strict=True)
        output_size = [(count - 1) * step + size - 2 * pad for count, size, step, pad in axes]
    front, lengths = x.shape[:-naxes], tuple(output_size)[-naxes:]
    flat = x.new_zeros((*front, math.prod(lengths)))
    flat.scatter_(-1, unsigned(name, indices).flatten(-naxes), x.flatten(-naxes))
    return flat.reshape(*front, *lengths)


def max_unpool1d(
    input: Operand, indices: Tensor, kernel_size: ShapeLike, stride: ShapeLike | None = None,
    padding: ShapeLike = 0, output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each value at the position that `max_pool1d` gave for it."""
    return _unpooled(input, indices, 1, kernel_size, stride, padding, output_size)


def max_unpool2d(
    input: Operand, indices: Tensor, kernel_size: ShapeLike, stride: ShapeLike | None = None,
    padding: ShapeLike = 0, output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each value at the position that `max_pool2d` gave for it."""
    return _unpooled(input, indices, 2, kernel_size, stride, padding, output_size)


def max_unpool3d(
    input: Operand, indices: Tensor, kernel_size: ShapeLike, stride: ShapeLike | None = None,
    padding: ShapeLike = 0, output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each value at the position that `max_pool3d` gave for it."""
    return _unpooled(input, indices, 3, kernel_size, stride, padding, output_size)
