"""`tftensor.torch.nn` beside PyTorch's: values, gradients, dtypes, names and text."""

import copy
import pickle
import re
from collections import OrderedDict
from collections.abc import Mapping

import numpy as np
import pytest
import torch as pytorch
from nn_lines import ERRORS, FUNCTIONS, LAYERS, LOSSES, MODULES

import tftensor.torch as dialect

pytestmark = pytest.mark.filterwarnings("ignore")


def classes_for(torch):
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("count", torch.tensor(3))
            self.body = nn.Sequential(nn.Linear(2, 2, bias=False), nn.BatchNorm1d(2))
            self.again, self.plain = self.body[0], [nn.Linear(1, 1)]
            self.scale = nn.Parameter(torch.ones(2))
            self.register_buffer("cache", torch.ones(1), persistent=False)

        def forward(self, x):
            return self.body(x) * self.scale

        def extra_repr(self):
            return "one\ntwo"

    class Versioned(nn.Module):
        def __init__(self):
            super().__init__()
            self.new, self.note = nn.Parameter(torch.zeros(1)), 0

        def get_extra_state(self):
            return self.note

        def set_extra_state(self, state):
            self.note = state

        def _load_from_state_dict(self, state, prefix, *rest):
            state[prefix + "new"] = state.pop(prefix + "old")
            super()._load_from_state_dict(state, prefix, *rest)
            self.new.data.mul_(2)

    class Scaled(nn.Linear):
        def reset_parameters(self):
            self.weight.data.fill_(self.weight.size(1))

    Model.__qualname__ = f"MODEL_OF_{torch.__name__.replace('.', '_')}"  # where a pickle finds it
    globals()[Model.__qualname__] = Model
    return {"Model": Model, "Versioned": Versioned, "Scaled": Scaled}


CLASSES = {torch: classes_for(torch) for torch in (dialect, pytorch)}


def run(torch, source):
    """The value of its last statement, and the tensors that it made to have gradients."""
    rng, leaves = np.random.default_rng(0), []

    def leaf(values):
        leaves.append(torch.tensor(np.float32(values), requires_grad=True))
        return leaves[-1]

    def fixed(layer):
        for name, tensor in layer.state_dict().items():
            if tensor.is_floating_point() and "running" not in name:
                tensor.copy_(torch.tensor(rng.uniform(-1, 1, tuple(tensor.shape))))
        leaves.extend(layer.parameters())
        return layer

    names = CLASSES[torch] | {
        "torch": torch, "nn": torch.nn, "F": torch.nn.functional, "rnn": torch.nn.utils.rnn,
        "OrderedDict": OrderedDict, "copy": copy, "pickle": pickle, "leaf": leaf, "L": fixed,
        "r": lambda *shape: leaf(rng.normal(size=shape)),
        "u": lambda *shape: leaf(rng.uniform(0.1, 0.9, shape)),
        "w": lambda *shape: torch.tensor(np.float32(rng.uniform(0.5, 2, shape))),
        "n": lambda count, *shape: torch.tensor(rng.integers(count, size=shape)),
        "signs": lambda count: torch.tensor([1.0, -1.0] * (count // 2)),
    }  # fmt: skip
    statements, _, last = source.rpartition("; ")
    exec(statements, names)
    value = eval(last, names)
    names.clear()  # its lambdas make cycles, and a collection is slow
    return value, leaves


def flattened(torch, value):
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [len(value), *(leaf for each in value for leaf in flattened(torch, each))]
    return [str(value) if isinstance(value, torch.dtype) else value]


def outcome(torch, source):
    value, leaves = run(torch, source)
    parts = flattened(torch, value)
    recorded = [part for part in parts if getattr(part, "grad_fn", None) is not None]
    for part in recorded:
        weights = torch.arange(1, part.numel() + 1).sin().reshape(part.shape)
        (part * weights).sum().backward(retain_graph=True)
    return parts + [each.grad for each in leaves if recorded]


def assert_alike(source):
    for ours, theirs in zip(outcome(dialect, source), outcome(pytorch, source), strict=True):
        if isinstance(theirs, pytorch.Tensor):
            assert isinstance(ours, dialect.Tensor)
            assert (str(ours.dtype), ours.requires_grad) == (
                str(theirs.dtype),
                theirs.requires_grad,
            )
            values = ours.detach().numpy(), theirs.detach().numpy()
            np.testing.assert_allclose(*values, rtol=2e-4, atol=2e-5, strict=True)
        else:
            assert ours == theirs


@pytest.mark.parametrize(("layer", "arguments"), LAYERS)
def test_layers(layer, arguments):
    assert_alike(f"m = L(nn.{layer}); m({arguments}), m.state_dict(), repr(m)")


@pytest.mark.parametrize("source", [*LOSSES, *FUNCTIONS])
def test_functions(source):
    assert_alike(source)


@pytest.mark.parametrize("source", MODULES)
def test_modules(source):
    assert_alike(f"m = L(Model()); {source}")


@pytest.mark.parametrize(("source", "error"), ERRORS)
@pytest.mark.parametrize("torch", [dialect, pytorch])
def test_errors(torch, source, error):
    with pytest.raises(error):
        run(torch, f"m = Model(); {source}; None")


@pytest.mark.parametrize(
    "source",
    [
        *(f"nn.init.{call.replace('(', '(torch.empty(90, 40, 8), ')}" for call in (
            "uniform_(-1, 3)", "normal_(1, 2)", "xavier_uniform_(2)", "xavier_normal_()",
            "kaiming_uniform_(5**.5)", "kaiming_normal_(0, 'fan_out', 'relu')", "orthogonal_(2)",
            "trunc_normal_()", "trunc_normal_(std=.02)", "trunc_normal_(1, 2, 0, 1.5)",
            "trunc_normal_(0, 1, 2, 9)", "trunc_normal_(0, 1, -3, -1)",
        )),
        "nn.init.sparse_(torch.empty(200, 150), .3)",
        "nn.Conv2d(30, 100, 3).weight",
        "nn.Bilinear(20, 30, 50).weight",
        "nn.MultiheadAttention(100, 2).in_proj_weight",
        "nn.Transformer(64, 2, 1, 1, 400).decoder.layers[0].linear1.weight",
        "F.dropout(torch.ones(30_000), .3, inplace=True)",
        "F.dropout1d(torch.ones(30_000, 2), .3).prod(1)",
        "F.dropout2d(torch.ones(100, 300, 2, 1), .3).prod(2)",
        "F.dropout3d(torch.ones(30_000, 1, 1, 2), .3).prod(3)",
        "F.alpha_dropout(torch.randn(30_000), .3, True)",
        "F.rrelu(-torch.ones(30_000), training=True)",
        "F.gumbel_softmax(torch.tensor([0., 1]).expand(30_000, 2), .5)[:, 0]",
    ],
)  # fmt: skip
def test_random_values_are_distributed_alike(source):
    dialect.manual_seed(0), pytorch.manual_seed(0)
    ours, theirs = (run(torch, source)[0].detach().numpy().ravel() for torch in (dialect, pytorch))
    places = np.quantile(theirs, np.linspace(0.02, 0.98, 49)) + theirs.std() * 1e-4
    shares = [np.searchsorted(np.sort(each), places) / each.size for each in (ours, theirs)]
    np.testing.assert_allclose(*shares, atol=0.02)


def test_every_layer_is_in_a_table():
    tried = set(re.findall(r"\w+", str([LAYERS, LOSSES, FUNCTIONS, MODULES])))
    assert set(dialect.nn.modules.__all__) - tried == {"Module", "RNNCellBase"}
