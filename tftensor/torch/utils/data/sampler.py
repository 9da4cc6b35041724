"""Samplers, at the path that PyTorch has them."""

from typing import Any

from ....utils import data as core
from ....utils.data import (
    BatchSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
)  # fmt: skip
from ..._missing import missing_names
from ..._tensor import as_dialect

__all__ = [
    "BatchSampler", "RandomSampler", "Sampler", "SequentialSampler", "SubsetRandomSampler",
    "WeightedRandomSampler",
]  # fmt: skip


class WeightedRandomSampler(core.WeightedRandomSampler):
    __doc__ = core.WeightedRandomSampler.__doc__

    def __init__(
        self, weights: Any, num_samples: int, replacement: bool = True, generator: Any = None
    ) -> None:
        super().__init__(weights, num_samples, replacement, generator)
        self.weights = as_dialect(self.weights)


__getattr__ = missing_names(__name__)
