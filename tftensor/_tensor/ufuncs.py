"""Gives the element-wise functions of two operands the methods of NumPy's ufuncs."""

import functools
from typing import Any

from .._ops import arithmetic, exponential, logic, trigonometric


@functools.cache
def _method(name: str) -> Any:
    from .._ops import ufunc_methods  # on first use, to keep the import quick

    return getattr(ufunc_methods, name)


def _call(name: str, /, *arguments: Any, **options: Any) -> Any:
    return _method(name)(*arguments, **options)


for _family in (arithmetic, exponential, logic, trigonometric):
    for _function in {vars(_family)[name] for name in _family.__all__}:
        if _function.__code__.co_argcount == 3:  # with `out`
            for _name in ("accumulate", "at", "outer", "reduce", "reduceat"):
                setattr(_function, _name, functools.partial(_call, _name, _function))
