"""A module's members of one kind as a mapping, for code that reads or writes `_parameters`."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._module import Module

# The kinds of member. Each is also the attribute that lists the names registered as such.
PARAMETERS, BUFFERS, MODULES = KINDS = "_parameter_names", "_buffer_names", "_module_names"


class Registry(MutableMapping[str, Any]):
    """It holds nothing itself: the members are plain attributes, which keeps reading them cheap."""

    def __init__(self, module: Module, kind: str) -> None:
        self._module, self._kind = module, kind

    def copy(self) -> dict[str, Any]:
        return self._module._registered(self._kind)

    def __getitem__(self, name: str) -> Any:
        return self.copy()[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._module._register(self._kind, name, value)

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        delattr(self._module, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def __reversed__(self) -> Iterator[str]:
        return reversed(self.copy())

    def __len__(self) -> int:
        return len(self.copy())

    def keys(self) -> Any:
        return self.copy().keys()

    def values(self) -> Any:
        return self.copy().values()

    def items(self) -> Any:
        return self.copy().items()

    def __repr__(self) -> str:
        return repr(self.copy())


class RegistryOf:
    """Unlike a property, it gives way to a module's own attribute of the same name."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __get__(self, module: Module | None, owner: type | None = None) -> Any:
        return self if module is None else Registry(module, self._kind)
