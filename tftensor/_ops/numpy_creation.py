"""NumPy's other ways to make a tensor, with its arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex

import numpy as np

from .. import dtypes
from .._base import Tensor
from .._native.marshal import DtypeLike, Number, ShapeLike, as_dtype, as_shape, default_dtype
from ..errors import ShapeError
from . import diagonals
from .arguments import optional_dtype
from .creation import arange, asarray, empty, eye, from_numpy, linspace, tensor, to_tensor
from .joining import concat, stack
from .operands import Operand, as_number, as_tensor, as_tensors
from .scans import cumulative_prod
from .selection import nonzero
from .views import broadcast_arrays

__all__ = [
    "array", "asanyarray", "ascontiguousarray", "c_", "copy", "diag", "diag_indices", "diagflat",
    "frombuffer", "fromfunction", "fromiter", "genfromtxt", "geomspace", "identity", "indices",
    "ix_", "loadtxt", "logspace", "mgrid", "ndarray", "ogrid", "r_", "savetxt", "tri",
    "tril_indices", "triu_indices", "vander",
]  # fmt: skip

# ---- From data ----


def array(
    object: Any, dtype: DtypeLike | None = None, *, copy: bool | None = True, ndmin: int = 0,
    device: str | None = None,
) -> Tensor:  # fmt: skip
    """`asarray`, but by default a copy. It gains leading axes until it has `ndmin`.

    >>> tft.array([1, 2], tft.int8, ndmin=2)
    Tensor([[1, 2]], shape=(1, 2), dtype=int8)
    """
    made = asarray(object, dtype, device=device, copy=copy)
    return made[(None,) * (ndmin - made.ndim)] if ndmin > made.ndim else made


def asanyarray(a: Any, dtype: DtypeLike | None = None) -> Tensor:
    """`asarray`, but a tensor of any class stays as it is."""
    return to_tensor(a, dtype)


def ascontiguousarray(a: Any, dtype: DtypeLike | None = None) -> Tensor:
    """`asarray`, row-major without gaps and with at least one axis."""
    return array(a, dtype, copy=None, ndmin=1).contiguous()


def copy(a: Operand) -> Tensor:
    """A copy, with its axes in the same order in memory."""
    return as_tensor(a).clone()


class _AnyTensor(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, Tensor)


class ndarray(metaclass=_AnyTensor):
    """`ndarray(shape, dtype)` is `empty`, and every tensor is an instance. Subclass `Tensor`."""

    def __new__(cls, shape: ShapeLike, dtype: DtypeLike | None = None) -> Any:
        return empty(shape, dtype=dtype)

    def __init_subclass__(cls) -> None:
        raise TypeError("tftensor.ndarray cannot be subclassed; use tftensor.Tensor")


def fromiter(iter: Iterable[Any], dtype: DtypeLike, count: int = -1) -> Tensor:
    """A vector of the first `count` numbers of an iterable, or of all."""
    return tensor(np.fromiter(iter, as_dtype(dtype).dtype, count))


def frombuffer(
    buffer: Any, dtype: DtypeLike | None = None, count: int = -1, offset: int = 0
) -> Tensor:
    """A vector over the bytes of a buffer, from that offset."""
    return from_numpy(np.frombuffer(buffer, _or_default(dtype).dtype, count, offset))


def fromfunction(
    function: Callable[..., Any], shape: ShapeLike, *, dtype: DtypeLike | None = None,
    **options: Any,
) -> Any:  # fmt: skip
    """What the function gives for the `indices` of that shape, by default as floats."""
    return function(*indices(shape, _or_default(dtype)), **options)


def _or_default(dtype: DtypeLike | None) -> dtypes.Dtype:
    return optional_dtype(dtype) or default_dtype(0.0)


def loadtxt(fname: Any, dtype: DtypeLike | None = None, **options: Any) -> Tensor:
    """A table of numbers from text, as NumPy's `loadtxt` parses it."""
    return tensor(np.loadtxt(fname, _or_default(dtype).dtype, **options))


def genfromtxt(fname: Any, dtype: DtypeLike | None = None, **options: Any) -> Tensor:
    """A table of numbers from text that may lack some, as NumPy's `genfromtxt` parses it."""
    return tensor(np.genfromtxt(fname, _or_default(dtype).dtype, **options))


def savetxt(fname: Any, X: Operand, **options: Any) -> None:
    """Write a vector or a matrix as text, with the options of NumPy's `savetxt`."""
    np.savetxt(fname, as_tensor(X).detach().cpu().numpy(), **options)


# ---- Ranges and grids ----


def logspace(
    start: float, stop: float, num: SupportsIndex = 50, endpoint: bool = True, base: float = 10.0,
    dtype: DtypeLike | None = None,
) -> Tensor:  # fmt: skip
    """The base to the powers that `linspace` gives.

    >>> tft.logspace(0, 2, 3).tolist()
    [1.0, 10.0, 100.0]
    """
    powers = float(base) ** linspace(start, stop, num, endpoint, dtype=dtypes.float64)
    return powers.astype(_or_default(dtype), copy=False)


def geomspace(
    start: float, stop: float, num: SupportsIndex = 50, endpoint: bool = True,
    dtype: DtypeLike | None = None,
) -> Tensor:  # fmt: skip
    """Values from start to stop, which are real and of one sign, each a multiple of the last."""
    first, last = float(start), float(stop)
    if not (min(first, last) > 0 or max(first, last) < 0):
        raise ValueError(f"geomspace: the ends must be of one sign and not 0, not {start}, {stop}")
    ends = math.log10(abs(first)), math.log10(abs(last))
    values = logspace(*ends, num, endpoint, dtype=dtypes.float64).copysign(first)
    if endpoint:
        values[-1:] = last
    values[:1] = first
    return values.astype(_or_default(dtype), copy=False)


