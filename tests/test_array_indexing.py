"""Indexing by masks and integer arrays, for reading and writing, against NumPy."""

import numpy as np
import pytest
from support import DTYPES, INTEGERS, LAYOUTS, assert_same, laid_out, sample

import tftensor as tft
from tftensor._ops.indexing import add_at


def random_key(rng, shape):
    key, axis = [], 0
    common = tuple(rng.integers(0 if rng.random() < 0.1 else 1, 4, rng.integers(1, 3)))
    while axis < len(shape) and rng.random() < 0.9:
        kind, dim = rng.integers(9), shape[axis]
        covered = 1
        if kind < 3:
            own = tuple(size if rng.random() < 0.7 else 1 for size in common)
            key.append(rng.integers(-dim, dim, own[rng.integers(len(own)) :]))
        elif kind == 3:
            covered = rng.integers(0, len(shape) - axis + 1)
            key.append(np.asarray(rng.random(shape[axis : axis + covered]) < 0.6))
        elif kind == 4:
            key.append(int(rng.integers(-dim, dim)))
        elif kind == 5:
            key.append(None)
            covered = 0
        elif kind == 6 and not any(item is ... for item in key):
            covered = rng.integers(0, len(shape) - axis + 1)
            return (*key, ..., *(rng.integers(0, size, common) for size in shape[axis + covered :]))
        else:
            key.append(slice(None, None, int(rng.choice([1, -1, 2]))))
        axis += covered
    return tuple(key)


def as_tensors(key):
    return tuple(tft.tensor(item) if isinstance(item, np.ndarray) else item for item in key)


@pytest.mark.parametrize("layout", LAYOUTS[:4])
@pytest.mark.parametrize("shape", [(7,), (3, 5), (2, 3, 4), (3, 2, 4, 5), (2, 3, 1, 2, 3, 2, 2)])
def test_random_keys(rng, shape, layout):
    compared = 0
    for trial in range(120):
        values = sample(rng, shape, DTYPES[trial % len(DTYPES)])
        tensor, key = laid_out(values, layout)[0], random_key(rng, shape)
        try:
            expected = values[key]
        except IndexError:
            with pytest.raises((IndexError, tft.RankError)):
                tensor[as_tensors(key)]
            continue
        if expected.ndim > 8:
            with pytest.raises(tft.RankError):
                tensor[key]
            continue
        compared += 1
        assert_same(tensor[as_tensors(key)], expected)
        new = sample(rng, expected.shape[trial % 2 :], values.dtype)
        values[key] = new
        tensor[key] = new
        assert_same(tensor, values)
        np.add.at(values, key, new)
        add_at(tensor, as_tensors(key), new)
        assert_same(tensor, values)
    assert compared > 80


