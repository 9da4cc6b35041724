"""Distributions over a few outcomes, given by probabilities or by logits."""

from __future__ import annotations

import math

from .._ops.sampling import bernoulli, multinomial
from .._ops.views import broadcast_shapes
from .._tensor import Tensor
from ..dtypes import int64
from . import constraints
from ._distribution import (
    Distribution,
    Shape,
    Value,
    broadcast_all,
    clamp_probs,
    lazy_property,
    limits_of,
)
from .constraints import Constraint


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """Logarithms of the probabilities, or if `is_binary` of the odds. They are finite."""
    clamped = clamp_probs(probs)
    return clamped.log() - (-clamped).log1p() if is_binary else clamped.log()


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """The softmax of the last axis, or if `is_binary` the sigmoid."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def softplus(x: Tensor) -> Tensor:
    return x.logaddexp(0)


class _Outcomes(Distribution):
    """Whichever of `probs` and `logits` was not given follows from the other."""

    has_enumerate_support = True
    _is_binary = False

    def _one_of(self, probs: Value | None, logits: Value | None) -> Tensor:
        given = [each for each in (probs, logits) if each is not None]
        if len(given) != 1:
            raise ValueError(f"{type(self).__name__}: needs either probs or logits")
        return self._own(broadcast_all(*given)[0])

    @lazy_property
    def probs(self) -> Tensor:
        """The probabilities."""
        return logits_to_probs(self.logits, self._is_binary)

    @lazy_property
    def logits(self) -> Tensor:
        """Their logarithms, or for two outcomes that of the odds."""
        return probs_to_logits(self.probs, self._is_binary)

    @property
    def _given(self) -> Tensor:
        return self.probs if "probs" in vars(self) else self.logits

    @property
    def param_shape(self) -> tuple[int, ...]:
        """The shape of `probs`."""
        return self._given.shape

    def _over_batch(self, values: Tensor, expand: bool) -> Tensor:
        count, *event = values.shape
        column = values.reshape(count, *[1] * len(self.batch_shape), *event)
        return column.expand(self._extended_shape((count,))) if expand else column


class Bernoulli(_Outcomes):
    """1 with the probability `probs`, and otherwise 0, as floats."""

    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    support = constraints.boolean
    _is_binary = True

    def __init__(
        self, probs: Value | None = None, logits: Value | None = None,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        given = vars(self)["logits" if probs is None else "probs"] = self._one_of(probs, logits)
        super().__init__(given.shape, validate_args=validate_args)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self.probs.dtype).masked_fill(self.probs == 0.5, math.nan)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return bernoulli(self.probs.detach().expand(self._extended_shape(sample_shape)))

    def _cross_entropy(self, ones: Tensor) -> Tensor:
        return softplus(-self.logits) * ones + softplus(self.logits) * (1 - ones)

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._cross_entropy(self._checked(value).to(self.logits.dtype))

    def entropy(self) -> Tensor:
        return self._cross_entropy(self.probs)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._over_batch(self._given.new_tensor([0, 1]), expand)


class _Categories(_Outcomes):
    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}
    _draws_vectors = False

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        given = self._one_of(probs, logits)
        if not given.ndim:
            raise ValueError(f"{type(self).__name__}: needs an axis of categories, not a scalar")
        if probs is None:
            self.logits = given.log_softmax(-1)
        else:
            self.probs = given / given.sum(-1, keepdim=True)
        event_shape = given.shape[-1:] if self._draws_vectors else ()
        super().__init__(given.shape[:-1], event_shape, validate_args)

    def _positions(self) -> Tensor:
        return self._given.new_tensor(range(self.param_shape[-1]), dtype=int64)

    def _drawn_positions(self, sample_shape: Shape) -> Tensor:
        rows = self.probs.detach().reshape(-1, self.param_shape[-1])
        drawn = multinomial(rows, math.prod(sample_shape), True)
        return (drawn.mT if sample_shape else drawn).reshape((*sample_shape, *self.batch_shape))

    def _log_prob_at(self, positions: Tensor) -> Tensor:
        logits = self.logits
        if positions.shape != self.batch_shape:
            positions = positions.expand(broadcast_shapes(positions.shape, self.batch_shape))
            logits = logits.expand((*positions.shape, logits.shape[-1]))
        return logits.gather(-1, positions.unsqueeze(-1)).squeeze(-1)

    def entropy(self) -> Tensor:
        finite = self.logits.clamp(limits_of(self.logits.dtype).min)
        return -(finite * self.probs).sum(-1)


class Categorical(_Categories):
    """A position along the last axis of `probs` or `logits`, which need not be normalised."""

    @property
    def support(self) -> Constraint:
        return constraints.integer_interval(0, self.param_shape[-1] - 1)

    @property
    def mean(self) -> Tensor:
        """NaN, since categories are not numbers."""
        return self._given.new_full(self.batch_shape, math.nan)

    @property
    def variance(self) -> Tensor:
        return self.mean

    @property
    def mode(self) -> Tensor:
        return self.probs.argmax(-1)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self._drawn_positions(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_prob_at(self._checked(value).long())

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._over_batch(self._positions(), expand)


class OneHotCategorical(_Categories):
    """A `Categorical` whose draws are vectors, with 1 at the position and 0 elsewhere."""

    support = constraints.one_hot
    _draws_vectors = True

    def _one_hot(self, positions: Tensor) -> Tensor:
        return (positions.unsqueeze(-1) == self._positions()).to(self._given.dtype)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    @property
    def mode(self) -> Tensor:
        return self._one_hot(self.probs.argmax(-1))

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self._one_hot(self._drawn_positions(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_prob_at(self._checked(value).argmax(-1))

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._over_batch(self._one_hot(self._positions()), expand)
