"""The backward pass of a compiled function, which is a second graph."""

from __future__ import annotations

import functools
from collections.abc import Callable, Container, Sequence
from typing import Any

from .._base import Tensor, result
from .._devices import device_of
from .._native import graphs, sampling, storage
from .._native.calls import Layout
from .._native.handle import Handle, made
from .._ops.creation import zeros
from ..autograd._engine import BackwardPass, has_no_gaps
from ..autograd._graph import Leaf, Node, OneResult, Shares, already_freed
from ..autograd._modes import call_in_mode, modes
from ..autograd._views import node_of
from .recording import Recording, UnrepeatableError

# Calls the function again, eagerly, and gives the nodes of its results.
Rerun = Callable[[], Sequence[Node]]


def _zeros(layout: Layout) -> Tensor:
    """With the layout's strides if those leave no gaps, as a gradient's most likely are."""
    plain = zeros(layout.shape, dtype=layout.dtype, device=device_of(layout.device))
    if 0 in layout.shape or not has_no_gaps(layout):
        return plain
    return result(storage.restride(plain._handle, 0, layout.shape, layout.strides))


def _shares(
    roots: Sequence[Node], seeds: Sequence[Any], ends: Sequence[Node]
) -> dict[Node, Tensor]:
    given = [pair for pair in zip(roots, seeds, strict=True) if pair[1] is not None]
    return dict(BackwardPass(given, set(ends), stops_at_inputs=True).run(True))


class Backward:
    """It is captured at the end of the forward capture, by a trial pass on gradients of zeros.

    What it reads of older memory becomes further outputs of the forward graph.
    """

    def __init__(
        self, recording: Recording, roots: dict[int, Node], inputs: Sequence[Tensor],
        results: Sequence[Handle],
    ) -> None:  # fmt: skip
        nodes = list(roots.values())
        for node in recording.reached_from(nodes):
            is_own_leaf = type(node) is Leaf and node not in nodes
            is_asked_for = node.hooks or (node.owner and node.owner() is not None)
            if not recording.is_older(node) and is_asked_for and (node.hooks or not is_own_leaf):
                raise UnrepeatableError("the gradient of a tensor that it makes is asked for")
        ends = recording.older_ends(nodes)
        positions = {node_of(x): position for position, x in enumerate(inputs)}
        self._parents: list[int | Node] = [positions.get(node, node) for node in ends]
        self._reach = [set(map(ends.index, recording.older_ends([node]))) for node in nodes]
        self._places, self._layouts = list(roots), [node.layout for node in nodes]
        self._failure: str | None = None
        self.graph: graphs.GraphHandle | None = None
        self.saved: list[Handle] = []
        self._reached: list[int] = []
        if ends:
            self._capture(recording, nodes, ends)
        shared = [*graphs.older_memory(), *[x._handle for x in inputs], *results]
        identities = set(map(storage.identity, shared))
        self._may_change = [storage.identity(each) in identities for each in self.saved]

    def _capture(self, recording: Recording, roots: list[Node], ends: list[Node]) -> None:
        seeds = [recording.paused(_zeros, layout).eval() for layout in self._layouts]

        def trial() -> None:
            found = _shares(roots, seeds, ends)
            shares = [found[node].eval()._handle for node in ends if node in found]
            if recording.obstacle:
                raise UnrepeatableError(recording.obstacle.reason)
            own = {storage.identity(seed._handle) for seed in seeds}
            saved = [each for each in graphs.older_memory() if storage.identity(each) not in own]
            inputs = [*[seed._handle for seed in seeds], *saved]
            self.graph = graphs.capture_end(inputs, [False] * len(inputs), shares)
            self._reached = [position for position, node in enumerate(ends) if node in found]
            self.saved = saved

        recording.is_trial = True
        try:
            recording.during(functools.partial(call_in_mode, False, trial))
        except UnrepeatableError:
            raise
        except Exception as error:
            if not recording.has_run_backward:
                raise UnrepeatableError(f"its backward pass fails ({error})") from None
            self._failure = str(error)  # as when a training step returns its loss
        finally:
            recording.is_trial = False

    def attach(self, pool: Sequence[Tensor], saved: Sequence[Handle], rerun: Rerun) -> None:
        """Gives the results in the pool their history."""
        pairs = zip(saved, self._may_change, strict=True)
        kept = [made(storage.snapshot(each)) if may_change else each for each, may_change in pairs]
        parents: list[Any] = [node_of(pool[p]) if isinstance(p, int) else p for p in self._parents]
        call = _Call(self, parents, kept, rerun)
        for position, place in enumerate(self._places):
            pool[place]._node = OneResult(pool[place], call, position)

    def run(self, gradients: Shares, kept: Sequence[Handle]) -> list[Tensor | None]:
        if self._failure:
            raise RuntimeError(self._failure)
        shares: list[Tensor | None] = [None] * len(self._parents)
        if self.graph is None:
            return shares
        seeds = [
            (gradients[i] if i in gradients else _zeros(layout))._handle
            for i, layout in enumerate(self._layouts)
        ]
        saved = [made(storage.recall(each)) for each in kept]
        found = graphs.run(self.graph, seeds + saved, len(self._reached))
        reach = set().union(*[self._reach[position] for position in gradients])
        for position, handle in zip(self._reached, found, strict=True):
            if position in reach:
                shares[position] = result(handle)
        return shares


class _Call(Node):
    """One replay. It has no layout, as its gradient is the `Shares` of all its results."""

    __slots__ = ("graph", "saved")
    operation = "compiled"

    def __init__(self, graph: Backward, parents: list[Node], kept: list[Handle], rerun: Rerun):
        super().__init__(None, parents)  # type: ignore[arg-type]
        self.graph = graph
        self.saved: tuple[list[Handle], Rerun] | None = kept, rerun

    def backward(self, gradient: Any, wanted: Container[Node] | None, retain: bool) -> list[Any]:
        if self.saved is None:
            raise already_freed(self)
        kept, rerun = self.saved
        if kept and not retain:
            self.saved = None
        if not modes.stack[-1] or not self.parents:
            return self.graph.run(gradient, kept)
        roots = rerun()
        found = _shares(roots, [gradient.get(i) for i in range(len(roots))], self.parents)
        return [found.pop(parent, None) for parent in self.parents]


def with_draws_from(state: sampling.RngState, work: Callable[[], Any]) -> Any:
    before = sampling.get_rng_state()
    try:
        sampling.set_rng_state(state)
        return work()
    finally:
        sampling.set_rng_state(before)
