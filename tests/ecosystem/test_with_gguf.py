"""Blocks and files, against the gguf package."""

import gguf
import numpy as np
import pytest
from block_formats import FORMATS, random_blocks
from support import assert_same, assert_same_bits

import tftensor as tft


def kind_of(format):
    return gguf.GGMLQuantizationType[format.upper()]


@pytest.mark.parametrize("format", FORMATS)
def test_any_bytes_have_the_same_values(rng, format):
    blocks = rng.integers(0, 256, (2000, 3 * FORMATS[format][1]), dtype="uint8")
    expected = gguf.dequantize(blocks, kind_of(format))
    assert_same_bits(tft.QuantizedTensor(blocks, format).dequantize(), expected)


@pytest.mark.parametrize("format", ["q8_0", "q4_0"])
def test_quantize_gives_the_same_bytes(rng, format):
    x = (rng.standard_normal((3000, 256)) * 10 ** rng.uniform(-9, 4, (3000, 1))).astype("float32")
    x[0] = 0
    x[1:200] = rng.integers(-254, 255, (199, 256)) / 2  # ties, of sizes and between codes
    x[1:100, ::32] = 127
    x[200:300] = rng.integers(-16, 17, (100, 256))
    assert_same(tft.quantize(x, format).blocks, gguf.quantize(x, kind_of(format)))


def test_a_file_that_it_writes(rng, tmp_path):
    path = tmp_path / "model.gguf"
    plain = {name: np.arange(6, dtype=name).reshape(2, 3) for name in ("f2", "f4", "i1", "i8")}
    blocks = {format: random_blocks(rng, format, (3, 512)) for format in FORMATS}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(30)
    writer.add_token_list(["a", "Ġé"])
    for name, values in plain.items():
        writer.add_tensor(name, values)
    for format, stored in blocks.items():
        writer.add_tensor(format, stored, raw_dtype=kind_of(format))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    assert tft.load_metadata(path) == {
        "general.architecture": "llama",
        "llama.block_count": 30,
        "tokenizer.ggml.tokens": ["a", "Ġé"],
    }
    loaded = tft.load(path)
    assert list(loaded) == [*plain, *blocks]
    for name, values in plain.items():
        assert_same(loaded[name], values)
    for format, stored in blocks.items():
        assert_same_bits(loaded[format].dequantize(), gguf.dequantize(stored, kind_of(format)))
