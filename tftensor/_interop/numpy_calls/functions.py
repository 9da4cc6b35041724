"""NumPy's functions on tensors: ours where there is one, and otherwise NumPy's on arrays."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import numpy as np

from ..._base import Tensor
from ...errors import AxisError
from .operands import LeaveToNumpyError, run_in_numpy

F = TypeVar("F", bound=Callable[..., Any])

_OF_NDARRAY = np.ndarray.__array_function__
_NO_VALUE = vars(np)["_NoValue"]

FUNCTIONS: dict[Any, Callable[..., Any]] = {}
GIVING_ARRAYS: set[Any] = set()  # those of them whose results are NumPy's own

# These reach a tensor only through like=, which asks for a tensor back.
_FACTORIES = {
    getattr(np, name)
    for name in """
        arange array asanyarray asarray ascontiguousarray asfortranarray empty eye frombuffer
        fromfile fromfunction fromiter fromstring full genfromtxt identity loadtxt ones require tri
        zeros
    """.split()
}


def implements(*functions: Any) -> Callable[[F], F]:
    """It has NumPy's parameters, as far as it supports them. A call with others goes to NumPy."""

    def register(implementation: F) -> F:
        FUNCTIONS.update(dict.fromkeys(functions, implementation))
        return implementation

    return register


@functools.cache
def _accepts(implementation: Callable[..., Any], count: int, *names: str) -> bool:
    try:
        inspect.signature(implementation).bind(*range(count), **dict.fromkeys(names))
    except TypeError:
        return False
    return True


def compute(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The answer from libtensor."""
    implementation = FUNCTIONS[function]
    for name in kwargs:
        if kwargs[name] is None or kwargs[name] is _NO_VALUE:
            kwargs = {name: value for name, value in kwargs.items() if not _is_unset(name, value)}
            break
    if not _accepts(implementation, len(args), *kwargs):
        raise LeaveToNumpyError
    try:
        return implementation(*args, **kwargs)
    except AxisError:
        if args and getattr(args[0], "shape", None) == ():  # NumPy often grants rank 0 an axis
            raise LeaveToNumpyError from None
        raise


def _is_unset(name: str, value: object) -> bool:
    return value is _NO_VALUE or (value is None and name in ("out", "dtype"))


def call(
    asked: Tensor,
    function: Any,
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """What `__array_function__` answers."""
    for kind in types:
        if not issubclass(kind, Tensor) and kind.__array_function__ is not _OF_NDARRAY:  # type: ignore[attr-defined]
            return NotImplemented
    is_ours = function in FUNCTIONS
    if is_ours:
        try:
            return compute(function, args, kwargs)
        except (LeaveToNumpyError, OverflowError):
            pass
    # Not the function itself, which would come back here for a tensor in an unusual container.
    plain = getattr(function, "_implementation", function)
    is_factory = function in _FACTORIES
    wraps = is_factory or (is_ours and function not in GIVING_ARRAYS)
    made = run_in_numpy(plain, args, kwargs, wrap=wraps)
    return made.to(asked.device) if is_factory and isinstance(made, Tensor) else made
