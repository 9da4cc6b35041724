"""Recurrent layers on a GPU, where they are composed of products and programs."""

import pytest
from recurrent_cases import CALLS, EMPTY, Call, assert_agree, results

import tftensor as tft

PACKED = Call("LSTM", (3, 2, 2), 3, {"bidirectional": True, "proj_size": 2}, True, (1, 3))


@pytest.mark.parametrize("call", [PACKED, CALLS[18], CALLS[20], EMPTY[1]], ids=str)
def test_it_agrees_with_the_cpu(device, call):
    with tft.profile() as profile:
        found = results(call, tft, "float32", device)
    assert "on host" not in profile.table(None)
    assert {each.device for each in found} == {device}
    assert_agree(found, results(call), 5e-6)


def test_packed_sequences_keep_their_sizes_on_the_cpu(device):
    rnn = tft.nn.utils.rnn
    packed = rnn.pack_sequence([tft.ones(1), tft.zeros(2)], enforce_sorted=False).to(device)
    assert [each.device for each in packed] == [device, "cpu", device, device]
    assert [each.tolist() for each in rnn.unpack_sequence(packed)] == [[1], [0, 0]]


def test_the_checks_are_the_cpu_s(device):
    module, x = tft.nn.GRU(3, 2, device=device), tft.ones((4, 1, 3), device=device)
    with pytest.raises(TypeError, match="gru: weight_hh is float32"):
        module(x.half())
    with pytest.raises(RuntimeError, match="cpu"):
        module(x, tft.ones((1, 1, 2)))
