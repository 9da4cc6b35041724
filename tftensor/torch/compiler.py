"""`torch.compile`, and what code asks of it or tells it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .._capturing import give_up_recording, is_capturing
from ._missing import missing_names, unchanged
from .jit import is_scripting

is_exporting = is_scripting
allow_in_graph = assume_constant_result = unchanged
is_compiling = is_dynamo_compiling = is_capturing


def compile(
    model: Callable[..., Any] | None = None, *, fullgraph: bool = False,
    dynamic: bool | None = None, backend: Any = "inductor", mode: str | None = None,
    options: dict[str, Any] | None = None, name: str | None = None, disable: bool = False,
) -> Any:  # fmt: skip
    """`tftensor.compile`. Of the options, only `disable` and `fullgraph` mean anything here."""
    from . import _compiled  # which loads all of nn

    if model is None:
        return functools.partial(compile, fullgraph=fullgraph, disable=disable)
    return model if disable else _compiled.compiled(model, fullgraph)


def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    """A compiled function that calls it runs eagerly."""
    if fn is None or isinstance(fn, type):
        return fn or disable

    @functools.wraps(fn)
    def call(*args: Any, **kwargs: Any) -> Any:
        give_up_recording("it calls a function that must not be compiled")
        return fn(*args, **kwargs)

    return call


def reset() -> None:
    """Each compiled function has its own graphs, which go with it."""


__getattr__ = missing_names(__name__)
