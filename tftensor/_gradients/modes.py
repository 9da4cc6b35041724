"""Turning the recording of gradients off and on."""

import functools
import inspect
import threading
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

from .._tensor.tape import mode

F = TypeVar("F", bound=Callable[..., Any])


class _Outer(threading.local):
    """What each open block of this thread must restore. So one object can be entered many times."""

    def __init__(self) -> None:
        self.modes: list[bool] = []


_outer = _Outer()


class _Switch:
    _recording: bool

    def __new__(cls, function: Any = None, /) -> Any:
        """Given a function, as by a decorator without brackets, it gives the decorated one."""
        switch = super().__new__(cls)
        return switch if function is None else switch(function)

    def __enter__(self) -> None:
        _outer.modes.append(mode.switch(self._recording))

    def __exit__(self, *exception: object) -> None:
        mode.switch(_outer.modes.pop())

    def __call__(self, function: F) -> F:
        if not callable(function):
            raise TypeError(f"{type(self).__name__}: can decorate a function, not {function!r}")

        def call(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            """The mode holds while the generator runs, and not while it is suspended."""
            generator = function(*args, **kwargs)
            resume, given = generator.send, None
            while True:
                try:
                    with self:
                        item = resume(given)
                except StopIteration as end:
                    return end.value
                try:
                    resume, given = generator.send, (yield item)
                except BaseException as error:  # from throw() or close()
                    resume, given = generator.throw, error

        wrapper = generate if inspect.isgeneratorfunction(function) else call
        return cast("F", functools.wraps(function)(wrapper))


class no_grad(_Switch):
    """A `with` block, or a decorator, in which this thread records no gradients.

    >>> x = tft.ones(2).requires_grad_()
    >>> with tft.no_grad():
    ...     x -= 0.5
    ...     (x * 2).requires_grad
    False
    """

    _recording = False


class enable_grad(_Switch):
    """A `with` block, or a decorator, that undoes an outer `no_grad`."""

    _recording = True


class set_grad_enabled:
    """Turns recording on or off for this thread at once; as a `with` block, until that ends."""

    def __init__(self, enabled: bool, /) -> None:
        self._before = mode.switch(bool(enabled))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        mode.switch(self._before)


def is_grad_enabled() -> bool:
    """Whether this thread records gradients."""
    return mode.recording
