"""Writes valid inputs for a fuzz target to start from: seeds.py TARGET FOLDER."""

import argparse
import collections
import hashlib
import io
import itertools
import json
import sys
import tempfile
import zipfile
from pathlib import Path

import exported_cases
import flatbuffers
import gguf
import numpy as np
import safetensors.numpy
from checkpoint_cases import archive_of, opcodes, pickled_tensor, stream_of

import tftensor as tft

SHAPES = [(), (0,), (3,), (2, 0, 3), (2, 1, 2, 3)]
DTYPES = ["bool", "uint8", "int16", "float32", "int64", "float64"]
ARRAYS = [np.ones(shape, dtype) for shape, dtype in itertools.product(SHAPES, DTYPES)]


def written(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def ppx_seeds(array):
    yield tft.ppx.encode(array)
    builder = flatbuffers.Builder()
    builder.FinishSizePrefixed(tft.ppx.write(builder, array))
    yield builder.Output()


def tobytes_seeds(array):
    yield tft.tensor(array).tobytes()


def safetensors_seeds(array):
    yield safetensors.numpy.save({"a": array})
    yield safetensors.numpy.save({"a": array, "é": np.ones(3, "uint8")}, {"format": "np"})


def index_seeds(array):
    shards = {"a": "0.safetensors", "b": "more/1.safetensors", "c": "0.safetensors"}
    listed = dict(list(shards.items())[: array.ndim])
    yield json.dumps({"metadata": {"total_size": 8}, "weight_map": listed}).encode()


def gguf_seeds(array):
    if array.dtype.kind in "bu":
        return
    for name in ("Q8_0", "Q4_0", "Q5_0", "Q4_K", "Q5_K", "Q6_K", "Q2_K"):
        kind = gguf.GGMLQuantizationType[name]
        blocks = np.arange(2 * gguf.GGML_QUANT_SIZES[kind][1]).astype("uint8").reshape(2, -1)
        with tempfile.NamedTemporaryFile() as file:
            writer = gguf.GGUFWriter(file.name, "llama")
            writer.add_custom_alignment(8 << array.ndim)
            writer.add_array("nested", [["a", "é"], [1.5]])
            writer.add_tensor("a", array)
            writer.add_tensor("b", blocks, raw_dtype=kind)
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
            writer.close()
            yield file.read()


def checkpoints_seeds(array):
    torch = tft.torch
    x = torch.tensor(array)
    noted, state = torch.ones(2, dtype=torch.uint16), collections.OrderedDict(a=x, b=x[None])
    noted.note = state._metadata = {"": 1}
    plain = [x.shape, x.dtype, x.device, {1}, 1j, argparse.Namespace(a=b"b"), array, array.sum()]
    for content in (state, [torch.nn.Parameter(x.float()), noted], plain):
        yield written(lambda file, content: torch.save(content, file), content)
    yield archive_of(pickled_tensor(), zipfile.ZIP_DEFLATED)
    yield stream_of(pickled_tensor(1, (2,), (1,), view=opcodes(("1", 2, 3))))


def graphs_seeds(array):
    if array.ndim > 0 or array.dtype.kind != "f":
        return
    dtype = array.dtype.name
    for source in itertools.chain.from_iterable(exported_cases.FAMILIES.values()):
        with tempfile.TemporaryDirectory() as folder:
            path, function = Path(folder, "seed.tftg"), exported_cases.function_of([source], dtype)
            tft.export(path, function, *exported_cases.inputs(dtype))
            yield path.read_bytes()


def npy_seeds(array):
    yield written(np.save, array)
    yield written(np.save, array.T.astype(array.dtype.newbyteorder()))


def npz_seeds(array):
    yield written(np.savez, a=array)
    yield written(np.savez_compressed, a=array, b=array.T)


if __name__ == "__main__":
    seeds_of, folder = globals()[f"{sys.argv[1]}_seeds"], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in itertools.chain.from_iterable(map(seeds_of, ARRAYS)):
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
