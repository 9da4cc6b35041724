"""The functions of the namespace: twins of methods, and those that take several tensors."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._base import Tensor as TensorBase
from .._native.marshal import as_tuple
from .._ops import contractions, data_types, joining, sets, views
from .._ops.arguments import either
from .._ops.reinterpreting import view_as_complex, view_as_real
from . import _methods, _statistics
from ._factories import tensor, written_to
from ._method_tables import OF_LINALG, PROMOTING
from ._promotion import RANKS, weakened
from ._tensor import Tensor, as_dialect
from ._types import Size, own_dtype

_TWINS = """
    abs absolute acos acosh addbmm addmm addmv adjoint all allclose amax amin aminmax angle any
    arccos arccosh arcsin arcsinh arctan arctanh argmax argmin argsort argwhere as_strided asin
    asinh atan atanh baddbmm bernoulli bincount bitwise_not bmm broadcast_to ceil chunk clamp_
    clamp_max clamp_min clone conj conj_physical corrcoef cos cosh count_nonzero cov cummax cummin
    cumprod cumsum deg2rad detach diag diag_embed diagflat diagonal diff digamma dist div divide dot
    equal erf erfc erfinv exp exp2 expm1 fix flatten flip fliplr flipud floor fmax fmin fmod frac
    gather ger heaviside histc hsplit index_add index_copy index_fill index_put index_select inner
    is_complex is_floating_point isclose isfinite isinf isnan isneginf isposinf kron kthvalue lgamma
    log log10 log1p log2 log_softmax logcumsumexp logical_and logical_not logical_or logical_xor
    logit logsumexp masked_fill masked_scatter masked_select matmul max mean median min mm mode
    moveaxis movedim msort multinomial mv nan_to_num nan_to_num_ nanmean nansum narrow neg negative
    nonzero norm numel outer permute positive prod quantile rad2deg ravel reciprocal relu relu_
    renorm repeat_interleave reshape roll rot90 round rsqrt scatter scatter_add scatter_reduce
    select sgn sigmoid sigmoid_ sign signbit sin sinc sinh softmax sort split_with_sizes sqrt square
    squeeze std std_mean sum swapaxes swapdims t take take_along_dim tan tanh tanh_ tensor_split
    tile topk trace transpose tril triu trunc unbind unflatten unique unique_consecutive unsqueeze
    var var_mean vdot vsplit xlogy dsplit float_power isreal put
    histogram nanmedian nanquantile resolve_conj
