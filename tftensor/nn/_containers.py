"""Modules that hold others in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ._module import Module

if TYPE_CHECKING:
    from typing_extensions import Self


class ModuleList(Module):
    """A list of modules, which are named 0, 1, 2 and so on."""

    def __init__(self, modules: Iterable[Module] = ()) -> None:
        self._items: list[Module] = []
        for module in modules:
            self.append(module)

    def append(self, module: Module) -> Self:
        """Add a module at the end, and return this one."""
        if not isinstance(module, Module):
            raise TypeError(f"{type(self).__name__} holds modules, not {type(module).__name__}")
        self._items.append(module)
        return self

    def _members(self) -> Iterator[tuple[str, Any]]:
        return ((name.removeprefix("_items."), member) for name, member in super()._members())

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._items)

    def __getitem__(self, index: int | slice) -> Module:
        return ModuleList(self._items[index]) if isinstance(index, slice) else self._items[index]


class Sequential(ModuleList):
    """Passes its input through the modules in turn."""

    def __init__(self, *modules: Module) -> None:
        super().__init__(modules)

    def __getitem__(self, index: int | slice) -> Module:
        return Sequential(*self._items[index]) if isinstance(index, slice) else self._items[index]

    def forward(self, input: Any) -> Any:
        for module in self._items:
            input = module(input)
        return input
