"""Turning the recording of gradients off and on."""

from __future__ import annotations

import functools
import inspect
import operator
import threading
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from .._native import interrupts

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["enable_grad", "inference_mode", "is_grad_enabled", "no_grad", "set_grad_enabled"]

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")


class _Modes(threading.local):
    """Whether this thread records: a flag for each open block, of which the last holds."""

    def __init__(self) -> None:
        self.stack = [True]
        self.push, self.pop = self.stack.append, self.stack.pop


modes = _Modes()


def call_in_mode(recording: bool, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
    stack = modes.stack
    before = stack[-1]
    try:
        try:
            stack[-1] = recording
            return function(*args, **kwargs)
        finally:
            stack[-1] = before
    finally:
        stack[-1] = before  # again, in case an interrupt came just before the first


def _on_stack(name: str, *flag: bool) -> Any:
    return functools.partial(operator.methodcaller(name, *flag), modes)


class _Scope:
    """A `with` block that calls `_enter` and runs `_ending`, whenever an interrupt comes."""

    if TYPE_CHECKING:

        def __enter__(self) -> None: ...
        def __exit__(self, *exception: object) -> None: ...

    else:
        __enter__, __exit__ = interrupts.enter, interrupts.leave


class _Block(_Scope):
    _recording: bool
    __exit__ = interrupts.leave_by(_on_stack("pop"))

    @overload
    def __new__(cls, /) -> Self: ...
    @overload
    def __new__(cls, function: F, /) -> F: ...  # type: ignore[misc]
    def __new__(cls, function: Any = None, /) -> Any:
        """Given a function, as by a decorator without brackets, it gives the decorated one."""
        block = object.__new__(cls)
        return block if function is None else block(function)

    def __call__(self, function: F) -> F:
        if not callable(function):
            raise TypeError(f"{type(self).__name__}: can decorate a function, not {function!r}")

        def call(*args: Any, **kwargs: Any) -> Any:
            return call_in_mode(self._recording, function, *args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            """The mode holds while the generator runs, and not while it is suspended."""
            generator = function(*args, **kwargs)
            resume, given = generator.send, None
            while True:
                try:
                    item = call_in_mode(self._recording, resume, given)
                except StopIteration as end:
                    return end.value
                try:
                    resume, given = generator.send, (yield item)
                except BaseException as error:  # from throw() or close()
                    resume, given = generator.throw, error

        wrapper = generate if inspect.isgeneratorfunction(function) else call
        return cast("F", functools.wraps(function)(wrapper))


class no_grad(_Block):
    """A `with` block, or a decorator, in which this thread records no gradients.

    >>> x = tft.ones(2).requires_grad_()
    >>> with tft.no_grad():
    ...     x -= 0.5
    ...     (x * 2).requires_grad
    False
    """

    _recording = False
    _enter = staticmethod(_on_stack("push", False))


class enable_grad(_Block):
    """A `with` block, or a decorator, that undoes an outer `no_grad`."""

    _recording = True
    _enter = staticmethod(_on_stack("push", True))


_OFF, _ON = no_grad(), enable_grad()  # a block has no state of its own


@overload
def inference_mode(mode: bool = True) -> _Block: ...
@overload
def inference_mode(mode: F) -> F: ...
def inference_mode(mode: Any = True) -> Any:
    """`no_grad`, under PyTorch's name for its stricter form; with False, `enable_grad`."""
    if callable(mode):
        return no_grad(mode)
    return _OFF if mode else _ON


class set_grad_enabled(_Scope):
    """Turns recording on or off for this thread at once; as a `with` block, until that ends."""

    _enter = type(None)  # a built-in that does nothing

    def __init__(self, enabled: bool, /) -> None:
        stack = modes.stack
        self._ending = interrupts.Ending(functools.partial(stack.__setitem__, -1, stack[-1]))
        stack[-1] = self._enabled = bool(enabled)

    def __call__(self, function: F) -> F:
        """As a decorator, it sets the mode only within the function."""
        self._ending.run()
        return (enable_grad if self._enabled else no_grad)(function)


def is_grad_enabled() -> bool:
    """Whether this thread records gradients."""
    return modes.stack[-1]
