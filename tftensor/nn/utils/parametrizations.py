"""Weight and spectral norms as parametrizations."""

from __future__ import annotations

from typing import Any, TypeVar

from ..._tensor import Tensor
from ...autograd._modes import no_grad
from .. import functional, init
from .._convolutions import _ConvTranspose
from .._module import Module
from .parametrize import register_parametrization

__all__ = ["spectral_norm", "weight_norm"]

M = TypeVar("M", bound=Module)


def lengths(weight: Tensor, dim: int | None) -> Tensor:
    """The norm of each slice along an axis. As in PyTorch, -1 means the whole, like None."""
    if dim is None or dim == -1:
        return weight.norm()
    others = [axis for axis in range(weight.ndim) if axis != dim % weight.ndim]
    return weight.norm(2, others, True) if others else weight.abs()


def with_lengths(g: Tensor, v: Tensor, dim: int | None) -> Tensor:
    return v * (g / lengths(v, dim))


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    return weight.movedim(dim, 0).reshape(weight.shape[dim], -1)


def output_axis(module: Module, dim: int | None) -> int:
    return int(isinstance(module, _ConvTranspose)) if dim is None else dim


def random_direction(like: Tensor, length: int, eps: float) -> Tensor:
    return functional.normalize(init.normal_(like.new_empty(length)), 2, 0, eps)


@no_grad()
def power_steps(matrix: Tensor, u: Tensor, v: Tensor, count: int, eps: float) -> None:
    """Moves u and then v towards the first singular vectors, in place."""
    if count < 1:
        raise ValueError(f"spectral_norm: n_power_iterations must be positive, not {count}")
    for _ in range(count):
        u.copy_(functional.normalize(matrix @ v, 2, 0, eps))
        v.copy_(functional.normalize(u @ matrix, 2, 0, eps))


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        self.dim = dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return with_lengths(weight_g, weight_v, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return lengths(weight, self.dim), weight


class _OlderNames:
    """A hook that lets a checkpoint of `utils.weight_norm` load."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, module: Module, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        for number, old in enumerate((f"{prefix}{self.name}_g", f"{prefix}{self.name}_v")):
            if old in state:
                state[f"{prefix}parametrizations.{self.name}.original{number}"] = state.pop(old)


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Learn the lengths of a weight's slices apart from their directions. Returns the module."""
    register_parametrization(module, name, module._layer_class(_WeightNorm)(dim), unsafe=True)
    module.register_load_state_dict_pre_hook(_OlderNames(name))
    return module


class _SpectralNorm(Module):
    _u: Tensor
    _v: Tensor

    def __init__(self, weight: Tensor, n_power_iterations: int, dim: int, eps: float) -> None:
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        if weight.ndim > 1:
            matrix = as_matrix(weight, dim)
            for name, length in zip(("_u", "_v"), matrix.shape, strict=True):
                self.register_buffer(name, random_direction(weight, length, eps))
            power_steps(matrix, self._u, self._v, 15, eps)

    def forward(self, weight: Tensor) -> Tensor:
        if weight.ndim == 1:
            return functional.normalize(weight, 2, 0, self.eps)
        matrix = as_matrix(weight, self.dim)
        if self.training:
            power_steps(matrix, self._u, self._v, self.n_power_iterations, self.eps)
        return weight / (self._u @ (matrix @ self._v))


def spectral_norm(
    module: M, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12,
    dim: int | None = None,
) -> M:  # fmt: skip
    """Divide a weight by its largest singular value, as estimated so far. Returns the module."""
    settings = getattr(module, name), n_power_iterations, output_axis(module, dim), eps
    return register_parametrization(module, name, module._layer_class(_SpectralNorm)(*settings))
