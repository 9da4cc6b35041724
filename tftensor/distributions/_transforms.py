"""Invertible functions, through which a distribution's draws can be passed."""

from __future__ import annotations

import math
from typing import Any

from .._ops.views import broadcast_shapes
from .._tensor import Tensor
from . import constraints
from ._discrete import softplus
from ._distribution import Shape, Value, limits_of, sum_last
from .constraints import Constraint


class Transform:
    """A subclass defines `_call`, `_inverse`, `log_abs_det_jacobian`, `domain` and `codomain`.

    With `cache_size=1` it remembers its last pair, whose inverse is then exact.
    """

    bijective = False
    domain: Constraint = constraints.real
    codomain: Constraint = constraints.real
    sign: Any  # 1 where it rises, and -1 where it falls

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"{type(self).__name__}: cache_size is 0 or 1, not {cache_size}")
        self._cache_size = cache_size
        self._last_pair: tuple[Tensor, Tensor] | None = None

    def __call__(self, x: Tensor) -> Tensor:
        if self._last_pair and self._last_pair[0] is x:
            return self._last_pair[1]
        return self._remembered(x, self._call(x))[1]

    def _invert(self, y: Tensor) -> Tensor:
        if self._last_pair and self._last_pair[1] is y:
            return self._last_pair[0]
        return self._remembered(self._inverse(y), y)[0]

    def _remembered(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        if self._cache_size:
            self._last_pair = x, y
        return x, y

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    @property
    def event_dim(self) -> int:
        """The number of last axes that it treats as one value."""
        return self.domain.event_dim

    @property
    def inv(self) -> Transform:
        """The inverse transform."""
        return _Inverse(self)

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define _call")

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define _inverse")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """The logarithm of how much it stretches volumes at x, which it takes to y."""
        raise NotImplementedError(f"{type(self).__name__} must define log_abs_det_jacobian")

    def forward_shape(self, shape: Shape) -> Shape:
        """The shape of its result, for an input of that shape."""
        return shape


class _Inverse(Transform):
    def __init__(self, transform: Transform) -> None:
        super().__init__()
        self._transform, self.bijective = transform, transform.bijective
        self.domain, self.codomain = transform.codomain, transform.domain
        if hasattr(transform, "sign"):
            self.sign = transform.sign

    @property
    def inv(self) -> Transform:
        return self._transform

    def _call(self, x: Tensor) -> Tensor:
        return self._transform._invert(x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self._transform.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Shape) -> Shape:
        return self._transform.forward_shape(shape)


class _Rising(Transform):
    """It has no parameters, so all of one class are equal."""

    bijective = True
    sign = 1

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))


class ExpTransform(_Rising):
    """The exponential."""

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


def _inside_unit_interval(y: Tensor) -> Tensor:
    limits = limits_of(y.dtype)
    return y.clamp(limits.smallest_normal, 1 - limits.eps)


class SigmoidTransform(_Rising):
    """The sigmoid, kept just inside 0 and 1."""

    codomain = constraints.unit_interval

    def _call(self, x: Tensor) -> Tensor:
        return _inside_unit_interval(x.sigmoid())

    def _inverse(self, y: Tensor) -> Tensor:
        inside = _inside_unit_interval(y)
        return inside.log() - (-inside).log1p()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -softplus(x) - softplus(-x)


class TanhTransform(_Rising):
    """The hyperbolic tangent. It rounds to 1 early, so `cache_size=1` is wise."""

    codomain = constraints.interval(-1.0, 1.0)

    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return 2 * (math.log(2) - x.logaddexp(-x))


class AffineTransform(Transform):
    """`loc + scale * x`. The last `event_dim` axes count as one value."""

    bijective = True

    def __init__(self, loc: Value, scale: Value, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale = loc, scale
        if event_dim:
            self.domain = self.codomain = constraints.independent(constraints.real, event_dim)

    @property
    def sign(self) -> Any:
        """That of the scale."""
        return self.scale.sign() if isinstance(self.scale, Tensor) else math.copysign(1, self.scale)

    def _call(self, x: Tensor) -> Tensor:
        return x * self.scale + self.loc

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        scale = self.scale if isinstance(self.scale, Tensor) else x.new_tensor(self.scale)
        return sum_last(scale.abs().log().expand(self.forward_shape(x.shape)), self.event_dim)

    def forward_shape(self, shape: Shape) -> Shape:
        return broadcast_shapes(shape, *(getattr(x, "shape", ()) for x in (self.loc, self.scale)))
