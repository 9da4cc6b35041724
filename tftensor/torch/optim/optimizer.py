"""The base of the optimisers, whose `state_dict` is nested and holds the settings too."""

from __future__ import annotations

import copy
import warnings
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ... import optim
from ..._tensor import Tensor
from ...autograd._state import HookHandle
from ...optim._optimizer import Group, Hook, Params, State, callers_level
from .._missing import missing_names
from .._tensor import as_dialect

ParamsT, StateDict = Params, State


class _RequiredParameter:
    """The default of a setting that every group must give."""

    def __repr__(self) -> str:
        return "<required parameter>"

    def __reduce__(self) -> str:
        return "required"


required = _RequiredParameter()


class Optimizer(optim.Optimizer):
    """The base of the optimisers. Its checkpoints are PyTorch's."""

    def _admitted(self, group: Group, given: Group) -> Group:
        """The caller's own dict becomes the group, and may be changed later."""
        for name, value in group.items():
            if value is required:
                raise ValueError(f"{self._name}: a group lacks the required setting {name}")
        if len(set(map(id, group["params"]))) < len(group["params"]):
            warnings.warn(
                f"{self._name}: a duplicate parameter is updated twice in each step",
                stacklevel=callers_level(),
            )
        given.update(group)
        return given

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> HookHandle:
        """Call `hook(optimizer)` before a `state_dict` is made."""
        return self._add_hook("before saving", hook, prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> HookHandle:
        """Call `hook(optimizer, state_dict)` on each new one. It may return another."""
        return self._add_hook("after saving", hook, prepend)

    def register_load_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> HookHandle:
        """Call `hook(optimizer, state_dict)` before loading. It may return another."""
        return self._add_hook("before loading", hook, prepend)

    def register_load_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> HookHandle:
        """Call `hook(optimizer)` after loading."""
        return self._add_hook("after loading", hook, prepend)

    def _passed_through(self, event: str, state_dict: dict[str, Any]) -> dict[str, Any]:
        for hook in self._hooks_at(event):
            replacement = hook(self, state_dict)
            state_dict = state_dict if replacement is None else replacement
        return state_dict

    def state_dict(self) -> dict[str, Any]:
        """The "state" and "param_groups", with numbers for parameters. The state is no copy."""
        for hook in self._hooks_at("before saving"):
            hook(self)
        numbers = {id(parameter): n for n, parameter in enumerate(self._parameters())}
        state = {
            numbers[id(key)] if isinstance(key, Tensor) else key: value
            for key, value in self.state.items()
        }
        groups = [
            {key: value for key, value in group.items() if key != "params"}
            | {"params": [numbers[id(parameter)] for parameter in group["params"]]}
            for group in self.param_groups
        ]
        return self._passed_through("after saving", {"state": state, "param_groups": groups})

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Go on with copies of that state and those settings. If it fails, nothing changes."""
        saved = self._passed_through("before loading", dict(state_dict))
        groups = copy.deepcopy(saved["param_groups"])
        found, needed = ([len(g["params"]) for g in each] for each in (groups, self.param_groups))
        if found != needed:
            raise ValueError(f"load_state_dict: has groups of sizes {found}, but needs {needed}")
        parameters: dict[Any, Tensor] = {}
        for group, present in zip(groups, self.param_groups, strict=True):
            parameters.update(zip(group["params"], present["params"], strict=True))
            group["params"] = present["params"]
            if "param_names" in present:
                group.setdefault("param_names", present["param_names"])
        state: dict[Any, Any] = defaultdict(dict)
        for key, value in saved["state"].items():
            if key in parameters:
                state[parameters[key]] = self._copied(value, parameters[key], str(key))
            else:
                state[key] = value
        self.__setstate__({"state": state, "param_groups": groups})
        for hook in self._hooks_at("after loading"):
            hook(self)

    def _copied(self, value: Any, parameter: Tensor, key: str) -> Any:
        if isinstance(value, Tensor):
            name = key.rpartition(".")[2]
            return self._restored(name, as_dialect(value.detach().clone()), parameter, key)
        if isinstance(value, dict):
            return {n: self._copied(item, parameter, f"{key}.{n}") for n, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(self._copied(item, parameter, key) for item in value)
        return copy.deepcopy(value)

    def _restored(self, name: str, saved: Tensor, parameter: Tensor, key: str) -> Tensor:
        placed = super()._restored(name, saved, parameter, key)
        return placed if name == "step" else placed.to(parameter.dtype)


__getattr__ = missing_names(__name__)
