"""One call while it is recorded: C takes its commands, and this takes what happens in Python."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Container, Iterable
from threading import get_ident
from typing import Any, NamedTuple, Protocol, TypeVar

from .._base import Tensor
from .._capturing import recordings
from .._native import graphs
from ..autograd._graph import Leaf, Node, next_order
from .mentions import is_library

R = TypeVar("R")


class Obstacle(NamedTuple):
    """Why a call cannot be replayed, and the user's line at which that showed."""

    reason: str
    file: str
    line: int


def obstacle_here(reason: str) -> Obstacle:
    frame = sys._getframe()
    while frame.f_back and is_library(frame.f_globals.get("__name__")):
        frame = frame.f_back
    return Obstacle(reason, frame.f_code.co_filename, frame.f_lineno)


class UnrepeatableError(Exception):
    """Stops the making of a graph, after the call itself has ended."""


class Update(Protocol):
    """An optimiser's step, whose numbers change from call to call; or a scheduler's."""

    def numbers(self) -> tuple[float, ...] | None:
        """For the next step; or None, if that would not be the work that was recorded."""

    def slots(self) -> Iterable[tuple[Any, Any, Any]]:
        """The items of dicts that must stay as they are: each an owner, a key and a value."""

    def finish(self) -> None:
        """Counts the step."""


class GradUse(NamedTuple):
    owner: weakref.ref[Tensor]
    is_read: bool  # before it was first replaced
    before: Tensor | None


def as_if_captured(work: Callable[[], R]) -> R:
    """Nothing is recorded, but operations go the ways that they go in a graph, and draw alike."""

    def unrecorded() -> R:
        graphs.capture_give_up()
        return work()

    return Recording().during(unrecorded)


class Recording:
    def __init__(self) -> None:
        self.start = next_order()  # newer nodes have lower numbers
        self.obstacle: Obstacle | None = None
        self.grads: dict[int, GradUse] = {}
        self.passed_leaves: set[Node] = set()  # the older nodes at which backward passes ended
        self.has_run_backward = False
        self.is_trial = False  # while the backward pass runs on made-up gradients
        self.updates: list[Update] = []
        self.number_count = 0
        self.steps_taken: dict[int, int] = {}  # by the id of an optimiser's state
        self.rescheduled: set[int] = set()  # the ids of optimisers whose schedulers have stepped
        self.is_scheduling = False  # within a scheduler's step, which may call another's

    def during(self, work: Callable[[], R]) -> R:
        """Calls it with a capture open, which it may end."""
        thread, depth = get_ident(), graphs.capture_depth()
        outer = recordings.get(thread)
        callback = graphs.OnGiveUp(lambda reason: self._note_obstacle(reason.decode()))

        def close() -> None:
            graphs.capture_unwind(depth)
            if outer is None:
                recordings.pop(thread, None)
            else:
                recordings[thread] = outer

        try:
            try:
                recordings[thread] = self
                graphs.capture_begin(callback)
                return work()
            finally:
                close()
        finally:
            close()  # again, in case an interrupt cut the first short

    def paused(self, function: Callable[..., R], *args: Any) -> R:
        """Its work is not repeated, and what it makes counts as older than the capture."""
        graphs.capture_pause(1)
        try:
            return function(*args)
        finally:
            graphs.capture_pause(-1)

    def _note_obstacle(self, reason: str) -> None:
        self.obstacle = self.obstacle or obstacle_here(reason)

    def give_up(self, reason: str) -> None:
        self._note_obstacle(reason)
        graphs.capture_give_up()

    def require(self, condition: Tensor, message: str) -> bool:
        return graphs.require(condition._handle, message.encode()) == 0

    def is_older(self, node: Node) -> bool:
        return node.order > self.start

    def refuse_trial(self, reason: str) -> None:
        if self.is_trial:
            raise UnrepeatableError(reason)

    def note_grad(self, owner: Any, is_read: bool) -> None:
        self.refuse_trial("its backward pass uses a tensor's grad")
        known = self.grads.get(id(owner))
        if known is None or known.owner() is not owner:
            before = getattr(owner, "_grad", None) if is_read else None
            self.grads[id(owner)] = GradUse(weakref.ref(owner), is_read, before)

    def note_backward(self, roots: Iterable[Node], wanted: Container[Node] | None) -> None:
        self.has_run_backward = True
        for node in self.older_ends(roots):
            if wanted is not None and node not in wanted:
                continue
            self.passed_leaves.add(node)
            goes_on = any(wanted is None or parent in wanted for parent in node.parents)
            if type(node) is not Leaf and (goes_on or node.owner):
                self.give_up("it differentiates work that was done before it was called")

    def reached_from(self, roots: Iterable[Node]) -> list[Node]:
        """In a fixed order, as far back as the first older nodes."""
        reached = dict.fromkeys(roots)
        waiting = list(reached)
        while waiting:
            node = waiting.pop()
            for parent in () if self.is_older(node) else node.parents:
                if parent not in reached:
                    reached[parent] = None
                    waiting.append(parent)
        return list(reached)

    def older_ends(self, roots: Iterable[Node]) -> list[Node]:
        return list(filter(self.is_older, self.reached_from(roots)))

    def add_update(self, update: Update, number_count: int) -> int:
        """The first slot of its numbers."""
        self.updates.append(update)
        self.number_count += number_count
        return self.number_count - number_count
