"""Reverse-mode gradients: the rules, and what users steer them with."""

from .._tensor import tracked  # noqa: F401
from . import decompositions, elementwise, indexing, products, rearranging, reductions  # noqa: F401
from .function import Function
from .modes import enable_grad, is_grad_enabled, no_grad

__all__ = ["Function", "enable_grad", "is_grad_enabled", "no_grad"]
