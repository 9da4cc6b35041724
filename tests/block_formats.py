"""Random blocks of each quantised format, and their values, worked out one value at a time."""

import numpy as np

# The values and bytes of a block, and where its float16 scales lie.
FORMATS = {
    "q8_0": (32, 34, [0]), "q4_0": (32, 18, [0]), "q5_0": (32, 22, [0]),
    "q4_k": (256, 144, [0, 2]), "q5_k": (256, 176, [0, 2]), "q6_k": (256, 210, [208]),
}  # fmt: skip


def random_blocks(rng, format, shape):
    """For values of that shape. The scales are moderate, and all other bits are arbitrary."""
    values, size, scales = FORMATS[format]
    blocks = rng.integers(0, 256, (*shape[:-1], shape[-1] // values, size), dtype="uint8")
    for at in scales:
        drawn = rng.uniform(-0.01, 0.01, (*blocks.shape[:-1], 1)).astype("float16")
        blocks[..., at : at + 2] = drawn.view("uint8")
    return blocks.reshape(*shape[:-1], shape[-1] // values * size)


def _value(format, byte, scales, i):
    """Value i of every block; byte[k] holds byte k of each."""
    d, group, place = scales[0], i // 32, i % 32
    if format == "q8_0":
        return d * byte[2 + i].astype("int8")
    if format == "q4_0":
        return d * ((byte[2 + i % 16] >> i // 16 * 4 & 15) - 8)
    if format == "q5_0":
        fifth = byte[2 + i // 8] >> i % 8 & 1
        return d * ((byte[6 + i % 16] >> i // 16 * 4 & 15) + 16 * fifth - 16)
    if format == "q6_k":
        low = byte[i // 128 * 64 + i % 64] >> i % 128 // 64 * 4 & 15
        high = byte[128 + i // 128 * 32 + place] >> group % 4 * 2 & 3
        return d * byte[192 + i // 16].astype("int8") * (low + 16 * high - 32)
    if group < 4:
        factor, least = byte[4 + group] & 63, byte[8 + group] & 63
    else:
        factor = byte[8 + group] % 16 + byte[group] // 64 * 16
        least = byte[8 + group] // 16 + byte[4 + group] // 64 * 16
    code = byte[(16 if format == "q4_k" else 48) + i // 64 * 32 + place] >> group % 2 * 4 & 15
    if format == "q5_k":
        code = code + 16 * (byte[16 + place] >> group & 1)
    return d * factor * code - scales[1] * least


def values_of(blocks, format):
    values, size, scales = FORMATS[format]
    each = np.ascontiguousarray(blocks).reshape(-1, size)
    byte = each.T.astype("int16")
    halves = [each[:, at : at + 2].copy().view("float16")[:, 0].astype("float32") for at in scales]
    columns = [_value(format, byte, halves, i) for i in range(values)]
    return np.stack(columns, -1).reshape(*blocks.shape[:-1], blocks.shape[-1] // size * values)
