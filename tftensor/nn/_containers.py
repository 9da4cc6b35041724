"""Modules that hold others in order."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from ._module import Module

if TYPE_CHECKING:
    from typing_extensions import Self


def _numbered(modules: Iterable[Module]) -> dict[str, Module]:
    return {str(position): module for position, module in enumerate(modules)}


class ModuleList(Module):
    """A list of modules, which are named 0, 1, 2 and so on. Those names are attributes too."""

    def __init__(self, modules: Iterable[Module] | None = ()) -> None:
        self._items: dict[str, Module] = {}
        self.extend(() if modules is None else modules)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state.get("_items"), list):  # as release 1.0.0 stores them
            self._items = _numbered(state["_items"])

    def _members(self) -> Iterator[tuple[str, Any]]:
        return ((name.removeprefix("_items."), member) for name, member in super()._members())

    def _checked(self, module: Any) -> Module:
        if not isinstance(module, Module):
            raise TypeError(f"{type(self).__name__} holds modules, not {type(module).__name__}")
        return module

    def _position(self, index: SupportsIndex, positions: int) -> int:
        position = operator.index(index)
        if not -len(self) <= position < positions:
            raise IndexError(f"{position} is out of range for {len(self)} modules")
        return position + len(self) if position < 0 else position

    def _name_at(self, index: SupportsIndex) -> str:
        return next(itertools.islice(self._items, self._position(index, len(self)), None))

    def _may_name_an_item(self, name: str) -> bool:
        return name.isdigit()

    def _holding(self, modules: Iterable[Module]) -> ModuleList:
        return ModuleList(modules)

    def __getattr__(self, name: str) -> Any:
        items = vars(self).get("_items", {})
        # The second lookup raises the usual error, or that of a property which failed.
        return items[name] if name in items else super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        items = vars(self).get("_items")
        is_new_item = isinstance(value, Module) and self._may_name_an_item(name)
        if items is not None and (name in items or is_new_item):
            items[name] = None if value is None else self._checked(value)
            vars(self).pop(name, None)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if name in vars(self).get("_items", ()):
            del self._items[name]
        else:
            super().__delattr__(name)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Module]:
        return iter(list(self._items.values()))  # a copy, since the loop may add or replace some

    @overload
    def __getitem__(self, index: SupportsIndex) -> Module: ...
    @overload
    def __getitem__(self, index: slice) -> ModuleList: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Module:
        if isinstance(index, slice):
            return self._holding(list(self)[index])
        return self._items[self._name_at(index)]

    def __setitem__(self, index: SupportsIndex, module: Module) -> None:
        setattr(self, self._name_at(index), module)

    def __delitem__(self, index: SupportsIndex | slice) -> None:
        modules = list(self)
        del modules[index if isinstance(index, slice) else self._position(index, len(self))]
        self._items = _numbered(modules)

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return self._holding([*self, *other])

    def __iadd__(self, other: Iterable[Module]) -> Self:
        return self.extend(other)

    def append(self, module: Module) -> Self:
        """Add a module at the end, and return this one."""
        numbers = map(str, itertools.count(len(self)))
        self._items[next(n for n in numbers if n not in self._items)] = self._checked(module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        """Add modules at the end, and return this one."""
        for module in [self._checked(each) for each in modules]:
            self.append(module)
        return self

    def insert(self, index: SupportsIndex, module: Module) -> Self:
        """Put a module before that position, number them all again, and return this one."""
        modules = list(self)
        modules.insert(self._position(index, len(self) + 1), self._checked(module))
        self._items = _numbered(modules)
        return self

    def pop(self, key: SupportsIndex | slice = -1) -> Module:
        """Remove and return a module or a slice, and number the rest again."""
        removed = self[key]
        del self[key]
        return removed


class Sequential(ModuleList):
    """Passes its input through the modules in turn. One dict in their place gives them names.

    A module that is assigned to an attribute takes the place of the one with that name, or else
    goes at the end.
    """

    def __init__(self, *modules: Module | Mapping[str, Module]) -> None:
        super().__init__()
        if len(modules) == 1 and isinstance(modules[0], Mapping):
            for name, module in modules[0].items():
                setattr(self, name, self._checked(module))
        else:
            self.extend(map(self._checked, modules))

    def _may_name_an_item(self, name: str) -> bool:
        return True

    def _holding(self, modules: Iterable[Module]) -> Sequential:
        return Sequential(*modules)

    def __mul__(self, times: int) -> ModuleList:
        return self._holding(list(self) * times)

    __rmul__ = __mul__

    def forward(self, input: Any) -> Any:
        for module in self:
            if module is not None:
                input = module(input)
        return input
