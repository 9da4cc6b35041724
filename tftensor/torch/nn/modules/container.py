"""Containers. Unlike tftensor's, a `Sequential` is no `ModuleList`, and a slice keeps its names."""

from __future__ import annotations

import itertools
from collections import OrderedDict
from typing import Any

from ....nn import _containers as core
from ..._missing import missing_names
from .._twins import TWINS, twins_in, written_twin
from .module import Module


@written_twin
class _Holder(core._Holder, Module):
    def _checked(self, module: Any) -> Any:
        return None if module is None else super()._checked(module)


@written_twin
class _Listed(core._Listed, _Holder):
    def _slice(self, index: slice) -> Any:
        return type(self)(list(self)[index])


class ModuleList(_Listed):
    """A list of modules, which are named 0, 1, 2 and so on."""

    def _child_lines(self) -> list[str]:
        """A run of modules that look alike is shown once."""
        lines, start = [], 0
        for text, run in itertools.groupby(map(repr, self)):
            count = len(list(run))
            place = f"({start}):" if count == 1 else f"({start}-{start + count - 1}): {count} x"
            lines.append(f"{place} {text}")
            start += count
        return lines


class Sequential(core._Chained, _Listed):
    """Passes its input through the modules in turn. One dict in their place gives them names."""

    def _slice(self, index: slice) -> Any:
        return type(self)(OrderedDict(list(self._items.items())[index]))


TWINS.update({core.ModuleList: ModuleList, core.Sequential: Sequential})
globals().update(twins_in(core))
__getattr__ = missing_names(__name__)
