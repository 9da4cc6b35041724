"""Random integers, draws with given probabilities, and the state of the stream."""

import itertools

import numpy as np
import pytest
from support import INTEGERS, LAYOUTS, assert_same, laid_out

import tftensor as tft

FLOATS = ["float16", "bfloat16", "float32", "float64"]
DRAWS = [
    "tft.randint(-5, 1000, (300, 1001), seed=seed)",
    "tft.randint(2**60, (70_001,), seed=seed)",
    "tft.randperm(70_001, seed=seed)",
    "tft.full((70_001,), 0.3).bernoulli(seed=seed)",
    "tft.ones((70, 1001)).multinomial(9, seed=seed)",
    "tft.ones((70, 1001)).multinomial(99, True, seed=seed)",
]


def assert_frequencies(drawn, chances):
    """Each within five standard deviations, so a chance of 0 is never drawn."""
    drawn, chances = np.ravel(drawn).astype(int), np.asarray(chances)
    counts = np.bincount(drawn, minlength=len(chances))
    deviations = np.sqrt(drawn.size * chances * (1 - chances))
    assert np.all(np.abs(counts - drawn.size * chances) <= 5 * deviations), counts


@pytest.mark.parametrize("dtype", [*INTEGERS, *FLOATS])
def test_randint_is_uniform(dtype):
    drawn = tft.randint(3, 10, (101, 199), seed=1, dtype=dtype)
    assert (drawn.shape, drawn.dtype.name) == ((101, 199), dtype)
    assert_frequencies(drawn.double().numpy(), [0] * 3 + [1 / 7] * 7)


