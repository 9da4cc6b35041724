"""Keeps the gradients of views right when one of them is written in place.

The views of a tensor that needs a gradient share a Family, whose node stands for all the elements.
A write replaces that node, and each other member derives its own again when it is next used.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._native import storage
from .._native.calls import Layout
from .base import TensorBase, result
from .tape import Node

if TYPE_CHECKING:
    from .tensor import Tensor


class Window(NamedTuple):
    """Where a view lies in its storage."""

    start: int
    layout: Layout


def window_of(tensor: TensorBase) -> Window:
    return Window(storage.offset(tensor._raw), tensor._layout)


def _mirror(like: Tensor, whole: Window, part: Window) -> tuple[Tensor, Tensor]:
    """New zeros, seen through two windows that lie to each other as the given ones do."""
    layout = whole.layout
    reaches = [(n - 1) * step for n, step in zip(layout.shape, layout.strides, strict=True)]
    lowest = whole.start + sum(reach for reach in reaches if reach < 0)
    zeros = like.new_zeros(1 + sum(map(abs, reaches)))._raw
    first, second = (
        result(storage.restride(zeros, start - lowest, seen.shape, seen.strides))
        for start, seen in (whole, part)
    )
    return first, second


def _pull_through_read(gradient: Tensor, windows: tuple[Window, Window]) -> tuple[Tensor]:
    whole, part = _mirror(gradient, *windows)
    repeated = [axis for axis, step in enumerate(part.strides) if step == 0]
    once = tuple(slice(1 if step == 0 else None) for step in part.strides)
    part[once] = gradient.sum(repeated, keepdims=True)
    return (whole,)


def _pull_through_write(gradient: Tensor, windows: tuple[Window, Window]) -> tuple[Tensor, Tensor]:
    whole, part = _mirror(gradient, *windows)
    whole.copy_(gradient)
    written = part.clone()
    part.fill_(0)
    return whole, written


class Family:
    __slots__ = ("node", "whole")

    def __init__(self, first: TensorBase, node: Node) -> None:
        self.whole = window_of(first)
        self.node = node

    def derive(self, member: TensorBase) -> Node:
        """The member's node, now that another member has been written."""
        windows = self.whole, window_of(member)
        return Node(member._layout, "view", (self.node,), _pull_through_read, windows)

    def note_write(self, member: TensorBase, written: Node) -> None:
        part = window_of(member)
        if part == self.whole:
            self.node = written
        else:
            parents, windows = (self.node, written), (self.whole, part)
            self.node = Node(self.whole.layout, "view", parents, _pull_through_write, windows)
