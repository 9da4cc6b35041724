"""Optimisers, which take PyTorch's arguments and make its updates.

>>> w = tft.zeros(2, requires_grad=True)
>>> optimizer = tft.optim.SGD([w], lr=0.25)
>>> (w - 1).square().sum().backward()
>>> optimizer.step()
>>> w.tolist()
[0.5, 0.5]
"""

import functools
import math
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._base import is_half
from ._native.formulas import Formula
from ._ops.creation import tensor
from ._tensor import Tensor
from .autograd._modes import call_in_mode
from .autograd._state import clear_gradients
from .dtypes import Dtype, float32

__all__ = ["Adam", "AdamW", "Optimizer", "SGD"]

_Params = Iterable[Tensor] | Iterable[dict[str, Any]]


def _callers_level() -> int:
    """The `stacklevel` at which a warning names the first line outside this module."""
    level = 1
    while sys._getframe(level).f_globals is globals():
        level += 1
    return level


def _state_dtype(dtype: Dtype) -> Dtype:
    """In 16 bits, small squares would vanish and a slow decay would round away."""
    return float32 if is_half(dtype) else dtype


def _new_average(parameter: Tensor) -> Tensor:
    """Zeros, laid out like the parameter."""
    return parameter.detach().astype(_state_dtype(parameter.dtype), copy=True).fill_(0)


