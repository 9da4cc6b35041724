"""Optimisers, which take PyTorch's arguments and make its updates.

>>> w = tft.zeros(2, requires_grad=True)
>>> optimizer = tft.optim.SGD([w], lr=0.25)
>>> (w - 1).square().sum().backward()
>>> optimizer.step()
>>> w.tolist()
[0.5, 0.5]
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._functions.creation import asarray, tensor
from ._gradients.modes import enable_grad, no_grad
from ._tensor.dispatch import apply_into
from ._tensor.gradients import clear_gradients
from ._tensor.tensor import Tensor

__all__ = ["Adam", "AdamW", "Optimizer", "SGD"]

_Params = Iterable[Tensor] | Iterable[dict[str, Any]]


def _decay_and_add(average: Tensor, decay: float, term: Tensor) -> None:
    """average = decay * average + term, in one pass that also computes the term."""
    apply_into(average, "add_scaled", term, average, decay)


class Optimizer:
    """The base of the optimisers. `params` holds tensors, or dicts of "params" and their settings.

    `param_groups` lists such dicts; change a group's "lr" between steps to follow a schedule.
    """

    _averages: tuple[str, ...] = ()  # the names of the tensors that it keeps for each parameter

    def __init__(self, params: _Params, defaults: dict[str, Any]) -> None:
        self.defaults = defaults
        self.param_groups: list[dict[str, Any]] = []
        self.state: dict[Tensor, dict[str, Any]] = {}
        if isinstance(params, Tensor):
            raise TypeError(f"{self._name}: needs an iterable of tensors, not one tensor")
        given: list[Any] = list(params)
        if not given:
            raise ValueError(f"{self._name}: there are no parameters")
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _parameters(self) -> list[Tensor]:
        return [parameter for group in self.param_groups for parameter in group["params"]]

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Optimise more parameters. Settings that the group lacks are the optimiser's."""
        given = param_group["params"]
        added = [given] if isinstance(given, Tensor) else list(given)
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
        loss = None if closure is None else enable_grad()(closure)()
        with no_grad():
            for group in self.param_groups:
                for parameter in group["params"]:
                    if (gradient := parameter.grad) is not None:
                        self._update(
                            parameter, gradient, self.state.setdefault(parameter, {}), group
                        )
        return loss

    def _update(
        self, parameter: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        raise NotImplementedError(f"{self._name} must define step")

    def state_dict(self) -> dict[str, Tensor]:
        """What it has accumulated, as `tftensor.save` takes it. The settings are not part of it."""
        return {
            f"{position}.{name}": asarray(value)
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
            state: dict[str, Any] = {"step": int(unread.pop(keys.pop("step")))}
            for name, key in keys.items():
                state[name] = tensor(unread.pop(key), parameter.dtype, parameter.device)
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


class SGD(Optimizer):
    """Stochastic gradient descent, with momentum if that is not 0."""

    _averages = ("momentum_buffer",)

    def __init__(
        self,
        params: _Params,
        lr: float = 1e-3,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        settings = {"lr": lr, "momentum": momentum, "dampening": dampening}
        super().__init__(params, {**settings, "weight_decay": weight_decay, "nesterov": nesterov})

    def _check(self, group: dict[str, Any]) -> None:
        super()._check(group)
        if group["nesterov"] and (not group["momentum"] or group["dampening"]):
            raise ValueError("SGD: nesterov needs a momentum, and no dampening")

    def _update(
        self, parameter: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        if group["weight_decay"]:
            gradient = gradient.add(parameter, alpha=group["weight_decay"])
        if momentum := group["momentum"]:
            if state:
                damped = (
                    gradient * float(1 - group["dampening"]) if group["dampening"] else gradient
                )
                _decay_and_add(state["momentum_buffer"], float(momentum), damped)
                state["step"] += 1
            else:
                state.update(step=1, momentum_buffer=gradient.clone().eval())
            velocity = state["momentum_buffer"]
            gradient = gradient.add(velocity, alpha=momentum) if group["nesterov"] else velocity
        parameter.sub_(gradient, alpha=group["lr"])


class Adam(Optimizer):
    """Adam. Weight decay is added to the gradient."""

    _averages = ("exp_avg", "exp_avg_sq")
    _decouples_decay = False

    def __init__(
        self,
        params: _Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(
            params, {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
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
        if not state:
            state.update(step=0, **{name: gradient.clone().fill_(0) for name in self._averages})
        if decay and self._decouples_decay:
            parameter.mul_(1 - lr * decay)
        elif decay:
            gradient = gradient.add(parameter, alpha=decay)
        state["step"] += 1
        mean, mean_square = state["exp_avg"], state["exp_avg_sq"]
        _decay_and_add(mean, beta1, gradient * (1 - beta1))
        _decay_and_add(mean_square, beta2, gradient * (1 - beta2) * gradient)
        # The bias corrections go into the two scalars, which spares a step for every element.
        first, second = 1 - beta1 ** state["step"], math.sqrt(1 - beta2 ** state["step"])
        spread = mean_square.sqrt() + float(group["eps"]) * second
        parameter.addcdiv_(mean, spread, value=-lr * second / first)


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
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)
