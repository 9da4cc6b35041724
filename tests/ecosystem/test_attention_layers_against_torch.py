"""scaled_dot_product_attention and MultiheadAttention, against PyTorch's."""

import numpy as np
import pytest
import torch
from attention_cases import CALLS, as_arrays, gradient_for, results

import tftensor as tft


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_the_function(call):
    *arrays, mask = call.arrays()
    leaves = [torch.tensor(array, requires_grad=True) for array in arrays]
    mask = None if mask is None else torch.tensor(mask)
    options = dict(call.options)
    if mask is not None and options.pop("is_causal", False):  # PyTorch takes both only at rank 4
        seen = torch.ones(leaves[0].shape[-2], leaves[1].shape[-2], dtype=torch.bool).tril()
        mask = mask & seen if mask.dtype == torch.bool else mask.where(seen, -np.inf)
    out = torch.nn.functional.scaled_dot_product_attention(*leaves, mask, **options)
    expected = [out, *torch.autograd.grad(out, leaves, torch.tensor(gradient_for(out.shape)))]
    for found, exact in zip(as_arrays(results(call)), expected, strict=True):
        np.testing.assert_allclose(found, exact.detach().numpy(), 1e-11, 1e-11, strict=True)


@pytest.mark.parametrize("operand", range(3))
@pytest.mark.parametrize("special", [np.nan, np.inf, -np.inf])
def test_special_values(operand, special, rng):
    arrays = [rng.standard_normal((2, 7, 3)) for _ in range(3)]
    arrays[operand][0, 2, 1] = special
    found = tft.nn.functional.scaled_dot_product_attention(*arrays)
    expected = torch.nn.functional.scaled_dot_product_attention(*map(torch.tensor, arrays))
    np.testing.assert_allclose(found.numpy(), expected.numpy(), 1e-11, 1e-11)


@pytest.mark.parametrize("masks", ["none", "bool", "float", "causal"])
@pytest.mark.parametrize("need_weights", [False, True])
@pytest.mark.parametrize("batch", [(), (3,)])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"batch_first": True, "bias": False},
        {"kdim": 5, "vdim": 3, "add_bias_kv": True},
        {"add_zero_attn": True, "add_bias_kv": True, "batch_first": True},
    ],
    ids=str,
)
def test_the_layer(settings, batch, need_weights, masks, rng):
    ours = tft.nn.MultiheadAttention(8, 2, **settings, dtype=tft.float64)
    theirs = torch.nn.MultiheadAttention(8, 2, **settings, dtype=torch.float64)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    state = {name: rng.standard_normal(p.shape) / 2 for name, p in theirs.state_dict().items()}
    keys = 4 if masks == "causal" else 6
    arrays = [
        rng.standard_normal((*batch, n, width) if ours.batch_first else (n, *batch, width))
        for n, width in ((4, 8), (keys, ours.kdim), (keys, ours.vdim))
    ]
    given = {
        "none": {},
        "bool": {
            "attn_mask": np.eye(4, keys, 1, dtype=bool),
            "key_padding_mask": np.arange(keys) > rng.integers(2, 6, (*batch, 1)),
        },
        "float": {
            "attn_mask": rng.standard_normal((6 if batch else 2, 4, keys)),
            "key_padding_mask": rng.standard_normal((*batch, keys)),
        },
        "causal": {"attn_mask": ~np.tri(4, dtype=bool)},
    }[masks]

    def run(xp, layer):
        layer.load_state_dict({name: xp.tensor(array) for name, array in state.items()})
        leaves = [xp.tensor(array, requires_grad=True) for array in arrays]
        if masks == "causal" and "kdim" not in settings:
            leaves = leaves[:1] * 3
        out, weights = layer(
            *leaves,
            **{name: xp.tensor(mask) for name, mask in given.items()},
            need_weights=need_weights,
            average_attn_weights=masks != "bool",
            is_causal=masks == "causal",
        )
        assert (weights is not None) == need_weights
        out.sin().sum().backward()
        found = [out, *(each.grad for each in (*leaves, *layer.parameters()))]
        return [each.detach().numpy() for each in found + [weights] * need_weights]

    for found, expected in zip(run(tft, ours), run(torch, theirs), strict=True):
        np.testing.assert_allclose(found, expected, 1e-10, 1e-10, strict=True)
