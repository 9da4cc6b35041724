import math

import numpy as np
import pytest
from support import FLOATS, assert_same

import tftensor as tft

pytestmark = pytest.mark.kernels

COUNT = 400_003


def philox(block, key):
    """Philox4x32-10 on the counter (block, 0), written from the paper."""
    words, keys = [block % 2**32, block >> 32, 0, 0], [key % 2**32, key >> 32]
    for _ in range(10):
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [
            second >> 32 ^ words[1] ^ keys[0],
            second % 2**32,
            first >> 32 ^ words[3] ^ keys[1],
            first % 2**32,
        ]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def test_uniform_values_are_philox():
    seed = 0xFEDCBA9876543210
    values = tft.rand([1500], seed).tolist()
    assert values == [
        (philox(i // 64 * 16 + i % 16, seed)[i % 64 // 16] >> 8) / 2**24 for i in range(1500)
    ]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("draw", "cdf"), [(tft.rand, float), (tft.randn, lambda x: math.erfc(-x / 2**0.5) / 2)]
)
def test_distributions(draw, cdf, dtype):
    values = draw([COUNT], 1, dtype=dtype).numpy()
    ranks = np.array([cdf(x) for x in np.sort(values).tolist()])
    assert ranks[0] >= 0
    assert ranks[-1] < 1
    assert (
        np.abs(ranks - np.arange(COUNT) / COUNT).max() < 1.95 / COUNT**0.5
    )  # Kolmogorov, p = 0.001
    for lag in (1, 8, 16, 32, 64):
        for power in (1, 2):
            assert (
                abs(np.corrcoef(values[lag:] ** power, values[:-lag] ** power)[0, 1])
                < 4 / COUNT**0.5
            )


def test_a_seed_fixes_the_values_at_any_thread_count():
    tft.set_num_threads(1)
    expected = tft.randn([COUNT], seed=5).numpy()
    tft.set_num_threads(3)
    assert_same(tft.randn([COUNT], seed=5), expected)
    assert_same(tft.randn([7], seed=5), expected[:7])
    assert (tft.randn([COUNT], seed=6) != expected).all()


def test_manual_seed_restarts_the_stream():
    runs = []
    for _ in range(2):
        tft.manual_seed(3)
        runs.append([tft.rand([5]).tolist(), tft.rand([5]).tolist()])
    assert runs[0] == runs[1]
    assert runs[0][0] != runs[0][1]


def test_other_dtypes():
    rounded = np.rint(tft.randn([5000], seed=2).numpy())
    assert_same(tft.Tensor_i16.randn([5000], seed=2), rounded.astype("int16"))
    assert_same(tft.Tensor_u64.randn([5000], seed=2), np.abs(rounded).astype("uint64"))
    assert tft.randn([COUNT], 2, dtype="complex64").var().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("draw", [tft.rand, tft.randn, tft.Tensor_f32.randn])
def test_a_second_integer_is_a_seed_and_warns(draw):
    with pytest.warns(UserWarning, match=r"\(\(10, 4\)\) for a matrix") as caught:
        assert draw(10, 4).tolist() == draw(10, seed=4).tolist() == draw([10], 4).tolist()
    assert [warning.filename for warning in caught] == [__file__]
