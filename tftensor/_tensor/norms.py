"""Vector norms, composed of operations that have gradients."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

from .._native.marshal import DtypeLike, ShapeLike
from .base import TensorBase
from .conversion import narrowed, widened
from .importing import as_number
from .options import either

if TYPE_CHECKING:
    from .tensor import Tensor


def _root(total: Tensor, order: float) -> Tensor:
    if total.requires_grad and order > 0:
        # The root's slope at 0 is infinite, but the norm's gradient there is taken as 0.
        total = total.where(total != 0, 0)
    return total.sqrt() if order == 2 else total.pow(1 / order)


def _norm(x: Tensor, axes: ShapeLike | None, keepdims: bool, order: float) -> Tensor:
    if order == 2:
        squares = x.real.square() + x.imag.square() if x.dtype.kind == "c" else x.square()
        return _root(squares.sum(axes, keepdims), order)
    sizes = x.abs()
    if order == 0:  # not count_nonzero, so that the result has a gradient, which is 0
        return sizes.where(sizes == 0, 1).sum(axes, keepdims)
    if order == 1 or (order == math.inf and x.size == 0):  # no elements have the norm 0
        return sizes.sum(axes, keepdims)
    if math.isinf(order):
        return sizes.max(axes, keepdims) if order > 0 else sizes.min(axes, keepdims)
    return _root(sizes.pow(order).sum(axes, keepdims), order)


class NormMethods(TensorBase):
    __slots__ = ()

    def norm(
        self,
        p: float | str | None = "fro",
        dim: ShapeLike | None = None,
        keepdims: bool = False,
        *,
        axis: ShapeLike | None = None,
        keepdim: bool = False,
        dtype: DtypeLike | None = None,
    ) -> Tensor:
        """`linalg.vector_norm` of order p, after any cast to `dtype`. "fro" and None mean 2.

        >>> tft.tensor([[3.0, 4.0]]).norm(dim=1).tolist(), tft.tensor([3, -4]).norm(1).item()
        ([5.0], 7.0)
        """
        if isinstance(p, str) and p != "fro":
            raise ValueError(f"norm: p is a number or 'fro', not {p!r}; see linalg.matrix_norm")
        order = 2 if p is None or isinstance(p, str) else as_number(p, "norm: the order")
        if isinstance(order, complex):
            raise TypeError(f"norm: the order must be real, not {order}")
        x = cast("Tensor", self).to(dtype=dtype)
        return narrowed(_norm(widened(x), either(dim, axis), keepdims or keepdim, order), x)
