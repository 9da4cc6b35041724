"""The base of the optimisers: groups of parameters, their state, and hooks."""

from __future__ import annotations

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MethodType
from typing import Any

from .._ops.creation import tensor
from .._tensor import Tensor
from ..autograd._modes import call_in_mode
from ..autograd._state import HookHandle, clear_gradients

Group = dict[str, Any]
State = dict[str, Any]
Params = Iterable[Tensor] | Iterable[tuple[str, Tensor]] | Iterable[Group]
Hook = Callable[..., Any]

_NEVER_NEGATIVE = ("lr", "momentum", "eps", "weight_decay")


def callers_level() -> int:
    """The `stacklevel` at which a warning names the first line outside the package."""
    level = 1
    while sys._getframe(level).f_globals.get("__name__", "").startswith("tftensor."):
        level += 1
    return level


def _flattened(key: str, value: Any) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _flattened(f"{key}.{position}", item)
    elif isinstance(value, Tensor):
        yield key, value.detach().clone()
    elif value is not None:
        yield key, tensor(value, "float64" if isinstance(value, float) else None)


def _step_with_hooks(optimizer: Optimizer, *args: Any, **kwargs: Any) -> Any:
    arguments: tuple[Any, ...] = optimizer, *args
    for hook in optimizer._hooks_at("before step"):
        arguments, kwargs = hook(optimizer, arguments, kwargs) or (arguments, kwargs)
    loss = type(optimizer).step(*arguments, **kwargs)
    for hook in optimizer._hooks_at("after step"):
        hook(optimizer, arguments, kwargs)
    return loss


