"""The Transformer and its layers."""

import copy
from typing import Any

from ....autograd._primitive import is_recorded
from ....nn import _transformer as core
from ....nn._activations import GELU, ReLU
from ..._missing import missing_names
from ..._tensor import as_dialect
from .. import functional
from .._twins import twin, written_twin
from .container import ModuleList
from .module import Module


def _get_clones(module: Module, N: int) -> ModuleList:
    return ModuleList(copy.deepcopy(module) for _ in range(N))


def _get_activation_fn(activation: str) -> Any:
    return {"relu": functional.relu, "gelu": functional.gelu}[activation]


@written_twin
class _TransformerLayer(core._TransformerLayer, Module):
    def _function(self, name: str) -> Any:
        return _get_activation_fn(name)


def _may_skip_padding(layer: Any) -> bool:
    """Whether PyTorch has a path for this layer that never computes the padded positions."""
    if not isinstance(layer, core.TransformerEncoderLayer):
        return False
    heads, activation = layer.self_attn, layer.activation
    is_usual = activation in (functional.relu, functional.gelu) or isinstance(
        activation, ReLU | GELU
    )
    has_biases, is_even = heads.in_proj_bias is not None, heads.num_heads % 2 == 0
    return is_usual and heads.batch_first and has_biases and is_even and not layer.norm_first


@written_twin
class TransformerEncoder(core.TransformerEncoder, Module):
    """Where PyTorch skips padded positions in inference, they are zeros before the last norm."""

    def __init__(
        self, encoder_layer: Module, num_layers: int, norm: Module | None = None,
        enable_nested_tensor: bool = True, mask_check: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(encoder_layer, num_layers, norm)
        self.enable_nested_tensor, self.mask_check = enable_nested_tensor, mask_check
        self.use_nested_tensor = enable_nested_tensor and _may_skip_padding(encoder_layer)

    def _through_layers(self, x: Any, *arguments: Any, **masks: Any) -> Any:
        out, padding = (
            super()._through_layers(x, *arguments, **masks),
            masks["src_key_padding_mask"],
        )
        if padding is None or masks["src_mask"] is not None or not self.use_nested_tensor:
            return out
        first = self.layers[0]
        if x.ndim != 3 or first.training or any(map(is_recorded, (x, *first.parameters()))):
            return out
        padding = padding != 0
        is_trailing = ~(padding[:, :-1] & ~padding[:, 1:]).any()
        return out.masked_fill((padding & is_trailing).unsqueeze(-1), 0.0)


@written_twin
class Transformer(core.Transformer, Module):
    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Any:
        return as_dialect(core.Transformer.generate_square_subsequent_mask(sz, device, dtype))


TransformerEncoderLayer, TransformerDecoderLayer, TransformerDecoder = map(
    twin, (core.TransformerEncoderLayer, core.TransformerDecoderLayer, core.TransformerDecoder)
)
__getattr__ = missing_names(__name__)
