"""New handles from a shape and a rule, for every constructor and factory to share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, SupportsIndex

from .. import dtypes
from .._native import calls, devices
from .._native.devices import CPU
from .._native.handle import Handle
from .._native.marshal import CDims, as_dtype, c_scalar, c_seed, default_dtype
from ..dtypes import Dtype
from .base import result
from .importing import as_number

if TYPE_CHECKING:
    from .tensor import Tensor

Maker = Callable[..., Handle]


def shaped(make: Maker, shape: CDims, dtype: Dtype | None, device: int = CPU, *rule: Any) -> Handle:
    return make(*shape, *rule, (dtype or dtypes.float32).c_api_value, device)


def full(shape: CDims, fill_value: Any, dtype: Dtype | None, device: int = CPU) -> Handle:
    number = as_number(fill_value, "full: fill_value")
    if dtype is None:
        dtype = (
            as_dtype(fill_value.dtype) if hasattr(fill_value, "dtype") else default_dtype(number)
        )
    return shaped(calls.full, shape, dtype, device, c_scalar(number, dtype))


def random(
    make: Maker, shape: CDims, seed: SupportsIndex | None, dtype: Dtype | None, device: int = CPU
) -> Handle:
    return shaped(make, shape, dtype, device, c_seed(seed))


def arange(start: Any, stop: Any, step: Any, dtype: Dtype | None, device: int = CPU) -> Handle:
    given = (*((0, start) if stop is None else (start, stop)), 1 if step is None else step)
    bounds = [as_number(bound, "arange: each of start, stop and step") for bound in given]
    if dtype is None:
        dtype = dtypes.int64 if all(isinstance(bound, int) for bound in bounds) else dtypes.float32
    return calls.arange(*(c_scalar(bound, dtype) for bound in bounds), dtype.c_api_value, device)


def finished(handle: Handle, requires_grad: bool, pin_memory: bool) -> Tensor:
    """The tensor that a factory returns."""
    made = result(devices.pin_memory(handle) if pin_memory else handle)
    return made.requires_grad_() if requires_grad else made
