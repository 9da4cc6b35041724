"""Random tensors. A seed gives the same values at any thread count, and on any device."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, SupportsIndex

from .._base import Tensor
from .._devices import c_device
from .._native import calls
from .._native.handle import Handle
from .._native.marshal import DtypeLike, ShapeLike, c_count, c_seed, c_shape
from .arguments import optional_dtype
from .creation import finished, shaped
from .creation_like import like
from .operands import Operand, as_tensor

__all__ = ["manual_seed", "rand", "rand_like", "randn", "randn_like"]


def seed_among(name: str, shape: Any, positional: tuple[Any, ...], seed: Any) -> Any:
    """`randn(10, 4)` is a matrix in PyTorch and NumPy, so a second integer gets a warning."""
    if not positional:
        return seed
    if len(positional) > 1 or seed is not None:
        raise TypeError(f"{name}: takes a shape and one seed; give the shape as a sequence")
    if (
        positional[0] is not None
        and isinstance(shape, SupportsIndex)
        and not getattr(shape, "ndim", 0)
    ):
        warnings.warn(
            f"{name}({shape}, {positional[0]}) has shape ({shape},) and the seed {positional[0]}; "
            f"write {name}(({shape}, {positional[0]})) for a matrix, or seed={positional[0]}",
            stacklevel=3,
        )
    return positional[0]


def _drawn(
    make: Callable[..., Handle], shape: ShapeLike, seed: Any, dtype: Any, device: Any
) -> Handle:
    return shaped(make, c_shape(shape), optional_dtype(dtype), c_device(device), c_seed(seed))


def rand(
    shape: ShapeLike, *positional_seed: SupportsIndex | None, seed: SupportsIndex | None = None,
    dtype: DtypeLike | None = None, device: str | None = None, requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Uniform values in [0, 1). Give the shape as a sequence: a second argument is the seed."""
    seed = seed_among("rand", shape, positional_seed, seed)
    return finished(_drawn(calls.rand, shape, seed, dtype, device), requires_grad, pin_memory)


def randn(
    shape: ShapeLike, *positional_seed: SupportsIndex | None, seed: SupportsIndex | None = None,
    dtype: DtypeLike | None = None, device: str | None = None, requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Standard normal values. Give the shape as a sequence: a second argument is the seed.

    >>> tft.randn([2, 3], seed=7).tolist() == tft.randn([2, 3], seed=7).tolist()
    True
    """
    seed = seed_among("randn", shape, positional_seed, seed)
    return finished(_drawn(calls.randn, shape, seed, dtype, device), requires_grad, pin_memory)


def rand_like(
    x: Operand, /, seed: SupportsIndex | None = None, *, dtype: DtypeLike | None = None,
    device: str | None = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor like x, of uniform values in [0, 1)."""
    model = as_tensor(x)
    handle = shaped(calls.rand, c_shape(model.shape), *like(model, dtype, device), c_seed(seed))
    return finished(handle, requires_grad, pin_memory, model)


def randn_like(
    x: Operand, /, seed: SupportsIndex | None = None, *, dtype: DtypeLike | None = None,
    device: str | None = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor like x, of standard normal values."""
    model = as_tensor(x)
    handle = shaped(calls.randn, c_shape(model.shape), *like(model, dtype, device), c_seed(seed))
    return finished(handle, requires_grad, pin_memory, model)


def manual_seed(seed: SupportsIndex) -> None:
    """Restart the stream that `rand` and `randn` draw from when they are given no seed."""
    calls.manual_seed(c_count(seed, 64, "a seed"))
