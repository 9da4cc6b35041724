"""Pickles and copies."""

import base64
import copy
import inspect
import io
import pickle
import re
import zlib

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, SHAPES, assert_same, laid_out, sample

import tftensor as tft


def out_of_band(tensor, carry=lambda buffer: buffer):
    buffers = []
    data = pickle.dumps(tensor, 5, buffer_callback=buffers.append)
    assert len(data) < 120
    return pickle.loads(data, buffers=map(carry, buffers))


DUPLICATES = [
    copy.copy,
    copy.deepcopy,
    *(
        lambda t, protocol=protocol: pickle.loads(pickle.dumps(t, protocol))
        for protocol in range(6)
    ),
    lambda t: out_of_band(t, bytes),
    lambda t: out_of_band(t, bytearray),
    lambda t: out_of_band(t, lambda buffer: memoryview(bytearray(b"x" + bytes(buffer)))[1:]),
]


@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
def test_a_duplicate_has_the_values_and_its_own_memory(dtype, rng):
    for shape in SHAPES[:5]:
        for layout in LAYOUTS:
            tensor, array = laid_out(sample(rng, shape, dtype, specials=True), layout)
            for duplicate in DUPLICATES:
                made = duplicate(tensor)
                assert_same(made, array)
                made.fill_(1)
            assert_same(tensor, array)


def test_bfloat16():
    tensor = tft.tensor([[1.5, -2], [0, 2.0**100]], "bfloat16").T
    for duplicate in DUPLICATES:
        made = duplicate(tensor)
        assert (made.dtype, made.tolist()) == ("bfloat16", [[1.5, 0], [-2, 2.0**100]])


def test_a_read_only_tensor_loads_as_a_writable_one():
    tensor = tft.from_numpy(np.frombuffer(b"ab", "uint8"))
    for duplicate in DUPLICATES[:8]:
        assert duplicate(tensor).add_(1).tolist() == [98, 99]


def test_out_of_band_nothing_is_copied():
    tensor = tft.zeros(3, 1000)
    out_of_band(tensor[1]).fill_(1)
    assert tensor.sum(1).tolist() == [0, 1000, 0]
    frozen = out_of_band(tensor, lambda buffer: buffer.raw().toreadonly())
    assert np.shares_memory(frozen.numpy(), tensor.numpy())
    with pytest.raises(ValueError, match="read-only"):
        frozen.fill_(2)


@pytest.mark.parametrize("protocol", range(6))
def test_a_small_view_pickles_small(protocol):
    tensor = tft.ones(1000, 1000)
    for view in (tensor[5, :3], tensor[:3, 5]):
        assert len(pickle.dumps(view, protocol)) < 400


def test_copies_keep_the_class_and_shared_references():
    tensor = tft.Tensor_i8([1, 2], [2])
    first, second = copy.deepcopy([tensor, tensor])
    assert first is second is not tensor
    assert type(first) is type(copy.copy(tensor)) is tft.Tensor_i8


def test_every_function_and_method_pickles():
    """As for `Pool.map(tft.exp, ...)`, or a model that holds `tft.relu`."""
    for owner in (tft, tft.linalg, tft.fft, tft.Tensor):
        members = [getattr(owner, name) for name in dir(owner) if name[0] != "_"]
        for function in filter(inspect.isfunction, members):
            assert pickle.loads(pickle.dumps(function)) is function


def test_pickles_name_no_private_module():
    x = tft.ones(2, 2)
    owners = (tft, tft.nn, tft.nn.functional, tft.optim, tft.linalg, tft.fft, tft.ppx)
    members = [getattr(owner, name) for owner in owners for name in owner.__all__]
    results = [x.sort(), tft.unique_all(x), tft.linalg.qr(x), tft.finfo(x), tft.iinfo("int8")]
    for value in (*members, *results, tft.nn.ReLU().load_state_dict({})):
        if not inspect.ismodule(value):
            stored = pickle.dumps(value, 2)
            assert not re.search(rb"tftensor[.\w]*\._", stored), value
            assert type(pickle.loads(stored)) is type(value)


