"""What optimisers share that update each element by itself, in one pass over their tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .._base import is_half, result
from .._capturing import current_recording, recordings, unrecorded
from .._native.formulas import Formula, Term
from .._native.handle import Handle
from .._ops.reinterpreting import view_as_real
from .._tensor import Tensor
from ..dtypes import Dtype, float32
from ._optimizer import Group, Optimizer, State
from ._recorded import RecordedUpdate

# From the gradient, the averages, the numbers and any switches, a rule gives what to subtract from
# the parameter, and then the new value of each average.
Rule = Callable[..., list[Term]]
Terms = list[Term]
Plan = tuple[tuple[float, ...], tuple[bool, ...]]  # a rule's numbers and switches


def state_dtype(dtype: Dtype) -> Dtype:
    """In 16 bits, small squares would vanish and a slow decay would round away."""
    return float32 if is_half(dtype) else dtype


def as_parts(arrays: list[Handle]) -> list[Handle]:
    """Each part of a complex parameter is updated as a parameter of its own."""
    return [view_as_real(result(array))._handle for array in arrays]


@functools.cache
def _formula(
    rule: Rule, averages: int, numbers: int, switches: tuple[bool, ...], maximize: bool,
    decays: bool, decoupled: bool,
) -> Formula:  # fmt: skip
    formula = Formula(2 + averages, 1 + numbers)
    parameter, gradient, *kept = formula.arrays
    decay, *settings = formula.numbers
    if maximize:
        gradient = -gradient
    if decays and not decoupled:
        gradient = gradient + decay * parameter
    change, *updated = rule(gradient, kept, settings, *switches)
    start = parameter * decay if decays and decoupled else parameter
    return formula.stores({parameter: start - change, **dict(zip(kept, updated, strict=True))})


class ElementwiseOptimizer(Optimizer):
    """A subclass gives a `_rule`, its `_plan` for each step, and the names of its averages."""

    _rule: Rule
    _averages: tuple[str, ...] = ()  # the names of the tensors that it keeps for each parameter
    _optional_averages: tuple[tuple[str, str], ...] = ()  # others, each with the setting it serves
    _scalars: tuple[str, ...] = ("step",)  # the rest of a parameter's state
    _decouples_decay = False  # for a group that does not say

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """A pickle may hold averages in 16 bits, as version 1.0 kept them."""
        super().__setstate__(attributes)
        for state in attributes.get("state", {}).values():
            for name in state.keys() & self._averages:
                if state[name] is not None:
                    state[name] = state[name].to(state_dtype(state[name].dtype))

    def _check(self, group: Group) -> None:
        super()._check(group)
        if group.get("differentiable"):
            raise NotImplementedError(f"{self._name}: differentiable=True is not supported")

    def _averages_of(self, group: Group) -> tuple[str, ...]:
        names = self._averages
        for name, setting in self._optional_averages:
            if group.get(setting):
                names += (name,)
        return names

    def _new_average(self, parameter: Tensor) -> Tensor:
        """Zeros, laid out like the parameter."""
        return parameter.detach().astype(state_dtype(parameter.dtype), copy=True).fill_(0).eval()

    def _own(self, scalar: Tensor) -> Tensor:
        """The tensor, in this optimiser's dialect."""
        return scalar

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        raise NotImplementedError

    def _steps_taken(self, state: State) -> int:
        steps: int = state.get("step", 0)
        return steps

    def _record_steps(self, state: State, steps: int) -> None:
        state["step"] = steps

    def _prepared(
        self, group: Group, averages: int, step: int, state: State
    ) -> tuple[Formula, tuple[float, ...]]:
        numbers, switches = self._plan(group, step, state)
        decay = float(group["weight_decay"])
        decoupled = bool(group.get("decoupled_weight_decay", self._decouples_decay))
        formula = _formula(
            type(self)._rule, averages, len(numbers), switches, bool(group.get("maximize")),
            decay != 0, decoupled,
        )  # fmt: skip
        return formula, (1 - float(group["lr"]) * decay if decoupled else decay, *numbers)

    def _count_step(self, group: Group, step: int, state: State) -> None:
        self._record_steps(state, step)

    def _keeps_state(self, group: Group) -> bool:
        return True

    def _update(self, group: Group) -> None:
        keeps_state, states = self._keeps_state(group), self.state
        names = self._averages_of(group) if keeps_state else ()
        recording = current_recording() if recordings else None
        if recording and id(self) in recording.rescheduled:
            recording.give_up("it steps an optimiser after its scheduler")
        # Parameters that are at the same step share a plan, unless it reads more of their state.
        planned, shares_plans, slot = -1, len(self._scalars) == 1, -1
        for parameter in group["params"]:
            gradient = parameter.grad
            if gradient is None:
                continue
            state = states.get(parameter) or {} if keeps_state else {}
            taken = unrecorded(self._steps_taken, state) if recording else self._steps_taken(state)
            step, created = taken + 1, {}
            if step != planned or not shares_plans:
                planned = step
                formula, numbers = unrecorded(self._prepared, group, len(names), step, state)
                if recording:
                    update = RecordedUpdate(self, group, formula, names)
                    slot = recording.add_update(update, len(numbers))
            arrays = [parameter._handle, gradient._handle]
            for name in names:
                average = state.get(name)
                if average is None:
                    average = created[name] = unrecorded(self._new_average, parameter)
                arrays.append(average._handle)
            formula.run(as_parts(arrays) if gradient.is_complex() else arrays, numbers, slot)
            if not keeps_state:
                continue
            if recording is None:
                self._count_step(group, step, state)
            else:
                recording.paused(self._count_step, group, step, state)
                update.add(parameter, state, recording)
            if created:
                state.update(created)
                states[parameter] = state

    def _is_whole(self, saved: State) -> bool:
        needed = {*self._scalars, *self._averages}
        return needed <= saved.keys() <= needed | dict(self._optional_averages).keys()

    def _restored(self, name: str, saved: Tensor, parameter: Tensor, key: str) -> Tensor:
        if name not in self._averages and name not in dict(self._optional_averages):
            return saved
        if saved.shape != parameter.shape:
            raise RuntimeError(
                f"load_state_dict: {key} has shape {saved.shape}, "
                f"but its parameter {parameter.shape}"
            )
        return self._new_average(parameter).copy_(saved.to(parameter.device))
