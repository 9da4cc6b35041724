"""The short paths that small operands and usual keys take must agree with NumPy."""

import itertools

import numpy as np
import pytest
from support import assert_same

import tftensor as tft


def vectors(size):
    """Keys for vectors in a matrix, some of which meet, and for single elements."""
    rows = np.s_[0, :size], np.s_[0, 1 : size + 1], np.s_[1, 2 * size : 0 : -2]
    return *rows, np.s_[:size, 1], np.s_[size:0:-1, 0], (1, 1)


@pytest.mark.parametrize(
    ("size", "dtype"), [(0, "int16"), (1, "int16"), (7, "float64"), (260, "complex128")]
)
def test_vectors_with_any_steps(size, dtype, rng):
    start = rng.integers(-9, 9, (size + 2, 2 * size + 2)).astype(dtype)
    keys = vectors(size)
    for first, second in itertools.product(keys, keys):
        array, tensor = start.copy(), tft.tensor(start)
        if array[second].shape not in (array[first].shape, ()):
            continue
        assert_same(tensor[first] - tensor[second], array[first] - array[second])
        assert_same(tensor[second] == tensor[first], array[second] == array[first])
        assert_same(3 - tensor[first], 3 - array[first])
        for each in (array, tensor):
            each[first] -= each[second]
            each[first] *= 2
            each[first] = each[second]
        assert_same(tensor, array)


@pytest.mark.parametrize(
    "key", [np.s_[1:, :-1], np.s_[::-1, ::2], np.s_[:, 3:4], np.s_[:2]], ids=str
)
@pytest.mark.parametrize("shape", [(5, 7), (40, 70), (3, 700)], ids=str)
def test_matrices_with_any_steps(shape, key, rng):
    array, other = rng.standard_normal((2, *shape))
    for source in (other, np.asfortranarray(other)):
        tensor, x = tft.tensor(array), tft.from_numpy(source)
        assert_same(tensor[key] * x[key] + x[key][0], array[key] * source[key] + source[key][0])
        assert_same(x[key] ** 2 > tensor[key][:, :1], source[key] ** 2 > array[key][:, :1])
        tensor[key] = x[key]
        tensor[key] += x[key]
        array[key] = 2 * source[key]
        assert_same(tensor, array)


@pytest.mark.parametrize(
    "key",
    [(), ..., None, -1, np.s_[-(2**70) : 2**70, :: -(2**70)], np.s_[None, ..., np.int8(1) :: 2],
     np.s_[np.int64(1), 1:], (True, 0), np.s_[0, [1]]],
    ids=str,
)  # fmt: skip
@pytest.mark.parametrize("value", [7, 7.0, 2**63, True])
def test_keys(key, value):
    array = np.arange(6.0).reshape(2, 3)
    tensor = tft.tensor(array)
    assert_same(tensor[key], array[key])
    array[key] = tensor[key] = value
    assert_same(tensor, array)


@pytest.mark.parametrize(
    ("key", "error"),
    [(2**64, IndexError), (2, IndexError), ((0,) * 17, IndexError), ((..., ...), IndexError),
     (0.5, IndexError), (slice(0.5), TypeError), (slice(0, 1, 0), ValueError)],
    ids=str,
)  # fmt: skip
def test_bad_keys(key, error):
    tensor = tft.zeros((2, 3))
    with pytest.raises(error):
        tensor[key]
    with pytest.raises(error):
        tensor[key] = 1
    assert not tensor.any()


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8"])
def test_short_inner_products(dtype, rng):
    array = rng.integers(-2, 3, (40, 40)).astype(dtype)
    tensor = tft.tensor(array)
    for size in (1, 2, 9, 31, 40):
        assert_same(tensor[:size, 1] @ tensor[2, :size], array[:size, 1] @ array[2, :size])
