"""Views of all the elements, in another shape or order."""

from __future__ import annotations

import functools
import itertools
import operator
import struct
from typing import SupportsIndex

import numpy as np

from .._base import Tensor, view_result
from .._native import calls
from .._native.calls import fast_reshape_dense
from .._native.marshal import ShapeLike, as_axes, as_tuple, c_axes, c_axis, c_shape, packed_axes
from ..autograd._graph import PartialGradient
from ..autograd._modes import call_in_mode
from ..autograd._primitive import LAYOUT, SAME, ZERO, Gives, Primitive, Vjp, apply
from ..autograd._state import become_view
from ..errors import ShapeError
from .arguments import ROW_MAJOR, from_zero, resolve_axes, resolve_axis
from .elementwise import Unary, unary
from .operands import Operand, T, as_tensor

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "expand_dims", "flip", "imag",
    "matrix_transpose", "moveaxis", "permute_dims", "real", "reshape", "squeeze",
]  # fmt: skip

# ---- Other shapes ----

_RESHAPED = Vjp(lambda g, layout, *how: g.reshape(layout.shape), LAYOUT)
_RESHAPE = Primitive("reshape", calls.fast("reshape"), _RESHAPED, gives=Gives.VIEW_OR_COPY)
_FLATTEN = Primitive("flatten", calls.fast("flatten"), _RESHAPED, gives=Gives.VIEW_OR_COPY)
_SQUEEZE = Primitive("squeeze", calls.fast("squeeze", gil=True), _RESHAPED, gives=Gives.VIEW)
_UNSQUEEZE = Primitive("unsqueeze", calls.fast("unsqueeze", gil=True), _RESHAPED, gives=Gives.VIEW)
_EXPAND = Primitive("expand", calls.fast("expand", gil=True), SAME, gives=Gives.BROADCAST)

# By rank, what packs that and the dims.
_PACK_DIMS = [functools.partial(struct.Struct(f"{1 + rank}q").pack, rank) for rank in range(9)]


def reshape(
    x: Operand, /, shape: ShapeLike, *more: SupportsIndex, copy: bool | None = None
) -> Tensor:
    """The same elements in another shape, with at most one -1. A view if the strides allow.

    copy=True always copies, and copy=False raises ValueError where it would have to.

    >>> tft.arange(6).reshape(2, -1).tolist()
    [[0, 1, 2], [3, 4, 5]]
    """
    if not isinstance(x, Tensor):
        x = as_tensor(x)
    if copy is not None:
        return view(x.clone(memory_format=ROW_MAJOR) if copy else x, shape, *more)
    if x._node is None and x._aliases.node is None:
        try:
            if type(shape) is int:
                request = _PACK_DIMS[len(more) + 1](shape, *more)
            else:
                request = _PACK_DIMS[len(shape)](*shape, *more)  # type: ignore[arg-type, misc]
            handle = fast_reshape_dense(x._handle, request)
        except (struct.error, IndexError, TypeError):
            handle = None  # the general path takes other forms, or says what is wrong
        if handle:
            return view_result(handle, x)
    return apply(_RESHAPE, (x,), *c_shape(shape, more))


def reshape_(x: T, /, shape: ShapeLike, *more: SupportsIndex) -> T:
    """Become what `reshape` gives, and return this tensor. Other views keep their shapes."""
    become_view(x, "reshape_", lambda source: reshape(source, shape, *more))
    if x.grad is not None:
        x._grad = x.grad.reshape(x.shape)
    return x


def _strides_allow(x: Tensor, shape: tuple[int, ...]) -> bool:
    """Whether no axis of the new shape spans a break between two of the old."""
    boundaries = set(itertools.accumulate(shape, operator.mul))
    axes = [(dim, stride) for dim, stride in zip(x.shape, x.strides, strict=True) if dim != 1]
    leading = 1
    for (dim, stride), (next_dim, next_stride) in itertools.pairwise(axes):
        leading *= dim
        if stride != next_dim * next_stride and leading not in boundaries:
            return x.numel() == 0
    return True


