"""Keeps the gradients of views right when one of them is written in place.

A tensor and its views share their `Aliases`, whose node stands for all the elements. A write
replaces that node, and each of the others derives its own from it when it is next used.
"""

from __future__ import annotations

import weakref
from collections.abc import Container
from typing import Any, NamedTuple

from .._base import ALONE, Aliases, Tensor, aliases_of, result
from .._native import calls, storage
from .._native.calls import Layout
from .._native.handle import Handle
from ._graph import Leaf, Node, PartialGradient
from ._modes import modes

# The aliases of each view that was made of a computed tensor while recording was off. Such a view
# has no history, and a recorded write to it would go unnoticed by that tensor.
UNRECORDED = Aliases()
UNRECORDED.node = Leaf(None)  # type: ignore[arg-type]
# The same for views of a leaf. Its gradient does not depend on how it got its values, so these can
# be written to, but with nothing that has a gradient.
OF_A_LEAF = Aliases()
OF_A_LEAF.node = None


class Window(NamedTuple):
    """Where a view lies in memory, in elements from the first of the tensor that it is part of."""

    start: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    # If just one of the two is complex, the start counts parts and the strides the view's elements.
    changes_kind: bool = False


def _window_of(x: Tensor) -> Window | None:
    """None for the first of the aliases. Any other has a node of its own, however large it is."""
    first = x._aliases.handle
    if x._handle is first:
        return None
    own, whole = x.dtype.kind == "c", calls.layout_of(first).dtype.kind == "c"
    if own == whole:
        return Window(storage.offset(x._handle) - storage.offset(first), x.shape, x.strides)
    start = storage.offset(_reals(x._handle, own)) - storage.offset(_reals(first, whole))
    return Window(start, x.shape, x.strides, True)


def _reals(handle: Handle, is_complex: bool) -> Handle:
    return calls.complex_part(handle, False) if is_complex else handle


def seen_through(buffer: Tensor, window: Window) -> Tensor:
    """That part of a tensor which lies in memory as the whole does."""
    start, shape, strides, changes_kind = window
    source = _reals(buffer._handle, changes_kind and buffer.dtype.kind == "c")
    if changes_kind and source is buffer._handle:
        view = result(storage.as_complex(source, start, shape, strides), buffer)
    else:
        view = result(storage.restride(source, start, shape, strides), buffer)
    node = node_of(buffer) if modes.stack[-1] else None
    record_view(view, buffer, node and _Read(view._layout, node, window))
    return view


def _entangled_axes(shape: tuple[int, ...], strides: tuple[int, ...]) -> list[int]:
    """Axes along which different positions may be one element, as in windows. Or none."""
    axes = sorted((i for i, n in enumerate(shape) if n > 1), key=lambda i: abs(strides[i]))
    reach = 0
    for rank, axis in enumerate(axes):
        if abs(strides[axis]) <= reach:
            return axes[max(rank - 1, 0) : rank + 1]
        reach += abs(strides[axis]) * (shape[axis] - 1)
    return []


def _add_through(part: Tensor, gradient: Tensor) -> None:
    """Positions that are one element give it the sum of their gradients."""
    if repeated := [axis for axis, step in enumerate(part.strides) if step == 0]:
        part = part[tuple(slice(None if step else 1) for step in part.strides)]
        gradient = gradient.sum(repeated, keepdims=True)
    if entangled := _entangled_axes(part.shape, part.strides):
        axis = min(entangled, key=lambda i: part.shape[i])
        for i in range(part.shape[axis]):
            _add_through(part.narrow(axis, i, 1), gradient.narrow(axis, i, 1))
    else:
        part += gradient


class _Read(Node):
    """A view, described by where it lies and not by how it was made."""

    __slots__ = ("window",)
    operation = "view"

    def __init__(self, layout: Layout, whole: Node, window: Window) -> None:
        super().__init__(layout, (whole,))
        self.window = window

    def backward(self, gradient: Any, wanted: Container[Node] | None, retain: bool) -> list[Any]:
        window = self.window
        return [PartialGradient(lambda b: _add_through(seen_through(b, window), gradient), True)]

    def pass_on(self, share: PartialGradient) -> PartialGradient | None:
        window = self.window
        if 0 in window.strides or _entangled_axes(window.shape, window.strides):
            return None
        return PartialGradient(lambda buffer: share.add_to(seen_through(buffer, window)), True)


