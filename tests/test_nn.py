"""Modules and optimisers. Their arithmetic is in the table of gradients, and put to PyTorch."""

import copy
import gc
import pickle

import numpy as np
import pytest
from support import assert_same

import tftensor as tft
from tftensor import nn, optim
from tftensor.nn import functional as F

OPTIMISERS = {
    "SGD": lambda model: optim.SGD(model.parameters(), lr=0.1, momentum=0.9),
    "Adam": lambda model: optim.Adam(model.parameters(), lr=0.02),
    "AdamW": lambda model: optim.AdamW(model.parameters(), lr=0.02),
}


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter([1.0, 1.0])
        self.register_buffer("shift", tft.zeros(2))
        self.register_buffer("count", tft.tensor(0))
        self.body = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Dropout(0.0))
        self.heads = [nn.LayerNorm(16, bias=False), {"last": nn.Linear(16, 2)}]

    def forward(self, x):
        return self.heads[1]["last"](self.heads[0](self.body(x * self.scale + self.shift)))


def train(model, optimizer, steps):
    """Exclusive or."""
    inputs, labels = tft.tensor([[0.0, 0], [0, 1], [1, 0], [1, 1]]), tft.tensor([0, 1, 1, 0])
    for _ in range(steps):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
    return loss.item()


def assert_same_state(first, second):
    assert list(first.state_dict()) == list(second.state_dict())
    for name, value in first.state_dict().items():
        assert_same(second.state_dict()[name], value.numpy())


def test_a_module_finds_its_parameters_and_buffers():
    model = Model()
    learned = (
        "body.0.weight body.0.bias heads.0.weight heads.1.last.weight heads.1.last.bias".split()
    )
    assert list(dict(model.named_parameters())) == ["scale", *learned]
    assert list(model.state_dict()) == ["scale", "shift", "count", *learned]
    assert not any(tensor.requires_grad for tensor in model.state_dict().values())
    assert "  (body): Sequential(\n    (0): Linear(2, 16, bias=True)\n" in repr(model)
    assert (len(model.body), type(model.body[1]), len(model.body[1:])) == (3, nn.Tanh, 2)


def test_shared_and_circular_members_count_once():
    layer = nn.Linear(2, 2, bias=False)
    model = nn.Sequential(layer, layer)
    layer.owners = [model]
    layer.owners.append(layer.owners)
    assert (len(list(model.parameters())), len(list(model.modules()))) == (1, 2)
    assert list(model.state_dict()) == ["0.weight", "1.weight"]
    assert "..." in repr(model)


def test_initial_values():
    tft.manual_seed(1)
    weight, table = nn.Linear(400, 100).weight.detach(), nn.Embedding(200, 200).weight.detach()
    assert 0.0499 < weight.abs().max().item() <= 0.05
    assert abs(weight.mean().item()) < 1e-3
    assert abs(table.std().item() - 1) < 0.02
    assert list(nn.LayerNorm(3, elementwise_affine=False).parameters()) == []
    assert nn.Linear(1, 1, dtype=tft.float64, device="cpu").bias.dtype == tft.float64


def test_dropout():
    tft.manual_seed(2)
    model, x = nn.Sequential(nn.Dropout(0.25)), tft.ones(40_000, requires_grad=True)
    y = model(x)
    y.sum().backward()
    assert tft.unique_values(y.detach()).tolist() == [0, np.float32(4 / 3)]
    assert abs(y.mean().item() - 1) < 0.01
    assert_same(x.grad, y.detach().numpy())
    assert model.eval()(x) is x
    assert model.train()[0].training


def test_to_keeps_the_parameters_and_their_optimiser():
    model = Model()
    optimizer, scale = OPTIMISERS["Adam"](model), model.scale
    model(tft.ones(2)).sum().backward()
    model.to("cpu").to(tft.float64)
    assert model.scale is scale
    assert [t.dtype for t in (scale, scale.grad, model.shift)] == [tft.float64] * 3
    assert model.count.dtype == tft.int64
    train(model, optimizer, 1)
    assert scale.tolist() != [1, 1]


def test_frozen_parameters_stay():
    model = Model()
    before = copy.deepcopy(model.body.requires_grad_(False))
    train(model, OPTIMISERS["AdamW"](model), 3)
    assert_same_state(before, model.body)
    model.zero_grad()
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_learns_apart(duplicate):
    model = Model()
    twin = duplicate(model)
    assert_same_state(model, twin)
    train(twin, OPTIMISERS["SGD"](twin), 1)
    assert type(twin.scale) is nn.Parameter
    assert model.scale.tolist() == [1, 1] != twin.scale.tolist()


