"""The orders in which a loader visits a data set."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

from ... import dtypes
from ..._ops.creation import tensor
from ..._ops.generators import Generator, next_seed
from ..._ops.sampling import multinomial, randint, randperm

T_co = TypeVar("T_co", covariant=True)


def shuffled(count: int, generator: Generator | None) -> list[int]:
    order: list[int] = randperm(count, seed=next_seed(generator)).tolist()
    return order


def positive(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value <= 0:
        raise ValueError(f"{name} must be a positive integer, not {value!r}")
    return int(value)


class Sampler(Generic[T_co]):
    """A subclass defines `__iter__`, which gives indices, and usually `__len__`."""

    def __init__(self, data_source: Sized | None = None) -> None:
        """Older subclasses pass their data set up, but a sampler keeps what it needs itself."""

    def __iter__(self) -> Iterator[T_co]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")


class SequentialSampler(Sampler[int]):
    """0, 1, 2 and so on."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """A new order on each pass. Without replacement, no index repeats until all have come."""

    def __init__(
        self, data_source: Sized, replacement: bool = False, num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:  # fmt: skip
        if not isinstance(replacement, bool):
            raise TypeError(f"RandomSampler: replacement must be a bool, not {replacement!r}")
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self._num_samples = num_samples
        positive("RandomSampler: num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        """The length of a pass, which by default follows that of the data set."""
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        count, wanted = positive("RandomSampler: the length", len(self.data_source)), len(self)
        if self.replacement:
            yield from randint(0, count, (wanted,), seed=next_seed(self.generator)).tolist()
        else:
            for done in range(0, wanted, count):
                yield from shuffled(count, self.generator)[: wanted - done]

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """These indices, in a new order on each pass."""

    def __init__(self, indices: Sequence[int], generator: Generator | None = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        for position in shuffled(len(self), self.generator):
            yield self.indices[position]

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """Indices with chances in proportion to their weights."""

    def __init__(
        self, weights: Any, num_samples: int, replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:  # fmt: skip
        self.weights = tensor(weights, dtypes.float64)
        if self.weights.ndim != 1:
            raise ValueError(f"WeightedRandomSampler: the weights have shape {self.weights.shape}")
        self.num_samples = positive("WeightedRandomSampler: num_samples", num_samples)
        self.replacement, self.generator = replacement, generator

    def __iter__(self) -> Iterator[int]:
        seed = next_seed(self.generator)
        yield from multinomial(self.weights, len(self), self.replacement, seed=seed).tolist()

    def __len__(self) -> int:
        return self.num_samples


def grouped(items: Iterable[Any], size: int, drop_last: bool) -> Iterator[list[Any]]:
    remaining = iter(items)
    while len(group := list(itertools.islice(remaining, size))) == size:
        yield group
    if group and not drop_last:
        yield group


def group_count(items: int, size: int, drop_last: bool) -> int:
    return items // size if drop_last else -(-items // size)


class BatchSampler(Sampler[list[int]]):
    """Lists of another sampler's indices. The last may be short, unless it is dropped."""

    def __init__(self, sampler: Any, batch_size: int, drop_last: bool) -> None:
        self.sampler, self.drop_last = sampler, drop_last
        self.batch_size = positive("batch_size", batch_size)

    def __iter__(self) -> Iterator[list[int]]:
        return grouped(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        return group_count(len(self.sampler), self.batch_size, self.drop_last)
