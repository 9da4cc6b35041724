"""Graphs replay on each GPU, and give what eager work there does."""

import numpy as np
import pytest
from gradient_cases import CASES
from graph_cases import check_gradient_case, check_random_program

import tftensor as tft
from tftensor import nn

pytestmark = pytest.mark.filterwarnings("error")


def full_after(count, items):
    return [*items[:count], *[pytest.param(x, marks=pytest.mark.full) for x in items[count:]]]


@pytest.mark.parametrize("seed", full_after(0, range(4)))
def test_random_programs(device, seed):
    check_random_program(seed, 6, length=25, device=device)


@pytest.mark.parametrize(
    "case", full_after(1, [c for c in CASES if "xp." not in c.source][3::41]), ids=str
)
def test_gradients(device, case):
    check_gradient_case(case, device)


def test_a_training_step(device):
    def train(wrap):
        tft.manual_seed(0)
        layers = nn.Embedding(9, 8), nn.LayerNorm(8), nn.Dropout(0.2), nn.Linear(8, 3)
        model = nn.Sequential(*layers).to(device)
        optimizer = tft.optim.AdamW(model.parameters(), 0.1)

        @wrap
        def step(tokens):
            """Its argument comes from the CPU, and its result goes there."""
            tokens = tokens.to(device)
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(tokens), tft.sort(tokens) % 3)
            loss.backward()
            optimizer.step()
            return loss.detach().cpu()

        losses = []
        for _ in range(5):
            losses.append(step(tft.randint(0, 9, [6])).item())
            optimizer.param_groups[0]["lr"] /= 2
        return step, [*losses, *model[3].weight.detach().cpu().flatten().tolist()]

    step, found = train(tft.compile)
    np.testing.assert_allclose(found, train(lambda step: step)[1], rtol=1e-5)
    assert len(step.graphs()) == 1
    with pytest.raises(IndexError):
        step(tft.full(6, 9))


def test_weights_and_devices_are_watched(device):
    layer = nn.Linear(4, 4).requires_grad_(False)
    f = tft.compile(lambda x: layer(x) * (layer.bias + 1))
    for place in "cpu", device, "cpu", device:
        layer.to(place)
        for _ in range(3):
            x = tft.randn([2, 4], device=place)
            layer.bias.add_(1)
            np.testing.assert_allclose(f(x).cpu(), (layer(x) * (layer.bias + 1)).cpu(), rtol=1e-5)


def test_its_graphs_cannot_be_exported(device, tmp_path):
    with pytest.raises(RuntimeError, match="CPU"):
        tft.export(tmp_path / "a.tftg", tft.exp, tft.ones(2, device=device))
    assert not list(tmp_path.iterdir())
