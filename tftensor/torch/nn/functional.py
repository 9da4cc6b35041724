"""The layers and losses as functions. Those that are not defined here are tftensor's own."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from ... import nn as _nn
from ..._ops.activations import relu_ as _relu_
from ...nn import functional as _core
from ...nn.functional import *  # noqa: F403
from .._missing import missing_names, require_default
from .._tensor import Tensor
from ._legacy import broadcast_with_warning, with_old_arguments

# mypy: disable-error-code="no-redef, assignment, misc"

# ---- Activations. tftensor's take their tensor only by position. ----


def relu(input: Tensor, inplace: bool = False) -> Any:
    return _relu_(input) if inplace else _core.relu(input)


def gelu(input: Tensor, approximate: str = "none") -> Any:
    return _core.gelu(input, approximate)


def sigmoid(input: Tensor) -> Any:
    return _core.sigmoid(input)


def tanh(input: Tensor) -> Any:
    return _core.tanh(input)


def _in_place(function: Any) -> Callable[..., Any]:
    return lambda *args, **options: function(*args, **options, inplace=True)


relu_, elu_, celu_, selu_, hardtanh_, leaky_relu_, rrelu_, threshold_ = map(
    _in_place,
    (
        relu, _core.elu, _core.celu, _core.selu, _core.hardtanh, _core.leaky_relu, _core.rrelu,
        _core.threshold,
    ),
)  # fmt: skip


def _implicit_dim(input: Tensor) -> int:
    dim = 0 if input.ndim in (0, 1, 3) else 1
    warnings.warn(f"no dim was given for a softmax, so it is {dim}; say which", stacklevel=3)
    return dim


def softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Any:
    dim = _implicit_dim(input) if dim is None else dim
    return _core.softmax(input if dtype is None else input.to(dtype), dim)


def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None
) -> Any:
    dim = _implicit_dim(input) if dim is None else dim
    return _core.log_softmax(input if dtype is None else input.to(dtype), dim)


def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Any:
    dim = _implicit_dim(input) if dim is None else dim
    return _core.softmin(input if dtype is None else input.to(dtype), dim)


def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Any:
    """`eps` has no effect in PyTorch either."""
    return _core.gumbel_softmax(logits, tau, hard, dim=dim)


# ---- Layers ----


def layer_norm(
    input: Tensor, normalized_shape: Any, weight: Tensor | None = None, bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Any:  # fmt: skip
    return _core.layer_norm(input, normalized_shape, weight, bias, eps)


def linear(input: Tensor, weight: Any, bias: Tensor | None = None) -> Any:
    """The weight may be a vector, and the bias may broadcast."""
    shape = weight.shape
    if len(shape) == 2 and (bias is None or bias.shape == (shape[0],)):
        return _core.linear(input, weight, bias)
    product = input @ weight if len(shape) == 1 else _core.linear(input, weight)
    return product if bias is None else product + bias


def one_hot(input: Tensor, num_classes: int = -1) -> Any:
    return _core.one_hot(input, num_classes)


def normalize(
    input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12, out: Tensor | None = None
) -> Any:
    made = _core.normalize(input, p, dim, eps)
    return made if out is None else out.copy_(made)


def upsample(
    input: Tensor, size: Any = None, scale_factor: Any = None, mode: str = "nearest",
    align_corners: bool | None = None,
) -> Any:  # fmt: skip
    return _core.interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Any:
    return upsample(input, size, scale_factor)


def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Any:
    return upsample(input, size, scale_factor, "bilinear", True)


def multi_head_attention_forward(
    query: Tensor, key: Tensor, value: Tensor, embed_dim_to_check: int, num_heads: int,
    in_proj_weight: Tensor | None, in_proj_bias: Tensor | None, bias_k: Tensor | None,
    bias_v: Tensor | None, add_zero_attn: bool, dropout_p: float, out_proj_weight: Tensor,
    out_proj_bias: Tensor | None, training: bool = True, key_padding_mask: Tensor | None = None,
    need_weights: bool = True, attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False, q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None, v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None, static_v: Tensor | None = None,
    average_attn_weights: bool = True, is_causal: bool = False,
) -> Any:  # fmt: skip
    """A call of `MultiheadAttention` with those weights."""
    require_default("multi_head_attention_forward", static_k=static_k, static_v=static_v)
    layer = object.__new__(_nn.MultiheadAttention)
    vars(layer).update(
        embed_dim=embed_dim_to_check, kdim=key.shape[-1], vdim=value.shape[-1], num_heads=num_heads,
        head_dim=embed_dim_to_check // num_heads, dropout=dropout_p, training=training,
        add_zero_attn=add_zero_attn, batch_first=False, bias_k=bias_k, bias_v=bias_v,
        in_proj_weight=None if use_separate_proj_weight else in_proj_weight,
        in_proj_bias=in_proj_bias, q_proj_weight=q_proj_weight, k_proj_weight=k_proj_weight,
        v_proj_weight=v_proj_weight,
        out_proj=lambda joined: _core.linear(joined, out_proj_weight, out_proj_bias),
    )  # fmt: skip
    options = key_padding_mask, need_weights, attn_mask, average_attn_weights, is_causal
    return layer.forward(query, key, value, *options)


# ---- Losses ----


@with_old_arguments
def mse_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Any:
    return _core.mse_loss(*broadcast_with_warning(input, target), reduction=reduction)


@with_old_arguments
def l1_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Any:
    return _core.l1_loss(*broadcast_with_warning(input, target), reduction=reduction)


@with_old_arguments
def smooth_l1_loss(
    input: Tensor, target: Tensor, *, reduction: str = "mean", beta: float = 1.0
) -> Any:
    x, y = broadcast_with_warning(input, target)
    return _core.smooth_l1_loss(x, y, reduction=reduction, beta=beta)


def huber_loss(input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0) -> Any:
    x, y = broadcast_with_warning(input, target)
    return _core.huber_loss(x, y, reduction, delta)


for _name in """
    binary_cross_entropy binary_cross_entropy_with_logits cosine_embedding_loss cross_entropy
    hinge_embedding_loss kl_div margin_ranking_loss multi_margin_loss multilabel_soft_margin_loss
    nll_loss poisson_nll_loss soft_margin_loss triplet_margin_loss
""".split():
    globals()[_name] = with_old_arguments(getattr(_core, _name))
    globals()[_name].__module__ = __name__  # where a pickle looks for it

__getattr__ = missing_names(__name__)
