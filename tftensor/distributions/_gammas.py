"""The gamma distribution, and those of the shares of a sum of its draws."""

from __future__ import annotations

from typing import Any

from .._ops.formulas import xlogy
from .._ops.joining import stack
from .._ops.ternary import where
from .._tensor import Tensor
from . import constraints
from ._distribution import Distribution, Shape, Value, broadcast_all, limits_of
from ._gamma_draws import log_gamma_draws


def log_beta(concentration: Tensor) -> Tensor:
    """The logarithm of a Dirichlet distribution's normaliser."""
    return concentration.lgamma().sum(-1) - concentration.sum(-1).lgamma()


def mean_logs(concentration: Tensor) -> Tensor:
    """The expected logarithm of each of its shares."""
    return concentration.digamma() - concentration.sum(-1, keepdim=True).digamma()


class Gamma(Distribution):
    """The wait for a number of events, the `concentration`, that happen at a constant `rate`."""

    arg_constraints = {"concentration": constraints.positive, "rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True

    def __init__(
        self, concentration: Value, rate: Value, validate_args: bool | None = None
    ) -> None:
        self.concentration, self.rate = map(self._own, broadcast_all(concentration, rate))
        super().__init__(self.rate.shape, validate_args=validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def mode(self) -> Tensor:
        return ((self.concentration - 1) / self.rate).clamp(0)

    @property
    def variance(self) -> Tensor:
        return self.concentration / self.rate.square()

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        logs = log_gamma_draws(self.concentration.expand(self._extended_shape(sample_shape)))
        draws = logs.exp().to(self.concentration.dtype) / self.rate
        return draws.clamp(limits_of(draws.dtype).smallest_normal)

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._checked(value if isinstance(value, Tensor) else self.rate.new_tensor(value))
        normaliser = self.concentration * self.rate.log() - self.concentration.lgamma()
        return normaliser + xlogy(self.concentration - 1, value) - self.rate * value

    def entropy(self) -> Tensor:
        count = self.concentration
        return count - self.rate.log() + count.lgamma() + (1 - count) * count.digamma()


class Dirichlet(Distribution):
    """Shares that sum to 1 along the last axis, on average in proportion to `concentration`."""

    arg_constraints = {"concentration": constraints.independent(constraints.positive, 1)}
    support = constraints.simplex
    has_rsample = True

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        (self.concentration,) = map(self._own, broadcast_all(concentration))
        shape = self.concentration.shape
        if not shape:
            raise ValueError("Dirichlet: needs an axis of concentrations, not a scalar")
        super().__init__(shape[:-1], shape[-1:], validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, keepdim=True)

    @property
    def mode(self) -> Tensor:
        excess = (self.concentration - 1).clamp(0)
        first_corner = excess.new_tensor([1] + [0] * (excess.shape[-1] - 1))
        is_sparse = (self.concentration < 1).all(-1, keepdim=True)
        return where(is_sparse, first_corner, excess / excess.sum(-1, keepdim=True))

    @property
    def variance(self) -> Tensor:
        total = self.concentration.sum(-1, keepdim=True)
        return self.mean * ((total - self.concentration) / total) / (total + 1)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        logs = log_gamma_draws(self.concentration.expand(self._extended_shape(sample_shape)))
        limits = limits_of(self.concentration.dtype)
        shares = logs.softmax(-1).to(self.concentration.dtype)
        return shares.clamp(limits.smallest_normal, 1 - limits.eps / 2)

    def log_prob(self, value: Tensor) -> Tensor:
        terms = xlogy(self.concentration - 1, self._checked(value))
        return terms.sum(-1) - log_beta(self.concentration)

    def entropy(self) -> Tensor:
        terms = (self.concentration - 1) * mean_logs(self.concentration)
        return log_beta(self.concentration) - terms.sum(-1)


class Beta(Distribution):
    """The first of the two shares of a `Dirichlet`."""

    arg_constraints = {
        "concentration1": constraints.positive, "concentration0": constraints.positive,
    }  # fmt: skip
    support = constraints.unit_interval
    has_rsample = True

    def __init__(
        self, concentration1: Value, concentration0: Value, validate_args: bool | None = None
    ) -> None:
        both = stack(broadcast_all(concentration1, concentration0), axis=-1)
        self._dirichlet = Dirichlet(self._own(both), validate_args=False)
        super().__init__(both.shape[:-1], validate_args=validate_args)

    def _expanded_parts(self, batch_shape: tuple[int, ...]) -> dict[str, Any]:
        return {"_dirichlet": self._dirichlet.expand(batch_shape)}

    @property
    def concentration1(self) -> Tensor:
        """The weight of 1, often called alpha."""
        return self._dirichlet.concentration[..., 0]

    @property
    def concentration0(self) -> Tensor:
        """The weight of 0, often called beta."""
        return self._dirichlet.concentration[..., 1]

    @property
    def mean(self) -> Tensor:
        return self._dirichlet.mean[..., 0]

    @property
    def mode(self) -> Tensor:
        return self._dirichlet.mode[..., 0]

    @property
    def variance(self) -> Tensor:
        return self._dirichlet.variance[..., 0]

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self._dirichlet.rsample(sample_shape)[..., 0].contiguous()

    def log_prob(self, value: Tensor) -> Tensor:
        return self._dirichlet.log_prob(stack([self._checked(value), 1 - value], axis=-1))

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()
