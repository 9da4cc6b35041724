"""Quantised weights on a GPU. The host does the work, so the results are the CPU's to the bit."""

import pytest

import tftensor as tft
from tftensor.nn import functional as F


def results_on(device, format, rows):
    weight = tft.quantize(tft.randn((64, 7), seed=1).to(device).T, format)
    x = tft.randn((rows, 64), seed=2).to(device).requires_grad_()
    y = F.linear(x, weight, tft.ones(7, device=device))
    y.sum().backward()
    return weight.blocks, weight.dequantize(), F.embedding([6, 0], weight), y, x.grad


@pytest.mark.parametrize("format", ["q8_0", "q4_0"])
@pytest.mark.parametrize("rows", [0, 2, 11])
def test_every_operation(device, format, rows):
    pairs = zip(results_on(device, format, rows), results_on("cpu", format, rows), strict=True)
    for found, expected in pairs:
        assert (found.device, found.tolist()) == (device, expected.tolist())


def test_the_input_must_be_beside_the_weight(device):
    weight = tft.quantize(tft.ones((3, 32)), "q8_0").to(device)
    with pytest.raises(RuntimeError, match="different devices"):
        F.linear(tft.ones(32), weight)
