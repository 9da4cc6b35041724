"""Layers. Their parameters have PyTorch's names, shapes and initial distributions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._native.marshal import DtypeLike
from .._ops.arguments import resolve_axis
from .._ops.embeddings import padding_row
from .._ops.operands import Operand, as_tensor
from .._tensor import Tensor
from ..errors import ShapeError
from . import functional, init
from ._module import Module
from ._parameter import Parameter

if TYPE_CHECKING:
    from typing_extensions import Self


def draw_uniform(fan_in: int, *parameters: Tensor | None) -> None:
    """In ±1/sqrt(fan_in)."""
    bound = 1 / math.sqrt(fan_in) if fan_in else 0.0
    for parameter in parameters:
        if parameter is not None:
            init.uniform_(parameter, -bound, bound)


class _Weighted(Module):
    weight: Parameter
    bias: Parameter | None

    def reset_parameters(self) -> None:
        """Draw the weight and the bias afresh."""
        draw_uniform(math.prod(self.weight.shape[1:]), self.weight, self.bias)


class Linear(_Weighted):
    """input @ weight.T + bias along the last axis. Both start uniform in ±1/sqrt(in_features)."""

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: str | None = None,
        dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        self.in_features, self.out_features = in_features, out_features
        self._add_parameter("weight", (out_features, in_features), device, dtype)
        self._add_parameter("bias", (out_features,) if bias else None, device, dtype)
        self._first_reset(Linear)

    def forward(self, input: Operand) -> Tensor:
        return functional.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}, bias={self.bias is not None}"


class Bilinear(_Weighted):
    """`functional.bilinear`. The weight and bias start uniform in ±1/sqrt(in1_features)."""

    def __init__(
        self, in1_features: int, in2_features: int, out_features: int, bias: bool = True,
        device: str | None = None, dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        self.in1_features, self.in2_features = in1_features, in2_features
        self.out_features = out_features
        self._add_parameter("weight", (out_features, in1_features, in2_features), device, dtype)
        self._add_parameter("bias", (out_features,) if bias else None, device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weight and the bias afresh."""
        draw_uniform(self.in1_features, self.weight, self.bias)

    def forward(self, input1: Operand, input2: Operand) -> Tensor:
        return functional.bilinear(input1, input2, self.weight, self.bias)

    def extra_repr(self) -> str:
        inputs = f"in1_features={self.in1_features}, in2_features={self.in2_features}"
        return f"{inputs}, out_features={self.out_features}, bias={self.bias is not None}"


class _Table(Module):
    weight: Parameter
    # The defaults, which release 1.0.0 does not store.
    padding_idx: int | None = None
    max_norm: float | None = None
    norm_type, scale_grad_by_freq, sparse = 2.0, False, False

    def __init__(
        self, num_embeddings: int, embedding_dim: int, padding_idx: int | None = None,
        max_norm: float | None = None, norm_type: float = 2.0, scale_grad_by_freq: bool = False,
        sparse: bool = False, _weight: Tensor | None = None, _freeze: bool = False,
        device: str | None = None, dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        name, shape = type(self).__name__, (num_embeddings, embedding_dim)
        if sparse:
            raise NotImplementedError(f"{name}: there are no sparse gradients, so no sparse=True")
        self.num_embeddings, self.embedding_dim = shape
        self.padding_idx = padding_row(padding_idx, num_embeddings)
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        if _weight is None:
            self._add_parameter("weight", shape, device, dtype)
            self.weight.requires_grad_(not _freeze)
            self._first_reset(_Table)
        elif _weight.shape == shape:
            self.weight = self._parameter_class(_weight, not _freeze)
        else:
            raise ShapeError(f"{name}: the weight has shape {_weight.shape}, not {shape}")

    def reset_parameters(self) -> None:
        """Draw the rows afresh, with zeros in that of `padding_idx`."""
        init.normal_(self.weight)
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx] = 0

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, *options: Any, **named: Any
    ) -> Self:
        """A layer over that matrix's memory, with any further arguments of the constructor."""
        if embeddings.ndim != 2:
            raise ShapeError(f"from_pretrained: needs a matrix, not shape {embeddings.shape}")
        arguments: list[Any] = [*embeddings.shape, *options]
        named["_weight"] = embeddings
        layer = cls(*arguments, **named)
        return layer.requires_grad_(not freeze)

    def _changed(self, *names: str) -> str:
        changed = [name for name in names if getattr(self, name) != getattr(_Table, name)]
        return "".join(f", {name}={getattr(self, name)}" for name in changed)

    def extra_repr(self) -> str:
        options = self._changed("padding_idx", "max_norm", "norm_type", "scale_grad_by_freq")
        return f"{self.num_embeddings}, {self.embedding_dim}{options}"


class Embedding(_Table):
    """A table of vectors for `functional.embedding`. They start standard normal."""

    def forward(self, input: Operand) -> Tensor:
        return functional.embedding(
            input, self.weight, self.padding_idx, self.max_norm, self.norm_type,
            self.scale_grad_by_freq, self.sparse,
        )  # fmt: skip


class EmbeddingBag(_Table):
    """A table of vectors for `functional.embedding_bag`. They start standard normal."""

    def __init__(
        self, num_embeddings: int, embedding_dim: int, max_norm: float | None = None,
        norm_type: float = 2.0, scale_grad_by_freq: bool = False, mode: str = "mean",
        sparse: bool = False, _weight: Tensor | None = None, include_last_offset: bool = False,
        padding_idx: int | None = None, device: str | None = None, dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        self.mode, self.include_last_offset = mode, include_last_offset
        super().__init__(
            num_embeddings, embedding_dim, padding_idx, max_norm, norm_type, scale_grad_by_freq,
            sparse, _weight, False, device, dtype,
        )  # fmt: skip

    def forward(
        self, input: Operand, offsets: Operand | None = None,
        per_sample_weights: Tensor | None = None,
    ) -> Tensor:  # fmt: skip
        return functional.embedding_bag(
            input, self.weight, offsets, self.max_norm, self.norm_type, self.scale_grad_by_freq,
            self.mode, self.sparse, per_sample_weights, self.include_last_offset, self.padding_idx,
        )  # fmt: skip

    def extra_repr(self) -> str:
        options = self._changed("max_norm", "norm_type", "scale_grad_by_freq")
        options += f", mode={self.mode!r}{self._changed('padding_idx')}"
        return f"{self.num_embeddings}, {self.embedding_dim}{options}"


class Identity(Module):
    """Gives its input back. It takes any arguments, so that it can stand for any layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def forward(self, input: Any) -> Any:
        return input


class Flatten(Module):
    """Joins a range of axes, by default all but the first."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, input: Operand) -> Tensor:
        return as_tensor(input).flatten(self.start_dim, self.end_dim)

    def extra_repr(self) -> str:
        return f"start_dim={self.start_dim}, end_dim={self.end_dim}"


class Unflatten(Module):
    """Splits one axis into several."""

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        self.dim, self.unflattened_size = dim, unflattened_size

    def forward(self, input: Operand) -> Tensor:
        x = as_tensor(input)
        axis = resolve_axis("Unflatten", self.dim, x.ndim)
        return x.reshape(*x.shape[:axis], *self.unflattened_size, *x.shape[axis + 1 :])

    def extra_repr(self) -> str:
        return f"dim={self.dim}, unflattened_size={self.unflattened_size}"