@pytest.mark.parametrize("make", OPTIMISERS.values(), ids=OPTIMISERS)
def test_training_resumes_exactly_from_a_checkpoint(make, tmp_path):
    tft.manual_seed(3)
    model, resumed = Model(), Model()
    optimizer, resumed_optimizer = make(model), make(resumed)
    train(model, optimizer, 10)
    for saved, loaded in ((model, resumed), (optimizer, resumed_optimizer)):
        tft.save(tmp_path / "state.safetensors", saved.state_dict())
        loaded.load_state_dict(tft.load(tmp_path / "state.safetensors"))
    assert train(model, optimizer, 60) == train(resumed, resumed_optimizer, 60) < 0.01
    assert_same_state(model, resumed)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("count"), r"missing \['count'\]"),
        (lambda state: state.update(extra=1), r"unexpected \['extra'\]"),
        (lambda state: state.update({"body.0.bias": tft.ones(1)}), r"body.0.bias.*\(1,\).*\(16,\)"),
    ],
)
def test_a_checkpoint_that_does_not_fit_changes_nothing(change, message):
    model, state = Model(), Model().state_dict()
    before = copy.deepcopy(model)
    change(state)
    with pytest.raises(RuntimeError, match=message):
        model.load_state_dict(state)
    assert_same_state(before, model)


def test_loading_part_of_a_checkpoint():
    layer = nn.Linear(1, 2)
    passed_over = layer.load_state_dict({"bias": np.array([1.0, 2.0]), "other": 0}, strict=False)
    assert (passed_over, layer.bias.tolist()) == ((["weight"], ["other"]), [1, 2])


def test_adam_against_its_definition(rng):
    w = tft.zeros(20_000, dtype="float64", requires_grad=True)
    optimizer, expected, mean, square = optim.Adam([w], lr=0.1), np.zeros(20_000), 0, 0
    for step in range(1, 5):
        g = rng.standard_normal(20_000)
        optimizer.zero_grad(set_to_none=False)
        assert optimizer.step(lambda g=g: (w * g).sum().backward() or "loss") == "loss"
        mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g * g
        expected -= 0.1 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    np.testing.assert_allclose(w.detach(), expected, rtol=1e-9, atol=1e-13)


@pytest.mark.parametrize("steps", [200, pytest.param(10_000, marks=pytest.mark.full)])
def test_memory_is_flat_without_the_cycle_collector(steps):
    def in_use():
        stats = tft.memory_stats()
        return stats["live_arrays"], stats["live_bytes"]

    model = Model()
    optimizer = OPTIMISERS["Adam"](model)
    train(model, optimizer, 2)
    gc.collect()
    gc.disable()
    try:
        before = in_use()
        train(model, optimizer, steps)
        assert (in_use(), gc.collect()) == (before, 0)
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("nn.Linear(3, 2)(x)", tft.ShapeError, r"\(2, 2\) does not fit a weight of shape \(2, 3\)"),
        ("F.linear(x, x, x)", tft.ShapeError, "bias"),
        ("nn.Embedding(3, 2)([3])", IndexError, "3 is out of range"),
        ("nn.Embedding(3, 2)([-1])", IndexError, "-1 is out of range"),
        ("nn.Embedding(3, 2)([1.0])", TypeError, "integers"),
        ("nn.Dropout(1.5)", ValueError, "from 0 to 1"),
        ("nn.Sequential([nn.ReLU()])", TypeError, "not list"),
        ("nn.Module()(x)", NotImplementedError, "forward"),
        ("nn.Parameter([1])", RuntimeError, "int64"),
        ("nn.Linear(1, 1).to('int32')", TypeError, "float"),
        ("F.cross_entropy(x, [0, 2])", IndexError, "2 is out of range"),
        ("F.cross_entropy(x, [-100, -1])", IndexError, "-1 is out of range"),
        ("F.cross_entropy(x, [0.0, 1.0])", tft.ShapeError, "integer classes"),
        ("F.cross_entropy(x, [0])", tft.ShapeError, r"targets of shape \(1,\)"),
        ("nn.MSELoss()(x, x[0])", tft.ShapeError, "target"),
        ("F.mse_loss(x, x, reduction='avg')", ValueError, "'avg'"),
        ("optim.SGD(x)", TypeError, "not one tensor"),
        ("optim.SGD([])", ValueError, "no parameters"),
        ("optim.SGD([(x, x)])", TypeError, "not tuple"),
        ("optim.SGD([x * 2])", ValueError, "not a leaf"),
        ("optim.SGD([x, x])", ValueError, "twice"),
        ("optim.SGD([x], nesterov=True)", ValueError, "momentum"),
        ("optim.Adam([x], lr=float('nan'))", ValueError, "lr"),
        ("optim.AdamW([x], betas=(0.9, 1))", ValueError, "betas"),
        ("optim.Adam([x]).load_state_dict({'0.step': 1})", RuntimeError, "0.step"),
        (
            "optim.SGD([x]).load_state_dict({'0.step': 1, '0.momentum_buffer': [1]})",
            RuntimeError,
            "shape",
        ),
    ],
)
def test_bad_input(source, error, message):
    names = {"nn": nn, "F": F, "optim": optim, "x": tft.ones(2, 2, requires_grad=True)}
    with pytest.raises(error, match=message):
        eval(source, names)