def test_a_stored_shape_names_nothing_private():
    shape = tft.ones(2, 3).shape
    assert b"tftensor" not in pickle.dumps(shape)
    assert pickle.loads(pickle.dumps(shape)) == (2, 3)
    assert copy.deepcopy(shape) == [2, 3]


# Every later release must load these, so none of them may ever be changed.
STORED = [
    b"\x80\x03ctftensor\n_rebuild\nC\x22\x02\0\0\0\0\0\0\0\x07\0\0\0\0\0\0\0\x05\xfa"
    b"\x02\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\x85R.",
    b"\x80\x05\x953\0\0\0\0\0\0\0\x8c\x08tftensor\x94\x8c\x08_rebuild\x94\x93\x94\x96\x02\0\0\0\0\0"
    b"\0\0\x05\xfa\x94\x8c\x04int8\x94K\x02\x85\x94\x87\x94R\x94.",
]


STORED_MODEL_AND_OPTIMIZER = """
eNqNUbtOw0AQtMEEAxFINKnoKKDhXYKCFKQUSYFAlMg643XuJPts7gGiQAoFEZGuY/kvWjo+hXOCHR5BwoXvblY7szvT917e
ZpzRZ5ZUrIDLTGxxjmbxHK41cMVIgs+4+YD3aGoBU5BKvMQN6phal3EgoqxumCXGgxiI0gIkdlxTz7T6BtRugfWoQtu8cEoE
SUFB0W/8UtpeAwGhZklk8daBO57NKU/HeW/+xH6e+Ihn+DSwP+OFjEikK3S1tf6b6rj5d6sO7ZDeGXQvqu3nGc8TcgU4lEVx
/kRkud2wqrs5tktqGYIMzXLlaJYrlqKZPW+fTPzyI4iJTpQcvWYSge3m62cYfpql1n2dWuz9E1uISJoDZ7w3ETL1sadBBFfk
7gvuc5DW3ewGh9rU88LtoCcynRfxWT26XYnRnUqD7lYMdG9y3R+a2ohinH2DroEmZk4qomBE1ig28KxgXuS8Ug4fhDqObcTW
/ylR9v8XpaZrhcRhx6VH04PsTw9Sax0OcOsDt8DJfA==
"""


def test_a_stored_model_goes_on_training():
    """2x + 1, after one step with a rate of 0.25 and a momentum of 0.5."""
    model, optimizer = pickle.loads(zlib.decompress(base64.b64decode(STORED_MODEL_AND_OPTIMIZER)))
    output = model(tft.ones(1))
    output.sum().backward()
    optimizer.step()
    assert (output.item(), [p.item() for p in model.parameters()]) == (2.5, [1.375, 0.375])


def test_stored_pickles_still_open():
    for stored in STORED:
        assert_same(pickle.loads(stored), np.array([5, -6], "int8"))
    stored = b"\x80\x05ctftensor\n_rebuild\n\x97\x8c\x06uint16K\x01K\x02\x86\x87R."
    assert_same(pickle.loads(stored, buffers=[b"\x01\0\0\x01"]), np.array([[1, 256]], "uint16"))
    stored = b"\x80\x05ctftensor\n_rebuild\n(C\x02\xc0\x3f\x8c\x08bfloat16)\x88tR."
    assert repr(pickle.loads(stored)) == "Tensor(1.5, shape=(), dtype=bfloat16, requires_grad=True)"


@pytest.mark.parametrize("protocol", [4, 5])
def test_a_pickle_names_one_function(protocol):
    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            assert (module, name) == ("tftensor", "_rebuild")
            return super().find_class(module, name)

    for requires_grad in (False, True):
        data = pickle.dumps(tft.Tensor_f32.ones([2, 1]).requires_grad_(requires_grad), protocol)
        loaded = Unpickler(io.BytesIO(data)).load()
        assert (loaded.tolist(), loaded.requires_grad) == ([[1], [1]], requires_grad)


@pytest.mark.parametrize(
    "arguments",
    [(b"abc", "int16", (1,)), (b"a", "int8", (-1, -1)), (b"a", "int7", (1,)), (b"",)],
)
def test_a_malformed_pickle(arguments):
    with pytest.raises(tft.FormatError):
        tft._rebuild(*arguments)
