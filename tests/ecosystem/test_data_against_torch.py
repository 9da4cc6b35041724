"""Each name of utils.data, in the dialect and in PyTorch."""

import collections
import importlib
import inspect

import numpy as np
import pytest
import torch

import tftensor as tft
import tftensor.torch as ours

Pair = collections.namedtuple("Pair", "x y")


def described(value, library):
    if isinstance(value, library.Tensor):
        return str(value.dtype), tuple(value.shape), value.tolist()
    if isinstance(value, dict):
        return type(value), [(key, described(item, library)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [described(item, library) for item in value]
    return type(value), value


def names_in(library):
    data = library.utils.data

    class Uneven(data.IterableDataset):
        def __iter__(self):
            info = data.get_worker_info()
            return iter(range(100 * info.id, 100 * info.id + 7 - 3 * info.id) if info else range(5))

        def __len__(self):
            return 5

    class Batched(data.Dataset):
        def __getitems__(self, indices):
            return [sum(indices)]

        def __len__(self):
            return 5

    x, y = library.arange(14.0).reshape(7, 2), library.arange(7)
    return {name: getattr(data, name) for name in tft.utils.data.__all__} | {
        "torch": library, "np": np, "collections": collections, "Pair": Pair, "x": x, "y": y,
        "pairs": data.TensorDataset(x, y), "Uneven": Uneven, "Batched": Batched,
    }  # fmt: skip


LINES = """
default_collate([1, 2]), default_collate([1.5, 2]), default_collate([True, False])
default_collate([1, 2.5]), default_collate(["a", "b"]), default_collate([b"a"])
default_collate([np.float32(1), np.float32(2)]), default_collate([np.float64(1)])
default_collate([np.uint8(1)]), default_collate([np.bool_(1)]), default_collate([np.array(1)])
default_collate([np.ones((2, 3), "f").T, np.zeros((3, 2), "f")])
default_collate([np.ones(2, "f"), np.ones(2, "i8")]), default_collate([y[0], x[0, 0]])
default_collate([(x[0], 1, "a"), (x[1], 2, "b")]), default_collate([[1, 2], [3, 4]])
default_collate([Pair(1, {"a": [0.5]}), Pair(2, {"a": [1.5]})])
default_collate([collections.OrderedDict(b=1, a="s"), collections.defaultdict(int, b=2, a="t")])
default_collate([collections.defaultdict(int, b=2)]), default_collate([x.shape, x.shape])
default_convert((np.ones(2), 1, "a", {"k": np.int32(3)}, Pair(x, None)))
pairs[2], pairs[1:3], len(pairs), Subset(pairs, [4, 2])[1], Subset(pairs, [4, 2])[[1, 0]]
(pairs + pairs)[9], ConcatDataset([[1], [], [2, 3]])[-2], (pairs + pairs).cumulative_sizes
StackDataset(x, y)[1], StackDataset(a=x, b=y)[2], len(StackDataset(x, y))
list(Uneven() + Uneven()), len(ChainDataset([Uneven(), Uneven()]))
[len(part) for part in random_split(range(10), [0.25, 0.25, 0.5])]
[len(part) for part in random_split(pairs, [5, 2], generator=torch.Generator().manual_seed(1))]
list(BatchSampler(SequentialSampler(y), 3, False)), len(BatchSampler(range(7), 3, True))
sorted(RandomSampler(y)), len(RandomSampler(y, True, 20)), sorted(SubsetRandomSampler([5, 1]))
list(WeightedRandomSampler(torch.tensor([0, 2.0]), 3)), WeightedRandomSampler([1], 1).weights
list(DataLoader(pairs, 3)), list(DataLoader(pairs, 3, drop_last=True)), list(DataLoader(x, 4))
list(DataLoader(pairs, None)), list(DataLoader(np.eye(2), None)), list(DataLoader([]))
list(DataLoader(pairs, 2, sampler=[6, -1, 0])), list(DataLoader(pairs, batch_sampler=[[3], [1, 2]]))
list(DataLoader(Subset(pairs, torch.tensor([3, 1])), 2)), list(DataLoader(pairs, 4, sampler=y))
list(DataLoader(pairs, None, sampler=BatchSampler(range(7), 4, False)))
list(DataLoader(pairs, 4, collate_fn=len)), list(DataLoader(Batched(), 2))
list(DataLoader(Subset(Batched(), [4, 3, 1]), 2))
len(DataLoader(pairs, 2)), len(iter(DataLoader(pairs, 2))), len(DataLoader(Uneven(), 2))
DataLoader(pairs, batch_sampler=[[0]]).batch_size, DataLoader(pairs).prefetch_factor
list(DataLoader(pairs, 2, num_workers=2)), list(DataLoader(["a", "b"], 2, num_workers=1))
list(DataLoader(Uneven(), 2)), list(DataLoader(Uneven(), None))
[batch for batch in DataLoader(Uneven(), 2, num_workers=2)]
[batch for batch in DataLoader(Uneven(), 3, num_workers=2, drop_last=True)]
""".strip().splitlines()


@pytest.mark.filterwarnings("ignore::UserWarning:torch")
@pytest.mark.parametrize("line", LINES)
def test_a_line(line):
    assert described(eval(line, names_in(ours)), ours) == described(
        eval(line, names_in(torch)), torch
    )


@pytest.mark.parametrize("name", sorted(set(tft.utils.data.__all__) - {"Sampler"}))
def test_the_same_parameters(name):
    def parameters(library):
        return list(inspect.signature(getattr(library.utils.data, name)).parameters)

    assert parameters(ours) == parameters(torch)


@pytest.mark.parametrize("path", ["dataset", "sampler", "dataloader"])
def test_the_submodules(path):
    module = importlib.import_module(f"tftensor.torch.utils.data.{path}")
    for name in importlib.import_module(f"torch.utils.data.{path}").__all__:
        assert getattr(module, name) is getattr(ours.utils.data, name)
