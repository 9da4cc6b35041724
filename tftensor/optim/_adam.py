"""Adam and its variants, which average both the gradient and its size."""

from __future__ import annotations

import math

from .._native.formulas import Term
from .._ops.creation import tensor
from ..dtypes import float32
from ._elementwise import ElementwiseOptimizer, Plan, Terms
from ._optimizer import Group, Params, State


def _decays(group: Group) -> tuple[float, float, float, float]:
    """Each beta, and the share that it leaves to the gradient."""
    beta1, beta2 = map(float, group["betas"])
    return beta1, 1 - beta1, beta2, 1 - beta2


def _corrections(group: Group, step: int) -> tuple[float, float]:
    """What the mean and the root mean square lack, as a factor, for having started at zero."""
    beta1, beta2 = map(float, group["betas"])
    return 1 - beta1**step, math.sqrt(1 - beta2**step)


def _moments(gradient: Term, averages: Terms, numbers: Terms) -> tuple[Term, Term]:
    beta1, share1, beta2, share2 = numbers[:4]
    mean = gradient * share1 + beta1 * averages[0]
    return mean, gradient * share2 * gradient + beta2 * averages[1]


class _WithBetas(ElementwiseOptimizer):
    _averages = ("exp_avg", "exp_avg_sq")

    def _check(self, group: Group) -> None:
        super()._check(group)
        if len(group["betas"]) != 2 or not all(0 <= beta < 1 for beta in group["betas"]):
            raise ValueError(f"{self._name}: needs two betas in [0, 1), not {group['betas']}")


class Adam(_WithBetas):
    """Adam. Weight decay is added to the gradient, unless it is decoupled as in `AdamW`.

    With `amsgrad` it divides by the largest mean square so far. `maximize` makes it ascend.
    """

    _optional_averages = (("max_exp_avg_sq", "amsgrad"),)

    def __init__(
        self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8, weight_decay: float = 0, amsgrad: bool = False, *,
        foreach: bool | None = None, maximize: bool = False, capturable: bool = False,
        differentiable: bool = False, fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, {
            "lr": lr, "betas": tuple(betas), "eps": eps, "weight_decay": weight_decay,
            "amsgrad": amsgrad, "maximize": maximize, "foreach": foreach, "capturable": capturable,
            "differentiable": differentiable, "fused": fused,
            "decoupled_weight_decay": decoupled_weight_decay,
        })  # fmt: skip

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        # The corrections go into two of the numbers, which spares a step for every element.
        first, second = _corrections(group, step)
        eps, rate = float(group["eps"]) * second, float(group["lr"]) * second / first
        return (*_decays(group), eps, rate), ()

    @staticmethod
    def _rule(gradient: Term, averages: Terms, numbers: Terms) -> Terms:
        eps, rate = numbers[4:]
        mean, square = _moments(gradient, averages, numbers)
        squares = [square, *(square.apply("maximum", peak) for peak in averages[2:])]
        denominator = squares[-1].apply("sqrt") + eps
        return [rate * mean / denominator, mean, *squares]


class AdamW(Adam):
    """Adam with decoupled weight decay: each step first shrinks the parameter."""

    _decouples_decay = True

    def __init__(
        self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8, weight_decay: float = 1e-2, amsgrad: bool = False, *,
        maximize: bool = False, foreach: bool | None = None, capturable: bool = False,
        differentiable: bool = False, fused: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr, betas, eps, weight_decay, amsgrad, foreach=foreach, maximize=maximize,
            capturable=capturable, differentiable=differentiable, fused=fused,
            decoupled_weight_decay=True,
        )  # fmt: skip