class _Write(Node):
    """All the elements, after a write to some. It costs the size of those, not of the whole."""

    __slots__ = ("window",)
    operation = "write"
    overwrites_gradient = needs_strides = True

    def __init__(self, layout: Layout, window: Window, written: Node, before: Node | None) -> None:
        super().__init__(layout, (written, before) if before else (written,))
        self.window = window

    def backward(self, gradient: Any, wanted: Container[Node] | None, retain: bool) -> list[Any]:
        part = seen_through(gradient, self.window)
        written = part.clone()
        if len(self.parents) == 1:
            return [written]
        part.fill_(0)
        return [written, gradient]


def _take_over(x: Tensor, node: Node) -> None:
    """`retain_grad` asks for the gradient of the values that a tensor has last."""
    if x._node is not None and x._node.owner is not None and x._node.owner() is x:
        node.owner = x._node.owner
    x._node = node


def node_of(x: Tensor) -> Node | None:
    """The history of the values that it has now."""
    aliases = x._aliases
    shared = aliases.node
    if shared is None or aliases is UNRECORDED:
        return x._node
    if x._node is None or x._basis is not shared:
        window = _window_of(x)
        _take_over(x, shared if window is None else _Read(x._layout, shared, window))
        x._basis = shared
    return x._node


def in_dialect(x: Tensor, like: Tensor | type[Tensor]) -> Tensor:
    """A gradient and its history in another's dialect. It is not to be written to."""
    if x._dialect is like._dialect:
        return x
    same = result(x._handle, like)
    same._node = node_of(x)
    return same


def record_view(view: Tensor, source: Tensor, node: Node | None) -> None:
    """Joins a new view to its source. `node` is its history, if that has been recorded."""
    if node is not None:
        view._node = node
        if 0 not in node.layout.shape:
            view._aliases = aliases_of(source)
            view._basis = view._aliases.node
        return
    shared = source._aliases.node or source._node
    if shared is None or source._aliases is UNRECORDED:
        view._aliases = aliases_of(source)
    else:
        view._aliases = OF_A_LEAF if type(shared) is Leaf else UNRECORDED


def leave_as_leaf(x: Tensor) -> None:
    """Its aliases remember it, since a recorded write to them would no longer reach it."""
    aliases, x._aliases = x._aliases, ALONE
    if aliases.node is None and aliases is not ALONE and aliases is not OF_A_LEAF:
        leaves = aliases.leaves = getattr(aliases, "leaves", [])
        while leaves and (leaves[-1]() is None or leaves[-1]() is x):
            leaves.pop()
        leaves.append(weakref.ref(x))


def _reach_a_leaf(aliases: Aliases) -> bool:
    leaves = [held() for held in getattr(aliases, "leaves", ())]
    return aliases is OF_A_LEAF or any(x is not None and x._node is not None for x in leaves)


def check_write(name: str, target: Tensor) -> None:
    """For a write that is about to be recorded."""
    aliases = target._aliases
    if aliases is UNRECORDED:
        raise RuntimeError(
            f"{name}: the target is a view, made under no_grad(), of a tensor whose gradient would "
            "miss this write; make the view and the write both outside no_grad(), or both inside"
        )
    shared = aliases.node or target._node
    if type(shared) is Leaf or _reach_a_leaf(aliases):
        raise RuntimeError(
            f"{name}: a leaf that requires a gradient, or a view of one, can be changed in "
            "place only under tftensor.no_grad()"
        )
    if shared is not None:
        return
    whole = target._layout if aliases is ALONE else calls.layout_of(aliases.handle)
    if target.numel() and any(
        step == 0 and n > 1 for n, step in zip(whole.shape, whole.strides, strict=True)
    ):
        raise ValueError(f"{name}: the target overlaps itself, or is part of a tensor that does")


def record_write(target: Tensor, node: Node) -> None:
    """Makes the node the history of the target, and part of that of its aliases."""
    if 0 in node.layout.shape:
        target._aliases = ALONE
    aliases = target._aliases
    window = None if aliases is ALONE else _window_of(target)
    if window is None:
        _take_over(target, node)
        if aliases is not ALONE:
            aliases.node = target._basis = node
        return
    before = aliases.node
    whole = calls.layout_of(aliases.handle) if before is None else before.layout
    written = _Write(whole, window, node, before)
    written.owner = before.owner if before else None
    aliases.node = written
