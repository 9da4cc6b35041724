"""Names for the methods that factories make."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def named(method: F, name: str, doc: str) -> F:
    """As `tftensor.Tensor.<name>`, which is where pickle looks for it."""
    method.__module__, method.__qualname__, method.__name__ = "tftensor", f"Tensor.{name}", name
    method.__doc__ = doc
    return method