def test_a_plain_tensor_cannot_displace_a_parameter():
    layer = tft.nn.Linear(2, 2)
    with pytest.raises(TypeError, match="weight is a parameter"):
        layer.weight = layer.weight * 2
    with tft.no_grad():
        layer.weight -= 1
    layer.bias = tft.nn.Parameter(tft.ones(2))
    assert list(layer.state_dict()) == ["weight", "bias"]
    layer.bias = None
    assert list(layer.state_dict()) == ["weight"]


def test_relu_in_place_and_zeroed_gradients():
    model = nn.Sequential(nn.Linear(2, 2, bias=False), nn.ReLU(inplace=True))
    model.load_state_dict({"0.weight": [[1.0, 1.0], [-1.0, -1.0]]})
    hidden = model[0](tft.ones(2))
    assert model[1](hidden) is hidden
    hidden.sum().backward()
    assert model[0].weight.grad.tolist() == [[1, 1], [0, 0]]
    model.zero_grad(set_to_none=False)
    assert model[0].weight.grad.tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("dtype", [tft.float16, tft.bfloat16])
@pytest.mark.parametrize("layer", [nn.Linear, nn.Embedding])
def test_half_weights_are_the_float32_ones_rounded(layer, dtype):
    tft.manual_seed(4)
    expected = layer(100, 100).to(dtype).state_dict()
    tft.manual_seed(4)
    for name, drawn in layer(100, 100, dtype=dtype).state_dict().items():
        assert (drawn.dtype, drawn.tolist()) == (dtype, expected[name].tolist())


def test_a_buffer_may_be_none_or_deleted():
    model = Model()
    model.register_buffer("later", None)
    model.shift = None
    del model.count
    names = list(model.to(tft.float64).state_dict())
    assert not {"later", "shift", "count"} & set(names)
    assert model.load_state_dict(model.state_dict()) == ([], [])
    model.later, model.shift, model.count = tft.ones(1), np.ones(2), tft.ones(1)
    assert set(model.to(tft.float16).state_dict()) - set(names) == {"later", "shift"}
    assert [t.dtype for t in (model.later, model.shift, model.count)] == ["e", "e", "f"]


class Frozen(nn.Sequential):
    def train(self, mode=True):
        self.asked = mode
        return super().train(False)


def test_a_parent_calls_the_train_of_its_children():
    frozen = Frozen(nn.Dropout())
    model = nn.Sequential(nn.Dropout(), nn.ModuleList([frozen]))
    frozen.owners = [model]
    assert [m.training for m in model.train().modules()] == [True, True, True, False, False]
    assert frozen.asked is True
    assert not any(module.training for module in model.eval().modules())
    assert frozen.asked is False


class Counting(nn.Linear):
    """Its state has an entry that is no tensor of its own."""

    calls = 0

    def state_dict(self):
        return super().state_dict() | {"calls": tft.tensor(self.calls)}

    def load_state_dict(self, state_dict, strict=True):
        self.calls = int(state_dict.pop("calls"))
        return super().load_state_dict(state_dict, strict)


class WithoutBias(nn.Linear):
    def state_dict(self, destination=None, prefix="", keep_vars=False):
        state = super().state_dict(destination, prefix, keep_vars)
        del state[prefix + "bias"]
        return state


def test_a_parent_uses_the_state_dict_of_its_children():
    model, twin = (nn.Sequential(nn.Linear(1, 1), nn.Sequential(Counting(1, 1))) for _ in "ab")
    model[1][0].calls, twin[1][0].owners = 5, [twin]
    state = model.state_dict()
    assert list(state) == ["0.weight", "0.bias", "1.0.weight", "1.0.bias", "1.0.calls"]
    with pytest.raises(RuntimeError, match="unexpected"):
        twin.load_state_dict(state | {"other": 1})
    assert twin[1][0].calls == 0
    assert twin.load_state_dict(state) == ([], [])
    assert_same_state(model, twin)
    state["1.0.other"] = state.pop("1.0.bias")
    assert twin.load_state_dict(state, strict=False) == (["1.0.bias"], ["1.0.other"])

    model = nn.Sequential(WithoutBias(1, 1))
    state = model.state_dict(prefix="model.", keep_vars=True)
    assert (list(state), state["model.0.weight"] is model[0].weight) == (["model.0.weight"], True)


def test_linear_takes_numpys_arrays():
    weight = np.ones((4, 3), np.float32)
    assert tft.nn.functional.linear(tft.ones(3), weight, weight[:, 0]).tolist() == [4] * 4
