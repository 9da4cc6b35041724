"""The names by which pickles know functions and classes. They must outlast any move of a file."""

from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def named(method: F, name: str, doc: str) -> F:
    """As `tftensor.Tensor.<name>`, which is where pickle looks for it."""
    method.__module__, method.__qualname__, method.__name__ = "tftensor", f"Tensor.{name}", name
    method.__doc__ = doc
    return method


def publish(module: str, members: Iterable[object]) -> None:
    """Gives the functions and classes of private modules that public one as their home."""
    for member in members:
        if isinstance(member, FunctionType | type) and "._" in member.__module__:
            member.__module__ = module
