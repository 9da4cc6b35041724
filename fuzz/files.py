"""Fuzzes tft.load: files.py SUFFIX [libFuzzer's arguments].

Any file must raise FormatError, or load with the values that the format's own reader gives.
"""

import io
import json
import random
import sys
import warnings

import atheris
import numpy as np
import safetensors

import tftensor as tft

with atheris.instrument_imports(include=["tftensor"]):  # the parsers, which load on first use
    from tftensor._io import npy, npz  # noqa: F401
    from tftensor._io import safetensors as ours

ODD_VALUES = [
    0, 1, 2, 3, 4, 8, 24, -1, 2**31, 2**54, 2**61, 2**63 - 1, 2**63, 2**64, 1.0, float("nan"),
    True, None, "", "\ud800", "F8_E4M3", [], [0], [0, 0], [1] * 5, [0, 2**54], {},
    *ours._CODES.values(),
]  # fmt: skip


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
        assert (tensor.shape, elements(tensor)) == (expected[name]["shape"], expected[name]["data"])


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


def mutate_safetensors(data, most_bytes, seed):
    """Changing bytes at random seldom leaves valid JSON of the stated length."""
    rng, end = random.Random(seed), 8 + int.from_bytes(data[:8], "little")
    if rng.random() < 0.3:
        return atheris.Mutate(data, most_bytes)
    try:
        header = json.dumps(with_one_change(json.loads(data[8:end]), rng)).encode()
    except (ValueError, RecursionError):
        header = data[8:end]
    if rng.random() < 0.2:
        header = atheris.Mutate(header, most_bytes)
    return (len(header).to_bytes(8, "little") + header + data[end:])[:most_bytes]


def main():
    suffix = sys.argv.pop(1)
    check = globals()[f"check_{suffix}"]
    warnings.simplefilter("ignore")  # NumPy has some about old and odd headers
    with open(f"build/fuzz/input.{suffix}", "wb", buffering=0) as file:

        def try_input(data):
            file.seek(0)
            file.write(data)
            file.truncate()
            try:
                loaded = tft.load(file.name)
            except tft.FormatError:
                return
            check(loaded, data)

        mutator = {"custom_mutator": mutate_safetensors} if suffix == "safetensors" else {}
        atheris.Setup(sys.argv, try_input, **mutator)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
