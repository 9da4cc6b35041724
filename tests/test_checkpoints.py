"""PyTorch's files without PyTorch: what comes back, and what is refused."""

import argparse
import io
import os
import pickle
import zipfile
from collections import Counter, OrderedDict

import numpy as np
import pytest
from checkpoint_cases import archive_of, opcodes, pickled_tensor, stream_of, zipped
from support import LAYOUTS, assert_same, laid_out

import tftensor as tft
import tftensor.torch as torch


def saved(content):
    file = io.BytesIO()
    torch.save(content, file)
    return file.getvalue()


def loaded(data, **options):
    return torch.load(io.BytesIO(data), **options)


@pytest.mark.parametrize("name", ["a.pt", "a.PTH"])
def test_every_dtype_and_layout(name, tmp_path):
    content = {
        f"{dtype} {layout}": laid_out(np.arange(12).reshape(3, 4), layout)[0].astype(dtype)
        for dtype in tft.supported_dtypes
        for layout in LAYOUTS
    }
    content |= {layout: laid_out(np.arange(12).reshape(3, 4), layout)[0] for layout in LAYOUTS}
    content |= {"scalar": tft.tensor(2.5), "empty": tft.ones((0, 3)), "deep": tft.ones((2,) * 8)}
    tft.save(tmp_path / name, content)
    back = tft.load((tmp_path / name).rename(tmp_path / "model.bin"))
    assert {type(x) for x in back.values()} == {tft.Tensor}
    assert [x.tobytes() for x in back.values()] == [x.tobytes() for x in content.values()]
    assert list(tft.load(tmp_path / "model.bin", ["empty", "scalar"])) == ["empty", "scalar"]


def test_plain_values_come_back_as_they_were():
    state = OrderedDict(b=1, a=[None, True, 2**80, -0.5, "é", b"\xff", b"", bytearray(b"x"), 1j])
    state._metadata = {"": {"version": 1}}
    content = [
        state, {(1, "a"): {2}}, frozenset([3]), Counter([1, 1]), range(3), slice(1, None),
        argparse.Namespace(lr=0.1), np.float64(1.5), np.int8(3), torch.Size([2, 3]), torch.bfloat16,
        torch.device("cuda", 1), torch.device("cpu"),
    ]  # fmt: skip
    back = loaded(saved(content))
    assert [(type(x), x) for x in back] == [(type(x), x) for x in content]
    assert back[0]._metadata == state._metadata


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_numpy_arrays_in_any_protocol(protocol):
    arrays = [np.arange(6.0).reshape(2, 3).T, np.array([1, 2], ">i4"), np.zeros((0, 2), bool)]
    back = loaded(zipped({"a/data.pkl": pickle.dumps(arrays, protocol)}))
    assert [x.tolist() for x in back] == [x.tolist() for x in arrays]
    assert [x.dtype.name for x in back] == [x.dtype.name for x in arrays]


def test_the_core_saves_only_what_it_can_load(tmp_path):
    path = tmp_path / "a.pt"
    tft.save(path, {"x": np.ones(2), "n": np.float32(2), "p": tft.nn.Parameter(tft.ones(1))})
    for bad in (tft.nn.ReLU(), os.path.join, {"deep": [object()]}):
        with pytest.raises(TypeError, match="tensors and plain values, but not"):
            tft.save(path, bad)
    back = tft.load(path)
    assert [type(value) for value in back.values()] == [tft.Tensor, float, tft.nn.Parameter]
    assert back["p"].requires_grad
    assert os.listdir(tmp_path) == ["a.pt"]


@pytest.mark.parametrize("mmap", [False, True])
def test_views_share_their_storage_again(mmap, tmp_path):
    base = torch.arange(60_000.0).reshape(-1, 3)
    torch.save([base[1:], base.T, base[2], base, base, base.clone()], tmp_path / "a")
    tail, transposed, row, whole, same, copy = torch.load(tmp_path / "a", mmap=mmap)
    before = whole * 2  # large enough to be deferred
    row.fill_(-1)
    assert whole is same
    assert (tail[1, 0], transposed[0, 2], whole[2, 0], before[2, 0]) == (-1, -1, -1, 12)
    assert copy[2, 0] == torch.load(tmp_path / "a")[2][0] == 6
    assert transposed.stride() == (1, 3)


def test_a_slice_costs_only_its_own_range():
    base = torch.arange(100_000)
    data = saved([base[:2], base[-2:]])
    assert len(data) < 2000
    assert [x.tolist() for x in loaded(data)] == [[0, 1], [99_998, 99_999]]


def test_storages_are_aligned_so_that_they_can_be_mapped():
    data = saved([torch.full((n,), 160 + n, dtype=torch.uint8) for n in range(9, 20)])
    assert {data.index(bytes([160 + n]) * n) % 64 for n in range(9, 20)} == {0}


class Tagged(torch.Tensor):
    pass


class Settings:
    def __init__(self):
        self.scale = torch.ones(2)


def test_added_globals_last_for_their_block():
    tagged = torch.ones(2).as_subclass(Tagged)
    tagged.tag = "x"
    data = saved([Settings(), tagged])
    with torch.serialization.safe_globals([Settings, Tagged]):
        settings, back = loaded(data)
    assert (type(settings), settings.scale.tolist()) == (Settings, [1, 1])
    assert (type(back), back.tag) == (Tagged, "x")
    with pytest.raises(pickle.UnpicklingError, match=r"test_checkpoints\.Settings"):
        loaded(data)
    torch.serialization.add_safe_globals([(Settings, "old.Name")])
    try:
        assert type(loaded(archive_of(b"cold\nName\n)\x81"))) is Settings
        assert torch.serialization.get_safe_globals() == [Settings]
    finally:
        torch.serialization.clear_safe_globals()