@pytest.mark.parametrize("density", [0, 0.01, 0.5, 1])
@pytest.mark.parametrize("shape", [(300_007,), (701, 433), (9, 31, 1, 1100)])
def test_large_masks(rng, shape, density):
    values, mask = sample(rng, shape, "float32"), rng.random(shape) < density
    for layout in ("contiguous", "transposed"):
        tensor = laid_out(values, layout)[0]
        assert_same(tensor[laid_out(mask, layout)[0]], values[mask])
        tensor[mask] = -1
        assert_same(tensor, np.where(mask, np.float32(-1), values))


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["int8", "int16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("density", [0.001, 0.5, 0.99])
def test_masks_of_every_length_and_any_bytes(rng, dtype, density):
    for length in (7, 64, 127, 1024, 1100, 70_001):
        flags = ((rng.random(length) < density) * rng.integers(1, 256, length)).astype(np.uint8)
        mask, chosen = tft.from_numpy(flags.view(bool)), flags != 0
        assert_same(tft.nonzero(mask)[0], np.flatnonzero(flags))
        assert tft.count_nonzero(mask).item() == mask.sum().item() == chosen.sum()
        for layout in ("contiguous", "reversed"):
            tensor, values = laid_out(sample(rng, length, dtype), layout)
            assert_same(tensor[mask], values[chosen])
            values[chosen] = new = sample(rng, chosen.sum(), dtype)
            tensor[mask] = tft.tensor(new)
            assert_same(tensor, values)


@pytest.mark.kernels
@pytest.mark.parametrize("index", [50, -51, 2**63 - 1, -(2**63), 2**63 - 50, 2**32])
def test_one_bad_index_among_many(index):
    t = tft.arange(50)
    for at in (0, 31_337, 99_999):
        indices = np.arange(100_000) % 100 - 50
        assert_same(t[tft.tensor(indices)], indices % 50)
        indices[at] = index
        with pytest.raises(IndexError, match=f"{index} is out of range"):
            t[tft.tensor(indices)]


@pytest.mark.parametrize("width", [1, 3, 4, 100])
@pytest.mark.parametrize("dtype", INTEGERS)
def test_many_rows(rng, dtype, width):
    values = sample(rng, (100, width), "float32")
    rows = rng.integers(0 if dtype[0] == "u" else -100, 100, 20_000).astype(dtype)
    assert_same(tft.tensor(values)[tft.tensor(rows)], values[rows])
    assert_same(tft.tensor(values.T)[:, tft.tensor(rows)], values.T[:, rows])


@pytest.mark.parametrize(
    "key",
    [[2, 0], [[0], [1]], [], [True, False, True], True, False, np.True_, range(2), (0, (1, 1))],
)
def test_python_keys(key):
    values = np.arange(6).reshape(3, 2)
    assert_same(tft.tensor(values)[key], values[key])


def test_a_gather_is_a_copy_and_a_rank_0_index_gives_a_view():
    t = tft.zeros((2, 2))
    t[[0]].fill_(1)
    t[tft.tensor(1)].fill_(2)
    assert t.tolist() == [[0, 0], [2, 2]]


def test_a_write_reads_its_indices_and_values_first():
    t = tft.tensor([1, 2, 3, 0])
    t[t] = t[::-1]
    assert t.tolist() == [1, 0, 3, 2]
    big = tft.zeros(100_000)
    before = big + 1
    big[[5]] = 7
    assert before.max().item() == 1


def test_updates_through_a_mask():
    t = tft.arange(5)
    t[t > 2] *= 10
    t[[0, 0]] += 1
    assert t.tolist() == [1, 1, 2, 30, 40]


@pytest.mark.parametrize(
    ("key", "value", "error", "message"),
    [
        ([0, 2], 1, IndexError, r"2 is out of range for axis 0 of shape \(2, 3\)"),
        ((0, [0, -4]), 1, IndexError, "-4 is out of range for axis 1"),
        (np.array([2**64 - 1], np.uint64), 1, IndexError, "18446744073709551615 is out"),
        (np.array([-(2**63)]), 1, IndexError, "-9223372036854775808 is out"),
        ([2**70], 1, IndexError, "must be integers"),
        ([True], 1, IndexError, r"mask of shape \(1,\) does not match shape \(2, 3\)"),
        (np.ones((2, 3, 1), bool), 1, IndexError, "too many"),
        (([0, 1], [0, 1, 2]), 1, IndexError, "do not broadcast"),
        ([0.5], 1, IndexError, "must be integers"),
        (["a"], 1, IndexError, "must be integers"),
        (1.5, 1, IndexError, "not float"),
        ([0, 1], [1, 2], tft.ShapeError, "does not broadcast"),
        ([0], 300, OverflowError, "does not fit"),
        ([0], np.array([1j]), TypeError, "imaginary"),
        (np.zeros((1,) * 8, int), 1, tft.RankError, "rank 9"),
    ],
)
def test_a_bad_write_changes_nothing(key, value, error, message):
    t = tft.zeros((2, 3), dtype="int8")
    with pytest.raises(error, match=message):
        t[key] = value
    assert not t.any()


def test_targets_that_cannot_be_written():
    with pytest.raises(ValueError, match="overlaps itself"):
        tft.zeros(1).expand(3)[[0]] = 1
    with pytest.raises(ValueError, match="read-only"):
        tft.from_numpy(np.frombuffer(bytes(4), np.uint8))[[0]] = 1
    with pytest.raises(IndexError, match="float32"):
        tft.zeros(3)[tft.zeros(1)]


def test_broadcast_indices_are_checked_once():
    empty, indices = tft.zeros((0, 3)), tft.tensor([[2], [-4]]).expand(2, 2**50)
    assert empty[:, indices[0]].shape == (0, 2**50)
    with pytest.raises(IndexError, match="-4 is out of range"):
        empty[:, indices]


@pytest.mark.parametrize("shape", [(5003, 4), (3, 700, 5), (700, 5, 3)])
def test_a_few_positions_of_many_rows(rng, shape):
    values = sample(rng, shape, "int16")
    tensor = tft.tensor(values)
    for axis in range(1, len(shape)):
        few, each = rng.integers(-3, 3, 6), rng.integers(-3, 3, shape)
        assert_same(tft.take(tensor, few, axis=axis), values.take(few, axis))
        assert_same(
            tft.take_along_axis(tensor, each, axis=axis), np.take_along_axis(values, each, axis)
        )
