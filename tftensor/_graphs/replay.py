"""A captured call, and doing it again."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from ctypes import addressof
from typing import Any, NamedTuple

from .._base import Tensor
from .._native import graphs, sampling
from .._native.graphs import GUARD_FAILS, GraphHandle
from .._native.handle import Handle, last_error
from .._native.marshal import pack_handles
from ..autograd._graph import Node
from ..autograd._modes import call_in_mode, modes
from ..autograd._state import requires_grad_
from ..autograd._views import node_of
from .differentiating import Backward, with_draws_from
from .guards import Guards, Probe
from .recording import Update, as_if_captured
from .results import Builder, Outputs, only_leaf, taken_apart

MISFIT: Any = object()  # what a replay gives if the call is not the one that was captured


class Call(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Effects(NamedTuple):
    """What a call does in Python. An owner is a tensor, or the position of an argument."""

    grads_read: list[tuple[Tensor | int, bool]]  # each with whether it was there
    grads_set: list[Tensor | int]  # their values follow the result's leaves
    new_leaves: list[int]  # the arguments that it makes require a gradient
    identities: list[tuple[int, Tensor]]  # arguments that it reaches in other ways too
    updates: list[Update]


class Replay:
    def __init__(
        self, graph: GraphHandle, guards: Guards, outputs: Outputs, build: Builder,
        effects: Effects, backward: Backward | None, older: dict[int, object],
    ) -> None:  # fmt: skip
        self.graph, self.guards, self.effects, self.backward = graph, guards, effects, backward
        self.facts = graphs.facts_of(graph)
        self.last_use = 0
        self._outputs, self._build, self._older = outputs, build, older
        counts = graphs.counts_of(graph)
        self._output_count = counts.outputs
        self._head = struct.pack("3P", graph.value, guards.address, guards.count)
        self._pack_tail = struct.Struct(f"{counts.outputs}P{self.facts.numbers}d").pack
        owners = [*[owner for owner, _ in effects.grads_read], *effects.grads_set]
        self._owners = list(
            {owner if type(owner) is int else id(owner): owner for owner in owners}.values()
        )
        self._may_confuse_owners = len(self._owners) > 1 and int in map(type, owners)
        # The commonest kind of call gives one new tensor, and does nothing else.
        does_more = (
            any(effects)
            or backward
            or guards.probes
            or outputs.links
            or outputs.leaves
            or self.facts.writes
        )
        is_plain = not does_more and outputs.places == [outputs.first] and build is only_leaf
        self.plain = self._head if is_plain else None
        self.dialect = outputs.dialects[0] if is_plain else Tensor

    def _has_run(self, request: bytes) -> bool:
        status = graphs.replay(request)
        if status == GUARD_FAILS and self.guards.first_change() is None:
            status = graphs.replay(request)
        if status > 0:
            raise last_error()
        return status == 0

    def _add_grads(self, inputs: list[Tensor]) -> bool:
        """Whether they are there as they were."""
        if self._may_confuse_owners:
            distinct = {id(inputs[o] if isinstance(o, int) else o) for o in self._owners}
            if len(distinct) < len(self._owners):
                return False
        for owner, was_there in self.effects.grads_read:
            gradient = getattr(inputs[owner] if isinstance(owner, int) else owner, "_grad", None)
            if (gradient is not None) != was_there or (was_there and node_of(gradient)):  # type: ignore[arg-type]
                return False
            if gradient is not None:
                inputs.append(gradient)
        return all(inputs[position] is x for position, x in self.effects.identities)

    def run(self, inputs: list[Tensor], call: tuple[Any, ...]) -> Any:
        """The result, or MISFIT. The list is this call's to change."""
        effects, outputs = self.effects, self._outputs
        if not self._add_grads(inputs) or any(map(Probe.has_changed, self.guards.probes)):
            return MISFIT
        numbers: list[float] = []
        for update in effects.updates:
            if (own := update.numbers()) is None:
                return MISFIT
            numbers += own
        held, made = [x._handle for x in inputs], [Handle() for _ in range(self._output_count)]
        draws = sampling.get_rng_state() if self.backward and self.facts.draws else None
        tail = self._pack_tail(*map(addressof, made), *numbers[: self.facts.numbers])
        if not self._has_run(self._head + pack_handles(held) + tail):
            return MISFIT
        for update in effects.updates:
            update.finish()
        for position in effects.new_leaves:
            requires_grad_(inputs[position])
        pool = outputs.pool(inputs, made)
        if self.backward:
            version = graphs.version_of(self.graph, held)
            again = Call(*call), inputs, modes.stack[-1], version, draws
            rerun = functools.partial(self._rerun, *again)
            self.backward.attach(pool, made[len(outputs.dialects) :], rerun)
        outputs.link_views(pool)
        leaves = [pool[place] for place in outputs.places]
        for owner in reversed(effects.grads_set):
            (inputs[owner] if isinstance(owner, int) else owner)._grad = leaves.pop()
        return self._build(leaves)

    def _rerun(
        self, call: Call, inputs: list[Tensor], mode: bool, version: int,
        draws: sampling.RngState | None,
    ) -> list[Node]:  # fmt: skip
        """For a backward pass that is itself recorded, which needs the steps one by one."""
        is_stale = graphs.version_of(self.graph, [x._handle for x in inputs]) != version
        if self.facts.writes or self.effects.grads_set or is_stale or self.guards.first_change():
            raise RuntimeError(
                "backward: create_graph=True calls a compiled function again, so that must write "
                "to no older tensor, and those that it reads must be unchanged; take the "
                "derivative inside the compiled function instead"
            )
        work = functools.partial(call_in_mode, mode, call.function, *call.args, **call.kwargs)
        made = work() if draws is None else with_draws_from(draws, lambda: as_if_captured(work))
        older = [each for each in self._older.values() if isinstance(each, Tensor)]
        return list(Outputs(taken_apart(made, self._older)[0], inputs, older).nodes.values())
