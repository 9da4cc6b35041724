"""Convolutions and their gradients on a device, against plain sums in NumPy."""

import pytest
from convolution_cases import CASES, assert_near, channels_last, drawn, oracle, with_gradients

import tftensor as tft


@pytest.mark.parametrize(
    "arrange", [tft.asarray, pytest.param(channels_last, marks=pytest.mark.full)]
)
@pytest.mark.parametrize(
    "case",
    [c if i % 7 == 4 else pytest.param(c, marks=pytest.mark.full) for i, c in enumerate(CASES)],
    ids=str,
)
def test_values_and_gradients(device, case, arrange, rng):
    arrays = drawn(case, rng, "float32")
    x, w, y = [arrange(tft.tensor(a, dtype="float32", device=device)) for a in arrays]
    with tft.profile() as profile:
        found = with_gradients(case, x, w, y)
    assert "on host" not in str(profile)
    expected = oracle(case, *arrays)
    for ours, wanted in zip(found, expected, strict=True):
        assert ours.device == device
        assert_near(ours, wanted, 5e-6)
    bias = tft.ones(case.x[1], device=device)
    assert_near(case.transposed(tft, y, w.detach(), bias), expected[1] + 1, 5e-6)
