"""The base of the schedulers, and those that combine others.

A scheduler's attributes are its `state_dict`, so they have PyTorch's names, even the private ones.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from types import FunctionType
from typing import Any

from .._tensor import Tensor
from ._optimizer import Group, Optimizer
from ._recorded import replayed


def setting_of(group: Group, name: str) -> Any:
    """A tensor is copied, since the next step writes it."""
    value = group[name]
    return value.clone() if isinstance(value, Tensor) else value


def set_rate(group: Group, rate: Any) -> None:
    if isinstance(group["lr"], Tensor):
        group["lr"].fill_(float(rate))
    else:
        group["lr"] = rate


def attributes_of(function: object) -> dict[str, Any] | None:
    """What a `state_dict` keeps of a callable: an object's attributes, or nothing."""
    if isinstance(function, FunctionType) or not hasattr(function, "__dict__"):
        return None
    return dict(vars(function))


class LRScheduler:
    """A subclass defines `get_lr`, from `last_epoch` and `base_lrs` or the groups' present rates.

    Making one takes the first step. To resume, load the optimiser's settings after that.
    """

    _is_initial = False  # whether this is the step that making it takes
    _get_lr_called_within_step = False

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        for group in optimizer.param_groups:
            if last_epoch == -1:
                group.setdefault("initial_lr", setting_of(group, "lr"))
            elif "initial_lr" not in group:
                raise KeyError(f"{self._name}: to resume, every group needs its 'initial_lr'")
        self.base_lrs = [setting_of(group, "initial_lr") for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        self._initial_step()

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _attach(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"{self._name}: needs an Optimizer, not {type(optimizer).__name__}")
        self.optimizer = optimizer

    def _require(self, condition: bool, message: str) -> None:
        if not condition:
            raise ValueError(f"{self._name}: {message}")

    def _for_each_group(self, name: str, given: Any) -> list[Any]:
        count = len(self.optimizer.param_groups)
        values = list(given) if isinstance(given, list | tuple) else [given] * count
        self._require(len(values) == count, f"needs {count} of {name}, not {len(values)}")
        return values

    def _present_rates(self) -> list[float]:
        return [setting_of(group, "lr") for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Iterable[float]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            set_rate(group, rate)
        self._last_lr = self._present_rates()

    def _initial_step(self) -> None:
        self._step_count, self._is_initial = 0, True
        self.step()
        self._is_initial = False

    def _update_lr(self, epoch: int | None = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._get_lr_called_within_step = True
        self._set_rates(self.get_lr() if epoch is None else self._get_closed_form_lr())
        self._get_lr_called_within_step = False

    def _get_closed_form_lr(self) -> list[float]:
        """The rates after a jump to `last_epoch`, which cannot follow from the present ones."""
        return self.get_lr()

    def get_lr(self) -> list[float]:
        """The next rate of each group. It is for `step` to call; see `get_last_lr`."""
        raise NotImplementedError(f"{self._name} must define get_lr")

    def get_last_lr(self) -> list[float]:
        """The rate that it last gave each group."""
        return self._last_lr

    @replayed
    def step(self, epoch: int | None = None) -> None:
        """Set the rates of the next epoch, or of the given one."""
        self._step_count += 1
        self._update_lr(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Its attributes, without the optimiser."""
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Go on from a `state_dict`. The present rates are the optimiser's to restore."""
        vars(self).update(state_dict)


class _Combined(LRScheduler):
    def _combine(self, optimizer: Optimizer | None, schedulers: Sequence[LRScheduler]) -> None:
        self._require(len(schedulers) > 0, "needs at least one scheduler")
        self._attach(optimizer or schedulers[0].optimizer)
        for each in schedulers:
            self._require(each.optimizer is self.optimizer, "needs schedulers of one optimiser")
            self._require(not hasattr(each, "patience"), "has no metric for ReduceLROnPlateau")
        self._schedulers = schedulers

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "_schedulers": [s.state_dict() for s in self._schedulers]}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        for scheduler, saved in zip(self._schedulers, state_dict["_schedulers"], strict=True):
            scheduler.load_state_dict(saved)
        super().load_state_dict({**state_dict, "_schedulers": self._schedulers})


def _take_back_first_step(scheduler: LRScheduler) -> None:
    if isinstance(scheduler, _Combined):
        for each in scheduler._schedulers:
            _take_back_first_step(each)
    else:
        scheduler.last_epoch -= 1


class SequentialLR(_Combined):
    """Follows one scheduler after another. The next starts at each of the `milestones`."""

    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:  # fmt: skip
        self._combine(optimizer, schedulers)
        self._require(len(milestones) == len(schedulers) - 1, "needs a milestone for each change")
        self._milestones, self.last_epoch = milestones, last_epoch + 1
        self._set_rates(group["initial_lr"] for group in optimizer.param_groups)
        _take_back_first_step(self)
        first = schedulers[bisect_right(milestones, 0)]
        first._initial_step()
        self._last_lr = first.get_last_lr()

    @replayed
    def step(self) -> None:  # type: ignore[override]
        """Set the rates of the next epoch."""
        self.last_epoch += 1
        scheduler = self._schedulers[bisect_right(self._milestones, self.last_epoch)]
        if self.last_epoch in self._milestones:
            scheduler._update_lr(0)
        else:
            scheduler.step()
        self._last_lr = scheduler.get_last_lr()


class ChainedScheduler(_Combined):
    """Steps all its schedulers at once, so that their factors multiply."""

    def __init__(
        self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None
    ) -> None:
        self._combine(optimizer, schedulers)
        self._last_lr = self._present_rates()

    @replayed
    def step(self) -> None:  # type: ignore[override]
        """Set the rates of the next epoch."""
        for scheduler in self._schedulers:
            scheduler.step()
        self._last_lr = self._present_rates()
