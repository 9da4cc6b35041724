"""Fuzzes the reader of PyTorch's files: checkpoints.py [libFuzzer's arguments].

Any input must raise FormatError, or give something whose tensors survive saving and loading.
"""

import contextlib
import io
import pickletools
import random
import sys
import warnings
import zipfile

import atheris

import tftensor as tft
from tftensor.nn import Parameter  # noqa: F401  # so that only the parser is instrumented
from tftensor.torch import Tensor

with atheris.instrument_imports(include=["tftensor"]):
    from tftensor._io.pytorch import plain_values, rebuilding, unpickler
    from tftensor.torch.serialization import load, save

from checkpoint_cases import opcodes, zipped

NAMES = [*rebuilding._NAMES, *rebuilding._METHODS, *rebuilding._DTYPES, *plain_values.CONSTRUCTORS]
ODD_VALUES = [
    0, 1, 2, 3, 6, -1, 2**31, 2**54, 2**62, 2**63, 1.0, None, True, "", "0", "1", "f4", "O8", ">",
    (), (0,), (1,) * 9, (2**40, 2**10), [], {}, {"conj": True}, {"neg": True},
]  # fmt: skip
ODD_OPCODES = [
    *map(opcodes, ODD_VALUES),
    *("c{0}\n{2}\n".format(*name.rpartition(".")).encode() for name in NAMES),
    *(opcode.code.encode("latin-1") for opcode in pickletools.opcodes if opcode.arg is None),
]


def with_one_change(data, rng):
    """One opcode of the pickles at the start dropped, replaced, or with another before it."""
    stream, bounds = io.BytesIO(data), []
    with contextlib.suppress(ValueError):
        while True:
            bounds += [position for _, _, position in pickletools.genops(stream)]
    if len(bounds) < 2:
        return data
    cut, other = rng.randrange(len(bounds) - 1), rng.randrange(len(bounds) - 1)
    new = rng.choice([b"", data[bounds[other] : bounds[other + 1]], *rng.choices(ODD_OPCODES, k=4)])
    return data[: bounds[cut]] + new + data[bounds[cut + (rng.random() < 0.8)] :]


def mutate(data, most_bytes, seed):
    """Changing bytes at random seldom leaves a pickle inside an archive."""
    rng = random.Random(seed)
    if rng.random() < 0.25:
        return atheris.Mutate(data, most_bytes)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        first = next(iter(members))
        return zipped(members | {first: with_one_change(members[first], rng)})[:most_bytes]
    except Exception:  # it is no archive, or one that an earlier change has damaged
        return with_one_change(data, rng)[:most_bytes]


def try_input(data):
    try:
        content = load(io.BytesIO(data), map_location="cpu")
    except tft.FormatError:
        return
    tensors = [x for level in unpickler.levels(content) for x in level if isinstance(x, Tensor)]
    tensors = [x.detach() for x in tensors if x.numel() <= 10_000]
    file = io.BytesIO()
    save(tensors, file)
    again = load(io.BytesIO(file.getvalue()))
    assert [x.tobytes() for x in again] == [x.tobytes() for x in tensors]


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # about escapes in the strings of old protocols
    atheris.Setup(sys.argv, try_input, custom_mutator=mutate)
    atheris.Fuzz()
