"""What the Array API standard asks of an array, and the methods behind its functions."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import TYPE_CHECKING, cast

from .arranging import ArrangingMethods
from .contracting import ContractingMethods
from .selecting import SelectingMethods
from .shaping import ShapingMethods
from .shorthands import CastShorthands

if TYPE_CHECKING:
    from .tensor import Tensor

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class StandardMethods(
    ShapingMethods, ArrangingMethods, SelectingMethods, ContractingMethods, CastShorthands
):
    __slots__ = ()

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        """The module `tftensor`, which serves every version of the standard up to its own."""
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(
                f"the Array API version {api_version!r} is not one of {', '.join(API_VERSIONS)}"
            )
        return sys.modules["tftensor"]

    def to_device(self, device: str, /, stream: None = None) -> Tensor:
        """The standard's name for `to(device)`."""
        if stream is not None:
            raise ValueError(f"to_device: there are no streams to choose from, so not {stream!r}")
        return cast("Tensor", self).to(device=device)
