"""Operations that fold axes away.

`dim` (or `axis`) is one axis, several, or None for all. `keepdims` (or `keepdim`) keeps them at
size 1; as in NumPy, a dtype may stand in its place. `out` receives the result.
"""

from __future__ import annotations

import builtins
import math
from typing import Any

from .._base import Tensor, result
from .._native import calls
from .._native.calls import Layout, fast_reduce, reduction_request
from .._native.handle import Handle
from .._native.marshal import DtypeLike, ShapeLike, as_axes, c_axes, c_flag
from ..autograd._primitive import LAYOUT, OUT, Primitive, Vjp, X, apply
from ..dtypes import Dtype
from .arguments import DTYPE_LIKES, either, from_zero, optional_dtype
from .copies import copied_to
from .operands import Operand, as_real, as_tensor, like_gradient
from .scans import products_before
from .ternary import where

__all__ = [
    "all", "any", "argmax", "argmin", "logsumexp", "max", "mean", "min", "prod", "std", "sum",
    "var",
]  # fmt: skip

Axes = tuple[int, ...] | None

_OF_TWO_OPERANDS = {"max": "maximum", "min": "minimum"}


class _Reduction(Primitive):
    """Its parameters are the axes, whether to keep them, and a dtype or None."""

    __slots__ = ("of_all",)

    def __init__(self, name: str, vjp: Vjp | None) -> None:
        super().__init__(name, self._compute, vjp, takes_complex=True)
        self.of_all = reduction_request(name, 0, None)

    def _compute(self, x: Handle, axes: Axes, keep: int, dtype: Dtype | None) -> Handle:
        if dtype is None:
            return fast_reduce(x, reduction_request(self.name, keep, axes))
        if self.name not in calls.typed_reductions:
            raise TypeError(f"{self.name} takes no dtype")
        return calls.typed_reductions[self.name](x, *c_axes(axes), keep, dtype.c_api_value)


def _reduce(op: _Reduction, x: Any, dim: Any, axis: Any, keep: Any, dtype: Any, out: Any) -> Tensor:
    if not isinstance(x, Tensor):
        x = as_tensor(x)
    axes = dim if axis is None else either(dim, axis)
    if dtype is out is x._node is x._aliases.node is None:
        if axes is None and keep is False:
            return result(fast_reduce(x._handle, op.of_all), x)
        is_usual = type(axes) is int or (type(axes) is tuple and {int}.issuperset(map(type, axes)))
        if is_usual and type(keep) is bool:
            return result(fast_reduce(x._handle, reduction_request(op.name, keep, axes)), x)
    if op.name in _OF_TWO_OPERANDS and isinstance(dim, Tensor):  # PyTorch would compare the two
        instead = _OF_TWO_OPERANDS[op.name]
        raise TypeError(f"{op.name}: a tensor is no axis; for two operands, use {instead}")
    if dtype is None and isinstance(keep, DTYPE_LIKES):  # where NumPy takes it
        dtype, keep = keep, False
    made = apply(op, (x,), as_axes(axes), c_flag(keep, "keepdims"), optional_dtype(dtype))
    return copied_to(out, made, op.name)


def kept(reduced: Tensor, shape: tuple[int, ...], axes: Axes) -> Tensor:
    """For a rule: as with keepdims, so that it broadcasts against the operand."""
    if axes is None or reduced.ndim == len(shape):
        return reduced
    folded = from_zero(axes, len(shape))
    return reduced.reshape(tuple([1 if axis in folded else n for axis, n in enumerate(shape)]))


def _count(shape: tuple[int, ...], axes: Axes) -> int:
    return math.prod([shape[axis] for axis in from_zero(axes, len(shape))])


def _sum_rule(g: Tensor, layout: Layout, axes: Axes, *options: Any) -> Tensor:
    return kept(g, layout.shape, axes).expand(layout.shape)


def _mean_rule(g: Tensor, layout: Layout, axes: Axes, *options: Any) -> Tensor:
    return _sum_rule(g / float(_count(layout.shape, axes)), layout, axes)


def products_of_others(x: Tensor, axes: Axes) -> Tensor:
    """For each element, the product of the rest along those axes. It divides by nothing."""
    folded = from_zero(axes, x.ndim)
    last = range(x.ndim - len(folded), x.ndim)
    moved = x.movedim(folded, last)
    rows = moved.reshape((*moved.shape[: last.start], _count(x.shape, axes)))
    others = products_before(rows, -1) * products_before(rows.flip(-1), -1).flip(-1)
    return others.reshape(moved.shape).movedim(last, folded)


def _prod_rule(g: Tensor, x: Tensor, axes: Axes, *options: Any) -> Tensor:
    return kept(g, x.shape, axes) * products_of_others(like_gradient(g, x), axes)


def _extreme_rule(g: Tensor, x: Tensor, out: Tensor, axes: Axes, *options: Any) -> Tensor:
    """Ties share the gradient evenly."""
    chosen = (x == kept(out, x.shape, axes)) | x.isnan()
    return where(chosen, kept(g, x.shape, axes) / sum(chosen, axes, True), 0.0)


def _logsumexp_rule(g: Tensor, x: Tensor, axes: Axes, *options: Any) -> Tensor:
    """Not through the result, whose rounding would swamp the differences between large values.

    Positive infinities share the gradient. A row of negative ones has no terms, and gets none.
    """
    if x.numel() == 0:
        return x.new_zeros(x.shape)
    top = max(x.detach(), axes, True)
    weights = where(x.isinf() & (x == top), top.clip(max=0.0), x - top).exp()
    total = sum(weights, axes, True)
    return weights * (kept(g, x.shape, axes) / where(total == 0.0, 1.0, total))