def view(x: Tensor, /, shape: ShapeLike, *more: SupportsIndex) -> Tensor:
    """As `reshape`, but a ShapeError where that would copy."""
    if x._layout.is_row_major:
        return reshape(x, shape, *more)
    # A broadcast always reshapes without a copy, so this only resolves the -1.
    wanted = x.new_empty(()).expand(x.shape).reshape(shape, *more).shape
    if not _strides_allow(x, wanted):
        raise ShapeError(
            f"reshape: shape {x.shape} with strides {x.strides} needs a copy to become {wanted}"
        )
    return reshape(x, wanted)


def flatten(x: Tensor, /, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> Tensor:
    """Merge the axes from start_dim to end_dim, both included. A view if the strides allow."""
    return apply(_FLATTEN, (x,), c_axis(start_dim), c_axis(end_dim))


def unflatten(x: Tensor, /, dim: SupportsIndex, sizes: ShapeLike) -> Tensor:
    """A view with one axis split into several, of which one size may be -1."""
    axis = resolve_axis("unflatten", dim, x.ndim)
    parts = x.new_empty(()).expand(x.shape[axis]).reshape(sizes).shape
    return reshape(x, (*x.shape[:axis], *parts, *x.shape[axis + 1 :]))


def squeeze_where_possible(x: Tensor, axes: ShapeLike | None) -> Tensor:
    return apply(_SQUEEZE, (x,), *c_axes(axes))


def squeeze(x: Operand, /, axis: ShapeLike | None = None) -> Tensor:
    """A view without the given axes, which must have size 1, or without all that have it."""
    source = as_tensor(x)
    axes = None if axis is None else resolve_axes("squeeze", axis, source.ndim)
    for position in axes or ():
        if source.shape[position] != 1:
            raise ShapeError(f"squeeze: axis {position} of shape {source.shape} is not of size 1")
    return squeeze_where_possible(source, axes)


def unsqueeze(x: Tensor, /, dim: SupportsIndex) -> Tensor:
    """A view with a new axis of size 1 at that position."""
    return apply(_UNSQUEEZE, (x,), c_axis(dim))


def expand_dims(x: Operand, /, axis: ShapeLike = 0) -> Tensor:
    """A view with new axes of size 1, at those positions of the result.

    >>> tft.expand_dims(tft.zeros(3), (0, -1)).shape
    (1, 3, 1)
    """
    expanded, axes = as_tensor(x), as_tuple(axis)
    for position in sorted(resolve_axes("expand_dims", axes, expanded.ndim + len(axes))):
        expanded = unsqueeze(expanded, position)
    return expanded


def expand(x: Tensor, /, size: ShapeLike, *more: SupportsIndex) -> Tensor:
    """A view broadcast to a larger shape, where -1 keeps a dim. It cannot be written to."""
    return apply(_EXPAND, (x,), *c_shape(size, more))


def broadcast_to(x: Operand, /, shape: ShapeLike) -> Tensor:
    """A view broadcast to that shape. Where it repeats elements, it cannot be written to."""
    return expand(as_tensor(x), shape)


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape that all of them broadcast to.

    >>> tft.broadcast_shapes((2, 1), [3])
    (2, 3)
    """
    each = [as_tuple(shape) for shape in shapes]
    try:
        return np.broadcast_shapes(*each)
    except ValueError:
        listed = " and ".join(map(str, each))
        raise ShapeError(f"broadcast_shapes: {listed} do not broadcast") from None


def broadcast_arrays(*arrays: Operand) -> tuple[Tensor, ...]:
    """Views of all of them, broadcast to one shape."""
    tensors = [as_tensor(array) for array in arrays]
    shape = broadcast_shapes(*(tensor.shape for tensor in tensors))
    return tuple(expand(tensor, shape) for tensor in tensors)


# ---- Other orders ----

_permute = calls.fast("permute", gil=True)


def _unpermuted(g: Tensor, order: tuple[int, ...]) -> Tensor:
    axes = from_zero(order, g.ndim)
    return permute(g, [axes.index(axis) for axis in range(g.ndim)])


_TRANSPOSE = Primitive(
    "transpose",
    calls.fast("transpose", gil=True),
    Vjp(lambda g: reversed_axes(g)),
    gives=Gives.VIEW,
)
_SWAP_AXES = Primitive(
    "swap_axes",
    calls.fast("swap_axes", gil=True),
    Vjp(lambda g, first, second: transpose(g, first, second)),
    gives=Gives.VIEW,
)
_PERMUTE = Primitive(
    "permute", lambda x, order: _permute(x, *packed_axes(order)), Vjp(_unpermuted), gives=Gives.VIEW
)
_flip = calls.fast("flip", gil=True)
_FLIP = Primitive(
    "flip",
    lambda x, axes: _flip(x, *c_axes(axes)),
    Vjp(lambda g, axes: flip(g, axes)),
    gives=Gives.VIEW,
)


def reversed_axes(x: Tensor, /) -> Tensor:
    return apply(_TRANSPOSE, (x,))


def permute(x: Tensor, /, dims: ShapeLike, *more: SupportsIndex) -> Tensor:
    """A view whose axis i is this tensor's axis dims[i]."""
    return apply(_PERMUTE, (x,), tuple(map(c_axis, as_tuple(dims, more))))


def permute_dims(x: Operand, /, axes: ShapeLike) -> Tensor:
    """A view whose axis i is axis axes[i] of x."""
    return permute(as_tensor(x), axes)


def transpose(x: Tensor, /, axis_order: ShapeLike | None = None, *more: SupportsIndex) -> Tensor:
    """A view with other axes: a sequence permutes them, two ints swap two, nothing reverses.

    >>> t = tft.zeros((2, 3, 4))
    >>> t.transpose([2, 0, 1]).shape, t.transpose(0, 1).shape
    ((4, 2, 3), (3, 2, 4))
    """
    if axis_order is None:
        return reversed_axes(x)
    if len(more) == 1:
        return apply(_SWAP_AXES, (x,), c_axis(axis_order), c_axis(more[0]))  # type: ignore[arg-type]
    return permute(x, axis_order, *more)


def matrix_transpose(x: Operand, /) -> Tensor:
    """A view with the last two axes swapped."""
    source = as_tensor(x)
    if source.ndim < 2:
        raise ShapeError(f"matrix_transpose: needs two axes or more, not shape {source.shape}")
    return apply(_SWAP_AXES, (source,), -2, -1)


def moveaxis(x: Operand, /, source: ShapeLike, destination: ShapeLike) -> Tensor:
    """A view with some axes in new positions, and the rest in their old order.

    >>> tft.zeros((2, 3, 4)).movedim(0, -1).shape
    (3, 4, 2)
    """
    whole = as_tensor(x)
    moved = resolve_axes("moveaxis", as_tuple(source), whole.ndim)
    places = resolve_axes("moveaxis", as_tuple(destination), whole.ndim)
    if len(moved) != len(places):
        raise ValueError(f"moveaxis: {len(moved)} axes have {len(places)} destinations")
    order = [axis for axis in range(whole.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return permute(whole, order)


def flip(x: Operand, /, axis: ShapeLike | None = None) -> Tensor:
    """A view with the elements reversed along those axes, or along all."""
    return apply(_FLIP, (as_tensor(x),), as_axes(axis))


# ---- The parts of complex numbers ----


def _into_part(g: Tensor, imaginary: bool) -> PartialGradient:
    return PartialGradient(lambda whole: apply(_PART, (whole,), imaginary).add_(g))


_WHOLE = Primitive("real", calls.retain, SAME, gives=Gives.VIEW)
_PART = Primitive("complex_part", calls.complex_part, Vjp(_into_part), gives=Gives.VIEW)
_NO_PART = Unary("imag", ZERO)


def in_class(x: Tensor, cls: type[T]) -> T:
    """A view of the whole that has its history, as an instance of another dialect or subclass."""
    made, view = call_in_mode(True, apply, _WHOLE, (x,)), object.__new__(cls)
    view._adopt(made._handle)
    view._aliases, view._node, view._basis = made._aliases, made._node, made._aliases.node
    return view


def real(x: Operand, /) -> Tensor:
    """The real part, as a view."""
    source = as_tensor(x)
    return apply(_PART, (source,), False) if source.dtype.kind == "c" else apply(_WHOLE, (source,))


def imag(x: Operand, /) -> Tensor:
    """The imaginary part: a view, or zeros for a real dtype."""
    source = as_tensor(x)
    return apply(_PART, (source,), True) if source.dtype.kind == "c" else unary(_NO_PART, source)
