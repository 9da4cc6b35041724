"""Distributions that are made of another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._tensor import Tensor
from ..autograd._modes import call_in_mode
from . import constraints
from ._continuous import Normal
from ._distribution import Distribution, Shape, Value, sum_last
from ._transforms import ExpTransform, Transform
from .constraints import Constraint


class _Derived(Distribution):
    base_dist: Distribution

    def _derive(self, base: Distribution, event_dim: int, validate_args: bool | None) -> None:
        shape = base._extended_shape()
        if not len(base.event_shape) <= event_dim <= len(shape):
            raise ValueError(f"{type(self).__name__}: {shape} has no event of {event_dim} axes")
        self.base_dist, self.has_rsample = base, base.has_rsample
        cut = len(shape) - event_dim
        Distribution.__init__(self, shape[:cut], shape[cut:], validate_args)

    @property
    def _joined_axes(self) -> int:
        """How many of the base's batch axes are part of an event here."""
        return len(self.event_shape) - len(self.base_dist.event_shape)

    def _expanded_parts(self, batch_shape: tuple[int, ...]) -> dict[str, Any]:
        joined = self.event_shape[: self._joined_axes]
        return {"base_dist": self.base_dist.expand((*batch_shape, *joined))}


class Independent(_Derived):
    """Makes the last batch axes of a distribution part of its event, so `log_prob` sums them."""

    def __init__(
        self, base_distribution: Distribution, reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        event_dim = len(base_distribution.event_shape) + reinterpreted_batch_ndims
        self._derive(base_distribution, event_dim, validate_args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_dist}, {self.reinterpreted_batch_ndims})"

    @property
    def support(self) -> Constraint | None:
        each = self.base_dist.support
        return each and constraints.independent(each, self._joined_axes)

    @property
    def mean(self) -> Tensor:
        return self.base_dist.mean

    @property
    def mode(self) -> Tensor:
        return self.base_dist.mode

    @property
    def variance(self) -> Tensor:
        return self.base_dist.variance

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return sum_last(self.base_dist.log_prob(value), self._joined_axes)

    def entropy(self) -> Tensor:
        return sum_last(self.base_dist.entropy(), self._joined_axes)


class TransformedDistribution(_Derived):
    """The draws of another distribution, passed through each of the transforms in turn."""

    def __init__(
        self, base_distribution: Distribution, transforms: Transform | Sequence[Transform],
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        self.transforms = list(transforms) if isinstance(transforms, Sequence) else [transforms]
        base_axes = event_dim = len(base_distribution.event_shape)
        shape: Shape = base_distribution._extended_shape()
        for transform in self.transforms:
            if not isinstance(transform, Transform):
                raise ValueError(f"TransformedDistribution: {transform!r} is not a Transform")
            if transform.domain.event_dim != transform.codomain.event_dim:
                raise NotImplementedError(f"{transform} changes the rank of an event")
            shape, event_dim = transform.forward_shape(shape), max(event_dim, transform.event_dim)
        if shape != base_distribution._extended_shape():
            base_distribution = base_distribution.expand(shape[: len(shape) - base_axes])
        self._derive(base_distribution, event_dim, validate_args)

    @property
    def support(self) -> Constraint | None:
        each = self.transforms[-1].codomain if self.transforms else self.base_dist.support
        if each is None or each.event_dim == len(self.event_shape):
            return each
        return constraints.independent(each, len(self.event_shape) - each.event_dim)

    def _forwards(self, x: Tensor) -> Tensor:
        for transform in self.transforms:
            x = transform(x)
        return x

    def _oriented(self, probability: Tensor) -> Tensor:
        """Each falling transform exchanges the two tails."""
        sign: Any = 1
        for transform in self.transforms:
            sign = sign * transform.sign
        return probability.mul(sign).add((1 - sign) / 2)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return call_in_mode(False, self._forwards, self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self._forwards(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        y, stretches = self._checked(value), []
        for transform in reversed(self.transforms):
            x = transform.inv(y)
            axes = len(self.event_shape) - transform.event_dim
            stretches.append(sum_last(transform.log_abs_det_jacobian(x, y), axes))
            y = x
        return sum_last(self.base_dist.log_prob(y), self._joined_axes) - sum(stretches)

    def cdf(self, value: Tensor) -> Tensor:
        for transform in reversed(self.transforms):
            value = transform.inv(value)
        return self._oriented(self.base_dist.cdf(value))

    def icdf(self, value: Tensor) -> Tensor:
        return self._forwards(self.base_dist.icdf(self._oriented(value)))


class LogNormal(TransformedDistribution):
    """The exponential of a `Normal` with these parameters."""

    arg_constraints = Normal.arg_constraints
    base_dist: Normal
    _base_type = Normal

    def __init__(self, loc: Value, scale: Value, validate_args: bool | None = None) -> None:
        super().__init__(self._base_type(loc, scale, validate_args), ExpTransform(), validate_args)

    @property
    def loc(self) -> Tensor:
        """The mean of the logarithm."""
        return self.base_dist.loc

    @property
    def scale(self) -> Tensor:
        """The standard deviation of the logarithm."""
        return self.base_dist.scale

    @property
    def mean(self) -> Tensor:
        return (self.loc + self.scale.square() / 2).exp()

    @property
    def mode(self) -> Tensor:
        return (self.loc - self.scale.square()).exp()

    @property
    def variance(self) -> Tensor:
        return self.scale.square().expm1() * self.mean.square()

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + self.loc
