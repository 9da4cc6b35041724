"""Vector norms."""

from __future__ import annotations

import math

from .._base import Tensor
from .._capturing import is_capturing
from .._native.devices import CPU
from .._native.marshal import DtypeLike, ShapeLike, as_axes, c_flag
from ..autograd._primitive import OUT, Primitive, Vjp, X, apply, on_tensors
from . import reductions
from .arguments import either
from .operands import as_number, narrowed, widened
from .reductions import Axes, kept
from .ternary import where
from .trigonometric import times_direction

_LEAST_SAFE = {4: 2.0 ** (-126 + 23), 8: 2.0 ** (-1022 + 52)}  # by itemsize: the least normal / eps


def _sum_of_powers(x: Tensor, axes: Axes, keep: bool, order: float) -> Tensor:
    if order != 2:
        return x.abs().pow(order).sum(axes, keep)
    return (x.real.square() + x.imag.square() if x.dtype.kind == "c" else x.square()).sum(
        axes, keep
    )


def _root(total: Tensor, order: float) -> Tensor:
    return total.sqrt() if order == 2 else total.pow(1 / order)


def _is_in_range(totals: Tensor) -> bool:
    """Whether no term has overflowed, and those that have underflowed do not matter."""
    lowest = float(reductions.min(totals) if totals.ndim else totals)
    highest = float(reductions.max(totals)) if totals.ndim else lowest
    return _LEAST_SAFE[totals.itemsize] < lowest and highest < math.inf


def _power_norm(x: Tensor, axes: Axes, keep: bool, order: float) -> Tensor:
    """Scaling by the dominant element takes a second pass. A GPU or a graph cannot avoid that."""
    is_empty = 0 in x.shape
    if is_empty or (x._layout.device == CPU and not is_capturing()):
        totals = _sum_of_powers(x, axes, keep, order)
        if is_empty or _is_in_range(totals):
            return _root(totals, order)
    sizes = x.abs()
    scale = reductions.max(sizes, axes, True) if order > 0 else reductions.min(sizes, axes, True)
    scale = where(scale.isfinite() & (scale != 0.0), scale, 1.0)
    roots = _root(_sum_of_powers(sizes / scale, axes, keep, order), order)
    return roots * scale.reshape(roots.shape)


def _power_norm_rule(
    g: Tensor, x: Tensor, out: Tensor, axes: Axes, keep: bool, order: float
) -> Tensor:
    """It is 0 for an element that is 0, as in PyTorch, although below order 1 the slope is not."""
    g, out = kept(g, x.shape, axes), kept(out, x.shape, axes)
    if order == 2:
        return times_direction(g, x, out)
    is_flat = (x == 0.0) | (out == 0.0)
    is_whole = is_flat | (x.isinf() & out.isinf())
    shares = where(is_whole, 1.0, x.abs()) / where(is_whole, 1.0, out)
    return g * where(is_flat, 0.0, x.sign() * shares.pow(order - 1))


_POWER_NORM = Primitive(
    "norm", on_tensors(_power_norm), Vjp(_power_norm_rule, X, OUT), takes_complex=True
)


def _norm(x: Tensor, axes: Axes, keep: bool, order: float) -> Tensor:
    if order not in (0, 1) and not math.isinf(order):
        return apply(_POWER_NORM, (x,), axes, keep, order)
    sizes = x.abs()
    if order == 0:  # not count_nonzero, so that the result has a gradient, which is 0
        return sizes.where(sizes == 0, 1).sum(axes, keep)
    if order == 1 or (order == math.inf and x.numel() == 0):  # no elements have the norm 0
        return sizes.sum(axes, keep)
    return reductions.max(sizes, axes, keep) if order > 0 else reductions.min(sizes, axes, keep)


def norm(
    x: Tensor, /, p: float | str | None = "fro", dim: ShapeLike | None = None,
    keepdims: bool = False, *, axis: ShapeLike | None = None, keepdim: bool = False,
    dtype: DtypeLike | None = None,
) -> Tensor:  # fmt: skip
    """`linalg.vector_norm` of order p, after any cast to `dtype`. "fro" and None mean 2.

    >>> tft.tensor([[3.0, 4.0]]).norm(dim=1).tolist(), tft.tensor([3, -4]).norm(1).item()
    ([5.0], 7.0)
    """
    if isinstance(p, str) and p != "fro":
        raise ValueError(f"norm: p is a number or 'fro', not {p!r}; see linalg.matrix_norm")
    order = 2 if p is None or isinstance(p, str) else as_number(p, "norm: the order")
    if isinstance(order, complex):
        raise TypeError(f"norm: the order must be real, not {order}")
    source = x if dtype is None else x.astype(dtype, copy=False)
    keep = bool(c_flag(keepdims or keepdim, "keepdims"))
    return narrowed(_norm(widened(source), as_axes(either(dim, axis)), keep, order), source)
