"""A run that is saved, and resumed by other objects, equals the unbroken one bit for bit."""

import pytest

import tftensor.torch as torch
from tftensor.torch import nn, optim
from tftensor.torch.optim import lr_scheduler
from tftensor.torch.utils.data import DataLoader, TensorDataset

RECIPES = {
    "AdamW": (optim.AdamW, lambda o: lr_scheduler.OneCycleLR(o, 0.1, total_steps=16), 0),
    "SGD": (
        lambda parameters: optim.SGD(parameters, 0.1, momentum=0.9),
        lambda o: lr_scheduler.MultiStepLR(o, [3, 10]),
        2,
    ),
    "RMSprop": (optim.RMSprop, lambda o: lr_scheduler.LambdaLR(o, lambda step: 0.9**step), 0),
}


class Run:
    def __init__(self, recipe, seed):
        make_optimiser, make_schedule, workers = RECIPES[recipe]
        torch.manual_seed(0)
        samples = TensorDataset(torch.randn(32, 5), torch.randint(3, (32,)))
        self.loader = DataLoader(samples, 8, shuffle=True, num_workers=workers)
        torch.manual_seed(seed)
        self.model = nn.Sequential(
            nn.Linear(5, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.3), nn.Linear(8, 3)
        )
        self.optimiser = make_optimiser(self.model.parameters())
        self.schedule = make_schedule(self.optimiser)
        self.parts = self.model, self.optimiser, self.schedule

    def train(self, epochs):
        losses = []
        for _ in range(epochs):
            for x, y in self.loader:
                loss = nn.functional.cross_entropy(self.model(x), y)
                self.optimiser.zero_grad()
                loss.backward()
                self.optimiser.step()
                self.schedule.step()
                losses.append(loss.item())
        return losses, [x.tolist() for x in self.model.state_dict().values()]


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_resumed_run_equals_the_unbroken_one(recipe, tmp_path):
    unbroken = Run(recipe, seed=1)
    unbroken.train(2)
    states = [part.state_dict() for part in unbroken.parts]
    torch.save({"states": states, "random": torch.get_rng_state()}, tmp_path / "run.pt")
    expected = unbroken.train(2)

    resumed, checkpoint = Run(recipe, seed=2), torch.load(tmp_path / "run.pt")
    for part, state in zip(resumed.parts, checkpoint["states"], strict=True):
        part.load_state_dict(state)
    torch.set_rng_state(checkpoint["random"])
    assert resumed.train(2) == expected
