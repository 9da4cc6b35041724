"""Files go from PyTorch to the dialect and back."""

import io
from collections import Counter, OrderedDict

import pytest
import torch

import tftensor as tft
import tftensor.torch as ours


def described(value, library):
    """Everything that a file keeps, in terms that both libraries share."""
    if isinstance(value, library.Tensor):
        layout = tuple(value.shape), value.stride() if value.numel() else None
        kind = isinstance(value, library.nn.Parameter), value.requires_grad, str(value.dtype)
        return kind, layout, value.tolist(), getattr(value, "note", None)
    if isinstance(value, dict):
        entries = [(key, described(item, library)) for key, item in value.items()]
        return type(value), entries, getattr(value, "_metadata", None)
    if type(value) in (list, tuple):
        return type(value), [described(item, library) for item in value]
    return repr(value)


def content_in(library):
    base = library.arange(24.0).reshape(2, 3, 4)
    noted, parameter = library.ones(2), library.nn.Parameter(library.ones(2))
    noted.note = parameter.note = "kept"
    state = OrderedDict(weight=library.ones(2, requires_grad=True) * 2)
    state._metadata = OrderedDict({"": {"version": 1}})
    dtypes = [getattr(library, dtype.name) for dtype in tft.supported_dtypes]
    return {
        "views": [base, base[1], base.permute(2, 0, 1), base[:, 1:, ::2], base[0, 0].expand(5, 4)],
        "dtypes": [base[0].to(dtype)[1:] for dtype in dtypes],
        "edges": (library.tensor(2.5), library.zeros(0, 3), library.zeros(0).long(), noted),
        "parameters": [parameter, library.nn.Parameter(library.ones(1), requires_grad=False)],
        "objects": [base.shape, dtypes, library.device("cpu"), library.device("cuda:1")],
        "plain": [state, {1}, Counter([3]), b"\xff", 1j, None, 2**70, float("inf")],
    }


def through(writer, reader, content, **options):
    file = io.BytesIO()
    writer.save(content, file, **options)
    file.seek(0)
    return reader.load(file)


@pytest.mark.parametrize(("writer", "reader"), [(torch, ours), (ours, torch)])
@pytest.mark.parametrize("mmap", [False, True])
def test_both_directions(writer, reader, mmap, tmp_path):
    writer.save(content_in(writer), tmp_path / "a.pt")
    back = reader.load(tmp_path / "a.pt", mmap=mmap, weights_only=True)
    assert described(back, reader) == described(content_in(writer), writer)
    back["views"][1].fill_(-1)
    assert back["views"][2][0, 1, 0] == back["views"][0][1, 0, 0] == -1


@pytest.mark.parametrize(
    "options", [{"_use_new_zipfile_serialization": False}, {"pickle_protocol": 5}]
)
def test_other_forms_that_pytorch_writes(options):
    content = content_in(torch)
    assert described(through(torch, ours, content, **options), ours) == described(content, torch)


def test_what_pytorch_stores_lazily_or_in_eight_bits():
    z = torch.tensor([1 + 2j, 3 - 4j])
    eights = [torch.tensor([0.5, 2]).to(t) for t in (torch.float8_e4m3fn, torch.float8_e5m2)]
    content = [z, z.conj(), z._neg_view(), *eights]
    assert [x.tolist() for x in through(torch, ours, content)] == [x.tolist() for x in content]


def test_the_core_reads_and_writes_state_dicts(tmp_path):
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    tft.save(tmp_path / "a.pth", tft.load(tmp_path / "pytorch_model.bin"))
    assert described(torch.load(tmp_path / "a.pth"), torch) == described(model.state_dict(), torch)


def test_a_sparse_tensor_is_refused_by_name():
    with pytest.raises(tft.FormatError, match="_rebuild_sparse_tensor"):
        through(torch, ours, torch.eye(2).to_sparse())


@pytest.mark.parametrize(("writer", "reader"), [(torch, ours), (ours, torch)])
def test_training_goes_on_in_the_other_library(writer, reader):
    def parts_in(library):
        model = library.nn.Sequential(library.nn.Linear(3, 4), library.nn.Tanh())
        optimiser = library.optim.AdamW(model.parameters(), 0.1)
        return model, optimiser, library.optim.lr_scheduler.MultiStepLR(optimiser, [2, 4])

    def trained(library, model, optimiser, schedule):
        for _ in range(3):
            optimiser.zero_grad()
            model(library.eye(3)).square().sum().backward()
            optimiser.step()
            schedule.step()
        return model[0].weight.flatten().tolist()

    first, second = parts_in(writer), parts_in(reader)
    trained(writer, *first)
    states = through(writer, reader, [part.state_dict() for part in first])
    for part, state in zip(second, states, strict=True):
        part.load_state_dict(state)
    assert trained(reader, *second) == pytest.approx(trained(writer, *first), abs=1e-6)
