"""Attention as models usually write it, which passes through ranks 5 and 6."""

import numpy as np
import pytest
import torch

import tftensor as tft

BATCH, TOKENS, HEADS, WIDTH = 2, 4, 4, 6


def attend(q, k, v):
    weights = (q @ k.transpose(-2, -1) * WIDTH**-0.5).softmax(dim=-1)
    return (weights @ v).transpose(1, 2).reshape(BATCH, TOKENS, HEADS * WIDTH)


def vit(xp, images, weight):
    """Patches of 2x2, and one projection for the queries, keys and values."""
    patches = images.reshape(BATCH, 3, 2, 2, 2, 2).permute(0, 2, 4, 3, 5, 1).reshape(BATCH, 4, 12)
    qkv = (patches @ weight).reshape(BATCH, TOKENS, 3, HEADS, WIDTH).permute(2, 0, 3, 1, 4)
    return attend(*qkv.unbind(0))


def llama(xp, x, weight, angles):
    """Rotary positions on pairs, and two heads of queries for each of keys and values."""

    def rotated(heads):
        even, odd = heads.reshape(*heads.shape[:-1], -1, 2).unbind(-1)
        cos, sin = angles.cos(), angles.sin()
        return xp.stack([even * cos - odd * sin, even * sin + odd * cos], dim=-1).flatten(3)

    def repeated(heads):
        wide = heads[:, :, None, :, :].expand(BATCH, HEADS // 2, 2, TOKENS, WIDTH)
        return wide.reshape(BATCH, HEADS, TOKENS, WIDTH)

    heads = (x @ weight).view(BATCH, TOKENS, 2 * HEADS, WIDTH).transpose(1, 2)
    q, k, v = heads[:, :4], heads[:, 4:6], heads[:, 6:]
    return attend(rotated(q), repeated(rotated(k)), repeated(v))


@pytest.mark.parametrize(
    ("model", "shapes"),
    [
        (vit, [(BATCH, 3, 4, 4), (12, 3 * HEADS * WIDTH)]),
        (llama, [(BATCH, TOKENS, 5), (5, 2 * HEADS * WIDTH), (TOKENS, WIDTH // 2)]),
    ],
)
def test_values_and_gradients(model, shapes, rng):
    arrays = [rng.standard_normal(shape) for shape in shapes]

    def results(xp):
        inputs = [xp.tensor(array, requires_grad=True) for array in arrays]
        output = model(xp, *inputs)
        output.sin().sum().backward()
        return [output.detach().numpy(), *(each.grad.numpy() for each in inputs)]

    for actual, expected in zip(results(tft), results(torch), strict=True):
        np.testing.assert_allclose(actual, expected, 1e-10, 1e-10, strict=True)
