"""How the layers below `_graphs` find this thread's capture, to tell it what C cannot see."""

from __future__ import annotations

from collections.abc import Callable
from threading import get_ident
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from ._graphs.recording import Recording

R = TypeVar("R")

# By thread. Hot code tests this for being empty before it calls anything.
recordings: dict[int, Recording] = {}


def current_recording() -> Recording | None:
    return recordings.get(get_ident())


def unrecorded(function: Callable[..., R], *args: object) -> R:
    """Calls it. A compiled function's replays do not."""
    recording = current_recording() if recordings else None
    return recording.paused(function, *args) if recording else function(*args)


def give_up_recording(reason: str) -> None:
    """The reason completes "it runs eagerly, since"."""
    if recording := current_recording():
        recording.give_up(reason)


def note_grad(owner: object, is_read: bool) -> None:
    """Before a tensor's `grad` is read or replaced."""
    if recording := current_recording():
        recording.note_grad(owner, is_read)
