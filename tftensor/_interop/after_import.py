"""Acts on another library when the program imports it, so that tftensor never has to."""

from __future__ import annotations

import importlib
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]


def after_import(actions: Mapping[str, Action]) -> None:
    """Calls each with the module of its name: now if that is loaded, or else once it is."""
    sys.meta_path.insert(0, _Finder(actions))
    for name, action in actions.items():
        if sys.modules.get(name) is not None:
            _act(action, importlib.import_module(name))  # which waits for a thread still loading it


def _act(action: Action, module: ModuleType) -> None:
    try:
        action(module)
    except Exception as error:  # a release that has changed must not make the import fail
        message = f"tftensor could not register its tensors with {module.__name__}: {error!r}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


class _Finder:
    """Finds nothing itself. For a watched module, it wraps the loader that the others find."""

    def __init__(self, actions: Mapping[str, Action]) -> None:
        self._actions = actions
        self._asking: set[str] = set()  # a finder like this one would ask it back

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._actions or name in self._asking:
            return None
        self._asking.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
        finally:
            self._asking.discard(name)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec, self._actions[name])  # type: ignore[assignment]
        return spec


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec, action: Action) -> None:
        self._spec, self._action = spec, action
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _act(self._action, module)
