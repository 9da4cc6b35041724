"""What `torch.compile` gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .._graphs.compiling import CompiledFunction
from .._graphs.files import Graph
from ..nn._hooks import NO_HOOKS
from .nn.modules.module import Module


class OptimizedModule(Module):
    """As in PyTorch, the module is its child `_orig_mod`, and has all its other attributes."""

    def __init__(self, module: Module, is_strict: bool = False) -> None:
        vars(self)["_compiled"] = CompiledFunction(module, is_strict)
        self.add_module("_orig_mod", module)

    @property
    def training(self) -> bool:  # type: ignore[override]
        return bool(self._orig_mod.training)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._module_hooks is NO_HOOKS:
            return self._compiled._call_with(args, kwargs)
        return super().__call__(*args, **kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._compiled(*args, **kwargs)

    def graphs(self) -> list[Graph]:
        return self._compiled.graphs()  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        if name == "_orig_mod" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._orig_mod, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") and (name in vars(self) or hasattr(type(self), name)):
            super().__setattr__(name, value)
        else:
            setattr(self._orig_mod, name, value)

    def __iter__(self) -> Iterator[Any]:
        yield from self._orig_mod

    def __len__(self) -> int:
        return len(self._orig_mod)

    def __bool__(self) -> bool:
        return bool(self._orig_mod)

    def __getitem__(self, key: Any) -> Any:
        return self._orig_mod[key]


def compiled(model: Callable[..., Any], is_strict: bool) -> Any:
    if not callable(model):
        raise TypeError(f"compile: needs a function or a module, not {type(model).__name__}")
    if isinstance(model, Module):
        return OptimizedModule(model, is_strict)
    return CompiledFunction(model, is_strict)
