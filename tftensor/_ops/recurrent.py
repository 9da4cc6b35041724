"""One recurrent layer in one direction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._base import Tensor
from .._native import recurrent
from .._native.recurrent import GATES, Options
from ..autograd._several import SeveralPrimitive, apply_several, handles_of
from .joining import concat
from .layers import linear
from .operands import half_as_float32


def _advance(a: Tensor, b: Tensor, states: Sequence[Tensor], options: Options) -> list[Tensor]:
    """The next states, from the input's and the hidden state's shares of the gates."""
    if options.kind == "rnn":
        return [(a + b).relu() if options.relu else (a + b).tanh()]
    units = states[-1].shape[1]
    if options.kind == "lstm":
        input, forget, candidate, output = (a + b).split([units] * 4, 1)
        c = forget.sigmoid() * states[1] + input.sigmoid() * candidate.tanh()
        return [output.sigmoid() * c.tanh(), c]
    (a_reset, a_update, a_new), (b_reset, b_update, b_new) = (
        x.split([units] * 3, 1) for x in (a, b)
    )
    candidate = (a_new + (a_reset + b_reset).sigmoid() * b_new).tanh()
    return [candidate + (a_update + b_update).sigmoid() * (states[0] - candidate)]


def _composed(operands: Sequence[Any], options: Options) -> list[Tensor]:
    """The layer as ordinary operations, for a GPU and for gradients of gradients."""
    *floats, batch_sizes = operands
    wide: list[Any] = [None if x is None else half_as_float32(x) for x in floats]
    x, hidden, cell, weight_ih, weight_hh, bias_ih, bias_hh, weight_hr = wide
    steps = x.shape[0] if x.ndim == 3 else 1
    sizes = [x.shape[-2]] * steps if batch_sizes is None else batch_sizes.tolist()
    units, outputs = weight_hh.shape[0] // GATES[options.kind], weight_hh.shape[1]
    states = [x.new_zeros(sizes[0], outputs) if hidden is None else hidden]
    if options.kind == "lstm":
        states.append(x.new_zeros(sizes[0], units) if cell is None else cell)
    order = slice(None, None, -1 if options.reverse else 1)
    outs = []
    for from_input in linear(x.flatten(0, -2), weight_ih, bias_ih).split(sizes)[order]:
        count = from_input.shape[0]
        is_whole = count == sizes[0]
        present = states if is_whole else [state[:count] for state in states]
        new = _advance(from_input, linear(present[0], weight_hh, bias_hh), present, options)
        if weight_hr is not None:
            new[0] = linear(new[0], weight_hr)
        outs.append(new[0])
        pairs = zip(new, states, strict=True)
        states = new if is_whole else [concat((first, old[count:])) for first, old in pairs]
    out = concat(outs[order]).reshape(*x.shape[:-1], outputs)
    return [each.astype(floats[0].dtype) for each in (out, *states)]


_PRIMITIVES = {
    kind: SeveralPrimitive(kind, recurrent.forward, recurrent.backward, _composed) for kind in GATES
}


def recurrent_layer(operands: Sequence[Any], options: Options) -> list[Tensor]:
    """The output and the last states. The operands are the arrays of a `tft_recurrent_call`."""
    if operands[0]._layout.device == 0:
        return apply_several(_PRIMITIVES[options.kind], operands, options)
    recurrent.check_call(handles_of(operands), options)
    return _composed(operands, options)
