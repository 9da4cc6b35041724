"""The dialect's distributions beside PyTorch's: values, gradients, dtypes and shapes."""

import importlib
import math

import numpy as np
import pytest
import torch

import tftensor.torch as dialect
from tftensor.distributions._gamma_draws import slope_of_log_draw

# `real` and `positive` give leaves of a shape, and `covariance` matrices of a batch shape.
CASES = [
    *(f"{name}(real(2, 3), positive(3))" for name in ("Normal", "Laplace", "Gumbel", "LogNormal")),
    "Normal(real(3), 2)", "Uniform(real(2, 1) - 9, positive(3))", "Exponential(positive(2, 3))",
    "Gamma(positive(2, 3), positive(3))", "Beta(positive(2, 3), positive(3))",
    "Dirichlet(positive(2, 3))", "Dirichlet(positive(3) / 9)",
    "Bernoulli(real(2, 3).sigmoid())", "Bernoulli(logits=real(2, 3))",
    *(f"{name}({given})" for name in ("Categorical", "OneHotCategorical")
      for given in ("positive(2, 3, 4)", "logits=real(2, 4)", "logits=real(4)")),
    "Categorical(logits=real(2, 3) + tensor([0, -inf, 0]))",
    "Categorical(positive(3) * tensor([1, 0, 1]))",
    "MultivariateNormal(real(2, 3), covariance())",
    "MultivariateNormal(real(3), precision_matrix=covariance(2))",
    "MultivariateNormal(real(2, 3), scale_tril=positive(2, 3, 3).tril())",
    "Independent(Normal(real(2, 3, 4), positive(4)), 2)",
    "Independent(Bernoulli(logits=real(3)), 1)",
    "Independent(OneHotCategorical(logits=real(2, 3, 4)), 1)",
    "TransformedDistribution(Normal(real(3), 0.5), TanhTransform(cache_size=1))",
    "TransformedDistribution(Normal(real(3), 1), [SigmoidTransform(), AffineTransform(1, -2.0)])",
    "TransformedDistribution(Laplace(real(3), 1), AffineTransform(real(2, 3), real(3), 1))",
    "TransformedDistribution(Exponential(positive(3)), ExpTransform().inv)",
]  # fmt: skip
OF_NUMBERS = [
    "Normal(0, 1)", "Uniform(0, 2)", "Exponential(2)", "Laplace(0, 1)", "Gumbel(0, 1)",
    "LogNormal(0, 1)", "Gamma(2, 1)", "Beta(2, 3)", "Bernoulli(0.5)", "Bernoulli(logits=1)",
]  # fmt: skip
USES = """
    d.mean; d.variance; d.stddev; d.mode; d.entropy(); d.perplexity(); d.log_prob(x); d.cdf(x)
    d.log_prob(x[0]); d.icdf(x * 0 + 0.3); d.probs; d.logits; d.param_shape; d.batch_shape
    d.event_shape; d.has_rsample; d.enumerate_support(); d.enumerate_support(False); d.loc; d.scale
    d.scale_tril; d.covariance_matrix; d.precision_matrix; d.support.check(x); d.concentration0
    d.sample().shape; d.sample((4, 1)).shape; d.sample().detach() * 0 + 0; d.sample().requires_grad
    d.rsample([2]).detach() * 0 + 0; d.rsample().requires_grad; d.expand((5, *d.batch_shape)).mean
    d.expand((5, *d.batch_shape)).log_prob(x); d.expand((5, *d.batch_shape)).sample().shape
""".replace("\n", ";").split(";")[1:-1]


def outcome(xp, source, use, draws=None):
    """The value of an expression in `d` and `x`, and then its gradient for each leaf."""
    rng, leaves = np.random.default_rng(3), []

    def real(*shape, low=-2.0):
        leaves.append(xp.tensor(rng.uniform(low, 2, shape), requires_grad=True))
        return leaves[-1]

    def covariance(*batch):
        root = real(*batch, 3, 3)
        return root @ root.mT + xp.eye(3)

    names = {
        **vars(xp.distributions), "real": real, "positive": lambda *shape: real(*shape, low=0.3),
        "covariance": covariance, "tensor": xp.tensor, "inf": math.inf,
    }  # fmt: skip
    d = eval(source, names)
    value = eval(use.strip(), {"d": d, "x": None if draws is None else xp.tensor(draws)})
    if not getattr(value, "requires_grad", False) or not value.isfinite().all():
        return [value]
    (value * xp.tensor(rng.uniform(1, 2, tuple(value.shape)))).sum().backward()
    return [value, *(xp.zeros_like(leaf) if leaf.grad is None else leaf.grad for leaf in leaves)]


