"""Norms, padding, pooling and resizing give the CPU's values, and stay on the device."""

import numpy as np
import pytest
from image_cases import SOURCES, evaluate, image

import tftensor as tft


@pytest.mark.parametrize(
    "source",
    [
        source if i % 7 == 0 else pytest.param(source, marks=pytest.mark.full)
        for i, source in enumerate(SOURCES)
    ],
)
def test_values_and_gradients(device, source, rng):
    values, found = image(rng), []
    for place in (device, "cpu"):
        x = tft.tensor(values, dtype=tft.float32, device=place, requires_grad=True)
        with tft.profile() as profile:
            out = evaluate(source, tft, x)
            if out.requires_grad:
                out.sin().sum().backward()
        assert out.device == place
        assert not any(event.on_host for event in profile.events if event.device != "cpu")
        found.append([each.detach().cpu() for each in (out, x.grad) if each is not None])
    for ours, expected in zip(*found, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-4)
