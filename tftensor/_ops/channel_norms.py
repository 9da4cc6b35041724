"""Batch, instance, group and RMS norms."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from .. import dtypes
from .._base import Tensor
from .._native import images
from .._native.handle import Handle
from .._native.marshal import ShapeLike, as_shape
from ..autograd._primitive import Primitive, Vjp, W, X, Y, apply
from .operands import Operand, as_real, as_tensor, constant, like_gradient, require_tensor

_VARIANCE = W + 1  # the operands are the input, weight, bias, mean and variance


class _Settings(NamedTuple):
    call: Any
    eps: float
    momentum: float = 0.0
    groups: int | None = None  # None for one to each channel


def _grouped(x: Tensor, how: _Settings) -> tuple[Tensor, tuple[int, ...]]:
    """As (samples, groups, values of a group), and the axes of the statistics."""
    samples, channels, *rest = x.shape
    groups, members = (channels, 1) if how.groups is None else (how.groups, channels // how.groups)
    grouped = x.reshape(samples, groups, members * math.prod(rest))
    return grouped, (0, 2) if how.call is images.batch_norm else (2,)


def _by_channel(g: Tensor, values: Tensor) -> Tensor:
    return like_gradient(g, values).reshape(values.size, *[1] * (g.ndim - 2))


def _channel_sums(g: Tensor, *how: _Settings) -> Tensor:
    return g.sum((0, *range(2, g.ndim)))


def _standardised(x: Tensor, axes: tuple[int, ...], eps: float) -> tuple[Tensor, Tensor]:
    scale = (x.var(axes, True) + eps).rsqrt().eval()
    return (x - x.mean(axes, True)) * scale, scale


def _by_input(g: Tensor, x: Tensor, weight: Tensor | None, how: _Settings) -> Tensor:
    g, axes = _grouped(g if weight is None else g * _by_channel(g, weight), how)
    normal, scale = _standardised(_grouped(x, how)[0], axes, how.eps)
    return ((g - g.mean(axes, True) - normal * (g * normal).mean(axes, True)) * scale).reshape(
        x.shape
    )


def _by_weight(g: Tensor, x: Tensor, how: _Settings) -> Tensor:
    normal, _ = _standardised(*_grouped(like_gradient(g, x), how), how.eps)
    return _channel_sums(g * normal.reshape(x.shape))


def _with_own(x: Handle, weight: Any, bias: Any, mean: Any, var: Any, how: _Settings) -> Any:
    if how.groups is not None:
        return how.call(x, how.groups, weight, bias, how.eps)
    return how.call(x, mean, var, weight, bias, True, how.momentum, how.eps)


def _with_running(x: Handle, weight: Any, bias: Any, mean: Any, var: Any, how: _Settings) -> Any:
    return how.call(x, mean, var, weight, bias, False, how.momentum, how.eps)


def _scaled(g: Tensor, weight: Tensor | None, var: Tensor, how: _Settings) -> Tensor:
    scale = (_by_channel(g, var) + how.eps).rsqrt()
    return g * (scale if weight is None else scale * _by_channel(g, weight))


def _by_running_weight(g: Tensor, x: Tensor, mean: Tensor, var: Tensor, how: _Settings) -> Tensor:
    return _channel_sums(_scaled(g, None, var, how) * (x - _by_channel(g, mean)))


_WITH_OWN_STATISTICS = Primitive(
    "channel_norm", _with_own, Vjp(_by_input, X, Y), Vjp(_by_weight, X), Vjp(_channel_sums), None
)
_WITH_RUNNING_STATISTICS = Primitive(
    "running_norm",
    _with_running,
    Vjp(_scaled, Y, _VARIANCE),
    Vjp(_by_running_weight, X, W, _VARIANCE),
    Vjp(_channel_sums),
    None,
)


def _optional(x: Tensor, *given: Operand | None) -> list[Tensor | None]:
    return [None if each is None else as_tensor(each, x) for each in given]


def _channel_norm(
    name: str, input: Operand, statistics: tuple[Tensor | None, Tensor | None],
    affine: tuple[Operand | None, Operand | None], training: bool, momentum: float, eps: float,
) -> Tensor:  # fmt: skip
    x = as_tensor(input)
    for statistic in statistics:
        if statistic is not None:
            meaning = f"{name}: a running statistic"
            constant(meaning, require_tensor(meaning, statistic))
    settings = as_real(eps, name, "eps"), as_real(momentum, name, "momentum")
    primitive = _WITH_OWN_STATISTICS if training else _WITH_RUNNING_STATISTICS
    operands = (x, *_optional(x, *affine), *statistics)
    return apply(primitive, operands, _Settings(getattr(images, name), *settings))


def batch_norm(
    input: Operand, running_mean: Tensor | None, running_var: Tensor | None,
    weight: Operand | None = None, bias: Operand | None = None, training: bool = False,
    momentum: float = 0.1, eps: float = 1e-5,
) -> Tensor:  # fmt: skip
    """Standardises each channel of (N, C, ...), then applies its weight and bias.

    In training it uses the batch's statistics, and moves the running ones towards them in place.

    >>> tft.nn.functional.batch_norm([[1.0], [3.0]], None, None, training=True, eps=0).tolist()
    [[-1.0], [1.0]]
    """
    statistics = running_mean, running_var
    return _channel_norm("batch_norm", input, statistics, (weight, bias), training, momentum, eps)


def instance_norm(
    input: Operand, running_mean: Tensor | None = None, running_var: Tensor | None = None,
    weight: Operand | None = None, bias: Operand | None = None, use_input_stats: bool = True,
    momentum: float = 0.1, eps: float = 1e-5,
) -> Tensor:  # fmt: skip
    """As `batch_norm`, with statistics for each channel of each sample."""
    statistics, affine = (running_mean, running_var), (weight, bias)
    return _channel_norm("instance_norm", input, statistics, affine, use_input_stats, momentum, eps)


def group_norm(
    input: Operand, num_groups: int, weight: Operand | None = None, bias: Operand | None = None,
    eps: float = 1e-5,
) -> Tensor:  # fmt: skip
    """Standardises each group of channels of each sample. Each channel has a weight and a bias."""
    x, groups = as_tensor(input), images.c_integer("group_norm: num_groups", num_groups)
    how = _Settings(images.group_norm, as_real(eps, "group_norm", "eps"), groups=groups)
    return apply(_WITH_OWN_STATISTICS, (x, *_optional(x, weight, bias), None, None), how)


def _rms_norm(x: Handle, weight: Handle | None, dims: tuple[int, ...], eps: float) -> Handle:
    return images.rms_norm(x, len(dims), images.c_sizes(dims), weight, eps)


def _rms_by_input(
    g: Tensor, x: Tensor, weight: Tensor | None, dims: tuple[int, ...], eps: float
) -> Tensor:
    axes = tuple(range(-len(dims), 0))
    scale = (x.square().mean(axes, True) + eps).rsqrt().eval()
    g, normal = g if weight is None else g * weight, x * scale
    return (g - normal * (g * normal).mean(axes, True)) * scale


def _rms_by_weight(g: Tensor, x: Tensor, dims: tuple[int, ...], eps: float) -> Tensor:
    return g * rms_norm(like_gradient(g, x), dims, eps=eps)


_RMS_NORM = Primitive("rms_norm", _rms_norm, Vjp(_rms_by_input, X, Y), Vjp(_rms_by_weight, X))


def rms_norm(
    input: Operand, normalized_shape: ShapeLike, weight: Operand | None = None,
    eps: float | None = None,
) -> Tensor:  # fmt: skip
    """x / sqrt(mean(x * x) + eps) * weight over the last axes, which have that shape.

    By default, eps is the machine epsilon of the dtype that it is computed in.
    """
    x = as_tensor(input)
    if eps is None:
        eps = 2.0**-52 if x.dtype == dtypes.float64 else 2.0**-23
    dims = tuple(as_shape(normalized_shape))
    return apply(_RMS_NORM, (x, *_optional(x, weight)), dims, as_real(eps, "rms_norm", "eps"))
