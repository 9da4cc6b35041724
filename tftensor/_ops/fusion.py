"""The `fuse` decorator."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._base import Tensor
from .._native import calls
from .creation import from_numpy

__all__ = ["fuse"]

R = TypeVar("R")


def _evaluate(results: object) -> None:
    if isinstance(results, Tensor):
        results.eval()
    elif isinstance(results, tuple | list | dict):
        for member in results.values() if isinstance(results, dict) else results:
            _evaluate(member)


def fuse(function: Callable[..., R]) -> Callable[..., R]:
    """Let a function's work on shared memory fuse too, and compute its results before it returns.

    NumPy arrays among the arguments arrive as tensors over the same memory. The caller promises
    that nothing outside tftensor writes to any shared memory while the function runs.

    >>> @tft.fuse
    ... def norm(x, y):
    ...     return (x * x + y * y).sqrt()
    >>> norm(np.array([3.0]), np.array([4.0])).tolist()
    [5.0]
    """

    def adopt(value: Any) -> Any:
        return from_numpy(value) if isinstance(value, np.ndarray) else value

    @functools.wraps(function)
    def fused(*args: Any, **kwargs: Any) -> R:
        depth = calls.fuse_depth()
        try:
            calls.fuse_begin()
            results = function(*map(adopt, args), **{name: adopt(v) for name, v in kwargs.items()})
            _evaluate(results)
            calls.fuse_unwind(depth)  # here too, where an interrupt still leads to the other
        finally:
            calls.fuse_unwind(depth)
        return results

    return fused
