"""PyTorch's short names for casts. They hide builtins, so they have a class to themselves."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from .base import TensorBase
from .naming import named

if TYPE_CHECKING:
    from .tensor import Tensor


def _cast(name: str, dtype: str) -> Callable[[Tensor], Tensor]:
    def shorthand(self: Tensor, /) -> Tensor:
        return self.to(dtype=dtype)

    return named(shorthand, name, f"This tensor if it is {dtype}, otherwise a copy that is.")


class CastShorthands(TensorBase):
    __slots__ = ()

    bool = _cast("bool", "bool")
    int = _cast("int", "int32")
    long = _cast("long", "int64")
    half = _cast("half", "float16")
    bfloat16 = _cast("bfloat16", "bfloat16")
    float = _cast("float", "float32")
    double = _cast("double", "float64")
