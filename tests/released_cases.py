"""What a release stores in tests/fixtures/VERSION. Run this file with that release to write it.

Files that a release wrote are never written again. The cases may only grow, for the next release.
"""

import json
import pickle
from pathlib import Path

import numpy as np

import tftensor as tft
import tftensor.torch as torch
from tftensor import nn, optim

FIXTURES = Path(__file__).parent / "fixtures"
PROTOCOLS = [2, 4, 5]
VALUES = np.array([[0, 1, 2], [3, 50, 127]])  # which every numeric dtype holds exactly
INPUT = [[0.5, -1.0, 2.0], [1.5, 0.25, -0.75]]
MATRIX = [[2.0, 1.0], [1.0, 3.0]]
DTYPES = (
    "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32 float64 "
    "complex64 complex128"
).split()
LEFT_OUT = {"npz": "bfloat16", "safetensors": "complex128"}


def tensors():
    made = {name: tft.tensor(VALUES).to(name) for name in DTYPES}
    made["complex64"] *= 1 - 2j
    return made | {
        "scalar": tft.tensor(-0.5),
        "empty": tft.zeros((0, 3)),
        "rank 4": tft.arange(12).reshape(2, 1, 3, 2),
        "view": tft.arange(12.0).reshape(3, 4).T[::-2],
        "typed": tft.Tensor_u16([1, 2], [2]),
    }


def pytorch_tensors():
    return {name: torch.as_tensor(VALUES).to(getattr(torch, name)) for name in DTYPES}


def layers():
    """Each with the arguments of one call."""
    x, labels = tft.tensor(INPUT), tft.tensor([2, 0])
    tft.manual_seed(1)
    plain = [
        nn.Linear(3, 2), nn.LayerNorm(3, eps=0.1), nn.Dropout(0.5).eval(), nn.ReLU(),
        nn.GELU("tanh"), nn.SiLU(), nn.Sigmoid(), nn.Tanh(), nn.Softmax(0),
    ]  # fmt: skip
    return {type(layer).__name__: (layer, x) for layer in plain} | {
        "Linear without bias": (nn.Linear(3, 2, bias=False, dtype="float64"), x),
        "LayerNorm without weights": (nn.LayerNorm(3, elementwise_affine=False), x),
        "Embedding": (nn.Embedding(3, 2), labels),
        "CrossEntropyLoss": (nn.CrossEntropyLoss(ignore_index=0, reduction="sum"), x, labels),
        "MSELoss": (nn.MSELoss(reduction="none"), x, x * 2),
        "Sequential": (network(), x),
        **layers_with_state(nn, tft),
        **{f"torch {name}": case for name, case in layers_with_state(torch.nn, torch).items()},
    }


def layers_with_state(nn, xp):
    tft.manual_seed(4)
    x, images = xp.tensor(INPUT), xp.arange(24.0).reshape(1, 2, 3, 4).sin()
    seen = nn.BatchNorm2d(2)
    seen(images * 2 + 1)
    made = [
        (nn.Conv2d(2, 2, 2, padding=1, groups=2), images), (nn.ConvTranspose2d(2, 1, 2), images),
        (seen.eval(), images), (nn.GroupNorm(1, 2), images), (nn.MaxPool2d(2), images),
        (nn.RMSNorm(3), x), (nn.PReLU(), x), (nn.GRUCell(3, 2), x),
        (nn.LSTM(3, 2, bidirectional=True), x), (nn.MultiheadAttention(3, 1), x, x, x),
        (nn.TransformerEncoderLayer(3, 1, 2).eval(), x),
    ]  # fmt: skip
    return {type(case[0]).__name__: case for case in made}


def answer(layer, *arguments):
    given = layer(*arguments)
    return (given[0] if isinstance(given, tuple) else given).tolist()


def network():
    tft.manual_seed(2)
    inner = nn.Sequential(nn.LayerNorm(4), nn.Linear(4, 2))
    inner.register_buffer("count", tft.tensor(7))
    model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), inner)
    model.scale = nn.Parameter([1.0], requires_grad=False)
    return model


def holder():
    """A module with every way to hold another."""
    tft.manual_seed(3)
    module = nn.Module()
    module.blocks = nn.ModuleList([nn.Linear(1, 1), nn.ModuleList([nn.Linear(1, 1, bias=False)])])
    module.plain = [nn.Embedding(1, 1), {"key": nn.Parameter([2.0])}]
    module.tied = module.blocks[0].weight
    module.register_buffer("mean", tft.ones(1))
    return module


