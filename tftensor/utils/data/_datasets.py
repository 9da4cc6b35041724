"""Data sets, and ways to join and split them."""

from __future__ import annotations

import bisect
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from ..._ops.generators import Generator
from ..._tensor import Tensor
from ._samplers import shuffled

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Dataset(Generic[T_co]):
    """Samples by index. A subclass defines `__getitem__`, and usually `__len__`.

    If it has `__getitems__`, a loader calls that with the indices of a whole batch.
    """

    def __getitem__(self, index: Any) -> T_co:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __add__(self, other: Dataset[T_co]) -> Dataset[T_co]:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[T_co], Iterable[T_co]):
    """A stream of samples. A subclass defines `__iter__`, which each worker of a loader runs."""

    def __add__(self, other: Dataset[T_co]) -> Dataset[T_co]:
        return ChainDataset([self, other])


def _common_length(name: str, lengths: list[int]) -> int:
    if len(set(lengths)) != 1:
        raise ValueError(f"{name}: needs one or more parts of one length, not of {lengths}")
    return lengths[0]


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """A sample is a tuple with one row of each tensor."""

    def __init__(self, *tensors: Tensor) -> None:
        _common_length("TensorDataset", [len(tensor) for tensor in tensors])
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple([tensor[index] for tensor in self.tensors])

    def __len__(self) -> int:
        return len(self.tensors[0])


class StackDataset(Dataset[Any]):
    """A sample is a tuple with one of each data set, or a dict if they are given by keyword."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if args and kwargs:
            raise ValueError("StackDataset: give the data sets by position or by keyword, not both")
        self._length = _common_length("StackDataset", list(map(len, args or kwargs.values())))
        self.datasets = args or kwargs

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {name: dataset[index] for name, dataset in self.datasets.items()}
        return tuple([dataset[index] for dataset in self.datasets])

    def __len__(self) -> int:
        return self._length


class ConcatDataset(Dataset[T_co]):
    """The samples of several data sets, one after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets:
            raise ValueError("ConcatDataset: needs at least one data set")
        if any(isinstance(dataset, IterableDataset) for dataset in self.datasets):
            raise TypeError("ConcatDataset: an IterableDataset has no indices; use ChainDataset")
        self.cumulative_sizes = list(itertools.accumulate(map(len, self.datasets)))

    def __getitem__(self, idx: Any) -> Any:
        if not -len(self) <= idx < len(self):
            raise IndexError(f"ConcatDataset: index {idx} is out of range for {len(self)} samples")
        position = int(idx) % len(self)
        part = bisect.bisect_right(self.cumulative_sizes, position)
        return self.datasets[part][position - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[Any]):
    """The samples of several streams, one after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.datasets)

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


class Subset(Dataset[T_co]):
    """The samples of a data set that have these indices."""

    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: Any) -> Any:
        if isinstance(idx, list):
            return self.dataset[[self.indices[i] for i in idx]]
        return self.dataset[self.indices[idx]]

    def __len__(self) -> int:
        return len(self.indices)


def _counts_from(fractions: Sequence[float], total: int) -> list[int]:
    """What rounding down leaves over goes to the first parts, one each."""
    if not all(0 <= fraction <= 1 for fraction in fractions):
        raise ValueError(f"random_split: the fractions {list(fractions)} must lie from 0 to 1")
    counts = [math.floor(total * fraction) for fraction in fractions]
    for extra in range(total - sum(counts)):
        counts[extra % len(counts)] += 1
    if 0 in counts:
        warnings.warn(f"random_split: part {counts.index(0)} is empty", stacklevel=3)
    return counts


def random_split(
    dataset: Any, lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[Any]]:
    """Random parts that do not overlap. The lengths are counts, or fractions that add up to 1."""
    total = len(dataset)
    counts: Sequence[Any] = lengths
    if math.isclose(sum(lengths), 1):
        counts = _counts_from(lengths, total)
    if sum(counts) != total or min(counts) < 0:
        raise ValueError(f"random_split: the lengths {list(lengths)} do not add up to {total}")
    order = shuffled(total, generator)
    bounds = itertools.pairwise([0, *itertools.accumulate(counts)])
    return [Subset(dataset, order[start:stop]) for start, stop in bounds]