def _crossed(lines: list[Tensor]) -> tuple[Tensor, ...]:
    """Each vector along an axis of its own."""
    ones = (1,) * len(lines)
    return tuple(x.reshape((*ones[:i], len(x), *ones[i + 1 :])) for i, x in enumerate(lines))


def ix_(*vectors: Operand) -> tuple[Tensor, ...]:
    """A key that selects every combination of those positions or masks, one for each axis.

    >>> tft.arange(9).reshape(3, 3)[tft.ix_([0, 2], [0, 2])].tolist()
    [[0, 2], [6, 8]]
    """
    lines = [as_tensor(vector) for vector in vectors]
    if any(x.ndim != 1 for x in lines):
        raise ShapeError(f"ix_: needs vectors, not shapes {[x.shape for x in lines]}")
    return _crossed([nonzero(x)[0] if x.dtype.kind == "b" or not len(x) else x for x in lines])


def indices(
    dimensions: ShapeLike, dtype: DtypeLike = dtypes.int64, sparse: bool = False
) -> Tensor | tuple[Tensor, ...]:
    """For each axis of that shape, the position of every element. If `sparse`, they broadcast."""
    lines = _crossed([arange(size, dtype=dtype) for size in as_shape(dimensions)])
    if sparse:
        return lines
    return stack(broadcast_arrays(*lines)) if lines else empty(0, dtype=dtype)


def _range_of(part: slice) -> Tensor:
    """An imaginary step is the count of values, of which the last is the stop."""
    start: Number = 0 if part.start is None else as_number(part.start, "a slice's start")
    if isinstance(part.step, complex):
        return linspace(start, part.stop, int(abs(part.step)))
    return arange(start.real, as_number(part.stop, "a slice's stop").real, part.step)


class _PickledByName:
    def __init__(self, name: str) -> None:
        self.__module__, self._name = "tftensor", name

    def __reduce__(self) -> str:
        return self._name


class _Grid(_PickledByName):
    """Coordinates for slices, as in `mgrid[0:2, 0:1:5j]`. Those of `ogrid` broadcast.

    >>> tft.mgrid[:2, 5:7].tolist()
    [[[0, 0], [1, 1]], [[5, 6], [5, 6]]]
    """

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        if not parts or not all(isinstance(part, slice) for part in parts):
            raise TypeError(f"a grid is indexed by slices, not by {key!r}")
        lines = [_range_of(part) for part in parts]
        if not isinstance(key, tuple):
            return lines[0]
        if any(x.dtype.kind == "f" for x in lines):
            lines = [x.astype(default_dtype(0.0), copy=False) for x in lines]
        return _crossed(lines) if self is ogrid else stack(broadcast_arrays(*_crossed(lines)))


mgrid, ogrid = _Grid("mgrid"), _Grid("ogrid")


class _Joiner(_PickledByName):
    """Joins ranges, numbers and tensors: `r_` along the first axis, and `c_` as columns.

    >>> tft.r_[1:3, 0, [7, 8]].tolist()
    [1, 2, 0, 7, 8]
    """

    def __getitem__(self, key: Any) -> Tensor:
        items = key if isinstance(key, tuple) else (key,)
        parts = as_tensors(*(_range_of(x) if isinstance(x, slice) else x for x in items))
        vectors, axis = ((-1, 1), -1) if self is c_ else ((-1,), 0)
        return concat([x.reshape(vectors) if x.ndim < 2 else x for x in parts], axis)


r_, c_ = _Joiner("r_"), _Joiner("c_")

# ---- Matrices ----


def identity(n: SupportsIndex, dtype: DtypeLike | None = None) -> Tensor:
    """The identity matrix."""
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: DtypeLike | None = None) -> Tensor:
    """A matrix with ones on and below diagonal k, and zeros above."""
    is_below = arange(N)[:, None] + k >= arange(N if M is None else M)
    return is_below.astype(_or_default(dtype), copy=False)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows and columns of the elements on and below diagonal k of an n by m matrix."""
    return nonzero(tri(n, m, k, dtypes.bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows and columns of the elements on and above diagonal k of an n by m matrix."""
    return nonzero(~tri(n, m, k - 1, dtypes.bool))


def diag_indices(n: int, ndim: int = 2) -> tuple[Tensor, ...]:
    """A key for the main diagonal."""
    return (arange(n),) * ndim


def diag(v: Operand, k: int = 0) -> Tensor:
    """The matrix with a vector as diagonal k, or a copy of that diagonal of a matrix."""
    return diagonals.diag(as_tensor(v), k)


def diagflat(v: Operand, k: int = 0) -> Tensor:
    """The matrix with all the elements as diagonal k."""
    return diagonals.diag(as_tensor(v).flatten(), k)


def vander(x: Operand, N: int | None = None, increasing: bool = False) -> Tensor:
    """A row of N powers for each element of a vector, by default down to the power 0."""
    bases = as_tensor(x)
    if bases.ndim != 1:
        raise ShapeError(f"vander: needs a vector, not shape {bases.shape}")
    count = as_shape(len(bases) if N is None else N)[0]
    if count < 0:
        raise ValueError(f"vander: N must not be negative, but is {count}")
    factors = bases[:, None].expand(len(bases), max(count - 1, 0))
    powers = cumulative_prod(factors, axis=1, include_initial=True)[:, :count]
    return (powers if increasing else powers[:, ::-1]).contiguous()