""".split()


def _twin(name: str) -> Callable[..., Any]:
    method, takes_numbers = getattr(Tensor, name), name in (*PROMOTING, "div", "divide")

    def function(input: Any, *args: Any, out: Any = None, **options: Any) -> Any:
        if not isinstance(input, Tensor):
            input = _first_operand(name, takes_numbers, input, *args, *options.values())
        made = method(input, *args, **options)
        return made if out is None else written_to(out, made)

    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = "tftensor.torch", method.__doc__
    return function


def _first_operand(name: str, takes_numbers: bool, first: Any, *others: Any) -> Any:
    if isinstance(first, TensorBase):
        return as_dialect(first)
    if not takes_numbers or not isinstance(first, int | float | complex | np.generic):
        raise TypeError(f"{name}: needs a tensor, not {type(first).__name__}")
    return (
        first
        if any(isinstance(other, TensorBase) for other in others)
        else tensor(*weakened(first))
    )


TWINS = {name: _twin(name) for name in (*_TWINS, *PROMOTING, *OF_LINALG)}

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "block_diag", "broadcast_shapes", "broadcast_tensors",
    "bucketize", "can_cast", "cartesian_prod", "cat", "cdist", "column_stack", "combinations",
    "concat", "concatenate", "dstack", "einsum", "histogramdd", "hstack",
    "imag", "is_tensor", "isin", "meshgrid",
    "polygamma", "promote_types", "real", "result_type", "row_stack", "rsub", "searchsorted",
    "split", "stack", "tensordot", "trapezoid", "trapz", "view_as_complex", "view_as_real",
    "vstack", "where",
    "cumulative_trapezoid", "gradient", "unravel_index", "vander",
]  # fmt: skip


def is_tensor(obj: object, /) -> bool:
    return isinstance(obj, Tensor)


def _assert(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _areas(y: Tensor, x: Tensor | None, dx: float, dim: int) -> Any:
    rows = y.movedim(dim, -1)
    widths = dx if x is None else (x.movedim(dim, -1) if x.ndim > 1 else x).diff()
    return (rows[..., 1:] + rows[..., :-1]) * widths


def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Any:
    return _areas(y, x, dx, dim).sum(-1) / 2


trapz = trapezoid


def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1
) -> Any:
    return (_areas(y, x, dx, dim).cumsum(-1) / 2).movedim(-1, dim)


def gradient(input: Tensor, *, spacing: Any = 1, dim: Any = None, edge_order: int = 1) -> Any:
    spacings = spacing if isinstance(spacing, list | tuple) else [spacing]
    made = _methods._late("calculus").gradient(input, *spacings, axis=dim, edge_order=edge_order)
    return made if isinstance(made, tuple) else (made,)


def unravel_index(indices: Tensor, shape: Any) -> Any:
    """An index beyond the shape wraps."""
    return _methods._late("selection").unravel_index(indices % math.prod(as_tuple(shape)), shape)


def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Any:
    return _methods._late("creation").vander(x, N, increasing)


def real(input: Tensor) -> Any:
    return input.real


def imag(input: Tensor) -> Any:
    return input.imag


def rsub(input: Tensor, other: Any, *, alpha: Any = 1) -> Any:
    return other - input * alpha


def polygamma(n: int, input: Tensor) -> Any:
    return input.polygamma(n)


def split(tensor: Tensor, split_size_or_sections: Any, dim: int = 0) -> Any:
    return tensor.split(split_size_or_sections, dim)


def where(condition: Tensor, input: Any = None, other: Any = None, *, out: Any = None) -> Any:
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    made = _methods.where(input, condition, other)
    return made if out is None else written_to(out, made)


# ---- Joining ----


def cat(
    tensors: Sequence[TensorBase],
    dim: int | None = None,
    *,
    axis: int | None = None,
    out: Any = None,
) -> Any:
    """An empty vector fits any shape, so that a loop can start from one."""
    parts = [*tensors]
    if any(x.ndim != parts[0].ndim for x in parts):
        dtype = data_types.result_type(*parts)
        parts = [x.to(dtype) for x in parts if x.shape != (0,)]
    made = as_dialect(joining.concat(parts, either(dim, axis) or 0))
    return made if out is None else written_to(out, made)


concat = concatenate = cat


def stack(
    tensors: Sequence[TensorBase],
    dim: int | None = None,
    *,
    axis: int | None = None,
    out: Any = None,
) -> Any:
    made = as_dialect(joining.stack(tensors, either(dim, axis) or 0))
    return made if out is None else written_to(out, made)


def _unpacked(tensors: tuple[Any, ...]) -> Any:
    """They come as arguments, or as one list."""
    return tensors[0] if len(tensors) == 1 and isinstance(tensors[0], list | tuple) else tensors


def _at_least(tensors: tuple[Any, ...], keys: list[Any]) -> Any:
    made = tuple(x[keys[x.ndim]] if x.ndim < len(keys) else x for x in _unpacked(tensors))
    return made[0] if len(tensors) == 1 and isinstance(tensors[0], TensorBase) else made


def atleast_1d(*tensors: Any) -> Any:
    return _at_least(tensors, [None])


def atleast_2d(*tensors: Any) -> Any:
    return _at_least(tensors, [(None, None), None])


def atleast_3d(*tensors: Any) -> Any:
    return _at_least(tensors, [(None, None, None), (None, ..., None), (..., None)])


def hstack(tensors: Sequence[TensorBase], *, out: Any = None) -> Any:
    return cat(atleast_1d(tensors), int(tensors[0].ndim > 1), out=out)


def vstack(tensors: Sequence[TensorBase], *, out: Any = None) -> Any:
    return cat(atleast_2d(tensors), 0, out=out)


row_stack = vstack


def dstack(tensors: Sequence[TensorBase], *, out: Any = None) -> Any:
    return cat(atleast_3d(tensors), 2, out=out)


def column_stack(tensors: Sequence[TensorBase], *, out: Any = None) -> Any:
    return cat([x if x.ndim > 1 else x.reshape(-1, 1) for x in tensors], 1, out=out)


def block_diag(*tensors: Tensor) -> Any:
    blocks = atleast_2d(tensors)
    rows, columns = ([0, *itertools.accumulate(x.shape[axis] for x in blocks)] for axis in (0, 1))
    made = blocks[0].new_zeros((rows[-1], columns[-1]), dtype=data_types.result_type(*blocks))
    for i, block in enumerate(blocks):
        made[rows[i] : rows[i + 1], columns[i] : columns[i + 1]] = block
    return made


def broadcast_tensors(*tensors: Tensor) -> Any:
    return views.broadcast_arrays(*tensors)


def broadcast_shapes(*shapes: Any) -> Size:
    return Size(views.broadcast_shapes(*shapes))


def meshgrid(*tensors: Any, indexing: str | None = None) -> Any:
    return joining.meshgrid(*_unpacked(tensors), indexing=indexing or "ij")


def cartesian_prod(*tensors: Tensor) -> Any:
    return tensors[0] if len(tensors) == 1 else stack([x.flatten() for x in meshgrid(tensors)], 1)


def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Any:
    choose: Any = (
        itertools.combinations_with_replacement if with_replacement else itertools.combinations
    )
    return input[np.array([*choose(range(len(input)), r)], np.int64).reshape(-1, r)]


# ---- Products and distances ----


def einsum(equation: str, *operands: Any) -> Any:
    from .._ops import einstein  # on first use, to keep the import quick

    return as_dialect(einstein.einsum(equation, *_unpacked(operands)))


def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Any:
    return contractions.tensordot(a, b, dims.tolist() if isinstance(dims, TensorBase) else dims)


_MOST_DIFFERENCES = 2**24


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str | None = None) -> Any:
    """`compute_mode` is a hint: the differences are always taken, a block of rows at a time."""
    rows = max(_MOST_DIFFERENCES // max(x2.numel(), 1), 1)
    return cat(
        [(part[..., None, :] - x2[..., None, :, :]).norm(p, -1) for part in x1.split(rows, -2)], -2
    )


# ---- Searching ----


def searchsorted(
    sorted_sequence: Tensor, input: Any, *, out_int32: bool = False, right: bool = False,
    side: Any = None, sorter: Tensor | None = None, out: Any = None,
) -> Any:  # fmt: skip
    table = (
        sorted_sequence.detach() if sorter is None else sorted_sequence.detach().gather(-1, sorter)
    )
    keys = input.detach() if isinstance(input, TensorBase) else input
    search = functools.partial(sets.searchsorted, side="right" if right else side or "left")
    if table.ndim > 1:
        pairs = zip(table.flatten(0, -2), keys.flatten(0, -2), strict=True)
        found = stack([search(*pair) for pair in pairs]).reshape(keys.shape)
    else:
        found = as_dialect(search(table, keys))
    found = found.int() if out_int32 else found
    return found if out is None else written_to(out, found)


def bucketize(input: Any, boundaries: Tensor, **options: Any) -> Any:
    return searchsorted(boundaries, input, **options)


def histogramdd(
    input: Tensor, bins: Any, *, range: Any = None, weight: Tensor | None = None,
    density: bool = False,
) -> Any:  # fmt: skip
    return _statistics._histogram_of_rows(input, bins, range, weight, density)


def isin(
    elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False
) -> Any:
    return as_dialect(sets.isin(elements, test_elements, invert=invert))


# ---- Dtypes ----


def promote_types(type1: Any, type2: Any) -> Any:
    return own_dtype(data_types.result_type(type1, type2))


def result_type(tensor1: Any, tensor2: Any) -> Any:
    first, second = weakened(tensor1, tensor2)
    is_typed = isinstance(first, TensorBase) or isinstance(second, TensorBase)
    return own_dtype(data_types.result_type(first if is_typed else tensor(first), second))


def can_cast(from_: Any, to: Any) -> bool:
    return RANKS[from_.kind] <= RANKS[to.kind]
