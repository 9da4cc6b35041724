"""The encoder and decoder of "Attention is all you need", and their layers.

Shapes and masks are those of `MultiheadAttention`. An argument that ends in `is_causal` promises
that its mask is the causal one, which saves work.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

from .._native.marshal import DtypeLike
from .._ops.creation import full
from .._tensor import Tensor
from . import functional, init
from ._activations import Dropout
from ._attention import MultiheadAttention
from ._containers import ModuleList
from ._layers import Linear
from ._module import Module
from ._norms import LayerNorm

Activation: TypeAlias = str | Callable[[Tensor], Tensor]
Mask: TypeAlias = Tensor | None


class _TransformerLayer(Module):
    _attentions: ClassVar[tuple[str, ...]]
    self_attn: MultiheadAttention
    norm1: LayerNorm
    norm2: LayerNorm
    dropout1: Dropout
    dropout2: Dropout

    def __init__(
        self, d_model: int, nhead: int, dim_feedforward: int = 2048, dropout: float = 0.1,
        activation: Activation = "relu", layer_norm_eps: float = 1e-5, batch_first: bool = False,
        norm_first: bool = False, bias: bool = True, device: str | None = None,
        dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        if isinstance(activation, str) and activation not in ("relu", "gelu"):
            raise ValueError(f"the activation is 'relu', 'gelu' or a function, not {activation!r}")
        own, sublayers = self._layer_class, range(1, len(self._attentions) + 2)
        shared: dict[str, Any] = {"bias": bias, "device": device, "dtype": dtype}
        for name in self._attentions:
            heads = own(MultiheadAttention)(
                d_model, nhead, dropout, batch_first=batch_first, **shared
            )
            self.add_module(name, heads)
        self.linear1 = own(Linear)(d_model, dim_feedforward, **shared)
        self.dropout = own(Dropout)(dropout)
        self.linear2 = own(Linear)(dim_feedforward, d_model, **shared)
        for number in sublayers:
            self.add_module(f"norm{number}", own(LayerNorm)(d_model, layer_norm_eps, **shared))
        for number in sublayers:
            self.add_module(f"dropout{number}", own(Dropout)(dropout))
        self.norm_first = norm_first
        self.activation = self._function(activation) if isinstance(activation, str) else activation

    def _function(self, name: str) -> Any:
        return getattr(functional, name)

    def _residual(
        self, x: Tensor, norm: LayerNorm, block: Callable[..., Tensor], *arguments: Any
    ) -> Tensor:
        if self.norm_first:
            return x + block(norm(x), *arguments)
        return norm(x + block(x, *arguments))

    def _sa_block(
        self, x: Tensor, attn_mask: Mask, key_padding_mask: Mask, is_causal: bool = False
    ) -> Tensor:
        attended, _ = self.self_attn(
            x, x, x, attn_mask=attn_mask, key_padding_mask=key_padding_mask, need_weights=False,
            is_causal=is_causal,
        )  # fmt: skip
        return self.dropout1(attended)

    def _widened_and_narrowed(self, x: Tensor) -> Tensor:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))


class TransformerEncoderLayer(_TransformerLayer):
    """Self-attention and a feed-forward network, each added to its input and then normalised.

    With `norm_first`, their inputs are normalised instead.
    """

    _attentions = ("self_attn",)

    def forward(
        self, src: Tensor, src_mask: Mask = None, src_key_padding_mask: Mask = None,
        is_causal: bool = False,
    ) -> Tensor:  # fmt: skip
        masks = src_mask, src_key_padding_mask, is_causal
        x = self._residual(src, self.norm1, self._sa_block, *masks)
        return self._residual(x, self.norm2, self._ff_block)

    def _ff_block(self, x: Tensor) -> Tensor:
        return self.dropout2(self._widened_and_narrowed(x))


class TransformerDecoderLayer(_TransformerLayer):
    """A `TransformerEncoderLayer` that also attends to the encoder's output, its `memory`."""

    _attentions = ("self_attn", "multihead_attn")
    multihead_attn: MultiheadAttention
    norm3: LayerNorm
    dropout3: Dropout

    def forward(
        self, tgt: Tensor, memory: Tensor, tgt_mask: Mask = None, memory_mask: Mask = None,
        tgt_key_padding_mask: Mask = None, memory_key_padding_mask: Mask = None,
        tgt_is_causal: bool = False, memory_is_causal: bool = False,
    ) -> Tensor:  # fmt: skip
        masks = tgt_mask, tgt_key_padding_mask, tgt_is_causal
        x = self._residual(tgt, self.norm1, self._sa_block, *masks)
        masks = memory_mask, memory_key_padding_mask, memory_is_causal
        x = self._residual(x, self.norm2, self._mha_block, memory, *masks)
        return self._residual(x, self.norm3, self._ff_block)

    def _mha_block(
        self, x: Tensor, mem: Tensor, attn_mask: Mask, key_padding_mask: Mask,
        is_causal: bool = False,
    ) -> Tensor:  # fmt: skip
        attended, _ = self.multihead_attn(
            x, mem, mem, attn_mask=attn_mask, key_padding_mask=key_padding_mask, need_weights=False,
            is_causal=is_causal,
        )  # fmt: skip
        return self.dropout2(attended)

    def _ff_block(self, x: Tensor) -> Tensor:
        return self.dropout3(self._widened_and_narrowed(x))


