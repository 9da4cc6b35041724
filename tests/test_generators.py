"""tftensor.random. The ecosystem tests fit more distributions, on more draws."""

import math
import pickle

import numpy as np
import pytest
from support import run_python

import tftensor as tft
from tftensor.random import default_rng

COUNT = 100_000


def assert_fits(values, chances):
    """By chi-square, with the rare outcomes as one, at five deviations."""
    expected = np.array(chances) * len(values)
    counts, common = np.bincount(values, minlength=len(expected)), expected > 10
    assert len(counts) == len(expected)
    rare = (counts[~common].sum() - expected[~common].sum()) ** 2 / max(expected[~common].sum(), 2)
    total = ((counts - expected)[common] ** 2 / expected[common]).sum() + rare
    assert total < common.sum() + 5 * math.sqrt(2 * common.sum())


@pytest.mark.parametrize("mean", [0.3, 9.9, 10, 70])
def test_poisson(mean):
    chances = [math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(150)]
    assert_fits(default_rng(0).poisson(mean, COUNT).numpy(), chances)


@pytest.mark.parametrize(("n", "p"), [(5, 0.3), (20, 0.5), (40, 0.9), (300, 0.8), (7, 0), (7, 1)])
def test_binomial(n, p):
    chances = [math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]
    assert_fits(default_rng(1).binomial(n, p, COUNT).numpy(), chances)


@pytest.mark.parametrize(
    ("source", "cdf"),
    [
        ("gamma(0.5, 2, n)", lambda x: np.vectorize(math.erf)(np.sqrt(x / 2))),
        ("standard_gamma(3, n)", lambda x: 1 - np.exp(-x) * (1 + x + x * x / 2)),
        ("beta(0.01, 1, n)", lambda x: x**0.01),
        ("standard_t(1, n)", lambda x: np.arctan(x) / np.pi + 0.5),
        ("exponential(3, n)", lambda x: 1 - np.exp(-x / 3)),
        ("standard_cauchy(n)", lambda x: np.arctan(x) / np.pi + 0.5),
        ("rayleigh(2, n)", lambda x: 1 - np.exp(-x * x / 8)),
        ("weibull(3, n)", lambda x: 1 - np.exp(-(x**3))),
        ("pareto(2, n)", lambda x: 1 - (1 + x) ** -2),
        (
            "triangular(1, 2, 5, n)",
            lambda x: np.where(x < 2, (x - 1) ** 2 / 4, 1 - (5 - x) ** 2 / 12),
        ),
        ("integers([-(2**63)], 2**63, size=n)", lambda x: x / 2**64 + 0.5),
        ("integers(0, [2**63 - 1], size=n, endpoint=True)", lambda x: x / 2**63),
        ("uniform(-1, 3, n)", lambda x: (x + 1) / 4),
        ("dirichlet([1, 1, 1], n)[:, 2]", lambda x: 1 - (1 - x) ** 2),
        ("integers(2**64, size=n, dtype='uint64')", lambda x: x / 2**64),
        ("integers(-5, 2**63, size=n)", lambda x: x / 2**63),
        ("integers([3], 10**9, size=n)", lambda x: x / 10**9),
        ("choice(10**12, n, replace=False)", lambda x: x / 10**12),
    ],
)
def test_distribution_functions(source, cdf):
    values = eval(f"rng.{source}", {"rng": default_rng(2), "n": 20_000}).numpy()
    assert abs(cdf(np.sort(values)) - np.linspace(0, 1, 20_000)).max() < 2.2 / math.sqrt(20_000)


def test_parameters_broadcast_and_vectors_have_their_moments():
    rng, means, cov = default_rng(3), np.array([0.5, 20, 1e15]), [[4, 2], [2, 1]]
    for draws in rng.poisson(means, (COUNT, 3)), rng.gamma(tft.tensor(means), size=(COUNT, 3)):
        scores = (draws.numpy() - means) / np.sqrt(means)
        assert abs(scores.mean(0)).max() < 0.015
        assert abs(scores.std(0) - 1).max() < 0.03
        assert abs(np.corrcoef(scores[:-1024, 1], scores[1024:, 1])[0, 1]) < 0.015
    points = rng.multivariate_normal([1, 5], cov, COUNT).numpy()
    np.testing.assert_allclose([points.mean(0), *np.cov(points.T)], [[1, 5], *cov], 0.03)
    counts = rng.multinomial(10, [0.2, 0, 0.5, 0.3], COUNT).numpy()
    assert np.all(counts.sum(1) == 10)
    np.testing.assert_allclose(counts.mean(0), [2, 0, 5, 3], 0.02)


