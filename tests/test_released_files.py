"""What each release stored still opens whole, and works."""

import contextlib
import json
import pickle

import numpy as np
import pytest
import released_cases as cases
from support import assert_same
from systems import WINDOWS

import tftensor as tft
import tftensor.torch as torch
from tftensor import nn

RELEASES = sorted(cases.FIXTURES.glob("*.*.*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def answers(folder):
    return json.loads((folder / "answers.json").read_text("utf-8"))


@pytest.fixture(params=cases.PROTOCOLS)
def stored(request, folder):
    loaded = pickle.loads((folder / f"protocol{request.param}.pickle").read_bytes())
    yield loaded
    loaded.clear()  # pytest still holds it when leaks are counted


def each_file(pattern):
    paths = sorted(cases.FIXTURES.glob(f"*.*.*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}-{p.stem}")


def described(tensors):
    return {name: (t.dtype, tuple(t.shape), t.tolist()) for name, t in tensors.items()}


def assert_answer(values, expected):
    """The last bits of math functions depend on the instruction set."""
    np.testing.assert_allclose(values, expected, rtol=1e-4, atol=1e-6)


@each_file("*.bytes")
def test_tobytes(path):
    expected = cases.tensors()[path.stem.replace("rank", "rank ")]
    assert described({0: tft.Tensor.frombytes(path.read_bytes())}) == described({0: expected})
    assert expected.tobytes() == path.read_bytes()


@pytest.mark.parametrize(("suffix", "left_out"), cases.LEFT_OUT.items())
def test_files_of_many_tensors(folder, suffix, left_out):
    expected = cases.tensors()
    del expected[left_out]
    loaded = tft.load(folder / f"all.{suffix}")
    assert (list(loaded), described(loaded)) == (list(expected), described(expected))


@pytest.mark.parametrize(("suffix", "dtype"), [("npy", "float32"), ("ppx", "float64")])
def test_files_of_one_tensor(folder, suffix, dtype):
    assert_same(tft.load(folder / f"view.{suffix}"), np.array([[3, 7, 11], [1, 5, 9]], dtype))


@each_file("all.pt")
def test_files_in_pytorchs_format(path):
    assert described(torch.load(path)) == described(cases.pytorch_tensors())


def test_pickled_tensors(stored):
    assert described(stored["tensors"]) == described(cases.tensors())
    assert isinstance(stored["tensors"]["typed"], tft.Tensor_u16)
    assert stored["tensors"]["scalar"].add_(1).item() == 0.5


def test_pickled_leaves(stored):
    for leaf in stored["leaves"]:
        leaf.square().sum().backward()
        assert leaf.grad.tolist() == [[4, 2], [2, 6]]
    kinds = [(isinstance(t, nn.Parameter), t.requires_grad) for t in stored["leaves"]]
    assert kinds == [(False, True), (True, True)]
    assert (type(stored["frozen"]), stored["frozen"].requires_grad) == (nn.Parameter, False)


def test_pickled_layers(stored, answers):
    current = cases.layers()
    for name, (layer, *arguments) in stored["layers"].items():
        fresh = current[name][0]
        assert_answer(cases.answer(layer, *arguments), answers[name])
        assert_answer(cases.answer(fresh, *arguments), answers[name])  # a seed's weights stay
        assert (repr(layer), list(layer.state_dict())) == (repr(fresh), list(fresh.state_dict()))


def test_pickled_containers(stored, answers):
    holder = stored["holder"]
    assert list(holder.state_dict()) == answers["holder"]
    assert holder.tied is holder.blocks[0].weight
    assert holder.to("float64").mean.dtype == holder.blocks[1][0].weight.dtype == tft.float64
    assert len(holder.blocks.append(nn.ReLU())) == 3
    assert not any(module.training for module in holder.eval().modules())


def test_the_names_in_a_state_dict(folder, answers):
    holder = cases.holder()
    assert list(holder.state_dict()) == answers["holder"]
    assert holder.load_state_dict(tft.load(folder / "holder.safetensors")) == ([], [])


def test_pickled_training_goes_on(stored, answers):
    for name, pair in stored["training"].items():
        assert_answer(cases.train(*pair), answers[name])


def test_training_goes_on_from_a_checkpoint(folder, answers):
    states = sorted(folder.glob("*-state.safetensors"))
    assert states
    for state in states:
        name, model = state.stem.removesuffix("-state"), cases.network()
        optimizer = cases.OPTIMISERS[name](list(model.parameters()))
        model.load_state_dict(tft.load(folder / f"{name}-model.safetensors"))
        optimizer.load_state_dict(tft.load(state))
        assert_answer(cases.train(model, optimizer), answers[name])


def test_pickled_results_and_settings(stored):
    for name, result in stored["results"].items():
        fresh = cases.results()[name]
        assert type(result) is type(fresh)
        for old, new in zip(result, fresh, strict=True):  # a decomposition chooses its signs
            np.testing.assert_allclose(abs(old), abs(new), atol=1e-6, strict=True)
    assert stored["settings"] == cases.settings()


def outcome(function):
    """Its values for the first of these arguments that it takes."""
    floats, integers = tft.tensor([0.5, -2.0]), tft.tensor([3, 1])
    for arguments in ([floats], [floats, floats], [integers], [integers, integers]):
        with contextlib.suppress(TypeError):
            return repr(function(*arguments))
    return function


def test_pickled_functions_classes_and_methods(folder):
    """An alias is stored under its first name, and a function that is a method as the method."""
    current, pickles = cases.callables(), pickle.loads((folder / "callables.pickle").read_bytes())
    for name, data in pickles.items():
        is_a_c_long = name == "tft.c_dim_t" and WINDOWS  # as Linux, which wrote it, names int64
        if b"tftensor._" not in data and not is_a_c_long:
            loaded = pickle.loads(data)
            assert loaded == current[name] or outcome(loaded) == outcome(current[name]), name
    for name, expected in {"tft.relu": [0.5, 0], "tft.sum": -1.5, "Tensor.neg": [-0.5, 2]}.items():
        assert pickle.loads(pickles[name])(tft.tensor([0.5, -2.0])).tolist() == expected


def test_random_streams(folder):
    current = cases.random_streams()
    with np.load(folder / "random.npz") as streams:
        for name, expected in streams.items():
            last_bits = 4 * np.finfo(expected.dtype).eps if name.startswith("randn") else 0
            np.testing.assert_allclose(current[name], expected, last_bits, last_bits, strict=True)
