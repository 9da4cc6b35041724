"""Methods that no KeyboardInterrupt can cut short.

Python looks for an interrupt whenever a function of its own starts. So an `__exit__` written in
Python can be abandoned before its first line, and leave the state of its block behind.
"""

import ctypes
import functools
from typing import Any

from .handle import as_method
from .prototypes import declare


def uninterruptible(name: str, ignored: int = 0) -> Any:
    """A method that calls the one of that name, ignores so many arguments, and gives None.

    What it calls must be made of built-in callables, such as those of `operator`.
    """
    call = declare("private_call_method", None, *[ctypes.py_object] * (2 + ignored), gil=True)
    return as_method(functools.partial(call, name))