_SUM = _Reduction("sum", Vjp(_sum_rule, LAYOUT))


def sum(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool | DtypeLike = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The sum, pairwise along every axis. Integers give int64 or uint64 unless `dtype` says.

    `dim` (or `axis`) is one axis, several, or None for all. `keepdims` (or `keepdim`) keeps them at
    size 1. So it is for every reduction.

    >>> tft.arange(6).reshape(2, 3).sum(0).tolist()
    [3, 5, 7]
    """
    return _reduce(_SUM, x, dim, axis, keepdims or keepdim, dtype, out)


_PROD = _Reduction("prod", Vjp(_prod_rule, X))


def prod(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool | DtypeLike = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The product along some axes or all. Integers give int64 or uint64 unless `dtype` says."""
    return _reduce(_PROD, x, dim, axis, keepdims or keepdim, dtype, out)


_MEAN = _Reduction("mean", Vjp(_mean_rule, LAYOUT))


def mean(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool | DtypeLike = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The mean along some axes or all. Integers give float32 unless `dtype` says."""
    return _reduce(_MEAN, x, dim, axis, keepdims or keepdim, dtype, out)


_MAX = _Reduction("max", Vjp(_extreme_rule, X, OUT))


def max(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The largest value along some axes or all, or NaN if there is one."""
    return _reduce(_MAX, x, dim, axis, keepdims or keepdim, dtype, out)


_MIN = _Reduction("min", Vjp(_extreme_rule, X, OUT))


def min(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The smallest value along some axes or all, or NaN if there is one."""
    return _reduce(_MIN, x, dim, axis, keepdims or keepdim, dtype, out)


_ARGMAX = _Reduction("argmax", None)


def argmax(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The int64 position of the first NaN, or else of the first largest value.

    >>> tft.tensor([[1, 9, 9], [7, 0, 2]]).argmax(1).tolist()
    [1, 0]
    """
    return _reduce(_ARGMAX, x, dim, axis, keepdims or keepdim, dtype, out)


_ARGMIN = _Reduction("argmin", None)


def argmin(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The int64 position of the first NaN, or else of the first smallest value."""
    return _reduce(_ARGMIN, x, dim, axis, keepdims or keepdim, dtype, out)


_ANY = _Reduction("any", None)


def any(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """Whether any element is other than zero, along some axes or all."""
    return _reduce(_ANY, x, dim, axis, keepdims or keepdim, dtype, out)


_ALL = _Reduction("all", None)


def all(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """Whether every element is other than zero, along some axes or all."""
    return _reduce(_ALL, x, dim, axis, keepdims or keepdim, dtype, out)


_LOGSUMEXP = _Reduction("logsumexp", Vjp(_logsumexp_rule, X))


def logsumexp(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, dtype: DtypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """log(sum(exp(x))) along some axes or all, without overflow."""
    return _reduce(_LOGSUMEXP, x, dim, axis, keepdims or keepdim, dtype, out)


def _var_rule(g: Tensor, x: Tensor, axes: Axes, keep: int, correction: float) -> Tensor:
    freedom = builtins.max(_count(x.shape, axes) - correction, 0.0)
    return kept(g, x.shape, axes) / (freedom / 2) * (x - mean(x, axes, True))


def _std_rule(g: Tensor, x: Tensor, out: Tensor, *options: Any) -> Tensor:
    return _var_rule(g * 0.5 / where(out == 0.0, math.inf, out), x, *options)


_VAR = Primitive(
    "var",
    lambda x, axes, *how: calls.var(x, *c_axes(axes), *how),
    Vjp(_var_rule, X),
    takes_complex=True,
)
_STD = Primitive(
    "std",
    lambda x, axes, *how: calls.std(x, *c_axes(axes), *how),
    Vjp(_std_rule, X, OUT),
    takes_complex=True,
)


def _deviation(
    op: Primitive, x: Any, axes: Any, keep: Any, correction: Any, ddof: Any, dtype: Any, out: Any
) -> Tensor:
    if correction is not None and ddof is not None:
        raise TypeError(f"{op.name}: give correction or ddof, not both")
    if dtype is None and isinstance(keep, DTYPE_LIKES):
        dtype, keep = keep, False
    source = as_tensor(x) if dtype is None else as_tensor(x).astype(dtype, copy=False)
    lost = as_real(correction or ddof or 0, op.name, "the correction")
    return copied_to(
        out, apply(op, (source,), as_axes(axes), c_flag(keep, "keepdims"), lost), op.name
    )


def var(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool | DtypeLike = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, correction: float | None = None,
    ddof: float | None = None, dtype: DtypeLike | None = None, out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The variance. The divisor is the count less `correction` (or `ddof`), by default 0.

    >>> tft.tensor([1.0, 3.0]).var().item(), tft.tensor([1.0, 3.0]).var(correction=1).item()
    (1.0, 2.0)
    """
    options = either(dim, axis), keepdims or keepdim, correction, ddof, dtype, out
    return _deviation(_VAR, x, *options)


def std(
    x: Operand, /, dim: ShapeLike | None = None, keepdims: bool | DtypeLike = False, *,
    axis: ShapeLike | None = None, keepdim: bool = False, correction: float | None = None,
    ddof: float | None = None, dtype: DtypeLike | None = None, out: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """The square root of `var`."""
    options = either(dim, axis), keepdims or keepdim, correction, ddof, dtype, out
    return _deviation(_STD, x, *options)