@pytest.mark.parametrize("weights_only", [None, True, False])
def test_a_file_runs_no_code(weights_only, tmp_path):
    body = b"cos\nmkdir\n" + opcodes((str(tmp_path / "made"),)) + b"R"
    for data in (archive_of(body), stream_of(body)):
        with pytest.raises(tft.FormatError, match=r"'os\.mkdir' was refused"):
            loaded(data, weights_only=weights_only)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    "choice", ["cpu", torch.device("cpu"), {"cuda:99": "cpu"}, lambda storage, place: storage]
)
def test_map_location(choice):
    data = archive_of(pickled_tensor(place="cuda:99"))
    assert loaded(data, map_location=choice).tolist() == [[0, 1, 2], [3, 4, 5]]
    with pytest.raises(RuntimeError, match=r"cuda:99.*map_location"):
        loaded(data)


def test_old_streams_follow_one_another_and_may_hold_views():
    part = pickled_tensor(1, (2,), (1,), view=opcodes(("1", 2, 3)))
    file = io.BytesIO(stream_of(pickled_tensor(view=b"N")) + stream_of(part))
    assert_same(torch.load(file), np.arange(6, dtype="f").reshape(2, 3))
    assert torch.load(file).tolist() == [3, 4]


def test_a_deflated_archive():
    assert loaded(archive_of(pickled_tensor(), zipfile.ZIP_DEFLATED))[1, 2] == 5


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises((pickle.PicklingError, AttributeError)):
        torch.save([torch.ones(2), lambda: 0], tmp_path / "a")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def overlapping():
    data = bytearray(archive_of(pickled_tensor()))
    data[data.index(b"a/data/0") - 2] = 8  # the length of its extra field
    return bytes(data)


BIG_LIST = opcodes(list(range(1000))) + b"q\x01"
MALFORMED = [
    (b"", "not written by torch.save"),
    (pickle.dumps([1]), "not written by torch.save"),
    (zipped({"a/other": b""}), "no 'data.pkl'"),
    (zipped({"a/data.pkl": b"N.", "b/data.pkl": b"N."}), "twice"),
    (archive_of(b"N", byteorder=b"big"), "little-endian"),
    (archive_of(b"N", **{"constants.pkl": b""}), "TorchScript"),
    (overlapping(), "overlaps"),
    (archive_of(b"N0" * 100_000 + b"N", zipfile.ZIP_DEFLATED), "inflates"),
    (archive_of(pickled_tensor(start=1)), "reaches beyond"),
    (archive_of(pickled_tensor(strides=(2**62, 1))), "reaches beyond"),
    (archive_of(pickled_tensor(start=-1)), "invalid offset"),
    (archive_of(pickled_tensor(start=5, strides=(-3, -1))), "invalid offset"),
    (archive_of(pickled_tensor(strides=(1,))), "invalid offset"),
    (archive_of(pickled_tensor(shape=(2**40, 2**40), strides=(0, 0))), "too large"),
    (archive_of(pickled_tensor(shape=(1,) * 9, strides=(1,) * 9)), "rank 9"),
    (archive_of(pickled_tensor(count=2**40)), "24 bytes, not"),
    (archive_of(pickled_tensor(key="1")), "no 'data/1'"),
    (archive_of(pickled_tensor() + pickled_tensor(kind="Int")), "two dtypes"),
    (archive_of(pickled_tensor(kind="Int", requires_grad=True)), "require a gradient"),
    (stream_of(pickled_tensor(count=2**40)), "claim more"),
    (stream_of(pickled_tensor(), count=5), "another size"),
    (stream_of(pickled_tensor(), keys=()), "list of storages"),
    (stream_of(pickled_tensor(view=opcodes(("1", 1, 6)))), "reaches beyond"),
    (stream_of(b"\x8e" + (2**60).to_bytes(8, "little")), "cut short"),
    (archive_of(b")" + b"\x85" * 1000), "nest more than"),
    (archive_of(b"})" + b"\x85" * 1000 + b"Ns"), "a key has more"),
    (archive_of(b"})" + b"q\x00h\x00\x86" * 80 + b"Ns"), "a key has more"),
    (archive_of(BIG_LIST + b"c__builtin__\nset\nh\x01\x85R" * 1000), "expands"),
    (archive_of(b"c__builtin__\nbytearray\n" + opcodes((2**40,)) + b"R"), "found a int"),
    (archive_of(opcodes(np.array([None]))), "does not hold numbers"),
    (archive_of(b"ctorch\nfloat32\n" + opcodes({"itemsize": 1}) + b"b"), "no state to set"),
    (archive_of(opcodes(OrderedDict()) + opcodes({"items": 1}) + b"b"), "attribute 'items'"),
    (archive_of(b"ctorch\nFloatStorage\n"), "on its own"),
    (archive_of(b"(icollections\nOrderedDict\n"), "opcode INST"),
    (archive_of(b"h\x07"), "damaged"),
]


@pytest.mark.parametrize(("data", "message"), MALFORMED, ids=[row[1] for row in MALFORMED])
def test_a_malformed_file(data, message):
    with pytest.raises(tft.FormatError, match=message):
        loaded(data)


@pytest.mark.parametrize("wrap", [archive_of, stream_of])
def test_every_truncation(wrap):
    data = wrap(pickled_tensor())
    for length in range(len(data)):
        with pytest.raises(tft.FormatError):
            loaded(data[:length])