OPTIMISERS = {
    "SGD": lambda params: optim.SGD(params, lr=0.1, momentum=0.9, nesterov=True),
    "Adam": lambda params: optim.Adam(params, lr=0.1, weight_decay=0.1),
    "AdamW": lambda params: optim.AdamW([{"params": params, "lr": 0.05}], weight_decay=0.5),
    "RMSprop": lambda params: optim.RMSprop(params, momentum=0.5, centered=True),
    "Adagrad": lambda params: optim.Adagrad(params, lr=0.1),
    "NAdam": lambda params: optim.NAdam(params, lr=0.1),
}


def train(model, optimizer):
    """Two steps. Returns the model's output after them."""
    for _ in range(2):
        optimizer.zero_grad()
        model(tft.tensor(INPUT)).square().sum().backward()
        optimizer.step()
    return model(tft.tensor(INPUT)).tolist()


def training(name):
    model = network()
    optimizer = OPTIMISERS[name](list(model.parameters()))
    train(model, optimizer)
    return model, optimizer


def results():
    m = tft.tensor(MATRIX)
    made = [
        m.sort(), tft.unique_all(m), tft.unique_counts(m), tft.unique_inverse(m), tft.linalg.svd(m),
        tft.linalg.qr(m), tft.linalg.eigh(m), tft.linalg.slogdet(m),
    ]  # fmt: skip
    return {type(each).__name__: each for each in made}


def settings():
    return [
        tft.ones((2, 3)).shape, tft.ones(1).device, tft.CShape(2, 3), tft.channels_last,
        tft.finfo(tft.float16), tft.iinfo(tft.int8), nn.Mismatches(["a"], ["b"]),
        *(getattr(tft, name) for name in DTYPES),
    ]  # fmt: skip


OWNERS = {
    "tft": tft, "nn": nn, "functional": nn.functional, "optim": optim, "linalg": tft.linalg,
    "fft": tft.fft, "ppx": tft.ppx, "Tensor": tft.Tensor,
}  # fmt: skip


def callables():
    """Every public function, class and unbound method, by the name that a program writes."""
    return {
        f"{prefix}.{name}": getattr(owner, name)
        for prefix, owner in OWNERS.items()
        for name in getattr(owner, "__all__", dir(owner))
        if name[0] != "_" and callable(getattr(owner, name))
    }


def random_streams():
    tft.manual_seed(5)
    return {
        f"{draw.__name__} {dtype} {seed}": draw((70,), seed=seed, dtype=dtype)
        for draw in (tft.rand, tft.randn)
        for dtype in ("float16", "float32", "float64")
        for seed in (2**40 + 3, None)
    } | {
        "randint": tft.randint(-5, 2**40, (70,)),
        "randperm": tft.randperm(70),
        "default_rng random": tft.random.default_rng(6).random(70),
        "default_rng integers": tft.random.default_rng(6).integers(1000, size=70),
    }


def write(folder):
    folder.mkdir()
    for name, tensor in tensors().items():
        if name in ("bool", "int16", "bfloat16", "float32", "complex64", "scalar", "rank 4"):
            (folder / f"{name.replace(' ', '')}.bytes").write_bytes(tensor.tobytes())
    for suffix, left_out in LEFT_OUT.items():
        tft.save(folder / f"all.{suffix}", {k: v for k, v in tensors().items() if k != left_out})
    for suffix in ("npy", "ppx"):
        tft.save(folder / f"view.{suffix}", tensors()["view"])
    np.savez(folder / "random.npz", **random_streams())
    tft.save(folder / "holder.safetensors", holder().state_dict())

    torch.save(pytorch_tensors(), folder / "all.pt")

    answers = {name: answer(*case) for name, case in layers().items()}
    for name in OPTIMISERS:
        model, optimizer = training(name)
        tft.save(folder / f"{name}-model.safetensors", model.state_dict())
        tft.save(folder / f"{name}-state.safetensors", optimizer.state_dict())
        answers[name] = train(model, optimizer)
    answers["holder"] = list(holder().state_dict())
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")

    stored = {
        "tensors": tensors(),
        "leaves": [tft.tensor(MATRIX, requires_grad=True), nn.Parameter(MATRIX)],
        "frozen": nn.Parameter(MATRIX, requires_grad=False),
        "layers": layers(),
        "holder": holder(),
        "training": {name: training(name) for name in OPTIMISERS},
        "results": results(),
        "settings": settings(),
    }
    for protocol in PROTOCOLS:
        (folder / f"protocol{protocol}.pickle").write_bytes(pickle.dumps(stored, protocol))
    # One pickle for each, so that a name that is lost does not hide the others.
    each = {name: pickle.dumps(member, 4) for name, member in callables().items()}
    (folder / "callables.pickle").write_bytes(pickle.dumps(each, 4))


if __name__ == "__main__":
    write(FIXTURES / tft.__version__)
