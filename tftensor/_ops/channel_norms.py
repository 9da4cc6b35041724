"""Batch, instance, group, RMS and local response norms."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from .. import dtypes
from .._base import Tensor, result
from .._native import images
from .._native.handle import Handle
from .._native.marshal import ShapeLike, as_shape
from ..autograd._joint import JointCall, JointPrimitive, apply_joint
from ..autograd._primitive import Primitive, Vjp, X, Y, apply
from ..errors import ShapeError
from . import reductions
from .operands import Operand, as_real, as_tensor, constant, like_gradient, require_tensor
from .patches import pad


class _Settings(NamedTuple):
    call: Any
    eps: float
    momentum: float = 0.0
    training: bool = True
    moved: tuple[Any, ...] = ()  # running statistics in training, which the result does not read
    groups: int | None = None  # None for one to each channel


def _grouped(x: Tensor, how: _Settings) -> tuple[Tensor, tuple[int, ...]]:
    """As (samples, groups, values of a group), and the axes of the statistics."""
    samples, channels, *rest = x.shape
    groups, members = (channels, 1) if how.groups is None else (how.groups, channels // how.groups)
    grouped = x.reshape(samples, groups, members * math.prod(rest))
    return grouped, (0, 2) if how.call is images.batch_norm else (2,)


def _by_channel(g: Tensor, values: Tensor) -> Tensor:
    return like_gradient(g, values).reshape(values.numel(), *[1] * (g.ndim - 2))


def _composed_rule(g: Tensor, call: JointCall, how: _Settings) -> list[Tensor | None]:
    x, weight, _, mean, var = call.operands
    x, scaled = like_gradient(g, x), g if weight is None else g * _by_channel(g, weight)
    if how.training:
        (scaled, axes), (grouped, _) = _grouped(scaled, how), _grouped(x, how)
        scale = (reductions.var(grouped, axes, True) + how.eps).rsqrt().eval()
        normal = (grouped - grouped.mean(axes, True)) * scale
        if call.wanted[0]:
            scaled = scaled - scaled.mean(axes, True) - normal * (scaled * normal).mean(axes, True)
    else:
        scale = (_by_channel(g, var) + how.eps).rsqrt()
        normal = (x - _by_channel(g, mean)) * scale
    others = (0, *range(2, g.ndim))
    return [
        (scaled * scale).reshape(x.shape) if call.wanted[0] else None,
        (g * normal.reshape(x.shape)).sum(others) if call.wanted[1] else None,
        g.sum(others) if call.wanted[2] else None,
    ]


def _rule(g: Tensor, call: JointCall, how: _Settings) -> list[Tensor | None]:
    if call.is_recorded or g.device != "cpu":
        return [*_composed_rule(g, call, how), None, None]
    x, weight, _, mean, var = (each if each is None else each._handle for each in call.operands)
    sets: list[Any]
    if how.training and how.call is not images.batch_norm:
        backward, sets = images.group_norm_backward, [how.groups or max(g.shape[1], 1)]
    else:
        backward, sets = images.batch_norm_backward, [mean, var]
    shares = images.norm_gradients(backward, g._handle, x, *sets, weight, how.eps)
    return [*(result(share, g) for share in shares), None, None]


def _compute(x: Handle, weight: Any, bias: Any, mean: Any, var: Any, how: _Settings) -> Any:
    if how.groups is not None:
        return how.call(x, how.groups, weight, bias, how.eps), None
    mean, var = how.moved or (mean, var)
    return how.call(x, mean, var, weight, bias, how.training, how.momentum, how.eps), None


_NORM = JointPrimitive("channel_norm", _compute, _rule)


def _optional(x: Tensor, *given: Operand | None) -> list[Tensor | None]:
    return [None if each is None else as_tensor(each, x) for each in given]


def _channel_norm(
    name: str, input: Operand, statistics: tuple[Tensor | None, Tensor | None],
    affine: tuple[Operand | None, Operand | None], training: bool, momentum: float, eps: float,
) -> Tensor:  # fmt: skip
    x = as_tensor(input)
    meaning = f"{name}: a running statistic"
    handles = tuple(
        s if s is None else constant(meaning, require_tensor(meaning, s)) for s in statistics
    )
    settings = as_real(eps, name, "eps"), as_real(momentum, name, "momentum"), bool(training)
    how = _Settings(getattr(images, name), *settings, handles if training else ())
    return apply_joint(
        _NORM, (x, *_optional(x, *affine), *((None, None) if training else statistics)), how
    )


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
    return apply_joint(_NORM, (x, *_optional(x, weight, bias), None, None), how)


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


def local_response_norm(
    input: Operand, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """x / (k + alpha * mean(x * x)) ** beta, over that many adjacent channels of (N, C, ...)."""
    x = as_tensor(input)
    if x.ndim < 3 or size < 1:
        raise ShapeError(f"local_response_norm: shape {x.shape} does not fit the size {size}")
    squares = pad(x.square(), (*[0, 0] * (x.ndim - 2), size // 2, (size - 1) // 2))
    first, *others = (squares.narrow(1, start, x.shape[1]) for start in range(size))
    return x / (sum(others, first) * (alpha / size) + k).pow(beta)
