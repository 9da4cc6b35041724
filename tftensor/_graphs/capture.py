"""Running a function once, and making a `Replay` of what it did."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .._base import Tensor
from .._native import graphs, storage
from ..autograd._graph import Leaf
from ..autograd._views import node_of
from .arguments import Arguments
from .differentiating import Backward
from .guards import Guards
from .recording import Obstacle, Recording, UnrepeatableError, obstacle_here
from .replay import Call, Effects, Replay
from .results import Outputs, taken_apart
from .survey import Survey


class Outcome(NamedTuple):
    result: Any
    replay: Replay | None
    obstacle: Obstacle | None
    # The state in which the obstacle holds. None if the call changed that, so the next may differ.
    guards: Guards | None


def _at_definition(function: Callable[..., Any], reason: str) -> Obstacle:
    code = getattr(inspect.unwrap(getattr(function, "forward", function)), "__code__", None)
    if code is None or "tftensor" in code.co_filename:
        return obstacle_here(reason)
    return Obstacle(reason, code.co_filename, code.co_firstlineno)


class Capture:
    """With `for_file`, only the arguments and the result's tensors are the graph's interface.

    If it `is_traced`, it guards only what the functions that really run may read, which is slower.
    """

    def __init__(
        self, call: Call, arguments: Arguments, for_file: bool = False, is_traced: bool = False
    ) -> None:
        self._call, self._arguments, self._for_file = call, arguments, for_file
        self._roots = call.function, *arguments.objects, *arguments.strings
        self._survey = Survey(*self._roots)
        self._ran: set[int] | None = set() if is_traced and sys.getprofile() is None else None
        self._before = [(x._handle, node_of(x)) for x in arguments.tensors]
        self._recording = Recording()

    def run(self) -> Outcome:
        if (ran := self._ran) is None:
            return self._recording.during(self._call_and_finish)
        try:
            sys.setprofile(lambda frame, event, argument: ran.add(id(frame.f_code)))
            return self._recording.during(self._call_and_finish)
        finally:
            sys.setprofile(None)

    def _call_and_finish(self) -> Outcome:
        function, args, kwargs = self._call
        survey, recording = self._survey, self._recording
        guards = Guards(list(survey.slots), survey.contents)
        # What a gradient's hook reaches is guarded only if the hook turns out to be called.
        hooks = [node.hooks for x in survey.tensors if (node := node_of(x)) and node.hooks]
        changes = [each.watcher() for each in (survey, *([Survey(*hooks)] if hooks else []))]
        made = function(*args, **kwargs)
        if change := next(filter(None, (find() for find in changes)), None):
            changed = _at_definition(function, f"it changes {change}")
            return Outcome(made, None, recording.obstacle or changed, None)
        try:
            replay = None if recording.obstacle else self._finish(made)
            if replay and replay.backward and (change := changes[0]()):
                raise UnrepeatableError(f"its backward pass changes {change}")
        except UnrepeatableError as error:
            obstacle = recording.obstacle or _at_definition(function, str(error))
            return Outcome(made, None, obstacle, Guards([], []) if change else guards)
        return Outcome(made, replay, recording.obstacle, guards)

    def _new_leaves(self) -> list[int]:
        """That is the only change that it may make to its arguments, besides their values."""
        tensors, after = self._arguments.tensors, Arguments(*self._call[1:])
        if after.key[0] != self._arguments.key[0]:
            raise UnrepeatableError("it leaves the gradient mode changed")
        if after.skeleton() != self._arguments.skeleton():
            raise UnrepeatableError("it changes a container among its arguments")
        changed = []
        for position, (x, (handle, node)) in enumerate(zip(tensors, self._before, strict=True)):
            now = node_of(x)
            if x._handle is not handle or (now is not node and (node or type(now) is not Leaf)):
                raise UnrepeatableError("it changes the shape or the history of an argument")
            if now is not node:
                changed.append(position)
            if node and node.hooks and node in self._recording.passed_leaves:
                raise UnrepeatableError("it calls the hook of an argument's gradient")
        return changed

    def _grads(self, inputs: list[Tensor], leaves: list[Any], effects: Effects) -> None:
        """Those that it read become inputs, and those that it replaced results."""
        positions = {id(x): position for position, x in reversed(list(enumerate(inputs)))}
        returned = set(map(id, leaves))
        for key, (held, is_read, before) in self._recording.grads.items():
            x = held()
            leaf = getattr(x, "_leaf", None)
            is_older = key in self._survey.seen or (leaf and self._recording.is_older(leaf))
            if x is None or not (is_older or key in positions):
                if key in returned and getattr(x, "_grad", None) is not None:
                    raise UnrepeatableError("it returns a tensor that it gave a grad")
                continue
            owner, after = positions.get(key, x), getattr(x, "_grad", None)
            if before is not None and node_of(before):
                raise UnrepeatableError("it reads a grad that has a history")
            if is_read:
                effects.grads_read.append((owner, before is not None))
            if before is not None:
                inputs.append(before)
            if after is not before or not is_read:
                effects.grads_set.append(owner)
                leaves.append(after)

    def _watch_effects(self, survey: Survey) -> None:
        survey.watch_hooks(self._recording.passed_leaves - {node for _, node in self._before})
        for update in self._recording.updates:
            survey.watch_slots(update.slots())

    def _guards(self) -> Guards:
        survey = self._survey
        if self._ran is not None:
            self._watch_effects(survey := Survey(*self._roots, ran=self._ran))
        return Guards(survey.slots, survey.contents)

    def _finish(self, made: Any) -> Replay:
        survey, recording = self._survey, self._recording
        inputs = list(self._arguments.tensors)
        leaves, build = taken_apart(made, survey.seen)
        effects = Effects([], [], self._new_leaves(), [], recording.updates)
        self._watch_effects(survey)
        reachable = {storage.identity(x._handle) for x in survey.tensors}
        for position, x in enumerate(inputs):
            if node_of(x) and storage.identity(x._handle) in reachable:
                effects.identities.append((position, x))
        returned = [x._handle for x in leaves if isinstance(x, Tensor)]
        self._grads(inputs, leaves, effects)
        outputs = Outputs(leaves, inputs, survey.tensors)
        backward = None
        if not outputs.leaf_nodes.isdisjoint(recording.reached_from(outputs.nodes.values())):
            raise UnrepeatableError("the gradient of a tensor that it makes is asked for")
        if outputs.nodes and not self._for_file:
            backward = Backward(recording, outputs.nodes, inputs, outputs.handles)
        handles = [x._handle for x in inputs]
        is_pinned = [storage.identity(handle) in reachable for handle in handles]
        if self._for_file and any(is_pinned):
            raise UnrepeatableError("an example input is also one of its weights")
        given = (
            returned if self._for_file else outputs.handles + (backward.saved if backward else [])
        )
        try:
            graph = graphs.capture_end(handles, is_pinned, given)
        except (ValueError, MemoryError) as error:
            raise UnrepeatableError(str(error).rpartition("since ")[2]) from None
        outputs.forget_the_call()
        if backward:
            backward.saved = []
        return Replay(graph, self._guards(), outputs, build, effects, backward, survey.seen)