@pytest.mark.parametrize(("low", "high"), [(-(2**63), 2**62), (0, 3 * 2**32), (-(2**31), 2**30)])
def test_wide_ranges_are_uniform_in_their_high_and_low_bits(low, high):
    drawn = [value - low for value in tft.randint(low, high, (30_000,), seed=2).tolist()]
    assert_frequencies([value * 3 // (high - low) for value in drawn], [1 / 3] * 3)
    assert_frequencies([value % 6 for value in drawn], [1 / 6] * 6)


def test_randint_scales_the_documented_bits():
    fractions = tft.rand((1001,), seed=3, dtype=tft.float64).numpy()
    assert_same(tft.randint(1024, size=(1001,), seed=3), (fractions * 1024).astype("int64"))


def test_shapes_and_dtypes():
    assert tft.randint(low=2, high=3, size=()).tolist() == 2
    assert tft.randint(high=3, size=[0, 2]).shape == (0, 2)
    assert set(tft.randint(2, (99,), seed=0, dtype=tft.bool).tolist()) == {False, True}
    assert tft.ones((0, 3)).multinomial(2).shape == (0, 2)
    assert tft.ones((0, 3)).bernoulli().shape == (0, 3)


@pytest.mark.parametrize(
    ("n", "dtype"), [(0, "int64"), (1, "int64"), (256, "uint8"), (70_001, "float32")]
)
def test_randperm_has_each_once(n, dtype):
    assert_same(tft.sort(tft.randperm(n, dtype=dtype)), np.arange(n, dtype=dtype))


def test_every_permutation_is_as_likely():
    orders = list(itertools.permutations(range(3)))
    drawn = [orders.index(tuple(tft.randperm(3, seed=seed).tolist())) for seed in range(3000)]
    assert_frequencies(drawn, [1 / 6] * 6)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_bernoulli(dtype, layout):
    chances = np.array([0, 1, 0.25, 0.9, 2**-14], dtype)
    drawn = laid_out(np.tile(chances, (20_001, 1)), layout)[0].bernoulli(seed=4).numpy()
    assert drawn.dtype == dtype
    for column, chance in zip(drawn.T, chances.tolist(), strict=True):
        assert_frequencies(column, [1 - chance, chance])


def test_bernoulli_with_a_given_probability():
    x = tft.zeros((10_001, 2), dtype=tft.int8)
    assert_frequencies(tft.bernoulli(x, 0.2, seed=5).numpy(), [0.8, 0.2])
    assert not x.any()
    assert x.bernoulli_(tft.tensor([0.0, 1.0])) is x
    assert x.tolist() == [[0, 1]] * 10_001


@pytest.mark.parametrize("dtype", FLOATS)
def test_multinomial_with_replacement(dtype):
    weights = tft.tensor([[0, 1, 0, 3, 4, 0], [2, 0, 0, 0, 0, 6]], dtype=dtype).T.contiguous().T
    for drawn, row in zip(weights.multinomial(20_001, True, seed=6), weights, strict=True):
        assert_frequencies(drawn.numpy(), row.double().numpy() / 8)


@pytest.mark.parametrize("scale", [1, 5e-324, 4e307])
def test_multinomial_without_replacement(scale):
    chances = np.array([1, 0, 3, 4]) / 8
    weights = tft.tensor(chances * 8 * scale).expand(20_001, 4)
    first, second = weights.multinomial(2, seed=7).numpy().T
    pairs = np.outer(chances / (1 - chances), chances) * (1 - np.eye(4))
    assert_frequencies(first * 4 + second, pairs.ravel())
    assert_frequencies(weights.multinomial(1, seed=7).numpy(), chances)


@pytest.mark.parametrize("source", DRAWS)
def test_a_seed_gives_the_same_at_any_thread_count(source):
    before, drawn = tft.get_num_threads(), []
    try:
        for threads, seed in [(1, 8), (3, 8), (3, 9)]:
            tft.set_num_threads(threads)
            drawn.append(eval(source, {"tft": tft, "seed": seed}).tobytes())
    finally:
        tft.set_num_threads(before)
    assert drawn[0] == drawn[1] != drawn[2]


@pytest.mark.parametrize("source", [*DRAWS, "tft.randn((9,))"])
def test_the_state_repeats_the_draws(source):
    def draw():
        return eval(source, {"tft": tft, "seed": None}).tobytes()

    draw()
    state = tft.get_rng_state()
    drawn = [draw(), draw()]
    tft.manual_seed(1)
    tft.set_rng_state(state)
    assert [draw(), draw()] == drawn
    assert drawn[0] != drawn[1]


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("tft.randint(3, 3, (1,))", ValueError, "low must be below high"),
        ("tft.randint(3, 10)", TypeError, "size is a sequence"),
        ("tft.randint(2**64, (1,))", OverflowError, "high must fit int64"),
        ("tft.randint(257, (1,), dtype='uint8')", OverflowError, "uint8 does not hold"),
        ("tft.randint(2, (1,), dtype='complex64')", TypeError, "complex64"),
        ("tft.randperm(258, dtype='bfloat16')", OverflowError, "from 0 to 257"),
        ("tft.randperm(-1)", tft.ShapeError, "randperm"),
        ("tft.bernoulli([0.5, 1.5])", ValueError, "from 0 to 1, not 1.5"),
        ("tft.bernoulli([0.5, nan])", ValueError, "nan"),
        ("tft.ones(2).bernoulli_(-1)", ValueError, "not -1"),
        ("tft.bernoulli([0, 1])", TypeError, "must be floats"),
        ("tft.multinomial([1.0, -1.0], 1)", ValueError, "not -1"),
        ("tft.multinomial([1.0, nan], 1)", ValueError, "nan"),
        ("tft.multinomial([1.0, inf], 1)", ValueError, "inf"),
        ("tft.multinomial([[1.0], [0.0]], 1)", ValueError, "row 1 has 0 positive"),
        ("tft.multinomial([1.0, 0.0], 2)", ValueError, "needs at least 2"),
        ("tft.multinomial([1.0], 2)", ValueError, "without replacement"),
        ("tft.multinomial([1.0], 0)", ValueError, "samples is 0"),
        ("tft.multinomial([[[1.0]]], 1)", tft.ShapeError, r"\(1, 1, 1\)"),
        ("tft.set_rng_state(tft.zeros(16))", TypeError, "uint8"),
        ("tft.set_rng_state(tft.get_rng_state()[1:])", tft.ShapeError, r"\(15,\)"),
    ],
)
def test_errors(source, error, message):
    with pytest.raises(error, match=message):
        eval(source, {"tft": tft, "nan": np.nan, "inf": np.inf})