class _Stack(Module):
    def _add_layers(self, layer: Module, count: int, norm: Module | None) -> None:
        self.layers = self._layer_class(ModuleList)(copy.deepcopy(layer) for _ in range(count))
        self.num_layers, self.norm = count, norm

    def _through_layers(self, x: Tensor, *arguments: Any, **masks: Any) -> Tensor:
        for layer in self.layers:
            x = layer(x, *arguments, **masks)
        return x

    def _normalised(self, x: Tensor) -> Tensor:
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    """Copies of a layer in turn, and then any norm."""

    def __init__(self, encoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        self._add_layers(encoder_layer, num_layers, norm)

    def forward(
        self, src: Tensor, mask: Mask = None, src_key_padding_mask: Mask = None,
        is_causal: bool | None = None,
    ) -> Tensor:  # fmt: skip
        out = self._through_layers(
            src, src_mask=mask, src_key_padding_mask=src_key_padding_mask, is_causal=bool(is_causal)
        )
        return self._normalised(out)


class TransformerDecoder(_Stack):
    """Copies of a layer in turn, and then any norm."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        self._add_layers(decoder_layer, num_layers, norm)

    def forward(
        self, tgt: Tensor, memory: Tensor, tgt_mask: Mask = None, memory_mask: Mask = None,
        tgt_key_padding_mask: Mask = None, memory_key_padding_mask: Mask = None,
        tgt_is_causal: bool | None = None, memory_is_causal: bool = False,
    ) -> Tensor:  # fmt: skip
        out = self._through_layers(
            tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask, tgt_is_causal=bool(tgt_is_causal),
            memory_is_causal=memory_is_causal,
        )  # fmt: skip
        return self._normalised(out)


class Transformer(Module):
    """An encoder and a decoder, each with a last norm. All their matrices start as Xavier's."""

    def __init__(
        self, d_model: int = 512, nhead: int = 8, num_encoder_layers: int = 6,
        num_decoder_layers: int = 6, dim_feedforward: int = 2048, dropout: float = 0.1,
        activation: Activation = "relu", custom_encoder: Module | None = None,
        custom_decoder: Module | None = None, layer_norm_eps: float = 1e-5,
        batch_first: bool = False, norm_first: bool = False, bias: bool = True,
        device: str | None = None, dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        own = self._layer_class

        def stack(cls: Any, layer: Any, count: int) -> Any:
            first = own(layer)(
                d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps, batch_first,
                norm_first, bias, device, dtype,
            )  # fmt: skip
            norm = own(LayerNorm)(d_model, layer_norm_eps, True, bias, device, dtype)
            return own(cls)(first, count, norm)

        if custom_encoder is None:
            custom_encoder = stack(TransformerEncoder, TransformerEncoderLayer, num_encoder_layers)
        if custom_decoder is None:
            custom_decoder = stack(TransformerDecoder, TransformerDecoderLayer, num_decoder_layers)
        self.encoder, self.decoder = custom_encoder, custom_decoder
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for parameter in self.parameters():
            if parameter.ndim > 1:
                init.xavier_uniform_(parameter)

    def forward(
        self, src: Tensor, tgt: Tensor, src_mask: Mask = None, tgt_mask: Mask = None,
        memory_mask: Mask = None, src_key_padding_mask: Mask = None,
        tgt_key_padding_mask: Mask = None, memory_key_padding_mask: Mask = None,
        src_is_causal: bool | None = None, tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:  # fmt: skip
        memory = self.encoder(
            src, mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=src_is_causal
        )
        return self.decoder(  # type: ignore[no-any-return]
            tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask, tgt_is_causal=tgt_is_causal,
            memory_is_causal=memory_is_causal,
        )  # fmt: skip

    @staticmethod
    def generate_square_subsequent_mask(
        sz: int, device: str | None = None, dtype: DtypeLike | None = None
    ) -> Tensor:
        """The causal mask, which is -inf above the diagonal and otherwise 0."""
        return full((sz, sz), -math.inf, dtype=dtype, device=device).triu(1)
