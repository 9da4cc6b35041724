"""Reverse-mode gradients: the rules, and what users steer them with."""

from typing import Any

from .._tensor.gradients import set_loader
from .function import Function
from .modes import enable_grad, is_grad_enabled, no_grad, set_grad_enabled

__all__ = ["Function", "enable_grad", "is_grad_enabled", "no_grad", "set_grad_enabled"]


def _load() -> Any:
    """Runs when a tensor first needs a gradient, to keep `import tftensor` quick."""
    from .._tensor.tracked import TrackedTensor
    from . import decompositions, elementwise, indexing, products, rearranging, reductions  # noqa: F401

    return TrackedTensor


set_loader(_load)
