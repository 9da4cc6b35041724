"""An optimiser's part in a compiled function. Its rates and counts are read for each replay."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .._capturing import current_recording, recordings
from .._tensor import Tensor

if TYPE_CHECKING:
    from .._graphs.recording import Recording
    from .._native.formulas import Formula
    from ._elementwise import ElementwiseOptimizer
    from ._optimizer import Group, State

F = TypeVar("F", bound=Callable[..., None])

REPLAYED_STEPS: set[object] = set()


class RecordedSchedule:
    """A scheduler's step, which each replay takes in Python."""

    def __init__(self, step: Callable[[], None]) -> None:
        self._step = step

    def finish(self) -> None:
        self._step()

    def slots(self) -> tuple[()]:
        return ()

    def numbers(self) -> tuple[()]:
        return ()


def replayed(step: F) -> F:
    """For a scheduler's `step`, if that changes nothing but the scheduler and the settings."""

    @functools.wraps(step)
    def call(self: Any, *args: Any, **kwargs: Any) -> None:
        recording = current_recording() if recordings else None
        if recording is None or recording.is_scheduling:
            step(self, *args, **kwargs)
            return
        has_tensors = any(isinstance(group["lr"], Tensor) for group in self.optimizer.param_groups)
        if args or kwargs or has_tensors:
            recording.give_up("it steps a scheduler to a given epoch, or one that writes a tensor")
        work = functools.partial(step, self, *args, **kwargs)
        recording.add_update(RecordedSchedule(work), 0)
        recording.rescheduled.add(id(self.optimizer))
        try:
            recording.is_scheduling = True
            work()
        finally:
            recording.is_scheduling = False

    REPLAYED_STEPS.add(call)
    return cast("F", call)


class RecordedUpdate:
    """The step of those parameters of a group that share one plan."""

    def __init__(
        self, optimizer: ElementwiseOptimizer, group: Group, formula: Formula,
        averages: tuple[str, ...],
    ) -> None:  # fmt: skip
        self._optimizer, self._group, self._formula = optimizer, group, formula
        self._averages = averages
        self._parameters: list[Tensor] = []
        self._states: list[State] = []
        self._earlier: list[int] = []  # each one's steps in the same call, before this one

    def add(self, parameter: Tensor, state: State, recording: Recording) -> None:
        earlier = recording.steps_taken.get(id(state), 0)
        if earlier and len(self._optimizer._scalars) > 1:
            recording.give_up(f"it takes several steps of {self._optimizer._name}")
        recording.steps_taken[id(state)] = earlier + 1
        self._parameters.append(parameter)
        self._states.append(state)
        self._earlier.append(earlier)

    def slots(self) -> Iterator[tuple[Any, Any, Any]]:
        states = self._optimizer.state
        yield vars(self._optimizer), "state", states
        for parameter, state in zip(self._parameters, self._states, strict=True):
            yield states, parameter, state
            yield from ((state, name, state[name]) for name in self._averages)

    def numbers(self) -> tuple[float, ...] | None:
        optimizer, group, states = self._optimizer, self._group, self._states
        names = optimizer._averages_of(group) if optimizer._keeps_state(group) else ()
        steps = set(map(int.__add__, map(optimizer._steps_taken, states), self._earlier)) or {0}
        if names != self._averages or len(steps) > 1:
            return None
        state = states[0] if states else {}
        formula, numbers = optimizer._prepared(group, len(names), steps.pop() + 1, state)
        return numbers if formula is self._formula else None

    def finish(self) -> None:
        optimizer, group = self._optimizer, self._group
        for state in self._states:
            optimizer._count_step(group, optimizer._steps_taken(state) + 1, state)
