"""Averages of a model's weights over the course of training."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .._capturing import is_capturing
from .._ops.creation import tensor
from .._ops.ternary import where
from .._tensor import Tensor
from ..autograd._modes import no_grad
from ..nn import Module
from ..nn._norms import _BatchNorm
from ._decays import cosine_fall
from ._optimizer import Optimizer
from ._scheduler import LRScheduler

__all__ = ["AveragedModel", "SWALR", "get_ema_avg_fn", "get_ema_multi_avg_fn", "update_bn"]

_Average = Callable[[Tensor, Tensor, Tensor], Tensor]
_AverageInPlace = Callable[[list[Tensor], list[Tensor], Tensor], None]


def _equal_weights(average: Tensor, latest: Tensor, count: Tensor) -> Tensor:
    return average + (latest - average) / (count + 1 if is_capturing() else int(count) + 1)


def _in_place(avg_fn: _Average) -> _AverageInPlace:
    def update(averages: list[Tensor], latest: list[Tensor], count: Tensor) -> None:
        for average, values in zip(averages, latest, strict=True):
            average.copy_(avg_fn(average, values, count))

    return no_grad(update)


def get_ema_avg_fn(decay: float = 0.999) -> _Average:
    """An `avg_fn` for an exponential moving average."""
    if not 0 <= decay <= 1:
        raise ValueError(f"the decay of an average must be from 0 to 1, not {decay}")
    return lambda average, latest, count: decay * average + (1 - decay) * latest


def get_ema_multi_avg_fn(decay: float = 0.999) -> _AverageInPlace:
    """The same as a `multi_avg_fn`."""
    return _in_place(get_ema_avg_fn(decay))


class AveragedModel(Module):
    """A copy of a model, as `module`, whose parameters average those it has been shown.

    `avg_fn(average, latest, count)` gives a new average, or `multi_avg_fn` updates lists of them in
    place. By default all weigh the same. Buffers are copied, or with `use_buffers` averaged.
    """

    n_averaged: Tensor

    def __init__(
        self, model: Module, device: str | None = None, avg_fn: _Average | None = None,
        multi_avg_fn: _AverageInPlace | None = None, use_buffers: bool = False,
    ) -> None:  # fmt: skip
        super().__init__()
        if avg_fn and multi_avg_fn:
            raise ValueError("AveragedModel: takes avg_fn or multi_avg_fn, not both")
        self.module = copy.deepcopy(model) if device is None else copy.deepcopy(model).to(device)
        self.register_buffer("n_averaged", tensor(0, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    @no_grad()
    def update_parameters(self, model: Module) -> None:
        """Add the model's present values to the averages."""
        ours, theirs = ([*each.parameters(), *each.buffers()] for each in (self.module, model))
        theirs = [latest.to(own.device) for own, latest in zip(ours, theirs, strict=True)]
        averaged = 0
        if is_capturing() or int(self.n_averaged):
            averaged = len(ours if self.use_buffers else list(model.parameters()))
            update = self.multi_avg_fn or _in_place(self.avg_fn or _equal_weights)
            update(ours[:averaged], theirs[:averaged], self.n_averaged)
        if is_capturing():  # a graph serves the first update too
            for own, latest in zip(ours[:averaged], theirs, strict=False):
                own.copy_(where(self.n_averaged > 0, own, latest))
        for own, latest in zip(ours[averaged:], theirs[averaged:], strict=True):
            own.copy_(latest)
        self.n_averaged.add_(1)


@no_grad()
def update_bn(loader: Iterable[Any], model: Module, device: str | None = None) -> None:
    """Find the statistics of the model's batch norms anew, in one pass over the batches."""
    norms = [each for each in model.modules() if isinstance(each, _BatchNorm)]
    if not norms:
        return
    momenta, was_training = [norm.momentum for norm in norms], model.training
    for norm in norms:
        norm.reset_running_stats()
        norm.momentum = None
    model.train()
    try:
        for batch in loader:
            inputs = batch[0] if isinstance(batch, list | tuple) else batch
            model(inputs if device is None else inputs.to(device))
    finally:
        for norm, momentum in zip(norms, momenta, strict=True):
            norm.momentum = momentum
        model.train(was_training)


class SWALR(LRScheduler):
    """Moves the rate to `swa_lr` in `anneal_epochs`, along a "cos" or a "linear" path."""

    def __init__(
        self, optimizer: Optimizer, swa_lr: float | Sequence[float], anneal_epochs: int = 10,
        anneal_strategy: str = "cos", last_epoch: int = -1,
    ) -> None:  # fmt: skip
        self._attach(optimizer)
        self._require(anneal_strategy in ("cos", "linear"), f"no strategy {anneal_strategy!r}")
        self._require(anneal_epochs >= 0, f"anneal_epochs must be 0 or more, not {anneal_epochs}")
        goals = self._for_each_group("swa_lr", swa_lr)
        for group, goal in zip(optimizer.param_groups, goals, strict=True):
            group["swa_lr"] = goal
        self.anneal_epochs, self._anneal_strategy = anneal_epochs, anneal_strategy
        super().__init__(optimizer, last_epoch)

    def _share_left(self, step: int) -> float:
        done = min(max(step / self.anneal_epochs, 0), 1) if self.anneal_epochs else 1
        return cosine_fall(done, 1) if self._anneal_strategy == "cos" else 1 - done

    def get_lr(self) -> list[float]:
        before, now = (self._share_left(self._step_count - back) for back in (2, 1))
        factor = now / before if before else 0
        return [g["swa_lr"] + (g["lr"] - g["swa_lr"]) * factor for g in self.optimizer.param_groups]
