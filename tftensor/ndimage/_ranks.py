"""Filters that pick an element of each window by its order, in which NaN is the largest."""

from __future__ import annotations

import math
from typing import Any

from .._base import Tensor, result
from .._native import filters
from .._native.images import c_integer
from .._ops.data_types import result_type
from .._ops.operands import Operand
from ..dtypes import int64
from ._arguments import Image, Integers, Modes, Output


def _picked(
    image: Image, size: Any, footprint: Any, mode: Modes, cval: float, origin: Integers, *rank: int
) -> Tensor:
    if size is None and footprint is None:
        raise ValueError(f"{image.name}: needs a size or a footprint")
    x, call = image.x, getattr(filters, "rank_filter" if rank else image.name)
    flags = None if footprint is None else image.window("flags of the footprint", footprint)._handle
    is_separable = flags is None and image.name in ("minimum_filter", "maximum_filter")
    # A filler that the input's dtype lacks may fit that of the output.
    if cval != 0 and image.dtype.kind == "f":
        x = x.astype(result_type(x.dtype, image.dtype), copy=False)
    for along, border in image.passes(mode) if is_separable else [(image.axes, image.mode(mode))]:
        sizes = image.sizes("size", size, 1, along) if flags is None else None
        origins = image.origins(origin, along)
        made = call(x._handle, *rank, image.rank, sizes, flags, origins, border, float(cval))
        x = result(made, x)
    wraps = image.dtype.kind in "iu" and image.x.dtype.kind == "f" and image.dtype.itemsize < 8
    return image.finish(x.astype(int64) if wraps else x)


def median_filter(
    input: Operand, size: Integers | None = None, footprint: Operand | None = None,
    output: Output = None, mode: str = "reflect", cval: float = 0.0, origin: Integers = 0, *,
    axes: Integers | None = None,
) -> Tensor:  # fmt: skip
    """The middle element, or the upper of two, in a box of that size or under a footprint."""
    return _picked(Image("median_filter", input, output, axes), size, footprint, mode, cval, origin)


def rank_filter(
    input: Operand, rank: int, size: Integers | None = None, footprint: Operand | None = None,
    output: Output = None, mode: str = "reflect", cval: float = 0.0, origin: Integers = 0, *,
    axes: Integers | None = None,
) -> Tensor:  # fmt: skip
    """The element of that rank in each window, where 0 is the least and -1 the greatest."""
    image, place = Image("rank_filter", input, output, axes), c_integer("rank_filter: rank", rank)
    return _picked(image, size, footprint, mode, cval, origin, place)


def percentile_filter(
    input: Operand, percentile: float, size: Integers | None = None,
    footprint: Operand | None = None, output: Output = None, mode: str = "reflect",
    cval: float = 0.0, origin: Integers = 0, *, axes: Integers | None = None,
) -> Tensor:  # fmt: skip
    """`rank_filter` at that percentage of the window. A negative one counts from 100."""
    image = Image("percentile_filter", input, output, axes)
    if not -100 <= percentile <= 100:
        raise ValueError(f"percentile_filter: {percentile} is not from -100 to 100")
    if footprint is None:
        count = math.prod(image.each("size", 1 if size is None else size))
    else:
        count = int(image.operand(footprint).count_nonzero())
    rank = min(int(count * (percentile + 100 * (percentile < 0)) / 100), count - 1)
    return _picked(image, size, footprint, mode, cval, origin, c_integer("the rank", rank))


def minimum_filter(
    input: Operand, size: Integers | None = None, footprint: Operand | None = None,
    output: Output = None, mode: Modes = "reflect", cval: float = 0.0, origin: Integers = 0, *,
    axes: Integers | None = None,
) -> Tensor:  # fmt: skip
    """The least element in a box of that size, or under a footprint."""
    image = Image("minimum_filter", input, output, axes)
    return _picked(image, size, footprint, mode, cval, origin)


def maximum_filter(
    input: Operand, size: Integers | None = None, footprint: Operand | None = None,
    output: Output = None, mode: Modes = "reflect", cval: float = 0.0, origin: Integers = 0, *,
    axes: Integers | None = None,
) -> Tensor:  # fmt: skip
    """The greatest element in a box of that size, or under a footprint."""
    image = Image("maximum_filter", input, output, axes)
    return _picked(image, size, footprint, mode, cval, origin)


def minimum_filter1d(
    input: Operand, size: int, axis: int = -1, output: Output = None, mode: str = "reflect",
    cval: float = 0.0, origin: int = 0,
) -> Tensor:  # fmt: skip
    """`minimum_filter` along one axis."""
    return minimum_filter(input, size, None, output, mode, cval, origin, axes=[axis])


def maximum_filter1d(
    input: Operand, size: int, axis: int = -1, output: Output = None, mode: str = "reflect",
    cval: float = 0.0, origin: int = 0,
) -> Tensor:  # fmt: skip
    """`maximum_filter` along one axis."""
    return maximum_filter(input, size, None, output, mode, cval, origin, axes=[axis])
