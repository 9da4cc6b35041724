"""The normal distribution of vectors."""

from __future__ import annotations

from .. import linalg
from .._ops.random import randn_like
from .._ops.views import broadcast_shapes
from .._tensor import Tensor
from . import constraints
from ._continuous import LOG_ROOT_TAU
from ._distribution import Distribution, Shape, lazy_property


def _times(matrices: Tensor, vectors: Tensor) -> Tensor:
    if matrices.ndim == 2:  # one product, in place of a batch of them
        return vectors @ matrices.mT
    return (matrices @ vectors.unsqueeze(-1)).squeeze(-1)


class MultivariateNormal(Distribution):
    """Give one of three matrices: the covariance, its inverse, or its lower Cholesky factor."""

    arg_constraints = {
        "loc": constraints.real_vector,
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }
    support = constraints.real_vector
    has_rsample = True

    def __init__(
        self, loc: Tensor, covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None, scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        choices = {
            "covariance_matrix": covariance_matrix, "precision_matrix": precision_matrix,
            "scale_tril": scale_tril,
        }  # fmt: skip
        given = [(name, self._own(x)) for name, x in choices.items() if x is not None]
        if len(given) != 1:
            raise ValueError(f"MultivariateNormal: needs exactly one of {', '.join(choices)}")
        name, matrix = given[0]
        if not loc.ndim or matrix.ndim < 2 or matrix.shape[-2:] != (loc.shape[-1],) * 2:
            raise ValueError(
                f"MultivariateNormal: {name} of shape {matrix.shape} does not fit loc {loc.shape}"
            )
        batch_shape = broadcast_shapes(loc.shape[:-1], matrix.shape[:-2])
        self.loc = self._own(loc).expand((*batch_shape, loc.shape[-1]))
        vars(self)[name] = matrix.expand((*batch_shape, *matrix.shape[-2:]))
        super().__init__(batch_shape, loc.shape[-1:], validate_args)
        if precision_matrix is not None:
            matrix = linalg.inv((matrix + matrix.mT) / 2)
        self._factor = matrix if scale_tril is not None else linalg.cholesky(matrix)

    def _over_batch(self, matrices: Tensor) -> Tensor:
        return matrices.expand((*self.loc.shape, self.loc.shape[-1]))

    def _whitening(self) -> Tensor:
        return linalg.inv(self._factor.tril())

    def _squared_distance(self, value: Tensor) -> Tensor:
        return _times(self._whitening(), value - self.loc).square().sum(-1)

    def _log_volume(self) -> Tensor:
        return (linalg.diagonal(self._factor).log() + LOG_ROOT_TAU).sum(-1)

    @lazy_property
    def scale_tril(self) -> Tensor:
        """The lower Cholesky factor of the covariance."""
        return self._over_batch(self._factor)

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        """The covariance."""
        return self._over_batch(self._factor @ self._factor.mT)

    @lazy_property
    def precision_matrix(self) -> Tensor:
        """The inverse of the covariance."""
        whitening = self._whitening()
        return self._over_batch(whitening.mT @ whitening)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return self._factor.square().sum(-1).expand(self.loc.shape)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        noise = randn_like(self.loc.detach().expand(self._extended_shape(sample_shape)))
        return self.loc + _times(self._factor, noise)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._squared_distance(self._checked(value)) * -0.5 - self._log_volume()

    def entropy(self) -> Tensor:
        return (self._log_volume() + self.loc.shape[-1] / 2).expand(self.batch_shape)
