"""Settings that are one number, or one for each axis."""

from collections.abc import Callable, Iterable
from typing import Any

from ..._missing import missing_names


def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    return lambda x: tuple(x) if isinstance(x, Iterable) else (x,) * n


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4))


def _reverse_repeat_tuple(t: Iterable[Any], n: int) -> tuple[Any, ...]:
    return tuple(each for each in reversed([*t]) for _ in range(n))


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    """Takes the prefix off the names that have it."""
    for entries in (state_dict, getattr(state_dict, "_metadata", {})):
        for name in [name for name in entries if f"{name}.".startswith(prefix) and name]:
            entries[name[len(prefix) :]] = entries.pop(name)


__getattr__ = missing_names(__name__)
