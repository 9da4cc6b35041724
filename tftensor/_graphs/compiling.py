"""`compile`, for functions and modules."""

from __future__ import annotations

import contextlib
import functools
import operator
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar, cast

from .._base import Tensor, result
from .._capturing import is_capturing, recordings
from .._native.graphs import replay_plain
from .._native.marshal import pack_handles
from ..autograd._modes import modes
from ..nn._module import Module
from .arguments import Arguments, adopted
from .cache import GraphCache
from .files import Graph

F = TypeVar("F", bound=Callable[..., Any])


class CompiledFunction:
    """What `compile` gives for a function. If it `is_strict`, it raises where it would warn."""

    def __init__(self, function: Callable[..., Any], is_strict: bool = False) -> None:
        functools.update_wrapper(self, function, updated=())
        self.__wrapped__ = function
        self._cache = GraphCache(getattr(function, "__name__", type(function).__name__), is_strict)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call_with(args, kwargs)

    def _call_with(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The plainest calls go no further, since each frame counts in a small one."""
        key: Any = (modes.stack[-1],)
        held: Any = ()  # another thread may replace a tensor's handle
        for x in args:
            if not isinstance(x, Tensor) or x._node is not None or x._aliases.node is not None:
                return self._call_in_full(args, kwargs)
            key += (type(x),)
            held += (x._handle,)
        if kwargs or recordings:
            return self._call_in_full(args, kwargs)
        cache = self._cache
        for replay in cache.replays.get(key, ()):
            if replay.plain and (out := replay_plain(replay.plain + pack_handles(held))):
                replay.last_use = cache.calls = cache.calls + 1
                return result(out, replay.dialect)
        return cache.call(key, args, (self.__wrapped__, args, kwargs))

    def _call_in_full(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        args, kwargs = tuple(map(adopted, args)), {n: adopted(v) for n, v in kwargs.items()}
        if is_capturing():  # it becomes part of the caller's graph
            return self.__wrapped__(*args, **kwargs)
        arguments = Arguments(args, kwargs)
        return self._cache.call(arguments.key, arguments.tensors, (self.__wrapped__, args, kwargs))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """A copy captures for itself. What a decorator made goes by its name, as functions do."""
        name = getattr(self, "__qualname__", "")
        with contextlib.suppress(AttributeError):
            if operator.attrgetter(name)(sys.modules.get(self.__module__)) is self:
                return name
        return CompiledFunction, (self.__wrapped__, self._cache.is_strict)

    def graphs(self) -> list[Graph]:
        """Those that it keeps, the latest used first. Each is followed by its backward pass's."""
        return [
            Graph(graph)
            for replay in self._cache.latest_first()
            for graph in (replay.graph, replay.backward and replay.backward.graph)
            if graph
        ]

    def __repr__(self) -> str:
        return f"compile({self.__wrapped__!r})"

    def __str__(self) -> str:
        return "\n\n".join([repr(self), *map(str, self.graphs())])


class CompiledModule(Module):
    """What `compile` gives for a module. It has the same attributes, and passes for its class."""

    __slots__ = ("_compiled",)

    def __init__(self, module: Module) -> None:
        object.__setattr__(self, "_compiled", CompiledFunction(module))
        object.__setattr__(self, "__dict__", vars(module))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _compiled_of(self)._call_with(args, kwargs)

    def __getattribute__(self, name: str) -> Any:
        compiled = _compiled_of(self)
        if name in ("forward", "__call__"):
            return compiled
        if name in ("__reduce_ex__", "__deepcopy__"):
            return object.__getattribute__(self, name)
        module = compiled.__wrapped__
        found = (
            getattr(module, name, compiled.graphs) if name == "graphs" else getattr(module, name)
        )
        return _giving(self, module, found) if name in _CHAINED else found

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_compiled_of(self).__wrapped__, name, value)

    def __getitem__(self, key: Any) -> Any:
        return cast("Any", _compiled_of(self).__wrapped__)[key]

    def __len__(self) -> int:
        return len(cast("Any", _compiled_of(self).__wrapped__))

    def __bool__(self) -> bool:
        return bool(_compiled_of(self).__wrapped__)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return CompiledModule, (_compiled_of(self).__wrapped__,)

    def __repr__(self) -> str:
        return repr(_compiled_of(self))

    def __str__(self) -> str:
        return str(_compiled_of(self))


_compiled_of: Callable[[CompiledModule], CompiledFunction] = vars(CompiledModule)[
    "_compiled"
].__get__
# These return their module, and `compile(model).eval()` must still be compiled.
_CHAINED = {
    "apply", "bfloat16", "cpu", "cuda", "double", "eval", "float", "half", "requires_grad_", "to",
    "to_empty", "train", "type",
}  # fmt: skip


def _giving(compiled: Module, module: object, method: Any) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        made = method(*args, **kwargs)
        return compiled if made is module else made

    return call if isinstance(method, MethodType) else method


def compile(function: F, /) -> F:
    """Capture the work of a function or a module at its first call, and replay that in C after.

    It captures again for other shapes, dtypes, strides, Python arguments or modes, and when a
    variable or an attribute that it reads has changed. A function that reads a tensor's values into
    Python runs eagerly, with a warning. `graphs()` of the result lists what has been captured.

    >>> @tft.compile
    ... def spread(x):
    ...     return (x - x.mean()).abs().max()
    >>> spread(tft.tensor([1.0, 2.0, 6.0])).item(), spread(tft.tensor([0.0, 0.0, 3.0])).item()
    (3.0, 2.0)
    """
    if not callable(function):
        raise TypeError(f"compile: needs a function or a module, not {type(function).__name__}")
    if isinstance(function, CompiledFunction | CompiledModule):
        return function
    if isinstance(function, Module):
        return cast("F", CompiledModule(function))
    return cast("F", CompiledFunction(function))
