"""Draws follow their distributions. tests/ecosystem puts the formulas to PyTorch."""

import numpy as np
import pytest

import tftensor as tft
from tftensor import distributions
from tftensor.distributions._gamma_draws import slope_of_log_draw

COUNT = 20_000
SCALARS = [
    "Normal(t([-1.0, 2.0]), 0.5)", "Uniform(-1.0, t([0.0, 3.0]))", "Exponential(t([0.5, 4.0]))",
    "Laplace(1.0, t([0.5, 2.0]))", "Gumbel(1.0, t([0.5, 2.0]))", "LogNormal(t([0.0, 1.0]), 0.3)",
]  # fmt: skip
OTHERS = [
    "Gamma(t([0.3, 1.0, 7.0, 500.0]), 2.0)", "Beta(t([0.05, 2.0, 30.0]), t([0.05, 5.0, 0.5]))",
    "Dirichlet(t([[0.01, 0.02, 0.03], [1.0, 2.0, 9.0]]))", "Bernoulli(t([0.1, 0.7]))",
    "Bernoulli(logits=t([-1.0, 2.0]))", "OneHotCategorical(t([[1.0, 2.0, 5.0], [3.0, 1.0, 1.0]]))",
    "MultivariateNormal(t([1.0, -1.0]), t([[2.0, 1.0], [1.0, 3.0]]))",
    "Independent(Normal(t([[0.0, 1.0]]), 2.0), 1)",
]  # fmt: skip


def made(source, t=tft.tensor):
    tft.manual_seed(1)
    return eval(source, {**vars(distributions), "t": t})


def assert_mean(samples, expected):
    """Within five standard errors."""
    samples = np.asarray(samples, np.float64)
    error = samples.std(0) / np.sqrt(len(samples))
    np.testing.assert_array_less(abs(samples.mean(0) - np.asarray(expected)), 5 * error + 1e-6)


@pytest.mark.parametrize("source", SCALARS + OTHERS)
def test_draws_have_the_mean_and_the_variance(source):
    d = made(source)
    draws = d.sample((COUNT,))
    assert draws.shape == (COUNT, *d.batch_shape, *d.event_shape)
    assert d.support.check(draws).all()
    assert d.log_prob(draws).isfinite().all()
    assert_mean(draws, d.mean)
    assert_mean((draws - d.mean).square(), d.variance)


@pytest.mark.parametrize("source", SCALARS)
def test_draws_pass_the_kolmogorov_smirnov_test(source):
    d = made(source)
    quantiles = np.sort(d.cdf(d.sample((COUNT,))).numpy(), axis=0)
    assert abs(quantiles - np.linspace(0, 1, COUNT)[:, None]).max() < 2.3 / np.sqrt(COUNT)


@pytest.mark.parametrize("source", [*SCALARS, OTHERS[0], OTHERS[-2], "Beta(2.0, 0.7)"])
def test_draws_have_the_entropy(source):
    d = made(source)
    assert_mean(-d.log_prob(d.sample((COUNT,))), d.entropy())


def test_each_of_a_batch_draws_its_own_categories():
    d = made("Categorical(t([[[1.0, 0.0, 3.0]], [[5.0, 2.0, 1.0]]]))")
    draws = d.sample((COUNT // 4, 4)).numpy().reshape(COUNT, 2, 1, 1)
    assert_mean(draws == np.arange(3), d.probs)
    assert not (draws[:, 0] == 1).any()


@pytest.mark.parametrize("source", SCALARS + OTHERS[:2])
def test_gradients_of_draws_average_to_those_of_the_mean(source):
    leaves = []

    def repeated(values):
        leaves.append(tft.tensor([values] * COUNT, tft.float64, requires_grad=True))
        return leaves[-1]

    d = made(source, repeated)
    assert not d.sample().requires_grad
    found = tft.autograd.grad(d.rsample().sum(), leaves, retain_graph=True)
    if d.mean.requires_grad:
        d.mean.sum().backward()
    for gradient, leaf in zip(found, leaves, strict=True):
        assert_mean(gradient, 0 if leaf.grad is None else leaf.grad[0])


def test_the_two_methods_for_the_slope_of_a_gamma_draw_meet():
    logs = tft.tensor([870.0, 1000.0, 1140.0], tft.float64).log()
    below, above = (slope_of_log_draw(logs * 0 + at, logs) for at in (1000 - 1e-9, 1000))
    np.testing.assert_allclose(below, above, rtol=1e-4)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("Normal(0.0, -1.0)", ValueError, "scale must be GreaterThan"),
        ("Normal(float('nan'), 1.0)", ValueError, "loc must be Real"),
        ("Normal([0.0], 1.0)", ValueError, "not list"),
        ("Normal(t([0.0, 1.0]), 1.0).log_prob(t([1.0, 2.0, 3.0]))", ValueError, "does not fit"),
        ("Normal(0.0, 1.0).log_prob(0.5)", ValueError, "must be a tensor"),
        ("Uniform(1.0, 1.0)", ValueError, "low must be"),
        ("Bernoulli(0.5, 0.5)", ValueError, "either probs or logits"),
        ("Bernoulli(0.5).log_prob(t(0.5))", ValueError, "Boolean"),
        ("Categorical(t([-1.0, 2.0]))", ValueError, "Simplex"),
        ("Categorical(t(1.0))", ValueError, "axis"),
        ("Categorical(t([1.0, 2.0])).log_prob(t(2))", ValueError, "IntegerInterval"),
        ("Categorical(t([1.0, 2.0])).rsample()", NotImplementedError, "rsample"),
        ("Gamma(0.0, 1.0)", ValueError, "concentration"),
        ("Beta(1.0, -1.0)", ValueError, "concentration0"),
        ("Independent(Normal(0.0, 1.0), 1)", ValueError, "no event"),
        ("MultivariateNormal(t([0.0]), t([[-1.0]]))", ValueError, "PositiveDefinite"),
        ("MultivariateNormal(t([0.0]))", ValueError, "exactly one"),
        ("kl_divergence(Normal(0.0, 1.0), Bernoulli(0.5))", NotImplementedError, "no rule"),
    ],
)
def test_bad_input(source, error, message):
    with pytest.raises(error, match=message):
        made(source)


def test_validation_can_be_turned_off():
    assert made("Normal(0.0, -1.0, validate_args=False)").entropy().isnan()
    assert made("Gamma(t([-5.0, float('nan')]), 1.0, False)").sample().isnan().all()
    distributions.Distribution.set_default_validate_args(False)
    try:
        assert made("Uniform(0.0, 1.0).log_prob(t(2.0))").item() == -np.inf
    finally:
        distributions.Distribution.set_default_validate_args(True)


def test_a_subclass_that_shifts_both_kinds_of_draw_shifts_each_once():
    class Shifted(distributions.Normal):
        def sample(self, sample_shape=()):
            return super().sample(sample_shape) + 5

        def rsample(self, sample_shape=()):
            return super().rsample(sample_shape) + 5

    tft.manual_seed(1)
    assert_mean(Shifted(0.0, 1.0).sample((100,)), 5)
