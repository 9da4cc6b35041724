"""Stochastic gradient descent."""

from __future__ import annotations

from .._native.formulas import Term
from ._elementwise import ElementwiseOptimizer, Plan, Terms
from ._optimizer import Group, Params, State


class SGD(ElementwiseOptimizer):
    """Stochastic gradient descent, with momentum if that is not 0. `maximize` makes it ascend."""

    _averages = ("momentum_buffer",)

    def __init__(
        self, params: Params, lr: float = 1e-3, momentum: float = 0, dampening: float = 0,
        weight_decay: float = 0, nesterov: bool = False, *, maximize: bool = False,
        foreach: bool | None = None, differentiable: bool = False, fused: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(params, {
            "lr": lr, "momentum": momentum, "dampening": dampening, "weight_decay": weight_decay,
            "nesterov": nesterov, "maximize": maximize, "foreach": foreach,
            "differentiable": differentiable, "fused": fused,
        })  # fmt: skip

    def _check(self, group: Group) -> None:
        super()._check(group)
        if group["nesterov"] and (not group["momentum"] or group["dampening"]):
            raise ValueError("SGD: nesterov needs a momentum, and no dampening")

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        dampening = float(group["dampening"])
        numbers = float(group["lr"]), float(group["momentum"]), 1 - dampening
        return numbers, (step == 1, dampening != 0, bool(group["nesterov"]))

    @staticmethod
    def _rule(
        gradient: Term, averages: Terms, numbers: Terms, is_first: bool, damps: bool, nesterov: bool
    ) -> Terms:
        lr, momentum, undamped = numbers
        if not averages:
            return [lr * gradient]
        damped = gradient * undamped if damps else gradient
        velocity = gradient if is_first else damped + momentum * averages[0]
        return [lr * (gradient + momentum * velocity if nesterov else velocity), velocity]

    def _keeps_state(self, group: Group) -> bool:
        return bool(group["momentum"])
