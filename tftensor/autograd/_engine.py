"""The walk back through a graph, from the newest node to the oldest."""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Iterable
from typing import Any

from .._base import Tensor, is_half, result
from .._capturing import current_recording, recordings
from .._devices import device_of
from .._native import storage
from .._native.calls import Layout
from ..dtypes import Dtype, float32
from ._graph import Node, PartialGradient
from ._views import in_dialect

# Each view that a share passes is made again, by one more nested call.
_MOST_VIEWS_PASSED = 6


def _working_dtype(layout: Layout) -> Dtype:
    """Shares are added in float32, and rounded to half precision once."""
    return float32 if is_half(layout.dtype) else layout.dtype


def _fitted(share: Tensor, layout: Layout) -> Tensor:
    """Undoes broadcasting, promotion and any move between devices."""
    given, shape = share._layout, layout.shape
    if given is layout:
        return share
    if given.dtype is not layout.dtype and given.dtype.kind == "c" != layout.dtype.kind:
        share = share.real
    if not tuple.__eq__(given.shape, shape):
        extra = len(given.shape) - len(shape)
        axes = [i for i, n in enumerate(given.shape) if i < extra or n != shape[i - extra]]
        share = share.sum(axes, dtype=float32 if is_half(given.dtype) else None) if axes else share
        if len(axes) != extra:
            share = share.reshape(shape)
    if given.dtype is layout.dtype and given.device == layout.device:
        return share
    return share.to(dtype=_working_dtype(layout), device=device_of(layout.device))


def has_no_gaps(layout: Layout) -> bool:
    """Whether its elements fill their memory in some order of the axes, and none runs backwards."""
    expected = 1
    for stride, dim in sorted(zip(layout.strides, layout.shape, strict=True)):
        if dim > 1 and stride != expected:
            return False
        expected *= dim
    return min(layout.strides, default=0) >= 0


def _zeros(layout: Layout, like: Tensor, needs_strides: bool) -> Tensor:
    """With the layout's own strides, unless those leave gaps that nobody needs."""
    dtype, device = _working_dtype(layout), device_of(layout.device)
    if math.prod(layout.shape) == 0 or not (needs_strides or has_no_gaps(layout)):
        return like.new_zeros(layout.shape, dtype=dtype, device=device)
    reaches = [(n - 1) * step for n, step in zip(layout.shape, layout.strides, strict=True)]
    span = like.new_zeros(1 + sum(map(abs, reaches)), dtype=dtype, device=device)
    start = -sum(reach for reach in reaches if reach < 0)
    return result(storage.restride(span._handle, start, layout.shape, layout.strides), like)


def _leading_to(inputs: Collection[Node], roots: Iterable[Node]) -> set[Node]:
    """The nodes through which a gradient can reach one of the inputs."""
    oldest = max(node.order for node in inputs)
    reached, waiting = set(roots), list(roots)
    while waiting:
        for parent in waiting.pop().parents:
            if parent.order <= oldest and parent not in reached:
                reached.add(parent)
                waiting.append(parent)
    wanted = reached.intersection(inputs)
    for node in sorted(reached, key=lambda node: -node.order):
        if not wanted.isdisjoint(node.parents):
            wanted.add(node)
    return wanted


def _through_hooks(node: Node, gradient: Tensor) -> Tensor:
    """Copies, since a hook may keep or change what it is given, and what it gives."""
    gradient = gradient.clone()
    for hook in list((node.hooks or {}).values()):
        replacement = hook(gradient)
        if replacement is not None:
            check_alike("the result of a hook", replacement, gradient)
            gradient = replacement
    return gradient.clone()


def check_alike(name: str, given: object, model: Tensor) -> None:
    if not isinstance(given, Tensor):
        raise TypeError(f"{name}: needs a tensor, not {type(given).__name__}")
    found, wanted = ((t.dtype, t.shape, t.device) for t in (given, model))
    if found != wanted:
        describe = "{} of shape {} on {}".format
        raise RuntimeError(f"{name}: needs {describe(*wanted)}, not {describe(*found)}")


