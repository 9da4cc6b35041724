"""The record of how tensors were computed, and the walk back through it.

A tensor holds its node, and a node holds its parents and snapshots, but never a tensor that has a
node. So there are no cycles, and a graph goes when its last tensor does.
"""

from __future__ import annotations

import heapq
import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from .._native import storage
from .._native.calls import Layout
from .._native.handle import made
from .base import TensorBase, result
from .devices import device_of

if TYPE_CHECKING:
    import weakref

    from .tensor import Tensor
    from .tracked import TrackedTensor


class _Mode(threading.local):
    recording = True

    def switch(self, recording: bool) -> bool:
        """Returns what it was."""
        was_recording, self.recording = self.recording, recording
        storage.lift_guards(not recording)
        return was_recording


mode = _Mode()


class Snapshot:
    """The values that a tensor has now. They are copied only if it is later written or exported."""

    __slots__ = ("_handle",)

    def __init__(self, tensor: TensorBase) -> None:
        self._handle = made(storage.snapshot(tensor._raw))

    def recall(self) -> Tensor:
        return result(storage.recall(self._handle))


# From a result's gradient and what was saved, the gradient of each parent, or None for no share.
Pull: TypeAlias = Callable[[Any, Any], Iterable[Any]]

_next_order = itertools.count(0, -1).__next__
_SPENT = object()


class Node:
    """One step of a computation, or a leaf if it has no `pull`."""

    __slots__ = ("is_large", "keeper", "layout", "name", "order", "parents", "pull", "saved")

    def __init__(
        self,
        layout: Layout | None,
        name: str = "",
        parents: Sequence[Node] = (),
        pull: Pull | None = None,
        saved: Any = None,
        is_large: bool = False,
    ) -> None:
        self.layout = layout  # of the result; None if there are several
        self.name = name
        self.parents = parents
        self.pull = pull
        self.saved = saved
        self.is_large = is_large  # whether `saved` holds snapshots, which backward lets go of
        self.keeper: weakref.ref[TrackedTensor] | None = None  # whose `grad` gets the gradient
        self.order = _next_order()  # below that of every parent


def _fitted(gradient: Tensor, layout: Layout) -> Tensor:
    """Undoes broadcasting, promotion and any move between devices."""
    given, shape = gradient._layout, layout.shape
    if not tuple.__eq__(given.shape, shape):
        extra = len(given.shape) - len(shape)
        axes = [i for i, n in enumerate(given.shape) if i < extra or n != shape[i - extra]]
        gradient = gradient.sum(axes) if axes else gradient
        if len(axes) != extra:
            gradient = gradient.reshape(shape)
    if given.dtype is layout.dtype and given.device == layout.device:
        return gradient
    return gradient.to(dtype=layout.dtype, device=device_of(layout.device))


def _is_for(keeper: TrackedTensor, node: Node) -> bool:
    """A leaf gets a new node when it is frozen and thawed, and its old one still counts."""
    present = keeper._node
    if present is None or present is node or present.pull or node.pull:
        return present is node
    then, now = (
        (seen.dtype, seen.shape, seen.device) for seen in (node.layout, present.layout) if seen
    )
    if then != now:
        raise RuntimeError("backward: a leaf has changed its dtype, shape or device since its use")
    return True


def _walk(root: Node, seed: Tensor, retain: bool) -> list[tuple[TrackedTensor, Tensor]]:
    """The gradient of each tensor that keeps one. The newest node is always complete."""
    gradients, waiting, found = {root.order: seed}, [(root.order, root)], []
    while waiting:
        order, node = heapq.heappop(waiting)
        gradient = gradients.pop(order)
        keeper = None if node.keeper is None else node.keeper()
        if keeper is not None and _is_for(keeper, node):
            found.append((keeper, gradient))
        if node.pull is None:
            continue
        saved = node.saved
        if saved is _SPENT:
            raise RuntimeError(
                f"backward: an earlier backward freed the tensors that {node.name} saved; "
                "give that one retain_graph=True"
            )
        if node.is_large and not retain:
            node.saved = _SPENT
        for parent, share in zip(node.parents, node.pull(gradient, saved), strict=True):
            if share is None:
                continue
            if parent.layout is not None:
                share = _fitted(share, parent.layout)
            if parent.order in gradients:
                gradients[parent.order] = gradients[parent.order] + share
            else:
                gradients[parent.order] = share
                heapq.heappush(waiting, (parent.order, parent))
    return found


def _as_own(gradient: Tensor, owner: TensorBase, taken: set[int]) -> Tensor:
    """With memory that no other `grad` has, laid out as its owner is, so updates run in step."""
    own, wanted = gradient._layout, owner._layout
    identity = storage.identity(gradient._raw)
    if identity in taken or own.read_only or 0 in own.strides or own.strides != wanted.strides:
        is_dense = not any(stride <= 0 for stride in wanted.strides) and _span(wanted) == owner.size
        if is_dense:
            return gradient.new_empty_strided(wanted.shape, wanted.strides).copy_(gradient)
        return gradient.clone().eval()
    taken.add(identity)
    return gradient.eval()


def _span(layout: Layout) -> int:
    return 1 + sum((n - 1) * step for n, step in zip(layout.shape, layout.strides, strict=True))


_accumulating = threading.Lock()


def run_backward(root: Node, seed: Tensor, retain: bool) -> None:
    """No `grad` changes until all are known, so a rule that raises leaves them as they were."""
    was_recording = mode.switch(False)
    try:
        found = _walk(root, seed, retain)
        taken: set[int] = set()
        with _accumulating:
            for keeper, gradient in found:
                if keeper._grad is None:
                    keeper._grad = _as_own(gradient, keeper, taken)
                else:
                    keeper._grad += gradient
    finally:
        mode.switch(was_recording)
