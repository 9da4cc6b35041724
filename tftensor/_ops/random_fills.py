"""Random values written into a tensor."""

from __future__ import annotations

from collections.abc import Callable

from .. import dtypes
from .._base import Tensor, is_half
from .copies import copy_
from .generators import Generator, next_seed
from .operands import T
from .random import rand, randn
from .sampling import randint


def _drawn(draw: Callable[..., Tensor], x: Tensor, generator: Generator | None) -> Tensor:
    if x.dtype.kind not in "fc":
        raise TypeError(f"needs a tensor of floats to fill with random ones, not {x.dtype}")
    dtype = dtypes.float32 if is_half(x.dtype) else x.dtype
    return draw(x.shape, seed=next_seed(generator), dtype=dtype, device=x.device)


def uniform_(x: T, /, a: float = 0.0, to: float = 1.0, *, generator: Generator | None = None) -> T:
    """Fill with uniform values from a up to `to`, and return this tensor."""
    if not a <= to:
        raise ValueError(f"uniform_: the range from {a} to {to} is empty")
    return copy_(x, _drawn(rand, x, generator) * float(to - a) + float(a))


def normal_(
    x: T, /, mean: float = 0.0, std: float = 1.0, *, generator: Generator | None = None
) -> T:
    """Fill with normal values, and return this tensor."""
    if not std >= 0:
        raise ValueError(f"normal_: std must not be negative, but is {std}")
    return copy_(x, _drawn(randn, x, generator) * float(std) + float(mean))


def exponential_(x: T, /, lambd: float = 1.0, *, generator: Generator | None = None) -> T:
    """Fill with exponential values of that rate, none of them 0, and return this tensor."""
    if not lambd > 0:
        raise ValueError(f"exponential_: the rate must be positive, not {lambd}")
    uniform = _drawn(rand, x, generator)
    uniform = uniform.clip(2.0**-25 if uniform.dtype == dtypes.float32 else 2.0**-54)
    return copy_(x, (-uniform).log1p() / -float(lambd))


def random_(
    x: T, /, low: int | None = None, to: int | None = None, *, generator: Generator | None = None
) -> T:
    """Fill with whole numbers below `to`, by default as many as are exact. One bound is `to`."""
    if to is None:
        low, to = 0, low
    if to is None:
        digits = {"float16": 11, "bfloat16": 8, "float32": 24, "float64": 53, "bool": 1}
        bits = digits.get(x.dtype.name, 8 * x.dtype.itemsize - (x.dtype.kind == "i"))
        to = min(2**bits, 2**63 - 1)
    return copy_(x, randint(low or 0, to, x.shape, seed=next_seed(generator), device=x.device))
