"""Helpers for layers and their parameters."""

from ..._naming import publish as _publish
from . import parametrizations, parametrize, rnn
from ._hooked_norms import remove_spectral_norm, remove_weight_norm, spectral_norm, weight_norm
from ._vectors import (
    clip_grad_norm_,
    clip_grad_value_,
    clip_grads_with_norm_,
    get_total_norm,
    parameters_to_vector,
    vector_to_parameters,
)

__all__ = [
    "clip_grad_norm_", "clip_grad_value_", "clip_grads_with_norm_", "get_total_norm",
    "parameters_to_vector", "parametrizations", "parametrize", "remove_spectral_norm",
    "remove_weight_norm", "rnn", "spectral_norm", "vector_to_parameters", "weight_norm",
]  # fmt: skip

_publish(__name__, map(globals().get, __all__))
