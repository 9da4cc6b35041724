"""Derivatives of whole functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...autograd import functional
from .._missing import missing_names


def jacobian(
    func: Callable[..., Any], inputs: Any, create_graph: bool = False, strict: bool = False,
    vectorize: bool = False, strategy: str = "reverse-mode",
) -> Any:  # fmt: skip
    """The last two arguments are hints."""
    return functional.jacobian(func, inputs, create_graph, strict)


def hessian(
    func: Callable[..., Any], inputs: Any, create_graph: bool = False, strict: bool = False,
    vectorize: bool = False, outer_jacobian_strategy: str = "reverse-mode",
) -> Any:  # fmt: skip
    """The last two arguments are hints."""
    return functional.hessian(func, inputs, create_graph, strict)


__getattr__ = missing_names(__name__)