class Optimizer:
    """The base of the optimisers. `params` holds tensors, or dicts of "params" and their settings.

    `param_groups` lists such dicts; change a group's "lr" between steps to follow a schedule.
    """

    _averages: tuple[str, ...] = ()  # the names of the tensors that it keeps for each parameter
    _optional_averages: tuple[str, ...] = ()  # and of those that only some settings need

    def __init__(self, params: _Params, defaults: dict[str, Any]) -> None:
        self.defaults = defaults
        self.param_groups: list[dict[str, Any]] = []
        self.state: dict[Tensor, dict[str, Any]] = {}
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

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """A pickle may hold averages in 16 bits, as version 1.0 kept them."""
        vars(self).update(attributes)
        for state in attributes.get("state", {}).values():
            for name in state.keys() & self._averages:
                state[name] = state[name].to(_state_dtype(state[name].dtype))

    def _in_order(self, params: Iterable[Any]) -> list[Any]:
        if isinstance(params, set | frozenset):
            warnings.warn(
                f"{self._name}: a set of parameters has no order, so a state_dict may be loaded "
                "into the wrong ones; give a list",
                stacklevel=_callers_level(),
            )
        return list(params)

    def _parameters(self) -> list[Tensor]:
        return [parameter for group in self.param_groups for parameter in group["params"]]

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Optimise more parameters. Settings that the group lacks are the optimiser's."""
        given = param_group["params"]
        added = [given] if isinstance(given, Tensor) else self._in_order(given)
        for parameter in added:
            if not isinstance(parameter, Tensor):
                raise TypeError(f"{self._name}: needs tensors, not {type(parameter).__name__}")
            if not parameter.is_leaf:
                raise ValueError(f"{self._name}: a tensor that is not a leaf gets no gradient")
        everything = [*self._parameters(), *added]
        if len(set(map(id, everything))) < len(everything):
            raise ValueError(f"{self._name}: a parameter is given twice")
        group = {**self.defaults, **param_group, "params": added}
        self._check(group)
        self.param_groups.append(group)

    def _check(self, group: dict[str, Any]) -> None:
        for setting in ("lr", "momentum", "eps", "weight_decay"):
            if not group.get(setting, 0) >= 0:
                raise ValueError(f"{self._name}: {setting} must be 0 or more, not {group[setting]}")

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Set the `grad` of every parameter to None, or else fill it with zeros."""
        clear_gradients(self._parameters(), set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update each parameter that has a `grad`. It first calls `closure`, and returns that."""
        loss = None if closure is None else call_in_mode(True, closure)
        call_in_mode(False, self._update_all)
        return loss

    def _update_all(self) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                if (gradient := parameter.grad) is not None:
                    self._update(parameter, gradient, self.state.setdefault(parameter, {}), group)

    def _update(
        self, parameter: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        raise NotImplementedError(f"{self._name} must define step")

    def state_dict(self) -> dict[str, Tensor]:
        """A copy of what it has accumulated, as `tftensor.save` takes it, without its settings."""
        return {
            f"{position}.{name}": value.detach().clone()
            if isinstance(value, Tensor)
            else tensor(value)
            for position, parameter in enumerate(self._parameters())
            for name, value in self.state.get(parameter, {}).items()
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Go on from a `state_dict` of the same parameters. If it does not fit, nothing changes."""
        unread, loaded = dict(state_dict), {}
        for position, parameter in enumerate(self._parameters()):
            keys = {name: f"{position}.{name}" for name in ("step", *self._averages)}
            if not all(key in unread for key in keys.values()):
                continue
            for name in self._optional_averages:
                if f"{position}.{name}" in unread:
                    keys[name] = f"{position}.{name}"
            dtype = _state_dtype(parameter.dtype)
            state: dict[str, Any] = {"step": int(unread.pop(keys.pop("step")))}
            for name, key in keys.items():
                state[name] = tensor(unread.pop(key), dtype, parameter.device)
                if state[name].shape != parameter.shape:
                    raise RuntimeError(
                        f"load_state_dict: {key} has shape {state[name].shape}, "
                        f"but its parameter {parameter.shape}"
                    )
            loaded[parameter] = state
        if unread:
            raise RuntimeError(
                f"load_state_dict: {list(unread)} are not {self._name}'s whole state"
            )
        self.state = loaded


@functools.cache
def _sgd_formula(
    maximize: bool, decays: bool, has_momentum: bool, is_first: bool, damps: bool, nesterov: bool
) -> Formula:
    formula = Formula(arrays=2 + has_momentum, numbers=4)
    parameter, gradient, *buffer = formula.arrays
    lr, decay, momentum, undamped = formula.numbers
    stored = {}
    if maximize:
        gradient = -gradient
    if decays:
        gradient = gradient + decay * parameter
    if has_momentum:
        damped = gradient * undamped if damps else gradient
        velocity = gradient if is_first else damped + momentum * buffer[0]
        stored[buffer[0]] = velocity
        gradient = gradient + momentum * velocity if nesterov else velocity
    return formula.stores({parameter: parameter - lr * gradient, **stored})


class SGD(Optimizer):
    """Stochastic gradient descent, with momentum if that is not 0. `maximize` makes it ascend."""

    _averages = ("momentum_buffer",)

    def __init__(
        self,
        params: _Params,
        lr: float = 1e-3,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        settings = {"lr": lr, "momentum": momentum, "dampening": dampening}
        switches = {"nesterov": nesterov, "maximize": maximize}
        super().__init__(params, {**settings, "weight_decay": weight_decay, **switches})

    def _check(self, group: dict[str, Any]) -> None:
        super()._check(group)
        if group["nesterov"] and (not group["momentum"] or group["dampening"]):
            raise ValueError("SGD: nesterov needs a momentum, and no dampening")

    def _update(
        self, parameter: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        decay, momentum = float(group["weight_decay"]), float(group["momentum"])
        arrays = [parameter._handle, gradient._handle]
        if momentum:
            buffer = state["momentum_buffer"] if state else _new_average(parameter)
            arrays.append(buffer._handle)
        maximize, nesterov = bool(group.get("maximize")), bool(group["nesterov"])
        dampening = float(group["dampening"])
        _sgd_formula(maximize, decay != 0, momentum != 0, not state, dampening != 0, nesterov).run(
            arrays, (float(group["lr"]), decay, momentum, 1 - dampening)
        )
        if momentum:
            state.update(step=state.get("step", 0) + 1, momentum_buffer=buffer)


@functools.cache
def _adam_formula(maximize: bool, decays: bool, decoupled: bool, amsgrad: bool) -> Formula:
    formula = Formula(arrays=4 + amsgrad, numbers=7)
    parameter, gradient, mean, mean_square, *peak = formula.arrays
    decay, beta1, share1, beta2, share2, eps, rate = formula.numbers
    if maximize:
        gradient = -gradient
    if decays and not decoupled:
        gradient = gradient + decay * parameter
    stored = {mean: gradient * share1 + beta1 * mean}
    square = stored[mean_square] = gradient * share2 * gradient + beta2 * mean_square
    if amsgrad:
        square = stored[peak[0]] = square.apply("maximum", peak[0])
    denominator = square.apply("sqrt") + eps
    change = rate * stored[mean] / denominator
    start = parameter * decay if decays and decoupled else parameter
    return formula.stores({parameter: start - change, **stored})


class Adam(Optimizer):
    """Adam. Weight decay is added to the gradient, unless it is decoupled as in `AdamW`.

    With `amsgrad` it divides by the largest mean square so far. `maximize` makes it ascend.
    """

    _averages = ("exp_avg", "exp_avg_sq")
    _optional_averages = ("max_exp_avg_sq",)
    _decouples_decay = False  # for a group that does not say

    def __init__(
        self,
        params: _Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        decoupled_weight_decay: bool = False,
    ) -> None:
        settings = {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
        switches = {"amsgrad": amsgrad, "maximize": maximize}
        super().__init__(
            params, {**settings, **switches, "decoupled_weight_decay": decoupled_weight_decay}
        )

    def _check(self, group: dict[str, Any]) -> None:
        super()._check(group)
        if len(group["betas"]) != 2 or not all(0 <= beta < 1 for beta in group["betas"]):
            raise ValueError(f"{self._name}: needs two betas in [0, 1), not {group['betas']}")

    def _update(
        self, parameter: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        lr, decay = float(group["lr"]), float(group["weight_decay"])
        beta1, beta2 = map(float, group["betas"])
        decoupled = bool(group.get("decoupled_weight_decay", self._decouples_decay))
        amsgrad = bool(group.get("amsgrad"))
        if not state:
            state.update(step=0, **{name: _new_average(parameter) for name in self._averages})
        mean, mean_square = state["exp_avg"], state["exp_avg_sq"]
        arrays = [parameter._handle, gradient._handle, mean._handle, mean_square._handle]
        if amsgrad:
            if "max_exp_avg_sq" not in state:
                state["max_exp_avg_sq"] = _new_average(parameter)
            arrays.append(state["max_exp_avg_sq"]._handle)
        # The bias corrections go into two of the numbers, which spares a step for every element.
        step = state["step"] + 1
        first, second = 1 - beta1**step, math.sqrt(1 - beta2**step)
        eps, rate = float(group["eps"]) * second, lr * second / first
        shrinkage = 1 - lr * decay if decoupled else decay
        _adam_formula(bool(group.get("maximize")), decay != 0, decoupled, amsgrad).run(
            arrays, (shrinkage, beta1, 1 - beta1, beta2, 1 - beta2, eps, rate)
        )
        state["step"] = step


class AdamW(Adam):
    """Adam with decoupled weight decay: each step first shrinks the parameter."""

    _decouples_decay = True

    def __init__(
        self,
        params: _Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr, betas, eps, weight_decay, amsgrad,
            maximize=maximize, decoupled_weight_decay=True,
        )  # fmt: skip
