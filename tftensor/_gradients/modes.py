"""Turning the recording of gradients off and on."""

import contextlib
import threading

from .._tensor.tape import mode


class _Outer(threading.local):
    """What each open block of this thread must restore. So one object can be entered many times."""

    def __init__(self) -> None:
        self.modes: list[bool] = []


_outer = _Outer()


class _Switch(contextlib.ContextDecorator):
    _recording: bool

    def __enter__(self) -> None:
        _outer.modes.append(mode.recording)
        mode.recording = self._recording

    def __exit__(self, *exception: object) -> None:
        mode.recording = _outer.modes.pop()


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


def is_grad_enabled() -> bool:
    """Whether this thread records gradients."""
    return mode.recording
