"""The protocol of modules, and the layers and losses, in tftensor's own dialect.

tests/ecosystem/test_nn_against_torch.py compares their values with PyTorch's.
"""

import copy
import math
import weakref

import numpy as np
import pytest

import tftensor as tft
from tftensor import nn
from tftensor.nn import functional as F
from tftensor.nn import init


def model():
    made = nn.Module()
    made.body = nn.Sequential(nn.Linear(2, 2, bias=False), nn.Tanh())
    made.plain = [nn.Linear(1, 1)]
    made.register_buffer("kept", tft.ones(1))
    made.register_buffer("cache", tft.ones(1), persistent=False)
    return made


def outcome(source):
    names = {"tft": tft, "nn": nn, "F": F, "init": init, "m": model(), "x": tft.ones((2, 2))}
    statements, _, last = source.rpartition("; ")
    exec(statements, names)
    return eval(last, names)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("list(m._modules), list(m._buffers)", (["body", "plain.0"], ["kept", "cache"])),
        ("list(m.state_dict())", ["kept", "body.0.weight", "plain.0.weight", "plain.0.bias"]),
        ("m.get_parameter('plain.0.bias') is m.plain[0].bias", True),
        ("m.body[0]._parameters['bias']", None),
        ("m.body[0].bias = x[0]; len(list(m.body.parameters()))", 1),
        ("m.body[0]._parameters['weight'] = x * 2; m.body[0](x[0]).tolist()", [4, 4]),
        ("m._modules = [nn.Tanh()]; list(dict(m.named_children()))[-1]", "_modules.0"),
        ("m.half().cache.dtype, m.plain[0].weight.dtype", (tft.float16, tft.float16)),
        ("m.body.add_module('last', nn.ReLU()); len(m.body)", 3),
        ("m.plain.append(m); seen = []; m.apply(seen.append); len(seen)", 5),
        ("m.load_state_dict({'kept': x[0, :1].double()}, False, True); m.kept.dtype", tft.float64),
        ("m.load_state_dict({'z': x, 'body.q': x, 1: x}, False)[1]", ["z", "body.q", 1]),
        ("list(nn.ModuleDict({'b': m.body}).state_dict())", ["b.0.weight"]),
        ("list(nn.ParameterDict({'b': x, 'a': x}).state_dict())", ["a", "b"]),
        ("type(nn.Transformer(2, 1, 1, 1, 2)(x, x))", tft.Tensor),
        ("list(nn.utils.weight_norm(m.body[0]).state_dict())", ["weight_g", "weight_v"]),
        ("nn.utils.parametrizations.spectral_norm(m.body[0])(x).shape", (2, 2)),
        ("nn.utils.vector_to_parameters(x.ravel(), [m.body[0].weight]); m.body[0](x)[0, 0]", 2),
        ("F.relu6(tft.tensor([-1, 3, 7])).tolist()", [0, 3, 6]),
        ("F.silu(x[0], inplace=True); x[0].tolist() == F.silu(x[1]).tolist()", True),
        ("F.hardswish([-4.0, 6.0]).tolist(), F.leaky_relu([-4.0], 0.5).tolist()", ([0, 6], [-2])),
        ("F.nll_loss([[-1.0, -2], [-3, -4]], [1, -100]).item()", 2),
        ("F.embedding_bag([0, 1, 1], x, [0, 1], mode='sum').tolist()", [[1, 1], [2, 2]]),
    ],
)  # fmt: skip
def test_outcomes(source, expected):
    assert outcome(source) == expected


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("m._modules.update({'plain.0': nn.Tanh()})", KeyError, "plain container"),
        ("m.get_buffer('body.0.weight')", AttributeError, "Linear has no buffer 'weight'"),
        ("m.register_forward_hook(3)", TypeError, "must be a function"),
        ("nn.Embedding(2, 2, sparse=True)", NotImplementedError, "sparse=True"),
        ("nn.Embedding(2, 2, padding_idx=2)", IndexError, "padding_idx 2"),
        ("nn.TransformerEncoderLayer(2, 1, activation='tanh')", ValueError, "'tanh'"),
        ("F.hardtanh(x, 1, 0)", ValueError, "is empty"),
        ("F.silu(tft.arange(2), inplace=True)", TypeError, "in place on int64"),
        ("F.glu(tft.ones(3))", tft.ShapeError, "cannot be halved"),
        ("F.prelu(x, tft.ones(3))", tft.ShapeError, "slopes"),
        ("F.l1_loss(x, x[0])", tft.ShapeError, "target"),
        ("F.cross_entropy(x, [0, 1], tft.ones(3))", tft.ShapeError, "2 classes"),
        ("F.cross_entropy(x, [0, 1], label_smoothing=2)", ValueError, "label_smoothing"),
        ("F.nll_loss(x, [0, -2], x[0])", IndexError, "-2 is out of range for 2 classes"),
        ("F.nll_loss(x, x[0])", TypeError, "integers"),
        ("F.ctc_loss(x, [1], 3, 1)", ValueError, "beyond the 2 steps"),
        ("F.grid_sample(x, x)", tft.ShapeError, "does not fit"),
        ("F.pixel_unshuffle(x[None], 3)", tft.ShapeError, "the factor 3"),
        ("F.interpolate(x[None], 2, antialias=True)", ValueError, "antialias needs"),
        ("init.xavier_uniform_(x[0])", tft.ShapeError, "needs rank 2"),
        ("init.trunc_normal_(x, a=1, b=1)", ValueError, "cannot draw"),
        ("nn.utils.get_total_norm(x / 0, error_if_nonfinite=True)", RuntimeError, "non-finite"),
        ("nn.utils.remove_weight_norm(m)", ValueError, "has no WeightNorm"),
    ],
)
def test_bad_input(source, error, message):
    with pytest.raises(error, match=message):
        outcome(source)


def test_a_hook_that_is_always_called_sees_a_failure():
    layer, seen = nn.Linear(3, 1), []
    layer.register_forward_hook(lambda *_: seen.append("usual"))
    layer.register_forward_hook(lambda module, args, out: seen.append(out), always_call=True)
    with pytest.raises(tft.ShapeError):
        layer(tft.ones(2))
    assert seen == [None]


def test_a_copy_has_hooks_of_its_own_and_a_module_is_freed_at_once():
    layer = nn.Identity()
    handle = layer.register_forward_hook(lambda module, args, out: out + 1)
    twin, held = copy.deepcopy(layer), weakref.ref(layer)
    handle.remove()
    assert (layer(1), twin(1), nn.Identity()(1), dict(layer._modules)) == (1, 2, 1, {})
    del layer
    assert held() is None


def test_a_subclass_of_a_released_layer_is_not_reset_while_it_is_made():
    class Scaled(nn.Linear):
        def __init__(self):
            super().__init__(2, 2)
            self.start = 3
            self.reset_parameters()

        def reset_parameters(self):
            init.constant_(self.weight, self.start)

    assert Scaled().weight.tolist() == [[3, 3], [3, 3]]


@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (2, 2, 3)])
def test_orthogonal(shape):
    matrix = init.orthogonal_(tft.empty(shape), 2).flatten(1).numpy()
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2, rtol=1e-5)


@pytest.mark.parametrize(("a", "b"), [(-2, 2), (0.1, 0.2), (30, 31), (-math.inf, -5)])
def test_a_truncated_normal_stays_inside_and_follows_its_generator(a, b):
    first, second = (
        init.trunc_normal_(tft.empty(99), a=a, b=b, generator=tft.Generator()).tolist()
        for _ in "12"
    )
    assert first == second
    assert a < min(first) < max(first) < b
