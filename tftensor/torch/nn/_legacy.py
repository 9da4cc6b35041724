"""PyTorch's old arguments of losses, which still decide the positions of the others."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any

from ..._base import Tensor
from ..._ops.views import broadcast_arrays


def reduction_for(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    if size_average is None and reduce is None:
        return reduction
    summed = "mean" if size_average is None or size_average else "sum"
    return summed if reduce is None or reduce else "none"


def with_old_arguments(function: Any) -> Callable[..., Any]:
    """`size_average` comes before its first keyword-only argument, `reduce` before `reduction`."""
    code = function.__code__
    fixed = code.co_argcount
    later = ["size_average", *code.co_varnames[fixed : fixed + code.co_kwonlyargcount]]
    later.insert(later.index("reduction"), "reduce")

    @functools.wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        if len(args) > fixed:
            named = dict(zip(later, args[fixed:], strict=False))
            if len(args) > fixed + len(later) or named.keys() & options.keys():
                raise TypeError(f"{function.__qualname__}: too many arguments, or one given twice")
            args, options = args[:fixed], options | named
        if "size_average" in options or "reduce" in options:
            old = options.pop("size_average", None), options.pop("reduce", None)
            options["reduction"] = reduction_for(*old, options.get("reduction", "mean"))
        return function(*args, **options)

    return call


def broadcast_with_warning(input: Tensor, target: Tensor) -> tuple[Tensor, ...]:
    """tftensor's own losses refuse shapes that differ."""
    if input.shape == target.shape:
        return input, target
    warnings.warn(
        f"a loss broadcasts the input {input.shape} with the target size {target.shape}, which is "
        "likely a mistake",
        stacklevel=4,
    )
    return broadcast_arrays(input, target)
