"""Weight and spectral norms in PyTorch's older form, where a hook sets the weight for each call."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar

from ..._tensor import Tensor
from .._module import Module
from .._parameter import Parameter
from .parametrizations import (
    as_matrix,
    lengths,
    output_axis,
    power_steps,
    random_direction,
    with_lengths,
)

M = TypeVar("M", bound=Module)


class _WeightHook:
    """It computes the weight from members whose names add `suffixes` to the weight's."""

    suffixes: ClassVar[tuple[str, ...]]
    name: str

    def compute_weight(self, module: Module, is_for_a_call: bool = False) -> Tensor:
        raise NotImplementedError

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module, True))

    def members(self, module: Module) -> list[Any]:
        return [getattr(module, self.name + suffix) for suffix in self.suffixes]

    def install(self, module: M, *members: Tensor) -> M:
        delattr(module, self.name)
        for suffix, member in zip(self.suffixes, members, strict=True):
            if isinstance(member, Parameter):
                module.register_parameter(self.name + suffix, member)
            else:
                module.register_buffer(self.name + suffix, member)
        setattr(module, self.name, self.compute_weight(module).detach())
        module.register_forward_pre_hook(self)
        return module

    @classmethod
    def remove(cls, module: M, name: str) -> M:
        for key, hook in module._forward_pre_hooks.items():
            if isinstance(hook, cls) and hook.name == name:
                weight = module._parameter_class(hook.compute_weight(module).detach())
                for suffix in ("", *cls.suffixes):
                    delattr(module, name + suffix)
                module.register_parameter(name, weight)
                del module._forward_pre_hooks[key]
                return module
        raise ValueError(f"{type(module).__name__} has no {cls.__name__} of {name!r}")


class WeightNorm(_WeightHook):
    suffixes = ("_g", "_v")

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, dim

    def compute_weight(self, module: Module, is_for_a_call: bool = False) -> Tensor:
        g, v = self.members(module)
        return with_lengths(g, v, self.dim)


class SpectralNorm(_WeightHook):
    suffixes = ("_orig", "_u", "_v")

    def __init__(self, name: str, n_power_iterations: int, dim: int, eps: float) -> None:
        self.name, self.n_power_iterations, self.dim, self.eps = name, n_power_iterations, dim, eps

    def compute_weight(self, module: Module, is_for_a_call: bool = False) -> Tensor:
        weight, u, v = self.members(module)
        matrix = as_matrix(weight, self.dim)
        if is_for_a_call and module.training:
            power_steps(matrix.T, v, u, self.n_power_iterations, self.eps)
        return weight / (u @ (matrix @ v))  # type: ignore[no-any-return]


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """As `parametrizations.weight_norm`, with the parameters `weight_g` and `weight_v`."""
    weight = module.get_parameter(name).detach()
    parts = map(module._parameter_class, (lengths(weight, dim), weight))
    return WeightNorm(name, dim).install(module, *parts)


def remove_weight_norm(module: M, name: str = "weight") -> M:
    """Make the weight a plain parameter again. Returns the module."""
    return WeightNorm.remove(module, name)


def spectral_norm(
    module: M, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12,
    dim: int | None = None,
) -> M:  # fmt: skip
    """As `parametrizations.spectral_norm`, with `weight_orig`, `weight_u` and `weight_v`."""
    weight, axis = module.get_parameter(name), output_axis(module, dim)
    u, v = (random_direction(weight, length, eps) for length in as_matrix(weight, axis).shape)
    SpectralNorm(name, n_power_iterations, axis, eps).install(module, weight, u, v)
    setattr(module, name, weight.detach())  # so that `init` reaches the parameter through it
    return module


def remove_spectral_norm(module: M, name: str = "weight") -> M:
    """Make the weight a plain parameter again. Returns the module."""
    return SpectralNorm.remove(module, name)
