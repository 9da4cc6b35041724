"""Clipping gradients."""

from typing import Any

from ....nn import utils as _core
from ..._missing import missing_names
from ..._tensor import Tensor, as_dialect

clip_grad_value_ = _core.clip_grad_value_


def clip_grad_norm_(
    parameters: Any, max_norm: float, norm_type: float = 2.0, error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:  # fmt: skip
    """The norm is the dialect's tensor also when there is no gradient."""
    return as_dialect(_core.clip_grad_norm_(parameters, max_norm, norm_type, error_if_nonfinite))


clip_grad_norm = clip_grad_norm_
__getattr__ = missing_names(__name__)
