"""Functions that a module calls around its forward and backward passes, its saving and loading."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from .._capturing import refuse_trial
from .._tensor import Tensor
from ..autograd._function import Context, Function
from ..autograd._primitive import is_recorded
from ..autograd._state import HookHandle

if TYPE_CHECKING:
    from ._module import Module

Hook: TypeAlias = Callable[..., Any]
Table: TypeAlias = "OrderedDict[object, Hook]"


class Hooks:
    """A module has none of this until its first hook."""

    def __init__(self) -> None:
        self.forward_pre: Table = OrderedDict()
        self.forward: Table = OrderedDict()
        self.backward_pre: Table = OrderedDict()
        self.backward: Table = OrderedDict()
        self.state_dict_pre: Table = OrderedDict()
        self.state_dict: Table = OrderedDict()
        self.load_state_dict_pre: Table = OrderedDict()
        self.load_state_dict_post: Table = OrderedDict()
        # The keys of the hooks that were registered with each option.
        self.with_kwargs: set[object] = set()
        self.always_call: set[object] = set()
        self.without_module: set[object] = set()


NO_HOOKS = Hooks()


def hooks_of(module: Module) -> Hooks:
    """Its own, which may be added to."""
    if module._module_hooks is NO_HOOKS:
        module._module_hooks = Hooks()
    return module._module_hooks


def add_hook(
    module: Module, table: str, hook: Hook, prepend: bool = False, **options: bool
) -> HookHandle:
    if not callable(hook):
        raise TypeError(f"a hook must be a function, not {type(hook).__name__}")
    hooks, key = hooks_of(module), object()
    getattr(hooks, table)[key] = hook
    getattr(hooks, table).move_to_end(key, last=not prepend)
    for option in filter(options.get, options):
        getattr(hooks, option).add(key)
    return HookHandle(getattr(hooks, table), key)


class TableOf:
    """One table under PyTorch's name for it, such as `_forward_hooks`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._table = name[1:].removesuffix("_hooks")

    def __get__(self, module: Module | None, owner: type | None = None) -> Any:
        return self if module is None else getattr(hooks_of(module), self._table)

    def __set__(self, module: Module, table: dict[object, Hook]) -> None:
        setattr(hooks_of(module), self._table, OrderedDict(table))


class _Tap(Function):
    """Copies tensors, so that all their gradients arrive at one place."""

    @staticmethod
    def forward(context: Any, listener: Hook, *tensors: Tensor) -> Any:
        context.listener = listener
        return tuple(each.clone() for each in tensors)

    @staticmethod
    def backward(context: Context, *gradients: Tensor) -> Any:
        refuse_trial("one of its modules has a backward hook")
        return None, *context.listener(gradients)  # type: ignore[attr-defined]


def _tapped(values: Sequence[Any], listener: Hook) -> tuple[Any, ...] | None:
    """The listener maps a gradient or None for each value to new ones. None if it has no work."""
    places = [i for i, each in enumerate(values) if isinstance(each, Tensor) and is_recorded(each)]
    count = len(values)

    def among(others: Sequence[Any], tensors: Sequence[Tensor]) -> tuple[Any, ...]:
        placed = dict(zip(places, tensors, strict=True))
        return tuple(placed.get(i, other) for i, other in enumerate(others))

    def listen(gradients: Sequence[Tensor]) -> list[Tensor]:
        changed = listener(among([None] * count, gradients))
        if len(changed) != count:
            raise RuntimeError(f"a backward hook gave {len(changed)} gradients, not {count}")
        return [changed[i] for i in places]

    return among(values, _Tap.apply(listen, *[values[i] for i in places])) if places else None


class _BackwardCall:
    """The backward hooks of one call of a module."""

    def __init__(self, module: Module) -> None:
        self.module, self.hooks = module, module._module_hooks
        self.of_outputs: Any = None

    def tap_inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        tapped = _tapped(args, self._at_inputs)
        self.absent = (None,) * len(args) if tapped is None else None
        return tapped or args

    def tap_outputs(self, out: Any) -> Any:
        tapped = _tapped(out if isinstance(out, tuple) else (out,), self._at_outputs)
        if tapped is None or not isinstance(out, tuple):
            return out if tapped is None else tapped[0]
        return type(out)(*tapped) if hasattr(out, "_fields") else tapped

    def _through(self, table: Table, gradients: Any, *more: Any) -> Any:
        for hook in [*table.values()]:
            changed = hook(self.module, gradients, *more)
            gradients = gradients if changed is None else changed
        return gradients

    def _at_outputs(self, gradients: Any) -> Any:
        self.of_outputs = gradients = self._through(self.hooks.backward_pre, gradients)
        if self.absent is not None:  # the pass will not reach the inputs
            self._at_inputs(self.absent)
        return gradients

    def _at_inputs(self, gradients: Any) -> Any:
        of_outputs, self.of_outputs = self.of_outputs, None
        if of_outputs is None:
            return gradients
        return self._through(self.hooks.backward, gradients, of_outputs)


def call_with_hooks(module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    hooks, out, called = module._module_hooks, None, set()

    def after(key: object, hook: Hook) -> Any:
        called.add(key)
        changed = hook(module, args, *[kwargs] * (key in hooks.with_kwargs), out)
        return out if changed is None else changed

    try:
        for key, hook in [*hooks.forward_pre.items()]:
            if key in hooks.with_kwargs:
                args, kwargs = hook(module, args, kwargs) or (args, kwargs)
            elif (changed := hook(module, args)) is not None:
                args = changed if isinstance(changed, tuple) else (changed,)
        backward = _BackwardCall(module) if hooks.backward or hooks.backward_pre else None
        args = backward.tap_inputs(args) if backward else args
        out = module.forward(*args, **kwargs)
        for key, hook in [*hooks.forward.items()]:
            out = after(key, hook)
    except Exception:
        for key, hook in [*hooks.forward.items()]:
            if key in hooks.always_call - called:
                after(key, hook)
        raise
    return backward.tap_outputs(out) if backward else out