def test_choices_and_orders():
    rng, x = default_rng(4), tft.arange(12).reshape(3, 4)
    assert_fits(rng.choice(4, COUNT, p=[0.1, 0, 0.6, 0.3]).numpy(), [0.1, 0, 0.6, 0.3])
    assert_fits(rng.integers(3, size=COUNT, endpoint=True).numpy(), [0.25] * 4)
    orders = rng.permuted(tft.arange(3).expand(COUNT, 3), axis=1).numpy()
    assert_fits(orders[:, 0] * 2 + (orders[:, 1] > orders[:, 2]), [1 / 6] * 6)
    assert sorted(rng.choice(x, 4, False, axis=1).T.tolist()) == x.T.tolist()
    for items in [*range(50)], np.arange(50), tft.arange(50):
        rng.shuffle(items)
        assert [*map(int, items)] != sorted(map(int, items)) == [*range(50)]


def test_negative_binomial():
    chances = [math.comb(k + 2, k) * 0.4**3 * 0.6**k for k in range(80)]
    assert_fits(default_rng(9).negative_binomial(3, 0.4, COUNT).numpy(), chances)


def test_strings_are_chosen_and_permuted():
    rng, words = default_rng(10), ["a", "bc", "d"]
    assert rng.choice(words, p=[0, 1, 0]) == "bc"
    assert sorted(rng.choice(words, 3, False)) == sorted(rng.permutation(words)) == words


def test_one_value_is_a_python_number():
    rng = default_rng(5)
    made = rng.random(), rng.gamma(2), rng.integers(5), rng.choice([4, 5]), tft.random.randn()
    assert [*map(type, made)] == [float, float, int, int, float]
    assert rng.normal(size=()).shape == ()
    assert tft.random.rand(2, 3).shape == (2, 3)


def test_a_seed_gives_one_stream_at_any_thread_count():
    before, results = tft.get_num_threads(), []
    try:
        for threads in 1, 3:
            tft.set_num_threads(threads)
            rng = default_rng([6, 2**70])
            made = rng.gamma(0.7, 1, 30_000), rng.poisson(30, 30_000), rng.binomial(90, 0.4, 30_000)
            results.append([each.tobytes() for each in made])
    finally:
        tft.set_num_threads(before)
    assert results[0] == results[1]
    copy = pickle.loads(pickle.dumps(rng))
    assert copy.random() == rng.random() != rng.random()
    assert len({each.random() for each in (*rng.spawn(2), default_rng(), default_rng())}) == 4


def test_the_module_draws_from_the_stream_of_the_process():
    tft.random.seed(7)
    first = tft.random.rand(3).tolist()
    tft.manual_seed(7)
    assert first == tft.rand(3, dtype="float64").tolist()
    run_python("import random; tft.random; from tftensor import *; assert random.getrandbits")


@pytest.mark.parametrize(
    "source",
    """normal(0,-1) gamma(-1) beta(0,1) poisson(float('nan')) poisson(1e19) binomial(3,1.5)
    binomial(2.5,0.5) integers(3,3) integers(300,dtype='uint8') integers([1],[1]) choice(0)
    choice(3,4,False) choice(2,p=[1,1]) normal([0,1],size=3) multinomial(1,[1,1,1])
    multivariate_normal([0],[[-1]]) uniform(0,float('inf')) geometric(0) triangular(0,2,1)
    integers([1],300,dtype='uint8')""".split(),
)
def test_bad_parameters(source):
    with pytest.raises(ValueError):
        eval(f"rng.{source}", {"rng": default_rng(8)})
