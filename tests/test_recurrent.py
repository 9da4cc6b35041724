"""Recurrent layers against NumPy, and their gradients in C against those of ordinary operations."""

import copy
import pickle

import numpy as np
import pytest
from recurrent_cases import CALLS, EMPTY, Call, assert_agree, outputs, prepared, results, values_for
from support import LAYOUTS, assert_same, laid_out

import tftensor as tft
from tftensor import nn
from tftensor.nn.utils import rnn


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def one_step(call, weights, x, h, c):
    a = weights["weight_ih"] @ x + weights.get("bias_ih", 0)
    b = weights["weight_hh"] @ h + weights.get("bias_hh", 0)
    if "RNN" in call.layer:
        return np.maximum(a + b, 0) if "nonlinearity" in call.options else np.tanh(a + b), c
    if "GRU" in call.layer:
        r, z, _ = np.split(sigmoid(a + b), 3)
        return (1 - z) * np.tanh(np.split(a, 3)[2] + r * np.split(b, 3)[2]) + z * h, c
    i, f, g, o = np.split(a + b, 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    h = sigmoid(o) * np.tanh(c)
    return weights["weight_hr"] @ h if "weight_hr" in weights else h, c


def one_sequence(call, module, rows, h, c):
    """Its outputs. The states h and c, by layer and direction, are updated."""
    named = {name: each.numpy() for name, each in module.state_dict().items()}
    directions = 1 + call.options.get("bidirectional", 0)
    for first in range(0, len(h), directions):
        halves = []
        for k, ending, way in [(first, "", 1), (first + 1, "_reverse", -1)][:directions]:
            suffix = "" if "Cell" in call.layer else f"_l{first // directions}{ending}"
            weights = {n.removesuffix(suffix): w for n, w in named.items() if n.endswith(suffix)}
            outs = []
            for x in rows[::way]:
                h[k], c[k] = one_step(call, weights, x, h[k], c[k])
                outs.append(h[k].copy())
            halves.append(outs[::way])
        rows = np.concatenate(halves, 1)
    return rows


def by_numpy(call, module, leaves):
    x, *given = (each.detach().numpy().copy() for each in leaves)
    states = given or [np.zeros(shape) for shape in call.state_shapes()]
    is_cell, is_turned = "Cell" in call.layer, call.options.get("batch_first") and x.ndim == 3
    views = [a[None] if is_cell else a for a in (x, *states, states[0].copy())[:3]]
    x, h, c = (a[:, None] if a.ndim == 2 else a for a in views)
    sequences = x if is_turned else x.swapaxes(0, 1)
    lengths = call.lengths or [sequences.shape[1]] * len(sequences)
    outs = [
        one_sequence(call, module, rows[:length], h[:, i], c[:, i])
        for i, (rows, length) in enumerate(zip(sequences, lengths, strict=True))
    ]
    if call.lengths:
        outs.sort(key=len, reverse=True)
        out = np.array([rows[t] for t in range(max(lengths)) for rows in outs if t < len(rows)])
    else:
        out = np.stack(outs, 0 if is_turned else 1).reshape(*call.shape[:-1], -1)
    return states if is_cell else [out, *states]


@pytest.mark.kernels
@pytest.mark.parametrize("call", CALLS, ids=str)
def test_values_and_gradients(call):
    module, leaves = prepared(call)
    exact = by_numpy(call, module, leaves)
    with tft.no_grad():
        assert_agree(outputs(call, module, leaves), exact, 1e-14)
    exact += results(call, create_graph=True)[len(exact) :]
    assert_agree(results(call), exact, 1e-13)
    assert_agree(results(call, tft, "float32"), exact, 5e-6)


@pytest.mark.parametrize("call", EMPTY, ids=str)
def test_empty_operands(call):
    assert_agree(results(call), results(call, create_graph=True), 1e-14)


@pytest.mark.parametrize("used", [slice(0, 1), slice(1, 2), slice(-1, None)], ids=str)
@pytest.mark.parametrize("call", [CALLS[7], CALLS[11]], ids=str)
def test_the_gradient_of_one_result(call, used):
    assert_agree(results(call, used=used), results(call, used=used, create_graph=True), 1e-13)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 5e-4), ("bfloat16", 4e-3)])
@pytest.mark.parametrize("call", [CALLS[2], CALLS[6], CALLS[12], CALLS[14], CALLS[16]], ids=str)
def test_half_precision_is_rounded_once(call, dtype, tolerance):
    found = results(call, tft, dtype)
    assert {each.dtype.name for each in found} == {dtype}
    assert_agree(found, results(call), tolerance)


@pytest.mark.parametrize("layout", LAYOUTS[1:])
@pytest.mark.parametrize("call", [CALLS[3], CALLS[4], CALLS[18]], ids=str)
def test_any_strides(call, layout):
    found = results(call, make=lambda array: laid_out(array, layout)[0])
    dense = results(call, make=lambda array: tft.tensor(laid_out(array, layout)[1].copy()))
    assert_agree(found, dense, 1e-13)


