"""Schedules whose rate rises as well as falls."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._decays import cosine_fall
from ._optimizer import Group, Optimizer
from ._recorded import replayed
from ._scheduler import LRScheduler, attributes_of

_PerGroup = float | Sequence[float]


class CosineAnnealingWarmRestarts(LRScheduler):
    """Falls along half a cosine for `T_0` epochs, then restarts, for `T_mult` times as long."""

    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:  # fmt: skip
        for name, value in (("T_0", T_0), ("T_mult", T_mult)):
            is_count = isinstance(value, int) and value > 0
            self._require(is_count, f"{name} must be a positive integer, not {value}")
        self.T_0, self.T_i, self.T_mult, self.eta_min = T_0, T_0, T_mult, eta_min
        self.T_cur: float = last_epoch
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        height = cosine_fall(self.T_cur, self.T_i)
        return [self.eta_min + (rate - self.eta_min) * height for rate in self.base_lrs]

    @replayed
    def step(self, epoch: float | None = None) -> None:
        """Set the rates of the next epoch, or of the given one, which may have a fraction."""
        if epoch is None:
            epoch, self.T_cur = self.last_epoch + 1, self.T_cur + 1
            if self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur % self.T_i, self.T_i * self.T_mult
        else:
            self._require(epoch >= 0, f"the epoch must be 0 or more, not {epoch}")
            self.T_cur, self.T_i = epoch % self.T_0 if self.T_mult == 1 else epoch, self.T_0
            while self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        self._update_lr(math.floor(epoch))


class _CyclesMomentum(LRScheduler):
    """The momentum, or else the first beta, falls while the rate rises."""

    def _start_momentum(self, base: _PerGroup, peak: _PerGroup, is_new: bool) -> list[list[float]]:
        settings = self.optimizer.defaults
        has_momentum = "momentum" in settings or "betas" in settings
        self._require(has_momentum, "cycle_momentum needs an optimiser with momentum or betas")
        self.use_beta1 = "betas" in settings
        bases = self._for_each_group("base_momentum", base)
        peaks = self._for_each_group("max_momentum", peak)
        if is_new:
            for group, low, high in zip(self.optimizer.param_groups, bases, peaks, strict=True):
                group.update(max_momentum=high, base_momentum=low)
        return [bases, peaks]

    def _set_momentum(self, group: Group, momentum: float) -> None:
        if self.use_beta1:
            group["betas"] = (momentum, *group["betas"][1:])
        else:
            group["momentum"] = momentum


class CyclicLR(_CyclesMomentum):
    """Goes from `base_lr` to `max_lr` and back, in straight lines, again and again.

    The mode "triangular2" halves the height in each cycle, and "exp_range" multiplies it by `gamma`
    in each step. Or `scale_fn` gives it, from the "cycle" or the "iterations" (`scale_mode`).
    """

    def __init__(
        self, optimizer: Optimizer, base_lr: _PerGroup, max_lr: _PerGroup, step_size_up: int = 2000,
        step_size_down: int | None = None, mode: str = "triangular", gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None, scale_mode: str = "cycle",
        cycle_momentum: bool = True, base_momentum: _PerGroup = 0.8, max_momentum: _PerGroup = 0.9,
        last_epoch: int = -1,
    ) -> None:  # fmt: skip
        self._attach(optimizer)
        if scale_fn is None:
            self._require(mode in ("triangular", "triangular2", "exp_range"), f"no mode {mode!r}")
            scale_mode = "iterations" if mode == "exp_range" else "cycle"
        bases = self._for_each_group("base_lr", base_lr)
        self.max_lrs = self._for_each_group("max_lr", max_lr)
        down = step_size_up if step_size_down is None else step_size_down
        self.total_size = float(step_size_up + down)
        self.step_ratio = step_size_up / self.total_size
        self.mode, self.gamma, self.scale_mode = mode, gamma, scale_mode
        self._scale_fn_custom, self.cycle_momentum = scale_fn, cycle_momentum
        if cycle_momentum:
            bounds = self._start_momentum(base_momentum, max_momentum, last_epoch == -1)
            self.base_momentums, self.max_momentums = bounds
        if last_epoch == -1:
            self._set_rates(bases)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = bases

    def scale_fn(self, x: float) -> float:
        """The share of its full height that the peak has, in that cycle or iteration."""
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(x)
        if self.mode == "exp_range":
            return math.pow(self.gamma, x)
        return math.pow(0.5, x - 1) if self.mode == "triangular2" else 1.0

    def get_lr(self) -> list[float]:
        cycles, phase = divmod(self.last_epoch / self.total_size, 1)
        peak = self.step_ratio
        height = phase / peak if phase <= peak else (1 - phase) / (1 - peak)
        height *= self.scale_fn(int(cycles) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        if self.cycle_momentum:
            groups = self.optimizer.param_groups
            for group, low, high in zip(
                groups, self.base_momentums, self.max_momentums, strict=True
            ):
                self._set_momentum(group, high - (high - low) * height)
        bounds = zip(self.base_lrs, self.max_lrs, strict=True)
        return [low + (high - low) * height for low, high in bounds]

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "_scale_fn_custom": attributes_of(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if attributes := state_dict["_scale_fn_custom"]:
            vars(self._scale_fn_custom).update(attributes)
        super().load_state_dict({**state_dict, "_scale_fn_custom": self._scale_fn_custom})


def _phase(end_step: float, start: str, end: str) -> dict[str, Any]:
    """It names the settings of a group between which the rate and the momentum move."""
    momenta = ["base_momentum" if rate == "max_lr" else "max_momentum" for rate in (start, end)]
    return {
        "end_step": end_step, "start_lr": start, "end_lr": end,
        "start_momentum": momenta[0], "end_momentum": momenta[1],
    }  # fmt: skip


class OneCycleLR(_CyclesMomentum):
    """Rises from `max_lr / div_factor` to `max_lr` in the share `pct_start` of the steps.

    It then falls to `final_div_factor` times less than it began with. Step it after each batch.
    """

    def __init__(
        self, optimizer: Optimizer, max_lr: _PerGroup, total_steps: int | None = None,
        epochs: int | None = None, steps_per_epoch: int | None = None, pct_start: float = 0.3,
        anneal_strategy: str = "cos", cycle_momentum: bool = True, base_momentum: _PerGroup = 0.85,
        max_momentum: _PerGroup = 0.95, div_factor: float = 25.0, final_div_factor: float = 1e4,
        three_phase: bool = False, last_epoch: int = -1,
    ) -> None:  # fmt: skip
        self._attach(optimizer)
        counts: list[Any] = [epochs, steps_per_epoch] if total_steps is None else [total_steps]
        self._require(
            all(isinstance(count, int) and count > 0 for count in counts),
            "needs total_steps, or epochs and steps_per_epoch, as positive integers",
        )
        self._require(0 <= pct_start <= 1, f"pct_start must be from 0 to 1, not {pct_start}")
        self._require(anneal_strategy in ("cos", "linear"), f"no strategy {anneal_strategy!r}")
        self.total_steps = math.prod(counts)
        peak = float(pct_start * self.total_steps) - 1
        self._schedule_phases = [
            _phase(peak, "initial_lr", "max_lr"),
            *([_phase(2 * peak, "max_lr", "initial_lr")] if three_phase else []),
            _phase(self.total_steps - 1, "initial_lr" if three_phase else "max_lr", "min_lr"),
        ]
        self._anneal_func_type, self.cycle_momentum = anneal_strategy, cycle_momentum
        peaks = self._for_each_group("max_lr", max_lr)
        if last_epoch == -1:
            for group, most in zip(optimizer.param_groups, peaks, strict=True):
                first = most / div_factor
                group.update(initial_lr=first, max_lr=most, min_lr=first / final_div_factor)
        if cycle_momentum:
            self._start_momentum(base_momentum, max_momentum, last_epoch == -1)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        step, start = self.last_epoch, 0.0
        self._require(step <= self.total_steps, f"step {step} is past the {self.total_steps} given")
        *earlier, phase = self._schedule_phases
        for each in earlier:
            if step <= each["end_step"]:
                phase = each
                break
            start = each["end_step"]
        done = (step - start) / (phase["end_step"] - start)
        left = cosine_fall(done, 1) if self._anneal_func_type == "cos" else 1 - done

        def present(group: Group, setting: str) -> Any:
            first, last = group[phase[f"start_{setting}"]], group[phase[f"end_{setting}"]]
            return last + (first - last) * left

        if self.cycle_momentum:
            for group in self.optimizer.param_groups:
                self._set_momentum(group, present(group, "momentum"))
        return [present(group, "lr") for group in self.optimizer.param_groups]
