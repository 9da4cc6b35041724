"""Fuzzes tft.load: files.py TARGET [libFuzzer's arguments].

Any file must raise FormatError, or load with the values that the format's own reader gives.
"""

import contextlib
import io
import json
import random
import sys
import warnings
from pathlib import Path

import atheris
import gguf
import numpy as np
import safetensors

import tftensor as tft

with atheris.instrument_imports(include=["tftensor"]):  # the parsers, which load on first use
    from tftensor._io import float8, npy, npz, shards  # noqa: F401
    from tftensor._io import gguf as our_gguf  # noqa: F401
    from tftensor._io import safetensors as ours

ODD_VALUES = [
    0, 1, 2, 3, 4, 8, 24, -1, 2**31, 2**54, 2**61, 2**63 - 1, 2**63, 2**64, 1.0, float("nan"),
    True, None, "", "\ud800", "F4", [], [0], [0, 0], [1] * 5, [1] * 9, [0, 2**54], {},
    *ours._CODES.values(), *float8.ENCODINGS,
    "..", "\0", "more", "more/1.safetensors", "../2.safetensors", "more/../../2.safetensors",
]  # fmt: skip
FOLDER = Path("build/fuzz/input")
SHARDS = ["0.safetensors", "more/1.safetensors", "../2.safetensors"]  # the last is out of bounds


def as_stored(tensor):
    return tensor.blocks if isinstance(tensor, tft.QuantizedTensor) else tensor


def elements(tensor):
    return tensor.tobytes()[16:][: tensor.size * tensor.dtype.itemsize]


def check_array(tensor, array):
    assert tensor.shape == array.shape
    assert elements(tensor) == array.astype(array.dtype.newbyteorder("=")).tobytes()


def check_npy(tensor, data):
    if data[6] < 3:  # NumPy alone insists on UTF-8 in the header of version 3
        check_array(tensor, np.load(io.BytesIO(data)))


def check_npz(tensors, data):
    archive = np.lib.npyio.NpzFile(io.BytesIO(data))
    for name, tensor in tensors.items():
        check_array(tensor, archive[name])


def check_safetensors(tensors, data):
    try:
        expected = dict(safetensors.deserialize(data))
    except safetensors.SafetensorError:  # it is stricter about JSON and metadata
        return
    assert tensors.keys() == expected.keys()
    for name, tensor in tensors.items():
        code, stored = expected[name]["dtype"], expected[name]["data"]
        if code in float8.ENCODINGS:
            stored = float8.values_of(code)[np.frombuffer(stored, np.uint8)].tobytes()
        assert (tensor.shape, elements(tensor)) == (expected[name]["shape"], stored)


def check_gguf(tensors, data):
    try:
        expected = {entry.name: entry for entry in gguf.GGUFReader(FOLDER / "input.gguf").tensors}
    except (ValueError, KeyError, IndexError):  # it reserves some keys, and fails on some ranks
        return
    assert tensors.keys() == expected.keys()
    for name, tensor in tensors.items():
        entry = expected[name]
        assert tuple(tensor.shape) == tuple(reversed(entry.shape.tolist()))
        assert elements(as_stored(tensor)) == entry.data.tobytes()
        if isinstance(tensor, tft.QuantizedTensor) and tensor.nbytes:
            values = gguf.dequantize(entry.data, entry.tensor_type)
            np.testing.assert_array_equal(tensor.dequantize().numpy(), values, strict=True)


def write_shards():
    """Every tensor holds the number of its shard."""
    for number, shard in enumerate(SHARDS):
        (FOLDER / shard).parent.mkdir(parents=True, exist_ok=True)
        tft.save(FOLDER / shard, dict.fromkeys("abc", number))


def check_index(tensors, data):
    listed = {name: Path(shard) for name, shard in json.loads(data)["weight_map"].items()}
    assert {name: Path(SHARDS[:-1][tensor.item()]) for name, tensor in tensors.items()} == listed


def check_one_name(path, whole):
    """It may load although the whole file does not."""
    part = None
    with contextlib.suppress(tft.FormatError, KeyError):
        part = tft.load(path, names=["a"])
    if "a" in whole:
        assert list(part) == ["a"]
        assert as_stored(part["a"]).tobytes() == as_stored(whole["a"]).tobytes()


def with_one_change(value, rng):
    """Parsed JSON with one part dropped, doubled or replaced."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    if (draw := rng.random()) < 0.05:
        del value[key]
    elif draw > 0.1:
        value[key] = with_one_change(value[key], rng)
    elif isinstance(value, dict):
        value[key + "'"] = value[key]
    else:
        value.append(value[key])
    return value


def mutate_json(data, most_bytes, seed):
    """Changing bytes at random seldom leaves valid JSON."""
    rng = random.Random(seed)
    with contextlib.suppress(ValueError, RecursionError):
        data = json.dumps(with_one_change(json.loads(data), rng)).encode()
    return atheris.Mutate(data, most_bytes) if rng.random() < 0.2 else data[:most_bytes]


def mutate_safetensors(data, most_bytes, seed):
    if seed % 10 < 3:
        return atheris.Mutate(data, most_bytes)
    end = 8 + int.from_bytes(data[:8], "little")
    header = mutate_json(data[8:end], most_bytes, seed)
    return (len(header).to_bytes(8, "little") + header + data[end:])[:most_bytes]


def main():
    target = sys.argv.pop(1)
    check = globals()[f"check_{target}"]
    suffix = "safetensors.index.json" if target == "index" else target
    warnings.simplefilter("ignore")  # NumPy has some about old and odd headers
    write_shards()
    with open(FOLDER / f"input.{suffix}", "wb", buffering=0) as file:

        def try_input(data):
            file.seek(0)
            file.write(data)
            file.truncate()
            with contextlib.suppress(*([OSError] if target == "index" else [])):  # no such shard
                try:
                    loaded = tft.load(file.name)
                except tft.FormatError:
                    loaded = {}
                else:
                    check(loaded, data)
                if target != "npy":
                    check_one_name(file.name, loaded)
            if target in ("safetensors", "gguf"):
                with contextlib.suppress(tft.FormatError):
                    assert isinstance(tft.load_metadata(file.name), dict)

        mutator = {"safetensors": mutate_safetensors, "index": mutate_json}.get(target)
        atheris.Setup(sys.argv, try_input, **({"custom_mutator": mutator} if mutator else {}))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
