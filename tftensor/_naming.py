"""The names by which pickles know functions and classes. They must outlast any move of a file."""

from collections.abc import Iterable
from types import FunctionType


def publish(module: str, members: Iterable[object]) -> None:
    """Gives the functions and classes of private modules that public one as their home."""
    for member in members:
        if isinstance(member, FunctionType | type) and "._" in member.__module__:
            member.__module__ = module
            if isinstance(member, type) and "__annotations__" in vars(member):
                member.__annotations__ = {}  # get_type_hints() would seek their names there


def publish_methods(cls: type) -> None:
    """Gives each function that the class took from a private module the class as its home."""
    for name, member in vars(cls).items():
        if isinstance(member, FunctionType) and "._" in member.__module__:
            member.__module__, member.__qualname__ = "tftensor", f"{cls.__name__}.{name}"
            member.__name__ = name
