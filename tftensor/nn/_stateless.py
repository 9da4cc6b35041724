"""Activations and losses as modules."""

from .._ops.operands import Operand
from .._tensor import Tensor
from . import functional
from ._module import Module


class ReLU(Module):
    """maximum(x, 0). With `inplace`, a tensor that it is given is overwritten."""

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace

    def forward(self, input: Operand) -> Tensor:
        if self.inplace and isinstance(input, Tensor):
            return input.relu_()
        return functional.relu(input)


class GELU(Module):
    """x times the normal distribution function of x; "tanh" gives the usual approximation."""

    def __init__(self, approximate: str = "none") -> None:
        self.approximate = approximate

    def forward(self, input: Operand) -> Tensor:
        return functional.gelu(input, self.approximate)


class SiLU(Module):
    """x * sigmoid(x)."""

    def forward(self, input: Operand) -> Tensor:
        return functional.silu(input)


class Sigmoid(Module):
    """1 / (1 + exp(-x))."""

    def forward(self, input: Operand) -> Tensor:
        return functional.sigmoid(input)


class Tanh(Module):
    """The hyperbolic tangent."""

    def forward(self, input: Operand) -> Tensor:
        return functional.tanh(input)


class Softmax(Module):
    """exp(x) / sum(exp(x)) along one axis."""

    def __init__(self, dim: int = -1) -> None:
        self.dim = dim

    def forward(self, input: Operand) -> Tensor:
        return functional.softmax(input, self.dim)


class CrossEntropyLoss(Module):
    """`functional.cross_entropy`."""

    def __init__(self, *, ignore_index: int = -100, reduction: str = "mean") -> None:
        self.ignore_index, self.reduction = ignore_index, reduction

    def forward(self, input: Operand, target: Operand) -> Tensor:
        return functional.cross_entropy(
            input, target, ignore_index=self.ignore_index, reduction=self.reduction
        )


class MSELoss(Module):
    """`functional.mse_loss`."""

    def __init__(self, *, reduction: str = "mean") -> None:
        self.reduction = reduction

    def forward(self, input: Operand, target: Operand) -> Tensor:
        return functional.mse_loss(input, target, reduction=self.reduction)
