"""The table of gradient rules, the layers and the optimisers, against PyTorch."""

import numpy as np
import pytest
import torch
from gradient_cases import CASES, gradients

import tftensor as tft


@pytest.mark.parametrize("case", CASES, ids=str)
def test_rule(case):
    value, found = gradients(case.source, tft, case.arrays())
    expected_value, expected = gradients(case.torch or case.source, torch, case.arrays())
    np.testing.assert_allclose(value, expected_value, rtol=1e-11, atol=1e-13, strict=True)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-11, atol=1e-13, strict=True)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_rule_in_the_dialect(case):
    """The rules are handed the dialect's tensors, whose methods differ."""
    found = [gradients(case.torch or case.source, xp, case.arrays()) for xp in (tft.torch, torch)]
    for ours, theirs in zip(*[(value, *rest) for value, rest in found], strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-11, atol=1e-13, strict=True)


def network(nn):
    return nn.Sequential(
        nn.Embedding(9, 6), nn.LayerNorm(6), nn.Linear(6, 8), nn.GELU(),
        nn.Linear(8, 8, bias=False), nn.Sequential(nn.Tanh(), nn.Dropout(0.0), nn.SiLU()),
        nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 5), nn.Sigmoid(), nn.Softmax(1), nn.Linear(5, 3),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SGD", {"lr": 0.1}),
        ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.2, "weight_decay": 0.01}),
        ("SGD", {"lr": 0.1, "momentum": 0.8, "nesterov": True}),
        ("Adam", {}),
        ("Adam", {"lr": 0.01, "betas": (0.5, 0.9), "eps": 1e-3, "weight_decay": 0.1}),
        ("SGD", {"lr": 0.01, "momentum": 0.9, "weight_decay": 0.1, "maximize": True}),
        ("Adam", {"betas": (0.9, 0.6), "amsgrad": True, "maximize": True, "weight_decay": 0.1}),
        ("Adam", {"weight_decay": 0.3, "decoupled_weight_decay": True}),
        ("AdamW", {"betas": (0.9, 0.6), "amsgrad": True, "maximize": True}),
        ("AdamW", {}),
        ("AdamW", {"lr": 0.02, "weight_decay": 0.3}),
    ],
)
def test_training_takes_the_same_steps(name, settings, rng, tmp_path):
    from safetensors.torch import save_file

    torch.manual_seed(0)
    theirs, ours = network(torch.nn).double(), network(tft.nn).to(tft.float64)
    save_file(theirs.state_dict(), tmp_path / "start.safetensors")
    ours.load_state_dict(tft.load(tmp_path / "start.safetensors"))
    batches = [(rng.integers(0, 9, 12), rng.integers(0, 3, 12)) for _ in range(20)]
    for xp, model in ((torch, theirs), (tft, ours)):
        first, *rest = model.parameters()
        groups = [{"params": [first], "lr": 0.05}, {"params": rest}]
        optimizer = getattr(xp.optim, name)(groups, **settings)
        for tokens, labels in batches:
            optimizer.zero_grad()
            xp.nn.CrossEntropyLoss()(model(xp.tensor(tokens)), xp.tensor(labels)).backward()
            optimizer.step()
            optimizer.param_groups[1]["lr"] *= 0.9
    assert list(ours.state_dict()) == list(theirs.state_dict())
    for key, expected in theirs.state_dict().items():
        np.testing.assert_allclose(ours.state_dict()[key], expected.numpy(), rtol=1e-8, atol=1e-11)
