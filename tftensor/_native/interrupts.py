"""Methods that no KeyboardInterrupt can cut short.

Python looks for an interrupt whenever a function of its own starts. So an `__exit__` written in
Python can be abandoned before its first line, and leave the state of its block behind.
"""

import operator
from collections.abc import Callable

from .handle import as_method


class Ending:
    """What ends a block. It must be made of built-in callables, such as those of `operator`."""

    __slots__ = ("function",)

    def __init__(self, function: Callable[[], object]) -> None:
        self.function = function

    run = property(operator.methodcaller("function"))


# An `__enter__` that calls the block's `_enter`.
enter = as_method(operator.methodcaller("_enter"))
# An `__exit__` that runs its `_ending`. Of the built-ins, `format` ignores further arguments, and
# the empty text that it gives lets an exception pass.
leave = as_method("{0._ending.run!s:.0}".format)
