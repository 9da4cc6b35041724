"""Seeds, sizes and the parameters of distributions."""

from __future__ import annotations

import hashlib
import operator
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import dtypes
from .._base import Tensor
from .._capturing import give_up_recording
from .._native.marshal import ShapeLike, as_shape, as_tuple
from .._ops.creation import asarray
from .._ops.views import broadcast_shapes
from ..errors import ShapeError

Size = ShapeLike | None

_CONDITIONS: dict[str, Callable[[Any], Any]] = {
    "must not be negative": lambda x: x >= 0,
    "must be positive": lambda x: x > 0,
    "must be above 0 and at most 1": lambda x: (x > 0) & (x <= 1),
    "must be finite": np.isfinite,
}
NOT_NEGATIVE, POSITIVE, CHANCE, FINITE = _CONDITIONS


def key_of(seed: Any) -> int:
    """64 bits from integers of any size and number, or for None from the system."""
    if seed is None:
        give_up_recording("it seeds a generator")
        return int.from_bytes(os.urandom(8), "little")
    numbers = [operator.index(number) for number in as_tuple(seed)]
    if any(number < 0 for number in numbers):
        raise ValueError(f"a seed must not be negative, but is {seed}")
    if len(numbers) == 1 and numbers[0] < 2**64:
        return numbers[0]
    text = " ".join(map(hex, numbers)).encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


def parameter(meaning: str, value: Any, condition: str | None = None) -> Any:
    """A float, or a float64 tensor. A tensor is not checked, since that would wait for it."""
    if isinstance(value, Tensor):
        return value.double()
    values = float(value) if isinstance(value, int | float) else np.asarray(value, np.float64)
    holds = condition is None or _CONDITIONS[condition](values)
    if not (holds is True or np.all(holds)):
        raise ValueError(f"{meaning} {condition}, but is {value}")
    return asarray(values) if isinstance(values, np.ndarray) else values


def placement(size: Size, *parameters: Any) -> tuple[tuple[int, ...], str | None]:
    """The shape and the device of the draws."""
    tensors = [each for each in parameters if isinstance(each, Tensor)]
    shape = () if size is None else tuple(as_shape(size))
    if not tensors:
        return shape, None
    whole = tuple(broadcast_shapes(shape, *[each.shape for each in tensors]))
    if size is not None and whole != shape:
        raise ShapeError(f"parameters of the shape {whole} do not fit the size {shape}")
    return whole, tensors[0].device


def expanded(value: Any, shape: tuple[int, ...], device: str | None) -> Tensor:
    return asarray(value, dtype=dtypes.float64, device=device).expand(shape)


def drawn(values: Tensor, size: Size) -> Any:
    """One value that was given no size is a Python number."""
    return values if size is not None or values.ndim or values.requires_grad else values.item()
