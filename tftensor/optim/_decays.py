"""Schedules that scale the rate by a function of the epoch."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ._optimizer import Optimizer
from ._scheduler import LRScheduler, attributes_of

_Factors = Callable[[int], float] | Sequence[Callable[[int], float]]


class _ByFunctions(LRScheduler):
    def __init__(self, optimizer: Optimizer, lr_lambda: _Factors, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        self.lr_lambdas = self._for_each_group("lr_lambda", lr_lambda)
        if not all(map(callable, self.lr_lambdas)):
            raise TypeError(f"{self._name}: lr_lambda must be a function, or a list of them")
        super().__init__(optimizer, last_epoch)

    def _scaled(self, rates: list[float]) -> list[float]:
        return [rate * f(self.last_epoch) for rate, f in zip(rates, self.lr_lambdas, strict=True)]

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "lr_lambdas": list(map(attributes_of, self.lr_lambdas))}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        for function, attributes in zip(self.lr_lambdas, state_dict["lr_lambdas"], strict=True):
            if attributes:
                vars(function).update(attributes)
        super().load_state_dict({**state_dict, "lr_lambdas": self.lr_lambdas})


class LambdaLR(_ByFunctions):
    """The first rate times `lr_lambda(epoch)`. A list gives each group its own function."""

    def get_lr(self) -> list[float]:
        return self._scaled(self.base_lrs)


class MultiplicativeLR(_ByFunctions):
    """The last rate times `lr_lambda(epoch)`. A list gives each group its own function."""

    def get_lr(self) -> list[float]:
        return self._present_rates() if self._is_initial else self._scaled(self._present_rates())


class _ByFactor(LRScheduler):
    """A step scales the present rates, and so keeps what other code has done to them."""

    def _factor_of_step(self, epoch: int) -> float:
        raise NotImplementedError

    def _factor_since_start(self, epoch: int) -> float:
        raise NotImplementedError

    def get_lr(self) -> list[float]:
        factor = self._factor_of_step(self.last_epoch)
        return [rate * factor for rate in self._present_rates()]

    def _get_closed_form_lr(self) -> list[float]:
        return [rate * self._factor_since_start(self.last_epoch) for rate in self.base_lrs]


class StepLR(_ByFactor):
    """Multiplies by `gamma` every `step_size` epochs."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _factor_of_step(self, epoch: int) -> float:
        return self.gamma if epoch and epoch % self.step_size == 0 else 1

    def _factor_since_start(self, epoch: int) -> float:
        return self.gamma ** (epoch // self.step_size)


class MultiStepLR(_ByFactor):
    """Multiplies by `gamma` at each of the `milestones`."""

    def __init__(
        self, optimizer: Optimizer, milestones: Iterable[int], gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:  # fmt: skip
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _factor_of_step(self, epoch: int) -> float:
        return self.gamma ** self.milestones[epoch] if epoch in self.milestones else 1

    def _factor_since_start(self, epoch: int) -> float:
        return self.gamma ** sum(times for at, times in self.milestones.items() if at <= epoch)


class ConstantLR(_ByFactor):
    """Scales the rate by `factor` for the first `total_iters` epochs."""

    def __init__(
        self, optimizer: Optimizer, factor: float = 1 / 3, total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:  # fmt: skip
        self._require(0 <= factor <= 1, f"factor must be from 0 to 1, not {factor}")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor_of_step(self, epoch: int) -> float:
        if epoch == 0:
            return self.factor
        return 1 / self.factor if epoch == self.total_iters else 1

    def _factor_since_start(self, epoch: int) -> float:
        return self.factor if epoch < self.total_iters else 1.0


class LinearLR(_ByFactor):
    """Scales by a factor that goes from `start_factor` to `end_factor` in `total_iters` epochs."""

    def __init__(
        self, optimizer: Optimizer, start_factor: float = 1 / 3, end_factor: float = 1.0,
        total_iters: int = 5, last_epoch: int = -1,
    ) -> None:  # fmt: skip
        self._require(0 < start_factor <= 1, f"start_factor must be in (0, 1], not {start_factor}")
        self._require(0 <= end_factor <= 1, f"end_factor must be from 0 to 1, not {end_factor}")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor_of_step(self, epoch: int) -> float:
        if epoch == 0:
            return self.start_factor
        if self._is_initial or epoch > self.total_iters:
            return 1
        rise = self.end_factor - self.start_factor
        return 1 + rise / (self.total_iters * self.start_factor + (epoch - 1) * rise)

    def _factor_since_start(self, epoch: int) -> float:
        rise = self.end_factor - self.start_factor
        return self.start_factor + rise * min(epoch, self.total_iters) / self.total_iters


class ExponentialLR(_ByFactor):
    """Multiplies by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor_of_step(self, epoch: int) -> float:
        return 1 if self._is_initial else self.gamma

    def _factor_since_start(self, epoch: int) -> float:
        return self.gamma**epoch


class PolynomialLR(_ByFactor):
    """Falls to 0 in `total_iters` epochs, as a `power` of the time that is left."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _share_left(self, epoch: int) -> float:
        return 1 - min(epoch, self.total_iters) / self.total_iters

    def _factor_of_step(self, epoch: int) -> float:
        if self._is_initial or epoch > self.total_iters:
            return 1
        return math.pow(self._share_left(epoch) / self._share_left(epoch - 1), self.power)

    def _factor_since_start(self, epoch: int) -> float:
        return math.pow(self._share_left(epoch), self.power)


def cosine_fall(elapsed: float, length: float) -> float:
    """From 1 at the start to 0 at the end."""
    return (1 + math.cos(math.pi * elapsed / length)) / 2


class CosineAnnealingLR(LRScheduler):
    """Falls to `eta_min` in `T_max` epochs, along half a cosine."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        rates, epoch, floor = self._present_rates(), self.last_epoch, self.eta_min
        if self._is_initial:
            return rates
        if self._step_count == 1 and epoch > 0:  # it has taken over from another scheduler
            return self._get_closed_form_lr()
        if (epoch - 1) % (2 * self.T_max) == self.T_max:  # no factor leads up from the floor
            rise = 1 - cosine_fall(1, self.T_max)
            return [r + (base - floor) * rise for r, base in zip(rates, self.base_lrs, strict=True)]
        factor = cosine_fall(epoch, self.T_max) / cosine_fall(epoch - 1, self.T_max)
        return [floor + (rate - floor) * factor for rate in rates]

    def _get_closed_form_lr(self) -> list[float]:
        height = cosine_fall(self.last_epoch, self.T_max)
        return [self.eta_min + (rate - self.eta_min) * height for rate in self.base_lrs]
