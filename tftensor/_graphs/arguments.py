"""A call's arguments, as the tensors that a graph takes and a key for all the rest."""

from __future__ import annotations

import dataclasses
from collections import UserDict
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from .._base import Tensor
from .._ops.creation import from_numpy
from ..autograd._graph import Leaf, Node
from ..autograd._modes import modes
from ..autograd._views import node_of
from .guards import ATOMS, atom_key

Key = tuple[object, ...]
_DEEPEST = 20  # containers further down are known by their identity, which ends any cycle


def adopted(value: Any) -> Any:
    return from_numpy(value) if type(value) is np.ndarray else value


class _History(NamedTuple):
    node: int  # its number among those of the arguments
    is_leaf: bool
    has_hooks: bool
    keeps_grad: bool


class Arguments:
    """C compares the tensors' shapes, dtypes, strides and overlaps."""

    __slots__ = ("_nodes", "_parts", "key", "objects", "strings", "tensors")

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.tensors: list[Tensor] = []
        self.objects: list[object] = []  # those that the key knows by their identity
        self.strings: list[str] = []  # which may name attributes
        self._nodes: dict[Node, int] = {}
        self._parts: list[object] = [modes.stack[-1]]
        for value in args:
            self._add(value, 0)
        if kwargs:
            self._parts.append("by keyword")
            self._add(kwargs, 0)
        self.key: Key = tuple(self._parts)

    def skeleton(self) -> tuple[list[int], list[object]]:
        """The same for two looks at a call whose containers have not changed."""
        parts = [part for part in self.key if type(part) is not _History]
        return list(map(id, self.tensors)), parts

    def _add(self, value: Any, depth: int) -> None:
        kind, parts = type(value), self._parts
        if isinstance(value, Tensor):
            self.tensors.append(value)
            parts.append(kind)
            if node := node_of(value):
                position = self._nodes.setdefault(node, len(self._nodes))
                parts.append(
                    _History(position, type(node) is Leaf, bool(node.hooks), bool(node.owner))
                )
        elif isinstance(value, ATOMS):
            parts.append(atom_key(value))
            if type(value) is str:
                self.strings.append(value)
        elif depth < _DEEPEST and (items := _items_of(value)) is not None:
            parts.append((kind, len(items)))
            for item in items:
                self._add(item, depth + 1)
        else:
            self.objects.append(value)
            parts.append((kind, id(value)))


def _items_of(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return value
    if isinstance(value, dict | UserDict):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, slice):
        return value.start, value.stop, value.step
    if isinstance(value, MethodType):
        return value.__self__, value.__func__
    if dataclasses.is_dataclass(value) and not callable(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    return None
