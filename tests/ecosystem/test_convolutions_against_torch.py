"""Convolutions, as functions and as layers, against PyTorch."""

import numpy as np
import pytest
import torch
from convolution_cases import CASES, drawn

import tftensor as tft

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same' with even")


def assert_agree(ours, theirs):
    for own, wanted in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(
            own.detach().numpy(), wanted.detach().numpy(), rtol=1e-11, atol=1e-10, strict=True
        )


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_function(case, is_transposed, rng):
    x, w, y = drawn(case, rng, "float64")
    function, x, y = (case.transposed, y, x) if is_transposed else (case.convolve, x, y)
    bias, found = rng.standard_normal(y.shape[1]), []
    for xp in (tft, torch):
        operands = [xp.tensor(a, requires_grad=True) for a in (x, w, bias)]
        result = function(xp, *operands)
        result.backward(xp.tensor(y))
        found.append([result, *[operand.grad for operand in operands]])
    assert_agree(*found)


@pytest.mark.parametrize("is_batched", [False, True])
@pytest.mark.parametrize(
    ("source", "lengths", "options"),
    [
        ("Conv1d(4, 6, 4, padding='same', dilation=3)", (11,), {}),
        ("Conv1d(4, 2, 3, 2, 'valid', bias=False)", (11,), {}),
        ("Conv2d(4, 6, (2, 3), (2, 1), (1, 2), groups=2)", (6, 7), {}),
        ("Conv2d(4, 6, 3, 2, (1, 2), padding_mode='reflect')", (6, 7), {}),
        ("Conv2d(4, 4, (2, 4), padding='same', padding_mode='circular')", (6, 7), {}),
        ("Conv3d(4, 3, 2, padding=1, padding_mode='replicate')", (3, 4, 5), {}),
        ("ConvTranspose1d(4, 6, 3, 3, 1, 2, 2, dilation=2)", (5,), {}),
        ("ConvTranspose2d(4, 3, 3, 2, 1)", (4, 5), {"output_size": (8, 9)}),
        ("ConvTranspose3d(4, 2, 2, 2, bias=False)", (2, 3, 2), {}),
    ],
)
def test_layer(source, lengths, options, is_batched, rng):
    ours, theirs = [
        eval(f"{source[:-1]}, dtype=xp.float64)", {**vars(xp.nn), "xp": xp}) for xp in (tft, torch)
    ]
    ours.load_state_dict({name: tft.asarray(p.numpy()) for name, p in theirs.state_dict().items()})
    values, found = rng.standard_normal((2,) * is_batched + (4, *lengths)), []
    for xp, layer in (tft, ours), (torch, theirs):
        x = xp.tensor(values, requires_grad=True)
        result = layer(x, **options)
        result.sin().sum().backward()
        found.append([result, x.grad, *[p.grad for p in layer.parameters()]])
    assert_agree(*found)
