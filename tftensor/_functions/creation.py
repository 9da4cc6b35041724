"""Functions that make tensors. The dtype is float32 unless the values decide."""

from typing import Any, SupportsIndex

import numpy as np

from .. import dtypes
from .._native import calls, memory, standard
from .._native.marshal import DtypeLike, Number, ShapeLike, as_shape, c_count, c_scalar, c_shape
from .._tensor import factories, importing
from .._tensor.base import result
from .._tensor.devices import c_device
from .._tensor.importing import as_number, optional_dtype
from .._tensor.parsing import unrounded
from .._tensor.tensor import Tensor

__all__ = [
    "arange", "asarray", "empty", "eye", "from_numpy", "full", "linspace", "manual_seed", "ones",
    "rand", "randn", "tensor", "zeros",
]  # fmt: skip


def tensor(
    data: Any,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    *,
    pin_memory: bool = False,
) -> Tensor:
    """A row-major copy of nested lists, a number, a NumPy array or a tensor.

    Python floats give float32, ints int64 and complex numbers complex64. Others keep their dtype,
    and by default their device.
    It is a leaf: no gradient flows from it to the data.

    >>> tft.tensor([[1, 2], [3, 4]])
    Tensor([[1, 2],
            [3, 4]], shape=(2, 2), dtype=int64)
    """
    source = data._alias() if isinstance(data, Tensor) else data
    handle = importing.copy(source, optional_dtype(dtype), device)
    return factories.finished(handle, requires_grad, pin_memory)


def from_numpy(array: np.ndarray[Any, Any]) -> Tensor:
    """A tensor over the array's memory, which it keeps alive.

    An array that is unaligned or byte-swapped is copied. A read-only one gives a read-only tensor.

    >>> array = np.zeros(2)
    >>> _ = tft.from_numpy(array).add_(1)
    >>> array
    array([1., 1.])
    """
    if not isinstance(array, np.ndarray):
        raise TypeError(f"from_numpy: needs a NumPy array, not {type(array).__name__}")
    return result(memory.wrap_numpy(array))


def asarray(
    obj: Any,
    /,
    dtype: DtypeLike | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
) -> Tensor:
    """The object as a tensor, sharing its memory where that can be.

    copy=True always copies, and copy=False raises ValueError where it would have to.
    """
    if dtype is None and device is None and not copy and isinstance(obj, Tensor):
        return obj
    wanted = optional_dtype(dtype)
    if not copy and not importing.is_python_data(obj) and not isinstance(obj, np.generic):
        is_ours = isinstance(obj, Tensor)
        shared: Tensor = obj if is_ours else result(importing.share_foreign(obj, copy is None))
        is_there = device is None or c_device(device) == shared._layout.device
        if is_there and wanted in (None, shared.dtype):
            return shared
    if copy is False:
        raise importing.copy_refusal(obj)
    if isinstance(obj, Tensor) and obj.requires_grad:
        return obj.to(dtype=wanted, device=device, copy=True)
    return result(importing.copy(obj, wanted, device))


def as_tensors(*operands: Any) -> list[Tensor]:
    """For an operation whose operands promote to one dtype."""
    if all(isinstance(each, Tensor) for each in operands):
        return list(operands)
    is_double = importing.any_is_double(operands)
    return [asarray(unrounded(each) if is_double else each) for each in operands]


def empty(
    shape: ShapeLike,
    *more: SupportsIndex,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor whose elements are not set."""
    handle = factories.shaped(
        calls.empty, c_shape(shape, more), optional_dtype(dtype), c_device(device)
    )
    return factories.finished(handle, requires_grad, pin_memory)


def zeros(
    shape: ShapeLike,
    *more: SupportsIndex,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of zeros.

    >>> tft.zeros((1, 2), dtype="int8")
    Tensor([[0, 0]], shape=(1, 2), dtype=int8)
    """
    handle = factories.shaped(
        calls.zeros, c_shape(shape, more), optional_dtype(dtype), c_device(device)
    )
    return factories.finished(handle, requires_grad, pin_memory)


def ones(
    shape: ShapeLike,
    *more: SupportsIndex,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of ones."""
    handle = factories.shaped(
        calls.ones, c_shape(shape, more), optional_dtype(dtype), c_device(device)
    )
    return factories.finished(handle, requires_grad, pin_memory)


def full(
    shape: ShapeLike,
    fill_value: Number,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of one value, whose kind decides the dtype unless that is given."""
    handle = factories.full(c_shape(shape), fill_value, optional_dtype(dtype), c_device(device))
    return factories.finished(handle, requires_grad, pin_memory)


def arange(
    start: float,
    stop: float | None = None,
    step: float | None = 1,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """start, start + step, ... up to but not including stop; with one argument, from 0 up to it.

    >>> tft.arange(3).tolist(), tft.arange(1, 0, -0.5).tolist()
    ([0, 1, 2], [1.0, 0.5])
    """
    handle = factories.arange(start, stop, step, optional_dtype(dtype), c_device(device))
    return factories.finished(handle, requires_grad, pin_memory)


def linspace(
    start: Number,
    stop: Number,
    /,
    num: SupportsIndex,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    endpoint: bool = True,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """num evenly spaced values from start to stop, which is the last unless endpoint is False.

    >>> tft.linspace(0, 1, 3).tolist(), tft.linspace(0, 1, 2, endpoint=False).tolist()
    ([0.0, 0.5, 1.0], [0.0, 0.5])
    """
    ends = [as_number(end, "linspace: each of start and stop") for end in (start, stop)]
    is_complex = any(isinstance(end, complex) for end in ends)
    chosen = optional_dtype(dtype) or (dtypes.complex64 if is_complex else dtypes.float32)
    rule = (*(c_scalar(end, chosen) for end in ends), c_count(num, 63, "linspace: num"), endpoint)
    handle = standard.linspace(*rule, chosen.c_api_value, c_device(device))
    return factories.finished(handle, requires_grad, pin_memory)


def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    k: SupportsIndex = 0,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A matrix with ones on diagonal k and zeros elsewhere. A positive k is above the main one.

    >>> tft.eye(2, 3, k=1).tolist()
    [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
    """
    shape = as_shape([n_rows, n_rows if n_cols is None else n_cols])
    chosen = optional_dtype(dtype) or dtypes.float32
    handle = standard.eye(*shape, standard.c_diagonal(k), chosen.c_api_value, c_device(device))
    return factories.finished(handle, requires_grad, pin_memory)


def rand(
    shape: ShapeLike,
    seed: SupportsIndex | None = None,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Uniform values in [0, 1). Give the shape as a sequence: the second argument is the seed."""
    handle = factories.random(
        calls.rand, c_shape(shape), seed, optional_dtype(dtype), c_device(device)
    )
    return factories.finished(handle, requires_grad, pin_memory)


def randn(
    shape: ShapeLike,
    seed: SupportsIndex | None = None,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Standard normal values. A seed gives the same ones at any thread count.

    >>> tft.randn([2, 3], seed=7).tolist() == tft.randn([2, 3], seed=7).tolist()
    True
    """
    handle = factories.random(
        calls.randn, c_shape(shape), seed, optional_dtype(dtype), c_device(device)
    )
    return factories.finished(handle, requires_grad, pin_memory)


def manual_seed(seed: SupportsIndex) -> None:
    """Restart the stream that `rand` and `randn` draw from when they are given no seed."""
    calls.manual_seed(c_count(seed, 64, "a seed"))
