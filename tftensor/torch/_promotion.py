"""PyTorch's promotion, in which NumPy's scalars and tensors of rank 0 do not widen a result."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import Tensor, is_half
from .._native import devices, standard
from .._native.calls import Layout
from .._ops.views import in_class
from ..autograd._primitive import is_recorded

RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}  # of the kinds


def in_dtype(x: Tensor, dtype: Any) -> Tensor:
    """For a `dtype=` that casts the operand first, if it is given."""
    return x if dtype is None else x.to(dtype)


def _beside(x: Any, dtype: Any, place: Any) -> Any:
    """An operand of rank 0, beside tensors that have axes."""
    own = x._layout
    if own.device == devices.CPU:
        x = x.to(device=place)
    if own.dtype.kind == "c" and dtype.kind == "f":
        return x.astype("complex128" if dtype.itemsize == 8 else "complex64", copy=False)
    if RANKS[own.dtype.kind] > RANKS[dtype.kind] or own.dtype is dtype:
        return x
    # Halves are computed in float32, which a number keeps and a cast would lose.
    return x.item() if is_half(dtype) and not is_recorded(x) else x.astype(dtype)


def _promote_alike(a: Layout, b: Layout) -> bool:
    return a.device == b.device and (a.dtype is b.dtype or bool(a.shape and b.shape))


def are_alike(x: Any, *others: Any) -> bool:
    """Whether there is nothing to weaken, as is usual."""
    for y in others:
        if isinstance(y, np.generic):
            return False
        if isinstance(y, Tensor) and isinstance(x, Tensor):
            a, b = x._known or x._layout, y._known or y._layout
            if not _promote_alike(a, b) or x._dialect is not y._dialect:
                return False
    return isinstance(x, Tensor)


def weakened(*operands: Any) -> list[Any]:
    """Operands on which tftensor's promotion gives PyTorch's dtype, in the most derived class."""
    if are_alike(*operands):
        return [*operands]
    given = [x.item() if isinstance(x, np.generic) else x for x in operands]
    tensors = [x for x in given if isinstance(x, Tensor)]
    if len(tensors) < 2:
        return given
    cls = max((x._dialect for x in tensors), key=lambda each: len(each.__mro__))
    given = [in_class(x, cls) if x is tensors[0] and x._dialect is not cls else x for x in given]
    deciding = [x for x in tensors if x.ndim]
    if not deciding:
        place = max(tensors, key=lambda x: x._layout.device).device
        return [x.to(device=place) if isinstance(x, Tensor) else x for x in given]
    dtype = functools.reduce(standard.promote_types, [x._layout.dtype for x in deciding])
    return [
        _beside(x, dtype, deciding[0].device) if isinstance(x, Tensor) and not x.ndim else x
        for x in given
    ]


def operator(core: Callable[..., Any], general: Callable[..., Any], declined: Any) -> Any:
    """`core` for the usual operands. `general` also takes a number first."""

    def call(x: Tensor, y: Any, /) -> Any:
        if isinstance(y, Tensor):
            a, b = x._known or x._layout, y._known or y._layout
            if (a is b or _promote_alike(a, b)) and x._dialect is y._dialect:
                return core(x, y)
        elif not isinstance(y, np.generic):
            return NotImplemented if isinstance(y, declined) else core(x, y)
        return general(*weakened(x, y))

    return call


def promoting(method: Callable[..., Any]) -> Callable[..., Any]:
    """The same element-wise method, all of whose tensors are operands."""
    is_in_place = method.__name__.endswith("_")

    @functools.wraps(method)
    def call(x: Tensor, /, *args: Any, **options: Any) -> Any:
        if are_alike(x, *args, *options.values()):
            return method(x, *args, **options)
        first, *rest = weakened(x, *args, *options.values())
        named = dict(zip(options, rest[len(args) :], strict=True))
        return method(x if is_in_place else first, *rest[: len(args)], **named)

    return call
