"""Resizing signals, images and volumes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .._base import Tensor
from .._native import images
from .._native.calls import Layout
from .._native.images import c_factors, c_sizes, for_each_axis, sizes_for
from .._native.marshal import ShapeLike
from ..autograd._primitive import LAYOUT, Primitive, Vjp, apply
from ..errors import ShapeError
from .operands import Operand, as_real, as_tensor

AREA = 4
# Each one's tft_interpolation, and the number of axes that it is for, unless any will do.
_MODES = {
    "nearest": (0, None), "nearest-exact": (1, None), "linear": (2, 1), "bilinear": (2, 2),
    "trilinear": (2, 3), "bicubic": (3, 2), "area": (AREA, None),
}  # fmt: skip


def last_dims(layout: Layout, naxes: int) -> bytes:
    return c_sizes(layout.shape[-naxes:])


def spread(g: Tensor, layout: Layout, naxes: int, dims: bytes, *how: Any) -> Tensor:
    return apply(_BACKWARD, (g,), naxes, last_dims(layout, naxes), *how)


def _resized(g: Tensor, layout: Layout, naxes: int, dims: bytes, *how: Any) -> Tensor:
    return apply(_INTERPOLATE, (g,), naxes, last_dims(layout, naxes), *how)


_INTERPOLATE = Primitive("interpolate", images.interpolate, Vjp(spread, LAYOUT))
_BACKWARD = Primitive("interpolate_backward", images.interpolate_backward, Vjp(_resized, LAYOUT))


def interpolate(
    input: Operand, size: ShapeLike | None = None,
    scale_factor: float | Sequence[float] | None = None, mode: str = "nearest",
    align_corners: bool | None = None, recompute_scale_factor: bool | None = None,
) -> Tensor:  # fmt: skip
    """Resizes the axes after the first two of (N, C, ...), to a size or by a factor.

    The mode is "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic" or "area".

    >>> tft.nn.functional.interpolate([[[0.0, 4.0]]], 4, mode="linear").tolist()
    [[[0.0, 1.0, 3.0, 4.0]]]
    """
    x = as_tensor(input)
    if mode not in _MODES:
        raise ValueError(f"interpolate: the mode must be one of {tuple(_MODES)}, not {mode!r}")
    (code, needed), naxes = _MODES[mode], x.ndim - 2
    if naxes not in ((needed,) if needed else (1, 2, 3)):
        rank = needed + 2 if needed else "3 to 5"
        raise ShapeError(f"interpolate: the mode {mode!r} needs rank {rank}, not shape {x.shape}")
    if align_corners is not None and not needed:
        raise ValueError(f"interpolate: the mode {mode!r} takes no align_corners")
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate: give either size or scale_factor")
    factors = None
    if size is None:
        given = for_each_axis("interpolate: scale_factor", scale_factor, naxes)
        factors = [as_real(factor, "interpolate", "scale_factor") for factor in given]
        if not all(0 < factor < math.inf for factor in factors):
            raise ValueError(f"interpolate: scale_factor must be positive and finite, not {given}")
        size = [math.floor(n * factor) for n, factor in zip(x.shape[2:], factors, strict=True)]
    elif recompute_scale_factor:
        raise ValueError("interpolate: recompute_scale_factor has no meaning with a size")
    dims = c_sizes(sizes_for("interpolate: size", size, naxes))
    scales = c_factors(None if recompute_scale_factor else factors)
    return apply(_INTERPOLATE, (x,), naxes, dims, scales, code, bool(align_corners))
