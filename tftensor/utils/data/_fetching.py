"""Makes a loader's batches, in its own process or in a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._ops.creation import from_numpy
from ..._tensor import Tensor
from ._collation import Adopt
from ._datasets import Subset, TensorDataset
from ._samplers import grouped


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    seed: int
    dataset: Any  # this process's copy


this_worker: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """In a loader's worker, its `id`, `num_workers`, `seed` and `dataset`. Elsewhere, None."""
    return this_worker


def _indexes_as(dataset: Any, cls: Any) -> bool:
    """Whether it is of that class, and has not changed how samples are found."""
    is_plain = getattr(type(dataset), "__getitem__", None) is cls.__getitem__
    return is_plain and not hasattr(dataset, "__getitems__")


def _gathered(dataset: TensorDataset, indices: Any, adopt: Adopt) -> list[Any] | None:
    positions = np.array(indices)
    if positions.ndim != 1 or positions.dtype.kind != "i":
        return None
    if not all(isinstance(tensor, Tensor) for tensor in dataset.tensors):
        return None
    rows = from_numpy(positions)
    return [adopt(tensor[rows.to(tensor.device)].contiguous()) for tensor in dataset.tensors]


@dataclass
class Fetcher:
    dataset: Any
    collate: Callable[[Any], Any]
    is_batched: bool
    batch_size: int | None
    drop_last: bool
    adopt: Adopt | None  # only with the default collation, which a gather can stand in for

    def fetch(self, indices: Any) -> Any:
        dataset = self.dataset
        if not self.is_batched:
            return self.collate(dataset[indices])
        while _indexes_as(dataset, Subset):
            dataset, indices = dataset.dataset, [dataset.indices[i] for i in indices]
        if self.adopt and _indexes_as(dataset, TensorDataset):
            indices = list(indices)
            if batch := _gathered(dataset, indices, self.adopt):
                return batch
        if getattr(dataset, "__getitems__", None):
            return self.collate(dataset.__getitems__(indices))
        return self.collate([dataset[index] for index in indices])

    def stream(self) -> Iterator[Any]:
        """The batches of an `IterableDataset`."""
        samples = iter(self.dataset)
        if self.batch_size is not None:
            samples = grouped(samples, self.batch_size, self.drop_last)
        return map(self.collate, samples)