class Optimizer:
    """The base of the optimisers. `params` holds tensors, or dicts of "params" and their settings.

    `param_groups` lists such dicts; change a group's "lr" between steps to follow a schedule.
    A subclass defines `step`, and keeps what it accumulates in the dict `state[parameter]`.
    """

    def __init__(self, params: Params, defaults: dict[str, Any]) -> None:
        self.defaults = defaults
        self.param_groups: list[Group] = []
        self.state: dict[Tensor, State] = defaultdict(dict)
        if isinstance(params, Tensor):
            raise TypeError(f"{self._name}: needs an iterable of tensors, not one tensor")
        given = self._in_order(params)
        if not given:
            raise ValueError(f"{self._name}: there are no parameters")
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    @property
    def _name(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        groups = [
            f"Parameter Group {position}\n"
            + "".join(f"    {key}: {group[key]}\n" for key in sorted(group) if key != "params")
            for position, group in enumerate(self.param_groups)
        ]
        return self._name + " (\n" + "\n".join(groups) + ")"

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no hooks."""
        return {name: value for name, value in vars(self).items() if name not in ("_hooks", "step")}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        if type(attributes.get("state")) is dict:  # as version 1.0 kept it
            self.state = defaultdict(dict, self.state)

    def _in_order(self, params: Iterable[Any]) -> list[Any]:
        if isinstance(params, set | frozenset):
            warnings.warn(
                f"{self._name}: a set of parameters has no order, so a state_dict may be loaded "
                "into the wrong ones; give a list",
                stacklevel=callers_level(),
            )
        return list(params)

    def _parameters(self) -> list[Tensor]:
        return [parameter for group in self.param_groups for parameter in group["params"]]

    def add_param_group(self, param_group: Group) -> None:
        """Optimise more parameters. Settings that the group lacks are the optimiser's."""
        if not isinstance(param_group, dict):
            raise TypeError(f"{self._name}: a group is a dict, not {type(param_group).__name__}")
        given = param_group["params"]
        added = [given] if isinstance(given, Tensor) else self._in_order(given)
        group = {**param_group, "params": added}
        if added and all(isinstance(item, tuple) and isinstance(item[0], str) for item in added):
            group["param_names"], group["params"] = map(list, zip(*added, strict=True))
        for parameter in group["params"]:
            if not isinstance(parameter, Tensor):
                raise TypeError(f"{self._name}: needs tensors, not {type(parameter).__name__}")
            if not parameter.is_leaf:
                raise ValueError(f"{self._name}: a tensor that is not a leaf gets no gradient")
        if not set(map(id, group["params"])).isdisjoint(map(id, self._parameters())):
            raise ValueError(f"{self._name}: a parameter is given twice, in two groups")
        for name, default in self.defaults.items():
            group.setdefault(name, default)
        self._check(group)
        self.param_groups.append(self._admitted(group, param_group))

    def _admitted(self, group: Group, given: Group) -> Group:
        """The dict to keep for a group, which was completed from the given one."""
        if len(set(map(id, group["params"]))) < len(group["params"]):
            raise ValueError(f"{self._name}: a parameter is given twice")
        return group

    def _check(self, group: Group) -> None:
        self._check_not_negative(group, *_NEVER_NEGATIVE)

    def _check_not_negative(self, group: Group, *settings: str) -> None:
        for setting in settings:
            value = group.get(setting)  # a subclass may give it another meaning, such as None
            if hasattr(value, "__float__") and not group[setting] >= 0:
                raise ValueError(f"{self._name}: {setting} must be 0 or more, not {value}")

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Set the `grad` of every parameter to None, or else fill it with zeros."""
        for group in self.param_groups:
            clear_gradients(group["params"], set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update each parameter that has a `grad`. It first calls `closure`, and returns that."""
        loss = None if closure is None else call_in_mode(True, closure)
        for group in self.param_groups:
            self._update(group)
        return loss

    def _update(self, group: Group) -> None:
        raise NotImplementedError(f"{self._name} must define step")

    def _hooks_at(self, event: str) -> list[Hook]:
        return list(vars(self).get("_hooks", {}).get(event, {}).values())

    def _add_hook(self, event: str, hook: Hook, prepend: bool = False) -> HookHandle:
        hooks, key = vars(self).setdefault("_hooks", {}).setdefault(event, {}), object()
        later = list(hooks) if prepend else []
        hooks[key] = hook
        for other in later:
            hooks[other] = hooks.pop(other)
        if event.endswith("step"):  # this reaches a subclass's step, and costs nothing until now
            vars(self).setdefault("step", MethodType(_step_with_hooks, self))
        return HookHandle(hooks, key)

    def register_step_pre_hook(self, hook: Hook) -> HookHandle:
        """Call `hook(optimizer, args, kwargs)` before each step. It may return other arguments."""
        return self._add_hook("before step", hook)

    def register_step_post_hook(self, hook: Hook) -> HookHandle:
        """Call `hook(optimizer, args, kwargs)` after each step."""
        return self._add_hook("after step", hook)

    def state_dict(self) -> dict[str, Any]:
        """A copy of what it has accumulated, as `tftensor.save` takes it, without its settings."""
        return dict(
            entry
            for position, parameter in enumerate(self._parameters())
            for name, value in self.state.get(parameter, {}).items()
            for entry in _flattened(f"{position}.{name}", value)
        )

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Go on from a `state_dict` of the same parameters. If it does not fit, nothing changes."""
        parameters = {str(position): each for position, each in enumerate(self._parameters())}
        entries: dict[str, State] = defaultdict(dict)
        for key, value in state_dict.items():
            position, _, name = key.partition(".")
            entries[position][name] = value
        misfits = [
            f"{position}.{name}"
            for position, saved in entries.items()
            if position not in parameters or not self._is_whole(saved)
            for name in saved
        ]
        if misfits:
            raise RuntimeError(f"load_state_dict: {misfits} are not {self._name}'s whole state")
        loaded: dict[Tensor, State] = defaultdict(dict)
        for position, saved in entries.items():
            parameter = parameters[position]
            for name, value in saved.items():
                restored = self._restored(name, tensor(value), parameter, f"{position}.{name}")
                loaded[parameter][name] = int(restored) if name == "step" else restored
            _gather_lists(loaded[parameter])
        self.state = loaded

    def _is_whole(self, saved: State) -> bool:
        return True

    def _restored(self, name: str, saved: Tensor, parameter: Tensor, key: str) -> Tensor:
        """A saved tensor, as this parameter's state holds it. Errors call it by the key."""
        return saved if name == "step" else saved.to(parameter.device)


def _gather_lists(state: State) -> None:
    """Undoes the flattening of lists, whose items are named as in "history.0"."""
    items = [(*key.rpartition("."), key) for key in state]
    items = [item for item in items if item[0] and item[2].isdigit()]
    for name, _, _, key in sorted(items, key=lambda item: int(item[2])):
        state.setdefault(name, []).append(state.pop(key))
