"""Each optimiser over the dialect's base. A count of steps is a tensor here."""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np

from ... import optim
from ..._tensor import Tensor
from ...optim._elementwise import ElementwiseOptimizer
from ...optim._optimizer import State
from .._factories import from_numpy
from .._tensor import as_dialect
from .optimizer import Optimizer

# The memory of each count, by the tensor's id. A call into C would cost as much as a small update.
_COUNTS: dict[int, Any] = {}


class _Elementwise(Optimizer, ElementwiseOptimizer):
    _restored = ElementwiseOptimizer._restored  # averages stay wider than 16 bits

    def _own(self, scalar: Tensor) -> Tensor:
        return as_dialect(scalar)

    def _steps_taken(self, state: State) -> int:
        step = state.get("step", 0)
        count = _COUNTS.get(id(step))
        return int(step if count is None else count[0])

    def _record_steps(self, state: State, steps: int) -> None:
        count = _COUNTS.get(id(state.get("step")))
        if count is None:
            memory = np.empty(1, np.float32)
            step = state["step"] = from_numpy(memory.reshape(()))
            weakref.finalize(step, _COUNTS.pop, id(step), None)
            count = _COUNTS[id(step)] = memory.data
        count[0] = steps


class SGD(_Elementwise, optim.SGD):
    def _steps_taken(self, state: State) -> int:
        """It keeps no count, and needs to know only whether this is the first."""
        return state.get("momentum_buffer") is not None

    def _record_steps(self, state: State, steps: int) -> None:
        pass


class Adam(_Elementwise, optim.Adam):
    pass


class AdamW(Adam, optim.AdamW):
    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """It stays AdamW with the settings of an Adam."""
        super().__setstate__(attributes)
        for group in self.param_groups:
            group["decoupled_weight_decay"] = True


class Adamax(_Elementwise, optim.Adamax):
    pass


class NAdam(_Elementwise, optim.NAdam):
    pass


class RAdam(_Elementwise, optim.RAdam):
    pass


class RMSprop(_Elementwise, optim.RMSprop):
    pass


class Adagrad(_Elementwise, optim.Adagrad):
    pass


class Adadelta(_Elementwise, optim.Adadelta):
    pass


class LBFGS(Optimizer, optim.LBFGS):
    pass
