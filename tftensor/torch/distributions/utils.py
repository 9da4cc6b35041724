"""Helpers for the writer of a distribution."""

from typing import Any

from ...distributions import _distribution
from ...distributions._discrete import logits_to_probs as logits_to_probs
from ...distributions._discrete import probs_to_logits as probs_to_logits
from ...distributions._distribution import clamp_probs as clamp_probs
from ...distributions._distribution import lazy_property as lazy_property
from .._factories import randn
from .._missing import missing_names
from .._tensor import Tensor, as_dialect


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """Tensors of one shape. Numbers become like the first tensor, or else float32."""
    return tuple(map(as_dialect, _distribution.broadcast_all(*values)))


def _standard_normal(shape: Any, dtype: Any, device: Any) -> Any:
    return randn(shape, dtype=dtype, device=device)


__getattr__ = missing_names(__name__)
