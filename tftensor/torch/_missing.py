"""What the dialect lacks. Naming it works, so that modules which do so import; using it raises."""

from __future__ import annotations

import functools
import importlib
import opcode
import sys
from collections.abc import Callable
from typing import Any, NoReturn

_NAMING = {opcode.opmap.get(name) for name in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")}


class MissingError(NotImplementedError, AttributeError):
    """A part of PyTorch that the dialect does not have."""


def missing(what: str) -> MissingError:
    return MissingError(f"tftensor.torch does not have {what}")


def _refuse(cls: Any, *args: Any, **kwargs: Any) -> NoReturn:
    raise missing(cls._missing_name)


def _stand_in_unless_probed(owner: str, name: str) -> Any:
    """`hasattr`, and `getattr` with a default, are how code asks what there is."""
    caller = sys._getframe(2)
    if name.startswith("__") or caller.f_code.co_code[caller.f_lasti] not in _NAMING:
        raise missing(f"{owner}.{name}")
    return _stand_in(f"{owner}.{name}")


class _StandIn(type):
    """A class, so that it can be a base, an annotation, or a test of `isinstance`."""

    _missing_name: str
    __call__ = __bool__ = __iter__ = __str__ = __index__ = __float__ = _refuse

    def __getattr__(cls, name: str) -> Any:
        return _stand_in_unless_probed(cls._missing_name, name)

    def __getitem__(cls, parameters: object) -> Any:
        return cls

    def __repr__(cls) -> str:
        return f"<{cls._missing_name}, which tftensor.torch does not have>"


def unchanged(obj: Any = None, /, *args: Any, **options: Any) -> Any:
    """A decorator, with brackets or without, that gives back what it decorates."""
    return obj if callable(obj) else unchanged


# Modules call these as they load, to tell a missing part how to treat them. That is no use of it.
_DECLARATIONS = """
    _C._log_api_usage_once jit._overload jit._overload_method
    _dynamo.allow_in_graph _dynamo.assume_constant_result _dynamo.disable _dynamo.mark_static
    _dynamo.mark_static_address fx.wrap library.register_autograd library.register_fake
    utils._pytree.register_pytree_node utils._pytree._register_pytree_node
""".split()


@functools.cache
def _stand_in(name: str) -> Any:
    if name.removeprefix("torch.") in _DECLARATIONS:
        return unchanged
    if name == "torch.library.custom_op":
        return lambda *args, **options: lambda function: _stand_in(f"{name} {function.__name__}")
    if name.startswith("torch.library.custom_op ") and ".register_" in name:
        return unchanged
    return _StandIn(name.rpartition(".")[2], (), {"_missing_name": name})


def missing_names(module: str, *submodules: str, **homes: str) -> Callable[[str], Any]:
    """The `__getattr__` of one of the dialect's modules.

    It also loads, at their first use, those submodules and the names that have those as homes.
    """

    def find(name: str) -> Any:
        if name in submodules:
            return importlib.import_module(f".{name}", module)
        if name in homes:
            return getattr(importlib.import_module(f".{homes[name]}", module), name)
        return _stand_in_unless_probed(module.removeprefix("tftensor."), name)

    return find


def require_default(name: str, **options: object) -> None:
    """For arguments that are supported only as None or False."""
    for option, value in options.items():
        if value is not None and value is not False:
            raise missing(f"{name} with {option}={value!r}")
