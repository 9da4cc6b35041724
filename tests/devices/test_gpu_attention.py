"""Attention on a GPU, where it is composed of other commands."""

import numpy as np
import pytest
from attention_cases import CALLS, EMPTY, Call, as_arrays, results

import tftensor as tft

DROPPING = Call((2, 140, 4), (2, 9, 4), (2, 9, 3), None, {"dropout_p": 0.4})


@pytest.mark.parametrize("call", [CALLS[3], CALLS[6], CALLS[11], EMPTY[2], DROPPING], ids=str)
def test_it_agrees_with_the_cpu(device, call):
    tft.manual_seed(2)
    expected = as_arrays(results(call, "float32"))
    tft.manual_seed(2)
    with tft.profile() as profile:
        found = results(call, "float32", device)
    assert "on host" not in profile.table(None)
    assert {each.device for each in found} == {device}
    for actual, exact in zip(as_arrays(found), expected, strict=True):
        np.testing.assert_allclose(actual, exact, 0, 5e-5, strict=True)
