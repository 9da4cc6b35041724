"""Methods that no KeyboardInterrupt can cut short.

Python looks for an interrupt whenever a function of its own starts. So an `__exit__` written in
Python can be abandoned before its first line, and leave the state of its block behind. Of the
built-ins, `str.format` ignores the exception that it is given, and its empty text lets that pass.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from .handle import as_method


class Ending:
    """Formatting it calls the function, which must be made of built-ins, and gives no text."""

    __slots__ = ("run",)

    def __init__(self, function: Callable[[], object]) -> None:
        self.run = functools.partial(next, map("".format, iter(function, object())))

    __format__: Any = property(operator.attrgetter("run"))


# An `__enter__` that calls the block's `_enter`, and an `__exit__` that runs its `_ending`.
enter = as_method(operator.methodcaller("_enter"))
leave = as_method("{0._ending}".format)


def leave_by(function: Callable[[], object]) -> Any:
    """A quicker `__exit__`, for blocks that all end alike."""
    return staticmethod(functools.partial("{}".format, Ending(function)))
