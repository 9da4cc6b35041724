"""The base of every layer and model."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .... import nn as core
from ...._base import Tensor
from ....nn._loading import Loading
from ....nn._registries import BUFFERS, KINDS, MODULES, PARAMETERS
from ..._missing import missing, missing_names
from ..._tensor import as_dialect
from .._twins import twin, written_twin
from ..parameter import Buffer, Parameter

if TYPE_CHECKING:
    from typing_extensions import Self

_REGISTRIES = dict(zip(("_parameters", "_buffers", "_modules"), KINDS, strict=True))


class _IncompatibleKeys(core.Mismatches):
    __slots__ = ()

    def __repr__(self) -> str:
        return super().__repr__() if any(self) else "<All keys matched successfully>"


@written_twin
class Module(core.Module):
    """Its members are the attributes that were assigned as such. A plain list or dict has none."""

    _parameter_class = Parameter

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """As in PyTorch, the bases that come after it are not initialised unless it is told to."""
        self.training = True
        if getattr(type(self), "call_super_init", False):
            super().__init__(*args, **kwargs)
        elif args or kwargs:
            raise TypeError(f"{type(self).__name__} takes no arguments")

    def _layer_class(self, layer: Any) -> Any:
        return twin(layer)

    def _own_tensor(self, values: Tensor) -> Tensor:
        return as_dialect(values)

    def _first_reset(self, layer: Any) -> None:
        self.reset_parameters()

    def compile(self, *, fullgraph: bool = False, disable: bool = False, **hints: Any) -> None:
        """`torch.compile` in place."""
        from ...._graphs.compiling import CompiledFunction  # few programs need it

        if not disable:
            self.forward = CompiledFunction(self.forward, fullgraph)  # type: ignore[method-assign]

    # ---- Members ----

    def _registered(self, kind: str) -> dict[str, Any]:
        own = vars(self)
        return {name: own.get(name) for name in own.get(kind, ())}

    def __getattr__(self, name: str) -> Any:
        """Subclasses call it, and it serves a member whose name is also a failing property's."""
        if name in vars(self):
            return vars(self)[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, core.Parameter):
            self._register(PARAMETERS, name, value)
        elif name in self._parameter_names:
            self._keep_kind(PARAMETERS, name, value, "nn.Parameter")
        elif isinstance(value, core.Module):
            self._register(MODULES, name, value)
        elif name in self._module_names:
            self._keep_kind(MODULES, name, value, "nn.Module")
        elif isinstance(value, Tensor) and isinstance(value, Buffer):
            self.register_buffer(name, value, vars(value)["persistent"])
        elif name in self._buffer_names:
            self._keep_kind(BUFFERS, name, value, "Tensor", isinstance(value, Tensor))
        elif name in _REGISTRIES:
            members, registry = dict(value), getattr(self, name)
            registry.clear()
            registry.update(members)
        else:
            object.__setattr__(self, name, value)

    def _keep_kind(self, kind: str, name: str, value: Any, cls: str, fits: bool = False) -> None:
        if value is not None and not fits:
            raise TypeError(
                f"cannot assign {type(value).__name__} to {name!r}: needs {cls} or None"
            )
        self._register(kind, name, value)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        if not isinstance(tensor, Tensor | None):
            raise TypeError(f"{name} must be a Tensor or None, not {type(tensor).__name__}")
        self._register(BUFFERS, name, None if tensor is None else as_dialect(tensor))
        self._set_persistent(name, persistent)

    def register_backward_hook(self, hook: Any) -> Any:
        """PyTorch's own gives the gradients of whatever operation came last."""
        message = "register_backward_hook acts as register_full_backward_hook; use that"
        warnings.warn(message, FutureWarning, stacklevel=2)
        return self.register_full_backward_hook(hook)

    # ---- Saving and loading ----

    def _save_child(
        self, child: core.Module, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        self._calling(child.state_dict, destination=destination, prefix=prefix, keep_vars=keep_vars)

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
        if destination is None:
            destination = OrderedDict()
            destination._metadata = OrderedDict()
        return super().state_dict(destination, prefix, keep_vars)

    def _loads_itself(self) -> bool:
        return False

    def _misfit(self, name: str, values: Tensor, tensor: Tensor) -> str:
        return f"size mismatch for {name}: {super()._misfit('the entry', values, tensor)}"

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """What fits is loaded, even if something else then raises."""
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"load_state_dict: needs a dict, not {type(state_dict).__name__}")
        loading = Loading(state_dict, assign, defers=False)
        loading.visit(self, OrderedDict(state_dict), "", ())
        loading.call_loaders(self, strict)
        lines = [
            f"{kind} key(s) in state_dict: " + ", ".join(f'"{key}"' for key in keys)
            for kind, keys in zip(("Missing", "Unexpected"), loading.found, strict=True)
            if strict and keys
        ]
        if lines or loading.errors:
            heading = f"Error(s) in loading state_dict for {type(self).__name__}:"
            raise RuntimeError("\n\t".join([heading, *lines, *loading.errors]))
        return _IncompatibleKeys(*loading.found)

    # ---- Moves and casts ----

    def share_memory(self) -> Self:
        raise missing("Module.share_memory")

    def type(self, dst_type: Any) -> Self:
        return self._apply(lambda tensor: as_dialect(tensor).type(dst_type))


__getattr__ = missing_names(__name__)
