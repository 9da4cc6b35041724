"""Parameters that are functions of others, and are computed whenever they are read."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from ..._tensor import Tensor
from ...autograd._modes import no_grad
from ...autograd._state import replace_values
from .._containers import ModuleDict, ModuleList
from .._module import Module
from .._registries import BUFFERS, PARAMETERS

__all__ = [
    "ParametrizationList", "is_parametrized", "register_parametrization", "remove_parametrizations",
]  # fmt: skip

M = TypeVar("M", bound=Module)


class ParametrizationList(ModuleList):
    """The modules that make one tensor, and its `original`, or `original0`, `original1`..."""

    @no_grad()
    def _take(self, tensor: Tensor, kind: str) -> None:
        self._kind, values = kind, self._inverse(tensor)
        if isinstance(values, Tensor):  # it stays the same object, which an optimiser may hold
            self._names = ["original"]
            if values is not tensor:
                replace_values(tensor, values)
            self._register(kind, "original", tensor)
            return
        self._names = [f"original{number}" for number in range(len(values))]
        for name, part in zip(self._names, values, strict=True):
            part = self._parameter_class(part, tensor.requires_grad) if kind == PARAMETERS else part
            self._register(kind, name, part)

    def _inverse(self, value: Any) -> Any:
        for module in list(self)[::-1]:
            value = module.right_inverse(value) if hasattr(module, "right_inverse") else value
        return value

    @no_grad()
    def right_inverse(self, value: Tensor) -> None:
        """Set the originals so that they give that value."""
        values = self._inverse(value)
        parts = [values] if isinstance(values, Tensor) else values
        for name, part in zip(self._names, parts, strict=True):
            getattr(self, name).copy_(part)

    def forward(self) -> Tensor:
        values = [getattr(self, name) for name in self._names]
        for module in self:
            values = [module(*values)]
        return values[0]  # type: ignore[no-any-return]


def is_parametrized(module: Any, tensor_name: str | None = None) -> bool:
    """Whether that tensor of the module is, or by default any."""
    chains = getattr(module, "parametrizations", None)
    return isinstance(chains, ModuleDict) and (tensor_name is None or tensor_name in chains)


def _computed(name: str) -> property:
    return property(
        lambda module: module.parametrizations[name](),
        lambda module, value: module.parametrizations[name].right_inverse(value),
    )


def _give_class(module: Any, plain: type, names: Iterable[str]) -> None:
    """Only a class can have properties. Copies of the module share it, so it never changes."""
    members = {name: _computed(name) for name in names}
    module.__class__ = (
        type(f"Parametrized{plain.__name__}", (plain,), members) if members else plain
    )


def register_parametrization(
    module: M, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> M:
    """From now on, reading the tensor gives `parametrization` of an original. Returns the module.

    Its `right_inverse`, if it has one, gives the original's first value. Unless `unsafe`, the
    result must keep the tensor's shape and dtype.
    """
    owner: Any = module
    before = getattr(module, tensor_name, None)
    if not isinstance(before, Tensor):
        raise ValueError(f"{type(module).__name__} has no parameter or buffer {tensor_name!r}")
    wanted = before.shape, before.dtype
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        owner.parametrizations[tensor_name].append(parametrization)
    else:
        chain = module._layer_class(ParametrizationList)([parametrization])
        chain._take(before, BUFFERS if tensor_name in module._buffer_names else PARAMETERS)
        delattr(module, tensor_name)
        plain = type(module).__bases__[0] if is_parametrized(module) else type(module)
        if not is_parametrized(module):
            owner.parametrizations = module._layer_class(ModuleDict)()
        owner.parametrizations[tensor_name] = chain
        _give_class(module, plain, owner.parametrizations)
    if not unsafe and ((after := getattr(module, tensor_name)).shape, after.dtype) != wanted:
        raise ValueError(f"a parametrization of {tensor_name} changes its shape or dtype, {wanted}")
    return module


@no_grad()
def remove_parametrizations(module: M, tensor_name: str, leave_parametrized: bool = True) -> M:
    """Leave a plain tensor with the present value, or else the original's. Returns the module."""
    owner: Any = module
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{type(module).__name__} has no parametrization of {tensor_name!r}")
    chain = owner.parametrizations[tensor_name]
    if len(chain._names) == 1:
        tensor = getattr(chain, chain._names[0])
        if leave_parametrized:
            replace_values(tensor, chain())
    elif not leave_parametrized:
        raise ValueError(f"{tensor_name} has several originals, so only its value can be left")
    elif chain._kind == PARAMETERS:
        tensor = module._parameter_class(chain(), chain.original0.requires_grad)
    else:
        tensor = chain()
    del owner.parametrizations[tensor_name]
    _give_class(module, type(module).__bases__[0], owner.parametrizations)
    if not owner.parametrizations:
        del owner.parametrizations
    module._register(chain._kind, tensor_name, tensor)
    return module