class BackwardPass:
    """Finds the gradients of the `inputs`, or with None, of each node that has an owner.

    With `stops_at_inputs`, each is reported as it arrives, before its hooks, and goes no further.
    """

    def __init__(
        self, seeds: list[tuple[Node, Tensor]], inputs: Collection[Node] | None,
        stops_at_inputs: bool = False,
    ) -> None:  # fmt: skip
        # Rules run quicker, and have one meaning, on tftensor's own tensors.
        seeds = [(root, in_dialect(seed, Tensor)) for root, seed in seeds]
        self._like = seeds[0][1]
        self._inputs = inputs
        self._wanted = None if inputs is None else _leading_to(inputs, [root for root, _ in seeds])
        self._stops = stops_at_inputs
        if recordings and not stops_at_inputs and (recording := current_recording()):
            recording.note_backward([root for root, _ in seeds], self._wanted)
        self._sums: dict[Node, Any] = {}
        self._buffered: set[Node] = set()  # whose sums nobody else has, so that they may be written
        self._waiting: list[tuple[int, Node]] = []
        self._seeds = seeds
        self._found: list[tuple[Node, Tensor]] = []

    def _is_reported(self, node: Node) -> bool:
        return node.owner is not None if self._inputs is None else node in self._inputs

    def _buffer(self, node: Node, needs_strides: bool) -> Tensor:
        total: Tensor | None = self._sums.get(node)
        if total is None:
            heapq.heappush(self._waiting, (node.order, node))
        elif node in self._buffered and (not needs_strides or total.strides == node.layout.strides):
            return total
        buffer = self._sums[node] = _zeros(node.layout, self._like, needs_strides)
        self._buffered.add(node)
        return buffer if total is None else buffer.copy_(total)

    def _add_partial(self, node: Node, share: PartialGradient) -> None:
        for _ in range(_MOST_VIEWS_PASSED):
            if node in self._sums or node.hooks or self._is_reported(node):
                break
            passed = node.pass_on(share)
            if passed is None:
                break
            node, share = node.parents[0], passed
        share.add_to(self._buffer(node, share.needs_strides))

    def _add(self, node: Node, share: Any, is_buffer: bool = False) -> None:
        if type(share) is PartialGradient:
            self._add_partial(node, share)
            return
        is_tensor = node.layout is not None  # a call with several results collects them in a dict
        if is_tensor:
            share = _fitted(share, node.layout)
        total = self._sums.get(node)
        if total is None:
            self._sums[node] = share
            heapq.heappush(self._waiting, (node.order, node))
        elif is_buffer:
            self._sums[node] = share.add_(total)
        elif node in self._buffered:
            total.add_(share)
        else:
            is_narrow = is_tensor and is_half(total.dtype)
            self._sums[node] = (total.astype(float32) if is_narrow else total) + share
        if is_buffer:
            self._buffered.add(node)

    def _finish(self, node: Node, is_reported: bool) -> None:
        """Rounds its sum and passes it through its hooks, after which others may hold it."""
        gradient = self._sums[node]
        if node.layout is not None and gradient._layout.dtype is not node.layout.dtype:
            gradient = gradient.astype(node.layout.dtype)
        if node.hooks:
            gradient = _through_hooks(node, gradient)
        if is_reported:
            self._found.append((node, gradient))
        self._sums[node] = gradient
        self._buffered.discard(node)

    def run(self, retain: bool) -> list[tuple[Node, Tensor]]:
        """The newest node that waits has always had all its shares."""
        wanted, waiting, sums = self._wanted, self._waiting, self._sums
        for root, seed in self._seeds:
            self._add(root, seed)
        while waiting:
            node = heapq.heappop(waiting)[1]
            is_reported = self._is_reported(node)
            if is_reported and self._stops:
                self._found.append((node, sums.pop(node)))
                continue
            overwrites, layout = node.overwrites_gradient, node.layout
            is_rounded = layout is not None and layout.dtype.itemsize == 2 and not overwrites
            if is_reported or node.hooks or is_rounded:
                self._finish(node, is_reported)
            if overwrites:
                self._buffer(node, node.needs_strides)
            self._buffered.discard(node)
            gradient = sums.pop(node)
            if wanted is not None and wanted.isdisjoint(node.parents):
                continue
            for parent, share in zip(
                node.parents, node.backward(gradient, wanted, retain), strict=True
            ):
                if share is None or (wanted is not None and parent not in wanted):
                    continue
                # The usual share is its parent's first, and fits it.
                if (
                    not overwrites
                    and parent not in sums
                    and isinstance(share, Tensor)
                    and (share._known or share._layout) is parent.layout
                ):
                    sums[parent] = share
                    heapq.heappush(waiting, (parent.order, parent))
                else:
                    self._add(parent, share, overwrites and share is gradient)
        return self._found
