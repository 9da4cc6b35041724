"""Factories that take their shape from a tensor, and by default its dtype and device."""

from typing import Any, SupportsIndex

from .._native.marshal import DtypeLike, Number
from .._tensor.importing import Operand
from .._tensor.tensor import Tensor
from .creation import asarray, empty, full, ones, rand, randn, zeros

__all__ = ["empty_like", "full_like", "ones_like", "rand_like", "randn_like", "zeros_like"]


def _like(x: Operand, dtype: DtypeLike | None, device: str | None) -> dict[str, Any]:
    model = asarray(x)
    return {
        "shape": model.shape,
        "dtype": model.dtype if dtype is None else dtype,
        "device": model.device if device is None else device,
    }


def empty_like(
    x: Operand,
    /,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor like x, whose elements are not set."""
    options = _like(x, dtype, device)
    return empty(**options, requires_grad=requires_grad, pin_memory=pin_memory)


def zeros_like(
    x: Operand,
    /,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor like x, of zeros.

    >>> tft.zeros_like(tft.arange(2))
    Tensor([0, 0], shape=(2,), dtype=int64)
    """
    options = _like(x, dtype, device)
    return zeros(**options, requires_grad=requires_grad, pin_memory=pin_memory)


def ones_like(
    x: Operand,
    /,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor like x, of ones."""
    options = _like(x, dtype, device)
    return ones(**options, requires_grad=requires_grad, pin_memory=pin_memory)


def full_like(
    x: Operand,
    /,
    fill_value: Number,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor like x, of one value."""
    options = _like(x, dtype, device)
    return full(
        **options, fill_value=fill_value, requires_grad=requires_grad, pin_memory=pin_memory
    )


def rand_like(
    x: Operand,
    /,
    seed: SupportsIndex | None = None,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor like x, of uniform values in [0, 1)."""
    options = _like(x, dtype, device)
    return rand(**options, seed=seed, requires_grad=requires_grad, pin_memory=pin_memory)


def randn_like(
    x: Operand,
    /,
    seed: SupportsIndex | None = None,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor like x, of standard normal values."""
    options = _like(x, dtype, device)
    return randn(**options, seed=seed, requires_grad=requires_grad, pin_memory=pin_memory)
