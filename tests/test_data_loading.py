"""Data sets, samplers and loaders, above all what becomes of the workers."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from support import ROOT

import tftensor as tft
from tftensor.utils import data


@pytest.fixture(autouse=True)
def _no_worker_is_left():
    yield
    assert multiprocessing.active_children() == []


class Calls(data.Dataset):
    def __init__(self, function, length=8):
        self.function, self.length = function, length

    def __getitem__(self, index):
        return self.function(index)

    def __len__(self):
        return self.length


def batches(dataset, **options):
    return [batch.tolist() for batch in data.DataLoader(dataset, **options)]


def seeded(seed=1):
    return tft.Generator().manual_seed(seed)


def test_workers_change_neither_the_order_nor_later_draws():
    def epochs(**options):
        tft.manual_seed(3)
        loader = data.DataLoader(range(23), 4, shuffle=True, **options)
        return [[batch.tolist() for batch in loader] for _ in range(3)], tft.rand(2).tolist()

    alone = epochs()
    assert alone[0][0] != alone[0][1]
    assert sorted(np.concatenate(alone[0][0])) == list(range(23))
    assert epochs(num_workers=3, prefetch_factor=1) == alone
    assert epochs(num_workers=2, persistent_workers=True) == alone


def test_a_tensor_dataset_is_gathered(monkeypatch):
    x, y = tft.randn((3, 10)).T, tft.arange(10)
    part = data.Subset(data.Subset(data.TensorDataset(x, y), range(9, 1, -1)), [0, -1, 3])
    expected = data.default_collate([part[i] for i in range(3)])
    monkeypatch.setattr(data.TensorDataset, "__getitem__", None)
    (batch,) = data.DataLoader(part, 3)
    assert [t.tobytes() for t in batch] == [t.tobytes() for t in expected]
    assert batch[0].is_contiguous()


def test_a_subclass_that_indexes_otherwise_is_asked():
    class Doubled(data.TensorDataset):
        def __getitem__(self, index):
            return super().__getitem__(index)[0] * 2

    class Shifted(data.Subset):
        def __getitem__(self, index):
            return super().__getitem__(index) + 1

    assert batches(Shifted(Doubled(tft.arange(4)), [3, 1]), batch_size=2) == [[7, 3]]


def test_random_orders():
    draws = list(data.RandomSampler(range(4), num_samples=10, generator=seeded()))
    assert (len(draws), sorted(draws[:4]), sorted(draws[4:8])) == (10, [0, 1, 2, 3], [0, 1, 2, 3])
    assert set(data.RandomSampler(range(3), True, 200, seeded())) == {0, 1, 2}
    assert sorted(data.SubsetRandomSampler([7, 2, 9])) == [2, 7, 9]
    counts = np.bincount(list(data.WeightedRandomSampler([1, 0, 3], 4000, generator=seeded())))
    assert (counts[1], counts[2]) == (0, pytest.approx(3000, abs=150))
    assert sorted(data.WeightedRandomSampler([1, 0, 3], 2, replacement=False)) == [0, 2]
    first, second = (data.random_split(range(11), [0.5, 0.3, 0.2], seeded()) for _ in "ab")
    assert [part.indices for part in first] == [part.indices for part in second]
    assert [len(part) for part in first] == [6, 3, 2]
    assert sorted(sample for part in first for sample in part) == list(range(11))


def test_each_worker_and_pass_has_its_own_seed():
    def draws(index):
        return np.array([tft.rand(()).item(), random.random(), np.random.rand()])

    def two_passes():
        loader = data.DataLoader(Calls(draws, 2), num_workers=2, generator=seeded())
        return [value for _ in "ab" for batch in loader for value in batch[0].tolist()]

    values = two_passes()
    assert len(set(values)) == 12
    assert two_passes() == values


def test_worker_init_fn_sees_its_own_copy():
    def initialise(worker):
        info = data.get_worker_info()
        info.dataset.function = lambda index: 100 * info.num_workers + 10 * worker + index

    assert batches(Calls(None, 3), num_workers=2, worker_init_fn=initialise) == [
        [200], [211], [202],
    ]  # fmt: skip
    assert data.get_worker_info() is None


def test_persistent_workers_outlast_a_pass_that_is_left():
    loader = data.DataLoader(
        Calls(lambda i: (i, os.getpid())), None, num_workers=2, persistent_workers=True
    )
    left = iter(loader)
    first = next(left)
    whole = list(loader)
    assert whole[0] == first
    assert [index for index, _ in whole] == list(range(8))
    with pytest.raises(RuntimeError, match="another pass"):
        next(left)


def test_large_requests_and_answers_do_not_block_each_other():
    requests = [list(range(200_000))] * 3
    options = {"batch_size": None, "sampler": requests, "num_workers": 1}
    loader = data.DataLoader(Calls(lambda indices: tft.ones((len(indices), 8))), **options)
    assert [batch.sum().item() for batch in loader] == [1_600_000] * 3


def test_a_pass_goes_on_after_an_exception():
    remaining = iter(data.DataLoader(Calls(lambda i: {0: 5, 2: 7}[i], 3), num_workers=2))
    assert next(remaining).item() == 5
    with pytest.raises(KeyError, match=r"worker 1:\nTraceback"):
        next(remaining)
    assert [batch.item() for batch in remaining] == [7]


@pytest.mark.parametrize(
    ("function", "options", "error", "message"),
    [
        (lambda i: os._exit(3), {}, RuntimeError, "exit code 3"),
        (lambda i: os.kill(os.getpid(), signal.SIGKILL), {}, RuntimeError, "signal 9"),
        (lambda i: os._exit(4) if i else time.sleep(99), {}, RuntimeError, "worker 1 .* code 4"),
        (lambda i: time.sleep(99), {"timeout": 0.1}, RuntimeError, "timed out after 0.1"),
        (lambda i: b"\xff".decode(), {}, RuntimeError, "UnicodeDecodeError in DataLoader"),
        (lambda i: i, {"worker_init_fn": lambda i: 1 / 0}, ZeroDivisionError, "worker 0"),
        (lambda i: i, {"collate_fn": lambda b: (i for i in b)}, TypeError, "cannot pickle"),
    ],
)
def test_a_failing_worker_is_reported(function, options, error, message):
    with pytest.raises(error, match=message):
        batches(Calls(function), num_workers=2, **options)


def test_a_break_stops_the_workers():
    for _ in data.DataLoader(range(100), num_workers=2):
        assert len(multiprocessing.active_children()) == 2
        break
    assert multiprocessing.active_children() == []


STUCK = """
import os, time, tftensor as tft
def stuck(batch):
    os.write(1, b"started\\n")
    time.sleep(99)
