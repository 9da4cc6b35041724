"""How the layers below `_graphs` find this thread's capture, to tell it what C cannot see."""

from __future__ import annotations

from collections.abc import Callable
from threading import get_ident
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from ._graphs.recording import Recording
    from ._tensor import Tensor

R = TypeVar("R")

# By thread. Hot code tests this for being empty before it calls anything.
recordings: dict[int, Recording] = {}


def current_recording() -> Recording | None:
    return recordings.get(get_ident())


def is_capturing() -> bool:
    """If so, work must not choose its way by values, since a replay would always go the same."""
    return bool(recordings) and get_ident() in recordings


def holds(condition: Tensor, complaint: str) -> bool:
    """Whether all are true. Where they are not, a replay raises ValueError with the complaint."""
    if recordings and (recording := current_recording()):
        return recording.require(condition, complaint)
    return bool((condition if condition.numel() == 1 else condition.all()).item())


def unrecorded(function: Callable[..., R], *args: object) -> R:
    """Calls it. A compiled function's replays do not."""
    recording = current_recording() if recordings else None
    return recording.paused(function, *args) if recording else function(*args)


def give_up_recording(reason: str) -> None:
    """The reason completes "it runs eagerly, since"."""
    if recording := current_recording():
        recording.give_up(reason)


def refuse_trial(reason: str) -> None:
    """For what must not see the made-up gradients on which a backward pass is captured."""
    if recording := current_recording():
        recording.refuse_trial(reason)


def note_grad(owner: object, is_read: bool) -> None:
    """Before a tensor's `grad` is read or replaced."""
    if recording := current_recording():
        recording.note_grad(owner, is_read)