@pytest.mark.parametrize("call", [CALLS[i] for i in (3, 5, 6, 7, 9, 10, 16)], ids=str)
def test_threads_change_no_bit(call):
    tft.set_num_threads(1)
    alone = results(call, tft, "float32")
    for threads in (2, 5):
        tft.set_num_threads(threads)
        assert_agree(results(call, tft, "float32"), alone, 0)


@pytest.mark.kernels
@pytest.mark.parametrize("special", [np.nan, np.inf, -np.inf, 1e30])
@pytest.mark.parametrize("call", [CALLS[1], CALLS[11], CALLS[13], CALLS[15]], ids=str)
def test_a_special_value_stays_in_its_sequence(call, special):
    module, leaves = prepared(call)
    leaves[0].detach()[1, 1, 0] = special
    assert_agree(outputs(call, module, leaves), by_numpy(call, module, leaves), 1e-14)


@pytest.mark.parametrize(
    "call",
    [
        pytest.param(
            Call("LSTM", (2, 2, 1), 2, {"proj_size": 1, "bidirectional": True}, True, (1, 2)),
            marks=pytest.mark.full,
        ),
        Call("GRU", (2, 1, 1), 1),
    ],
    ids=str,
)
def test_two_orders_against_finite_differences(call):
    module, leaves = prepared(call)
    names = list(module.state_dict())

    def function(*tensors):
        vars(module).update(zip(names, tensors[len(leaves) :], strict=True))
        return tuple(outputs(call, module, tensors[: len(leaves)]))

    inputs = [*leaves, *module.parameters()]
    assert tft.autograd.gradcheck(function, inputs)
    assert tft.autograd.gradgradcheck(function, inputs)


def test_only_what_requires_a_gradient_gets_one():
    call = CALLS[3]
    expected = results(call, used=slice(1))[3:]
    for position, exact in enumerate(expected[:8]):
        module, leaves = prepared(call)
        everything = [*leaves, *module.parameters()]
        for i, each in enumerate(everything):
            each.requires_grad_(i == position)
        out = outputs(call, module, leaves)[0]
        out.backward(tft.tensor(values_for(out.shape, 200)))
        assert_agree([everything[position].grad], [exact], 1e-14)


def test_writes_after_the_call_change_no_gradient():
    call = CALLS[16]
    module, leaves = prepared(call)
    outs = outputs(call, module, leaves)
    total = sum(
        (out * tft.tensor(values_for(out.shape, 200 + i))).sum() for i, out in enumerate(outs)
    )
    inputs = [*leaves, *module.parameters()]
    with tft.no_grad():
        for each in (*outs, *inputs):
            each.fill_(9)
    assert_agree(tft.autograd.grad(total, inputs), results(call)[2:], 1e-14)
    with pytest.raises(RuntimeError, match="freed the tensors that"):
        outs[0].sum().backward()


def test_dropout_is_between_layers_and_only_in_training():
    module, x = nn.GRU(3, 4, 2, dropout=1.0), tft.randn((5, 2, 3))
    out, h = module(x)
    other, other_h = module(x + 1)
    assert out.tolist() == other.tolist()
    assert h[0].tolist() != other_h[0].tolist()
    assert out.abs().min() > 0
    assert module.eval()(x)[0].tolist() != module(x + 1)[0].tolist()
    with pytest.warns(UserWarning, match="only one"):
        nn.GRU(3, 4, dropout=0.5)


def test_the_module():
    module = nn.LSTM(40, 100, bidirectional=True, proj_size=30, dtype="float64")
    before = copy.deepcopy(module)
    module.flatten_parameters()
    module.reset_parameters()
    for old, new in zip(before.parameters(), module.parameters(), strict=True):
        assert 0.09 < old.abs().max() <= 0.1
        assert 0.09 < new.abs().max() <= 0.1
        assert (old != new).all()
    assert [len(weights) for weights in module.all_weights] == [5, 5]
    assert (
        repr(pickle.loads(pickle.dumps(module)))
        == "LSTM(40, 100, proj_size=30, bidirectional=True)"
    )
    assert (module.mode, nn.RNN(1, 1, 1, "relu").mode) == ("LSTM", "RNN_RELU")
    assert nn.GRUCell(1, 1, bias=False).bias_ih is None


def test_the_loop_is_one_command():
    module, x = nn.LSTM(3, 4), tft.ones((50, 2, 3))
    with tft.profile() as profile:
        module(x)[0].sum().backward()
    kernels = [event.kernel for event in profile.events]
    assert kernels.count("recurrence") == kernels.count("recurrence_vjp") == 1
    assert len(kernels) < 30


