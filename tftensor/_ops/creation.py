"""Functions that make tensors. The dtype is the default one, float32, unless the values decide."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from .._base import Tensor, result
from .._devices import c_device
from .._native import calls, devices, memory, standard
from .._native.handle import Handle, made
from .._native.marshal import (
    CDims,
    DtypeLike,
    Number,
    ShapeLike,
    as_dtype,
    as_shape,
    c_count,
    c_flag,
    c_scalar,
    c_shape,
    default_dtype,
)
from ..dtypes import Dtype
from . import importing
from .arguments import DTYPE_LIKES, optional_dtype
from .operands import as_number
from .parsing import is_python_data
from .views import in_class

__all__ = [
    "arange", "asarray", "empty", "eye", "from_numpy", "full", "linspace", "ones", "tensor",
    "zeros",
]  # fmt: skip


def shaped(
    make: Callable[..., Handle],
    shape: CDims,
    dtype: Dtype | None,
    device: int = devices.CPU,
    *rule: Any,
) -> Handle:
    return made(make(*shape, *rule, (dtype or default_dtype(0.0)).c_api_value, device))


def filled(shape: CDims, fill_value: Any, dtype: Dtype | None, device: int = devices.CPU) -> Handle:
    number = as_number(fill_value, "full: fill_value")
    if dtype is None:
        is_typed = hasattr(fill_value, "dtype")
        dtype = as_dtype(fill_value.dtype) if is_typed else default_dtype(number)
    return shaped(calls.full, shape, dtype, device, c_scalar(number, dtype))


def counted(
    start: Any, stop: Any, step: Any, dtype: Dtype | None, device: int = devices.CPU
) -> Handle:
    given = (*((0, start) if stop is None else (start, stop)), 1 if step is None else step)
    bounds = [as_number(bound, "arange: each of start, stop and step") for bound in given]
    if dtype is None:
        dtype = default_dtype(0 if all(isinstance(bound, int) for bound in bounds) else 0.0)
    return calls.arange(*(c_scalar(bound, dtype) for bound in bounds), dtype.c_api_value, device)


def finished(
    handle: Handle, requires_grad: bool, pin_memory: bool, like: Tensor | type[Tensor] = Tensor
) -> Tensor:
    """The tensor that a factory returns."""
    out = result(devices.pin_memory(handle) if pin_memory else handle, like)
    return out.requires_grad_() if requires_grad else out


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
    handle = importing.copy(data, optional_dtype(dtype), device)
    return finished(handle, requires_grad, pin_memory)


def from_numpy(array: np.ndarray[Any, Any]) -> Tensor:
    """A tensor over the array's memory, which it keeps alive.

    An array that is unaligned or byte-swapped is copied. A read-only one gives a read-only tensor.

    >>> array = np.zeros(2)
    >>> _ = tft.from_numpy(array).add_(1)
    >>> array
    array([1., 1.])
    """
    if type(array) is np.ndarray and (handle := memory.wrap_plain(array.__array_struct__)):
        return result(handle)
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
    made = to_tensor(obj, dtype, device=device, copy=copy)
    return made if made._dialect is Tensor._dialect else in_class(made, Tensor._dialect)


def to_tensor(
    obj: Any, /, dtype: DtypeLike | None = None, *, device: str | None = None,
    copy: bool | None = None,
) -> Tensor:  # fmt: skip
    """`asarray`, but a tensor stays in its dialect."""
    if dtype is None and device is None and not copy and isinstance(obj, Tensor):
        return obj
    wanted = optional_dtype(dtype)
    if not copy and not is_python_data(obj) and not isinstance(obj, np.generic):
        is_ours = isinstance(obj, Tensor)
        shared: Tensor = obj if is_ours else result(importing.share_foreign(obj, copy is None))
        is_there = device is None or c_device(device) == shared._layout.device
        if is_there and wanted in (None, shared.dtype):
            return shared
    if copy is False:
        raise importing.copy_refusal(obj)
    if isinstance(obj, Tensor) and obj.requires_grad:
        return obj.to(dtype=wanted, device=device, copy=True)
    return result(importing.copy(obj, wanted, device), obj if isinstance(obj, Tensor) else Tensor)


def _shape_and_dtype(shape: Any, more: tuple[Any, ...], dtype: Any) -> tuple[CDims, Dtype | None]:
    """As in NumPy, the dtype may follow the shape."""
    if len(more) == 1 and dtype is None and isinstance(more[0], DTYPE_LIKES):
        return c_shape(shape), as_dtype(more[0])
    return c_shape(shape, more), optional_dtype(dtype)


def empty(
    shape: ShapeLike,
    *more: SupportsIndex | DtypeLike,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor whose elements are not set."""
    handle = shaped(calls.fast_empty, *_shape_and_dtype(shape, more, dtype), c_device(device))
    return finished(handle, requires_grad, pin_memory)


