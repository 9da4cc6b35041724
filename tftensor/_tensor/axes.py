"""Axes for the operations that are composed in Python. The library resolves those it is given."""

from typing import SupportsIndex

from .._native.marshal import ShapeLike, c_axis, spread
from ..errors import AxisError


def resolve_axis(name: str, axis: SupportsIndex, ndim: int) -> int:
    position = c_axis(axis)
    if not -ndim <= position < ndim:
        raise AxisError(f"{name}: axis {position} is out of range for rank {ndim}")
    return position % ndim


def resolve_axes(name: str, axes: ShapeLike | None, ndim: int) -> list[int]:
    """In the order given; None means all."""
    if axes is None:
        return list(range(ndim))
    positions = [resolve_axis(name, axis, ndim) for axis in spread(axes)]
    if len(set(positions)) < len(positions):
        raise AxisError(f"{name}: an axis is named twice in {axes}")
    return positions


def along(axis: int, key: int | slice) -> tuple[int | slice, ...]:
    """The index that applies the key to one resolved axis."""
    return (*[slice(None)] * axis, key)