def replaced(module, **weights):
    vars(module).update(weights)
    return module


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("nn.LSTM(3, 0)", ValueError, "hidden_size must be 1 or more"),
        ("nn.LSTM(3, 2.0)", TypeError, "hidden_size must be an int"),
        ("nn.GRU(3, 2, 0)", ValueError, "num_layers"),
        ("nn.GRU(3, 2, 2, dropout=1.5)", ValueError, "dropout must"),
        ("nn.GRU(3, 2, proj_size=1)", ValueError, "only an LSTM"),
        ("nn.LSTM(3, 2, proj_size=2)", ValueError, "not below hidden_size"),
        ("nn.RNNCell(3, 2, nonlinearity='gelu')", ValueError, "'tanh' or 'relu'"),
        ("nn.LSTM(4, 2)(x)", tft.ShapeError, r"input_size 4, but has shape \(5, 2, 3\)"),
        ("nn.LSTM(3, 2)(x[None])", tft.ShapeError, "2 or 3 axes"),
        ("nn.GRUCell(3, 2)(x)", tft.ShapeError, "1 or 2 axes"),
        ("nn.GRU(3, 2)(x[:0])", tft.ShapeError, "at least one step"),
        ("nn.GRU(3, 2)(x.double())", TypeError, "weight_hh is float32, but an input of float64"),
        ("nn.GRU(3, 2)(x.long())", TypeError, "real floats"),
        ("nn.GRU(3, 3)(x, x[:1].double())", TypeError, "the hidden state is float64"),
        ("nn.GRU(3, 3)(x, x[:2])", tft.ShapeError, r"h must have shape \(1, 2, 3\)"),
        ("nn.GRU(3, 3)(x[0], x[:1])", tft.ShapeError, r"h must have shape \(1, 3\)"),
        ("nn.GRU(3, 3)(x, (x[:1], x[:1]))", TypeError, "needs a tensor"),
        ("nn.LSTM(3, 3)(x, x[:2])", TypeError, "a pair"),
        ("nn.LSTMCell(3, 3)(x[0], (x[0], x[0, :1]))", tft.ShapeError, "the state c"),
        ("replaced(nn.GRUCell(3, 2), weight_hh=x[0])(x[0])", tft.ShapeError, "3 equal gates"),
        ("replaced(nn.RNNCell(3, 2), weight_hh=x[0])(x[0])", tft.ShapeError, "weight_hh has"),
        ("replaced(nn.RNNCell(3, 2), bias_hh=x[0])(x[0])", tft.ShapeError, "bias_hh has"),
        *(
            (
                f"nn.RNN(3, 2)(rnn.PackedSequence(x[:, 0], tft.tensor({sizes})))",
                ValueError,
                "add up",
            )
            for sizes in ([2, 3], [3, 1], [3, 3], [5, 0], [6, -1], [2**62] * 4)
        ),
        ("nn.RNN(3, 2)(rnn.PackedSequence(x[:, 0], tft.tensor([5.0])))", TypeError, "int64"),
        ("rnn.pack_padded_sequence(x, [2, 3])", ValueError, "enforce_sorted=False"),
        ("rnn.pack_padded_sequence(x, [6, 3])", ValueError, "do not fit 5 steps"),
        ("rnn.pack_padded_sequence(x, [2, 0])", ValueError, "at least one step"),
        ("rnn.pack_padded_sequence(x, [2])", tft.ShapeError, "2 sequences"),
        ("rnn.pack_padded_sequence(x[0, 0], [2])", tft.ShapeError, "axes of steps"),
        ("rnn.pad_packed_sequence(x)", TypeError, "needs a PackedSequence"),
        ("rnn.pad_packed_sequence(rnn.pack_sequence(x), total_length=1)", ValueError, "has 2"),
        ("rnn.unpack_sequence(rnn.PackedSequence(x, tft.tensor([1])))", ValueError, "does not fit"),
        ("rnn.pad_sequence([])", ValueError, "at least one"),
        ("rnn.pad_sequence([x, x[0]])", tft.ShapeError, "differ in nothing else"),
        ("rnn.pad_sequence([x], padding_side='up')", ValueError, "padding_side"),
    ],
)
def test_errors_name_the_cause(source, error, message):
    with pytest.raises(error, match=message):
        eval(source, globals() | {"x": tft.ones((5, 2, 3))})


def test_padding_and_packing():
    parts = [tft.tensor(values) for values in ([1], [2, 3, 4], [5], [6, 7])]
    padded = np.array([[1, 2, 5, 6], [9, 3, 9, 7], [9, 4, 9, 9]])
    assert_same(rnn.pad_sequence(parts, padding_value=9), padded)
    assert rnn.pad_sequence(parts[:2], True, 9, "left").tolist() == [[9, 9, 1], [2, 3, 4]]
    packed = rnn.pack_sequence(parts, enforce_sorted=False)
    fields = [[2, 6, 1, 5, 3, 7, 4], [4, 2, 1], [1, 3, 0, 2], [2, 0, 3, 1]]
    assert [each.tolist() for each in pickle.loads(pickle.dumps(packed))] == fields
    again, lengths = rnn.pad_packed_sequence(packed, True, 9, total_length=4)
    assert_same(again, np.vstack([padded, [9] * 4]).T)
    assert_same(lengths, np.array([1, 3, 1, 2]))
    assert [each.tolist() for each in rnn.unpack_sequence(packed)] == [p.tolist() for p in parts]
    assert packed.long() is packed.cpu() is packed
    assert packed.half().data.dtype == "float16"
    assert packed.half().sorted_indices.dtype == "int64"
