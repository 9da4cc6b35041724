"""The dialect's class for each of tftensor's layers.

A twin derives from the layer, and from the twins of that layer's bases. It so reaches the
dialect's `Module`, which has the layer make its members in the dialect.
"""

from types import ModuleType
from typing import Any, TypeVar

from ... import nn as core

C = TypeVar("C", bound=type)

TWINS: dict[type, Any] = {}


def written_twin(cls: C) -> C:
    """For a twin that overrides something. Its first base is the layer."""
    assert cls.__bases__[0] not in TWINS, "it must come before any twin that derives from it"
    TWINS[cls.__bases__[0]] = cls
    return cls


def twin(layer: type, **overrides: Any) -> Any:
    if layer not in TWINS:
        members = {"__module__": "tftensor.torch.nn", "__doc__": layer.__doc__, **overrides}
        TWINS[layer] = type(layer.__name__, (layer, *map(twin, layer.__bases__)), members)
    return TWINS[layer]


def twins_in(module: ModuleType) -> dict[str, Any]:
    """Those of the public layers that it has."""
    return {
        name: twin(layer)
        for name, layer in vars(module).items()
        if name in core.__all__ and isinstance(layer, type) and issubclass(layer, core.Module)
    }