class Adamax(_WithBetas):
    """Adam that divides by a decaying maximum of the gradient's magnitude."""

    _averages = ("exp_avg", "exp_inf")

    def __init__(
        self, params: Params, lr: float = 2e-3, betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8, weight_decay: float = 0, foreach: bool | None = None, *,
        maximize: bool = False, differentiable: bool = False, capturable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, {
            "lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable, "capturable": capturable,
        })  # fmt: skip

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        rate = float(group["lr"]) / _corrections(group, step)[0]
        return (*_decays(group)[:3], float(group["eps"]), rate), ()

    @staticmethod
    def _rule(gradient: Term, averages: Terms, numbers: Terms) -> Terms:
        beta1, share1, beta2, eps, rate = numbers
        mean = gradient * share1 + beta1 * averages[0]
        peak = (beta2 * averages[1]).apply("maximum", gradient.apply("abs") + eps)
        return [rate * mean / peak, mean, peak]


class NAdam(_WithBetas):
    """Adam with Nesterov's momentum, which grows at the pace `momentum_decay`."""

    _scalars = ("step", "mu_product")

    def __init__(
        self, params: Params, lr: float = 2e-3, betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8, weight_decay: float = 0, momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False, *, foreach: bool | None = None,
        maximize: bool = False, capturable: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, {
            "lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay,
            "momentum_decay": momentum_decay, "decoupled_weight_decay": decoupled_weight_decay,
            "maximize": maximize, "foreach": foreach, "capturable": capturable,
            "differentiable": differentiable,
        })  # fmt: skip

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._check_not_negative(group, "momentum_decay")

    @staticmethod
    def _momentum(group: Group, step: int) -> float:
        pace: float = group["momentum_decay"]
        return float(group["betas"][0]) * (1 - math.pow(0.96, step * pace) / 2)

    def _count_step(self, group: Group, step: int, state: State) -> None:
        super()._count_step(group, step, state)
        if "mu_product" not in state:
            state["mu_product"] = self._own(tensor(1, float32))
        state["mu_product"].mul_(self._momentum(group, step))

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        decays, second = _decays(group), _corrections(group, step)[1]
        now, ahead = self._momentum(group, step), self._momentum(group, step + 1)
        so_far = state["mu_product"] if "mu_product" in state else tensor(1, float32)
        product, rate = float(so_far * now), float(group["lr"]) * second
        rates = rate * (1 - now) / (1 - product), rate * ahead / (1 - product * ahead)
        return (*decays, float(group["eps"]) * second, *rates), ()

    @staticmethod
    def _rule(gradient: Term, averages: Terms, numbers: Terms) -> Terms:
        eps, gradient_rate, mean_rate = numbers[4:]
        mean, square = _moments(gradient, averages, numbers)
        change = (gradient_rate * gradient + mean_rate * mean) / (square.apply("sqrt") + eps)
        return [change, mean, square]


class RAdam(_WithBetas):
    """Adam that trusts its mean square only as far as the number of steps warrants."""

    def __init__(
        self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8, weight_decay: float = 0, decoupled_weight_decay: bool = False, *,
        foreach: bool | None = None, maximize: bool = False, capturable: bool = False,
        differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, {
            "lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay,
            "maximize": maximize, "foreach": foreach, "capturable": capturable,
            "decoupled_weight_decay": decoupled_weight_decay, "differentiable": differentiable,
        })  # fmt: skip

    def _plan(self, group: Group, step: int, state: State) -> Plan:
        decays, (first, second) = _decays(group), _corrections(group, step)
        beta2, rate = decays[2], float(group["lr"]) / first
        longest = 2 / (1 - beta2) - 1  # in effect, the mean square is of this many gradients
        length = longest - 2 * step * beta2**step / (1 - beta2**step)
        if length > 5:
            trust, most = ((n - 4) * (n - 2) / n for n in (length, longest))
            rate *= second * math.sqrt(trust / most)
        return (*decays, float(group["eps"]), rate), (length > 5,)

    @staticmethod
    def _rule(gradient: Term, averages: Terms, numbers: Terms, adapts: bool) -> Terms:
        eps, rate = numbers[4:]
        mean, square = _moments(gradient, averages, numbers)
        return [rate * mean / (square.apply("sqrt") + eps) if adapts else rate * mean, mean, square]
