"""Checkpointing changes no gradient, so it is taken as a hint: nothing is dropped or recomputed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .._missing import missing_names, require_default


def checkpoint(
    function: Callable[..., Any], *args: Any, use_reentrant: bool | None = None,
    preserve_rng_state: bool = True, determinism_check: str = "default", debug: bool = False,
    context_fn: None = None, **options: Any,
) -> Any:  # fmt: skip
    require_default("checkpoint", context_fn=context_fn)
    return function(*args, **options)


def checkpoint_sequential(
    functions: Iterable[Callable[[Any], Any]], segments: int, input: Any,
    use_reentrant: bool | None = None, preserve_rng_state: bool = True,
) -> Any:  # fmt: skip
    for function in functions:
        input = function(input)
    return input


__getattr__ = missing_names(__name__)