def zeros(
    shape: ShapeLike,
    *more: SupportsIndex | DtypeLike,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of zeros.

    >>> tft.zeros((1, 2), dtype="int8")
    Tensor([[0, 0]], shape=(1, 2), dtype=int8)
    """
    handle = shaped(calls.fast_zeros, *_shape_and_dtype(shape, more, dtype), c_device(device))
    return finished(handle, requires_grad, pin_memory)


def ones(
    shape: ShapeLike,
    *more: SupportsIndex | DtypeLike,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of ones."""
    handle = shaped(calls.fast_ones, *_shape_and_dtype(shape, more, dtype), c_device(device))
    return finished(handle, requires_grad, pin_memory)


def full(
    shape: ShapeLike,
    fill_value: Number,
    dtype: DtypeLike | None = None,
    *,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of one value, whose kind decides the dtype unless that is given."""
    handle = filled(c_shape(shape), fill_value, optional_dtype(dtype), c_device(device))
    return finished(handle, requires_grad, pin_memory)


def arange(
    start: float,
    stop: float | None = None,
    step: float | None = 1,
    dtype: DtypeLike | None = None,
    *,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """start, start + step, ... up to but not including stop; with one argument, from 0 up to it.

    >>> tft.arange(3).tolist(), tft.arange(1, 0, -0.5).tolist()
    ([0, 1, 2], [1.0, 0.5])
    """
    handle = counted(start, stop, step, optional_dtype(dtype), c_device(device))
    return finished(handle, requires_grad, pin_memory)


def linspace(
    start: Number,
    stop: Number,
    /,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """num evenly spaced values from start to stop, which is the last unless endpoint is False.

    >>> tft.linspace(0, 1, 3).tolist(), tft.linspace(0, 1, 2, endpoint=False).tolist()
    ([0.0, 0.5, 1.0], [0.0, 0.5])
    """
    ends = [as_number(end, "linspace: each of start and stop") for end in (start, stop)]
    is_complex = any(isinstance(end, complex) for end in ends)
    chosen = optional_dtype(dtype) or default_dtype(0j if is_complex else 0.0)
    rule = (
        *(c_scalar(end, chosen) for end in ends),
        c_count(num, 63, "linspace: num"),
        c_flag(endpoint, "linspace: endpoint"),
    )
    handle = standard.linspace(*rule, chosen.c_api_value, c_device(device))
    return finished(handle, requires_grad, pin_memory)


def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    k: SupportsIndex = 0,
    dtype: DtypeLike | None = None,
    *,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A matrix with ones on diagonal k and zeros elsewhere. A positive k is above the main one.

    >>> tft.eye(2, 3, k=1).tolist()
    [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
    """
    shape = as_shape([n_rows, n_rows if n_cols is None else n_cols])
    chosen = optional_dtype(dtype) or default_dtype(0.0)
    handle = standard.eye(*shape, standard.c_diagonal(k), chosen.c_api_value, c_device(device))
    return finished(handle, requires_grad, pin_memory)