def assert_alike(found, expected, use=""):
    for ours, theirs in zip(found, expected, strict=True):
        if isinstance(theirs, torch.Tensor):
            assert type(ours) is dialect.Tensor, use
            ours, theirs = ours.detach().numpy(), theirs.detach().numpy()
            tolerance = 1e-5 if theirs.dtype == np.float32 else 1e-9
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=use, strict=True)
        else:
            assert repr(ours) == repr(theirs), use


@pytest.mark.parametrize("source", CASES + OF_NUMBERS)
def test_each_use_that_pytorch_has(source):
    torch.manual_seed(0)
    draws, compared = outcome(torch, source, "d.sample((5,))")[0].numpy(), 0
    for use in USES:
        try:
            expected = outcome(torch, source, use, draws)
        except (NotImplementedError, AttributeError):
            continue
        if source.startswith("Gamma") and "d.cdf" in use:
            with pytest.raises(NotImplementedError, match="cdf"):
                outcome(dialect, source, use, draws)
        else:
            assert_alike(outcome(dialect, source, use, draws), expected, use)
            compared += 1
    assert compared > 12


@pytest.mark.parametrize(
    "pair",
    [
        *(f"{source}, {source}" for source in CASES[:-3]),
        *(f"{source}, Normal(real(3), positive(3))" for source in (*CASES[1:3], *CASES[5:9])),
        "Uniform(real(3) - 3, 3), Uniform(-9, positive(3) + 3)",
        "Bernoulli(tensor([0.0, 1.0, 0.5])), Bernoulli(tensor([0.0, 0.0, 1.0]))",
    ],
)  # fmt: skip
def test_divergences(pair):
    source = f"kl_divergence({pair})"
    assert_alike(outcome(dialect, source, "d"), outcome(torch, source, "d"))


@pytest.mark.parametrize("concentration", [0.05, 1.0, 8.0, 150.0, 3000.0])
def test_the_slope_of_a_gamma_draw(concentration):
    from scipy.special import gammaincinv

    quantiles, step = np.array([1e-4, 0.2, 0.5, 0.9, 1 - 1e-4]), concentration * 1e-5
    low, at, high = (np.log(gammaincinv(concentration + n * step, quantiles)) for n in (-1, 0, 1))
    found = slope_of_log_draw(dialect.tensor(at * 0 + concentration), dialect.tensor(at))
    np.testing.assert_allclose(found.numpy(), (high - low) / (2 * step), rtol=1e-5)


@pytest.mark.parametrize("name", dialect.distributions.__all__)
def test_each_name_is_in_the_same_module(name):
    home = importlib.import_module("tftensor." + getattr(torch.distributions, name).__module__)
    assert getattr(home, name) is getattr(dialect.distributions, name)


def test_a_custom_distribution_with_its_divergence():
    def results(xp):
        package = xp.distributions

        class Ramp(package.Distribution):
            arg_constraints = {"top": package.constraints.positive}  # noqa: RUF012
            support = package.constraints.nonnegative

            def __init__(self, top):
                (self.top,) = package.utils.broadcast_all(top)
                super().__init__(self.top.size())

            def log_prob(self, value):
                self._validate_sample(value)
                return (2 * value / self.top**2).log()

        package.register_kl(Ramp, package.Normal)(lambda p, q: p.top + q.scale)
        with pytest.raises(ValueError, match="top"):
            Ramp(-1.0)
        ramp, normal = Ramp(2.0), package.Normal(0, 3)
        assert isinstance(normal, package.Distribution)
        divergence = package.kl.kl_divergence(ramp, normal)
        return ramp.log_prob(xp.ones(2)), ramp._extended_shape((2,)), divergence, ramp, normal

    assert_alike(results(dialect), results(torch))
