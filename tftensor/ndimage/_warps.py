"""Sampling between the elements. There are no splines, so `prefilter` changes nothing."""

from __future__ import annotations

from collections.abc import Sequence

from .._base import Tensor
from .._native import filters
from .._native.marshal import c_shape
from .._ops.joining import stack
from .._ops.operands import Operand
from ._arguments import Image, Output


def _settings(image: Image, order: int, mode: str) -> tuple[int, int]:
    if order not in (0, 1):
        raise ValueError(
            f"{image.name}: give order=0 for the nearest element or order=1 for linear "
            f"interpolation; there are no splines of order {order}"
        )
    return int(order), image.mode(mode)


def map_coordinates(
    input: Operand, coordinates: Operand, output: Output = None, order: int = 3,
    mode: str = "constant", cval: complex = 0.0, prefilter: bool = True,
) -> Tensor:  # fmt: skip
    """The values at points, where `coordinates[i]` holds their positions along axis i.

    The order must be given, as 0 or 1. The modes include "grid-constant" and "grid-wrap".

    >>> tft.ndimage.map_coordinates(tft.tensor([0.0, 4.0]), [[0.25, 2]], order=1, cval=-1).tolist()
    [1.0, -1.0]
    """
    image = Image("map_coordinates", input, output)
    if isinstance(coordinates, list | tuple) and any(isinstance(c, Tensor) for c in coordinates):
        coordinates = stack([image.operand(each) for each in coordinates])
    settings = image.operand(coordinates)._handle, *_settings(image, order, mode)
    return image.finish(image.linear(image.x, cval, filters.map_coordinates, *settings))


def affine_transform(
    input: Operand, matrix: Operand, offset: Operand = 0.0,
    output_shape: Sequence[int] | None = None, output: Output = None, order: int = 3,
    mode: str = "constant", cval: complex = 0.0, prefilter: bool = True,
) -> Tensor:  # fmt: skip
    """`map_coordinates` at `matrix @ position + offset`, for each position of the result.

    The matrix may be its diagonal alone, or be homogeneous and so hold the offset.
    """
    image = Image("affine_transform", input, output)
    if output_shape is None:
        output_shape = (image.x if image.target is None else image.target).shape
    linear, shift, rank = image.operand(matrix), image.operand(offset), image.x.ndim
    if linear.ndim == 1:
        linear = linear.diag()
    elif linear.shape in ((rank, rank + 1), (rank + 1, rank + 1)):
        is_checked = len(linear) > rank and not isinstance(matrix, Tensor)
        if is_checked and linear[-1].tolist() != [0] * rank + [1]:
            raise ValueError("affine_transform: a homogeneous matrix ends in the row 0, ..., 0, 1")
        linear, shift = linear[:rank, :rank], linear[:rank, rank]
    shift = shift if shift.ndim else shift.expand(rank)
    settings = linear._handle, shift._handle, *c_shape(output_shape), *_settings(image, order, mode)
    return image.finish(image.linear(image.x, cval, filters.affine_transform, *settings))
