"""New handles from a shape and a rule, for every constructor and factory to share."""

from collections.abc import Callable
from typing import Any, SupportsIndex

from .. import dtypes
from .._native import calls
from .._native.handle import Handle
from .._native.marshal import as_dtype, c_scalar, c_seed, default_dtype
from ..dtypes import CShape, Dtype
from .importing import as_number


def shaped(make: Callable[..., Handle], shape: CShape, dtype: Dtype | None, *rule: Any) -> Handle:
    return make(len(shape), shape.c_array, *rule, (dtype or dtypes.float32).c_api_value, calls.CPU)


def full(shape: CShape, fill_value: Any, dtype: Dtype | None) -> Handle:
    number = as_number(fill_value, "full: fill_value")
    if dtype is None:
        dtype = (
            as_dtype(fill_value.dtype) if hasattr(fill_value, "dtype") else default_dtype(number)
        )
    return shaped(calls.full, shape, dtype, c_scalar(number, dtype))


def random(
    make: Callable[..., Handle], shape: CShape, seed: SupportsIndex | None, dtype: Dtype | None
) -> Handle:
    return shaped(make, shape, dtype, c_seed(seed))


def arange(start: Any, stop: Any, step: Any, dtype: Dtype | None) -> Handle:
    given = (*((0, start) if stop is None else (start, stop)), 1 if step is None else step)
    bounds = [as_number(bound, "arange: each of start, stop and step") for bound in given]
    if dtype is None:
        dtype = dtypes.int64 if all(isinstance(bound, int) for bound in bounds) else dtypes.float32
    return calls.arange(*(c_scalar(bound, dtype) for bound in bounds), dtype.c_api_value, calls.CPU)
