"""Recurrent layers and packed sequences against PyTorch's."""

import pytest
import torch
from recurrent_cases import CALLS, EMPTY, assert_agree, outputs, prepared, results, values_for

import tftensor as tft


@pytest.mark.parametrize("call", [*CALLS, *EMPTY[:4]], ids=str)
def test_values_and_gradients(call):
    assert_agree(results(call), results(call, torch), 1e-13)


@pytest.mark.parametrize("call", [CALLS[i] for i in (1, 4, 7, 11, 13, 15, 16, 18)], ids=str)
def test_gradients_of_gradients(call):
    def penalised(xp):
        module, leaves = prepared(call, xp)
        inputs = [*leaves, *module.parameters()]
        total = sum(out.square().sum() for out in outputs(call, module, leaves, xp))
        for _ in range(2):
            gradients = xp.autograd.grad(total, inputs, create_graph=True)
            total = sum(each.sin().sum() for each in gradients)
        return xp.autograd.grad(total, inputs)

    assert_agree(penalised(tft), penalised(torch), 1e-8)


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_the_state_dict_and_the_text(call):
    ours, theirs = (
        getattr(xp.nn, call.layer)(call.shape[-1], call.units, **call.options)
        for xp in (tft, torch)
    )
    shapes = [[(k, tuple(v.shape)) for k, v in m.state_dict().items()] for m in (ours, theirs)]
    assert shapes[0] == shapes[1]
    if "nonlinearity" not in call.options:  # PyTorch shows it for a cell alone
        assert repr(ours) == repr(theirs)


@pytest.mark.parametrize(
    "source",
    [
        "rnn.pack_padded_sequence(x, [4, 4, 2, 1, 1])",
        "rnn.pack_padded_sequence(x, xp.tensor([2, 5, 2, 3]), True, False)",
        "rnn.pack_sequence(parts, enforce_sorted=False)",
        "rnn.pad_packed_sequence(rnn.pack_sequence(parts, False))",
        "rnn.pad_packed_sequence(rnn.pack_sequence(parts, False), True, -1.5, 7)",
        "rnn.pad_sequence(parts)",
        "rnn.pad_sequence(x, True)",
        "rnn.pad_sequence([*parts, x[0, :0]], True, 2.5, 'left')",
        "rnn.unpad_sequence(x * 1, xp.tensor([3, 0, 4, 1, 1]))",
        "rnn.unpad_sequence(x, xp.tensor([3, 5, 4, 1]), True)",
        "rnn.unpack_sequence(rnn.pack_sequence(parts, False))",
    ],
)
def test_sequences(source):
    def run(xp):
        x = xp.tensor(values_for((4, 5, 2, 3), 0), requires_grad=True)
        parts = [x[0, :2], x[1], x[2, :2], x[3, 1:]]
        made = eval(source, {"xp": xp, "rnn": xp.nn.utils.rnn, "x": x, "parts": parts})
        outs = [
            each
            for each in (made if isinstance(made, tuple | list) else [made])
            if each is not None
        ]
        sum(out.sin().sum() for out in outs if out.requires_grad).backward()
        return [*outs, x.grad]

    assert_agree(run(tft), run(torch), 1e-15)
