"""NumPy's functions of sampled curves: interpolation, derivatives, integrals and polynomials."""

from __future__ import annotations

import math
from typing import Any, SupportsIndex

from .._base import Tensor, result
from .._native import numerical
from .._native.marshal import Number, ShapeLike
from ..autograd._primitive import Primitive, Vjp, apply
from ..errors import ShapeError
from .arguments import along, resolve_axes, resolve_axis
from .data_types import result_type
from .joining import concat
from .operands import Operand, as_real, as_tensor, as_tensors, constant, narrowed, widened
from .sorting import argsort
from .ternary import where

__all__ = ["gradient", "interp", "polyval", "trapezoid", "unwrap"]


def interp(
    x: Operand, xp: Operand, fp: Operand, left: Number | None = None, right: Number | None = None,
    period: float | None = None,
) -> Tensor:  # fmt: skip
    """At each x, the line through the samples (xp, fp), where xp ascends. It has no gradient.

    Beyond the samples it is `left` or `right`, or else the nearest of them. With a period, x and xp
    are taken as angles.

    >>> tft.interp([-1, 0.5, 3], [0, 2], [10, 30]).tolist()
    [10.0, 15.0, 30.0]
    """
    at, places, values = as_tensors(x, xp, fp)
    device = max(at, places, values, key=lambda each: each._layout.device).device
    at, places, values = (each.to(device=device) for each in (at, places, values))
    if period is not None and places.ndim == 1 and places.shape == values.shape:
        if not period:
            raise ValueError("interp: the period must not be 0")
        turn, left, right = abs(period), None, None
        order = argsort(places % turn)
        at, places, values = at % turn, (places % turn)[order], values[order]
        places = concat([places[-1:] - turn, places, places[:1] + turn])
        values = concat([values[-1:], values, values[:1]])
    made = result(
        numerical.interp(*(constant("interp", each) for each in (at, places, values))), at
    )
    made = made if left is None else where(at < places[0], left, made)
    return made if right is None else where(at > places[-1], right, made)


# ---- Derivatives ----

_END_WEIGHTS = {1: (-2, 2), 2: (-3, 4, -1)}  # of the first elements, over twice the spacing


def _gradient_rule(g: Tensor, axis: int, spacing: float, edge_order: int) -> Tensor:
    rows = g.movedim(axis, 0) / (2 * spacing)
    shares = rows.new_zeros(rows.shape)
    shares[2:] += rows[1:-1]
    shares[:-2] -= rows[1:-1]
    for position, weight in enumerate(_END_WEIGHTS[edge_order]):
        shares[position] += weight * rows[0]
        shares[-1 - position] -= weight * rows[-1]
    return shares.movedim(0, axis)


_GRADIENT = Primitive("gradient", numerical.gradient, Vjp(_gradient_rule), takes_complex=True)


def _slopes_between(f: Tensor, axis: int, coordinates: Tensor, edge_order: int) -> Tensor:
    """Each is that of the parabola through three neighbours, or at an end of a line through two."""
    if coordinates.shape != (f.shape[axis],) or f.shape[axis] <= edge_order:
        raise ShapeError(
            f"gradient: coordinates of shape {coordinates.shape} for axis {axis} of {f.shape}, "
            f"which must be longer than the edge_order {edge_order}"
        )
    rows = widened(f).movedim(axis, -1)
    steps = (coordinates.long() if coordinates.dtype.kind in "bu" else coordinates).diff()
    steps = steps.to(rows.real)
    chords = rows.diff() / steps
    bends = chords.diff() / (steps[1:] + steps[:-1])
    first, last = chords[..., :1], chords[..., -1:]
    if edge_order == 2:
        first, last = first - bends[..., :1] * steps[0], last + bends[..., -1:] * steps[-1]
    made = concat([first, chords[..., :-1] + bends * steps[:-1], last], -1)
    return narrowed(made.movedim(-1, axis), f)


def gradient(
    f: Operand, *varargs: Operand, axis: ShapeLike | None = None, edge_order: int = 1
) -> Any:
    """The slope along each axis by central differences: a tensor for one axis, or else a tuple.

    `varargs` is one spacing for all the axes, or for each a spacing or a vector of coordinates. The
    ends have differences of order 1 or 2.

    >>> tft.gradient([1, 4, 9, 16]).tolist()
    [3.0, 4.0, 6.0, 7.0]
    """
    values = as_tensor(f)
    axes = resolve_axes("gradient", axis, values.ndim)
    if edge_order not in _END_WEIGHTS:
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order}")
    spacings: list[Any] = [x if isinstance(x, Number) else as_tensor(x, values) for x in varargs]
    if len(spacings) < 2 and not any(getattr(x, "ndim", 0) for x in spacings):
        spacings = (spacings or [1]) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(spacings)} spacings were given for {len(axes)} axes")
    slopes = []
    for position, spacing in zip(axes, spacings, strict=True):
        if not isinstance(spacing, Tensor):
            step = as_real(spacing, "gradient", "the spacing")
            slopes.append(apply(_GRADIENT, (values,), position, step, edge_order))
        elif spacing.ndim:
            slopes.append(_slopes_between(values, position, spacing, edge_order))
        else:
            slope = apply(_GRADIENT, (values,), position, 1.0, edge_order)
            slopes.append(slope / spacing.to(slope.real))
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


# ---- Integrals, phases and polynomials ----


def trapezoid(
    y: Operand, x: Operand | None = None, dx: float = 1.0, axis: SupportsIndex = -1
) -> Tensor:
    """The integral along an axis by the trapezoidal rule, over the coordinates x or steps of dx."""
    values = as_tensor(y, x)
    rows, widths = widened(values).movedim(axis, -1), dx
    if x is None:
        return narrowed((rows[..., 1:] + rows[..., :-1]).sum(-1) * (widths / 2), values)
    places = as_tensor(x, values).to(device=values.device)
    steps = (places.movedim(axis, -1) if places.ndim > 1 else places).diff()
    if values.dtype.kind in "biu":
        rows = values.astype(result_type(places, 0.0)).movedim(axis, -1)
    return narrowed(((rows[..., 1:] + rows[..., :-1]) * steps).sum(-1) / 2, values, places)


def unwrap(
    p: Operand, discont: float | None = None, axis: SupportsIndex = -1, *,
    period: float = 2 * math.pi,
) -> Tensor:  # fmt: skip
    """Phases as floats, with periods added so that no jump exceeds half of one, or `discont`."""
    given = as_tensor(p)
    phases, axis = widened(given), resolve_axis("unwrap", axis, given.ndim)
    jumps = phases.detach().diff(1, axis)
    turns = ((jumps.abs() / period - 0.5).ceil()).copysign(jumps)
    turns = where(jumps.abs() < (discont or 0), 0.0, turns).cumsum(axis)
    later = phases[along(axis, slice(1, None))] - turns * period
    return narrowed(concat([phases[along(axis, slice(1))], later], axis), given)


def polyval(p: Operand, x: Operand) -> Tensor:
    """The polynomial with the coefficients p, from the highest power down, at each x."""
    coefficients, at = as_tensors(p, x)
    total = at.new_zeros(at.shape)
    for coefficient in coefficients:
        total = total * at + coefficient
    return total