list(tft.utils.data.DataLoader(range(9), num_workers=2, collate_fn=stuck))
"""


@pytest.mark.parametrize("how", ["Ctrl-C", pytest.param("kill", marks=pytest.mark.full)])
def test_workers_end_with_their_parent(how):
    with subprocess.Popen(
        [sys.executable, "-c", STUCK], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:  # fmt: skip
        assert parent.stdout.read(16) == b"started\n" * 2
        os.killpg(parent.pid, signal.SIGINT) if how == "Ctrl-C" else parent.kill()
        _, errors = parent.communicate(timeout=60)  # the pipes stay open while any worker lives
    assert errors.count(b"KeyboardInterrupt") == (how == "Ctrl-C")


@pytest.mark.full
@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_that_are_not_forked(method):
    options = {"num_workers": 2, "multiprocessing_context": method}
    loader = data.DataLoader(data.TensorDataset(tft.arange(5)), 2, **options)
    assert [x.tolist() for (x,) in loader] == [[0, 1], [2, 3], [4]]


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 0},
        {"num_workers": -1},
        {"shuffle": True, "sampler": [0]},
        {"batch_size": 2, "batch_sampler": [[0]]},
        {"batch_size": None, "drop_last": True},
        {"prefetch_factor": 2},
        {"prefetch_factor": 0, "num_workers": 1},
        {"persistent_workers": True},
        {"timeout": 1},
    ],
)
def test_options_that_conflict(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        data.DataLoader(range(3), **options)


def test_samples_that_cannot_be_collated():
    with pytest.raises(tft.ShapeError, match=r"sample 0 has shape \(2,\), but sample 1 has \(3,\)"):
        data.default_collate([tft.ones(2), tft.ones(3)])
    with pytest.raises(TypeError, match="not NoneType"):
        data.default_collate([None])
