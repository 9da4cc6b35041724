"""Optimisers that divide the gradient by its accumulated size."""

from __future__ import annotations

from .._native.formulas import Term
from .._tensor import Tensor
from ._elementwise import ElementwiseOptimizer, Plan, Terms
from ._optimizer import Group, Params, State


class RMSprop(ElementwiseOptimizer):
    """Divides by a running root mean square, or with `centered` by a standard deviation."""

    _averages = ("square_avg",)
    _optional_averages = (("momentum_buffer", "momentum"), ("grad_avg", "centered"))

    def __init__(
        self, params: Params, lr: float = 1e-2, alpha: float = 0.99, eps: float = 1e-8,
        weight_decay: float = 0, momentum: float = 0, centered: bool = False,
        capturable: bool = False, foreach: bool | None = None, maximize: bool = False,
        differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, {
            "lr": lr, "momentum": momentum, "alpha": alpha, "eps": eps, "centered": centered,
            "weight_decay": weight_decay, "capturable": capturable, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable,
        })  # fmt: skip

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._check_not_negative(group, "alpha")

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        lr, alpha, eps, momentum = (float(group[key]) for key in ("lr", "alpha", "eps", "momentum"))
        return (lr, alpha, 1 - alpha, eps, momentum), (momentum != 0, bool(group["centered"]))

    @staticmethod
    def _rule(
        gradient: Term, averages: Terms, numbers: Terms, has_momentum: bool, centered: bool
    ) -> Terms:
        lr, alpha, share, eps, momentum = numbers
        square = gradient * share * gradient + alpha * averages[0]
        means = [gradient * share + alpha * averages[-1]] if centered else []
        spread = square - means[0] * means[0] if centered else square
        scaled = gradient / (spread.apply("sqrt") + eps)
        if not has_momentum:
            return [lr * scaled, square, *means]
        velocity = scaled + momentum * averages[1]
        return [lr * velocity, square, velocity, *means]


class Adagrad(ElementwiseOptimizer):
    """Divides by the root of the sum of all squared gradients so far."""

    _averages = ("sum",)

    def __init__(
        self, params: Params, lr: float = 1e-2, lr_decay: float = 0, weight_decay: float = 0,
        initial_accumulator_value: float = 0, eps: float = 1e-10, foreach: bool | None = None, *,
        maximize: bool = False, differentiable: bool = False, fused: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(params, {
            "lr": lr, "lr_decay": lr_decay, "eps": eps, "weight_decay": weight_decay,
            "initial_accumulator_value": initial_accumulator_value, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable, "fused": fused,
        })  # fmt: skip
        for parameter in self._parameters():  # PyTorch's expects them in every checkpoint
            self._record_steps(self.state[parameter], 0)
            self.state[parameter]["sum"] = self._new_average(parameter)

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._check_not_negative(group, "lr_decay", "initial_accumulator_value")

    def _new_average(self, parameter: Tensor) -> Tensor:
        return super()._new_average(parameter).fill_(self.defaults["initial_accumulator_value"])

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        return (float(group["lr"]) / (1 + (step - 1) * group["lr_decay"]), float(group["eps"])), ()

    @staticmethod
    def _rule(gradient: Term, averages: Terms, numbers: Terms) -> Terms:
        rate, eps = numbers
        total = gradient * gradient + averages[0]
        return [rate * gradient / (total.apply("sqrt") + eps), total]


class Adadelta(ElementwiseOptimizer):
    """Scales by the ratio of two running root mean squares: of the changes and the gradients."""

    _averages = ("square_avg", "acc_delta")

    def __init__(
        self, params: Params, lr: float = 1.0, rho: float = 0.9, eps: float = 1e-6,
        weight_decay: float = 0, foreach: bool | None = None, *, capturable: bool = False,
        maximize: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, {
            "lr": lr, "rho": rho, "eps": eps, "weight_decay": weight_decay, "maximize": maximize,
            "capturable": capturable, "foreach": foreach, "differentiable": differentiable,
        })  # fmt: skip

    def _check(self, group: Group) -> None:
        super()._check(group)
        if not 0 <= group["rho"] <= 1:
            raise ValueError(f"{self._name}: rho must be from 0 to 1, not {group['rho']}")

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        rho = float(group["rho"])
        return (float(group["lr"]), rho, 1 - rho, float(group["eps"])), ()

    @staticmethod
    def _rule(gradient: Term, averages: Terms, numbers: Terms) -> Terms:
        lr, rho, share, eps = numbers
        square = gradient * share * gradient + rho * averages[0]
        delta = ((averages[1] + eps) / (square + eps)).apply("sqrt") * gradient
        return [lr * delta, square, delta * share * delta + rho * averages[1]]
