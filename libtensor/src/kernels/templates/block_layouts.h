/* Where GGUF's block formats keep their bits. Each unpacks one group of a block into a common form,
 * from which both its values and its products follow. d and m are float16. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/byte_products.h"

/* Value i of a half is scales[half] * codes[half][i] - minimum. */
typedef struct {
    i8x16 codes[2];
    float scales[2], minimum;
} weight_group;

typedef struct {
    tft_block_format format;
    int values, bytes;
    bool has_minimum;
} block_layout;

/* A field of each of 16 bytes. The shift is of wider lanes, as x86 has none for bytes. */
ALWAYS_INLINE i8x16 fields(const uint8_t *from, int shift, uint8_t mask) {
    typedef uint16_t u16x8 __attribute__((vector_size(16)));
    return (i8x16)((u8x16)((u16x8)load_16(from) >> shift) & mask);
}

/* d, and 32 signed bytes. */
ALWAYS_INLINE weight_group unpack_q8_0(const uint8_t *block) {
    float d = load_half(block);
    return (weight_group){{(i8x16)load_16(block + 2), (i8x16)load_16(block + 18)}, {d, d}};
}

/* d, and 16 bytes whose low nibbles are the first half. A code is stored plus 8. */
ALWAYS_INLINE weight_group unpack_q4_0(const uint8_t *block) {
    float d = load_half(block);
    return (weight_group){{fields(block + 2, 0, 15) - 8, fields(block + 2, 4, 15) - 8}, {d, d}};
}

/* -16 for each of 16 bits that is clear, and otherwise 0. */
ALWAYS_INLINE i8x16 minus_16_unless(const uint8_t *bits) {
    typedef uint64_t u64x2 __attribute__((vector_size(16)));
    const uint64_t every_byte = 0x0101010101010101, own_bit = 0x8040201008040201;
    u64x2 spread = {bits[0] * every_byte, bits[1] * every_byte};
    return (i8x16)((u8x16)(spread & own_bit) == 0) & -16;
}

/* d, the 32 fifth bits, and nibbles as in q4_0. A code is stored plus 16. */
ALWAYS_INLINE weight_group unpack_q5_0(const uint8_t *block) {
    float d = load_half(block);
    return (weight_group){{fields(block + 6, 0, 15) + minus_16_unless(block + 2),
                           fields(block + 6, 4, 15) + minus_16_unless(block + 4)},
                          {d, d}};
}

/* q4_k and q5_k start with d, m, and 12 bytes that hold a 6-bit factor of each for every group.
 * The last four groups keep their top two bits above those of the first four. In the nibbles, two
 * groups share each 32 bytes. */
ALWAYS_INLINE weight_group unpack_k(const uint8_t *block, const uint8_t *nibbles, int group) {
    const uint8_t *packed = block + 4 + group % 4, *own = nibbles + group / 2 * 32;
    int of_d = group < 4 ? packed[0] & 63 : (packed[8] & 15) | packed[0] >> 6 << 4;
    int of_m = group < 4 ? packed[4] & 63 : packed[8] >> 4 | packed[4] >> 6 << 4;
    float scale = load_half(block) * (float)of_d;
    return (weight_group){{fields(own, group % 2 * 4, 15), fields(own + 16, group % 2 * 4, 15)},
                          {scale, scale},
                          load_half(block + 2) * (float)of_m};
}

/* Before its nibbles are 32 bytes, in which bit g is the fifth bit for group g. */
ALWAYS_INLINE weight_group unpack_q5_k(const uint8_t *block, int group) {
    weight_group w = unpack_k(block, block + 48, group);
    UNROLLED for (int half = 0; half < 2; half++) {
        w.codes[half] |= fields(block + 16 + 16 * half, group, 1) << 4;
    }
    return w;
}

/* 128 bytes of nibbles, 64 of the top two bits, a signed factor of d for each 16 values, and d.
 * Four groups share each 64 bytes of the first, and 32 of the second. A code is stored plus 32. */
ALWAYS_INLINE weight_group unpack_q6_k(const uint8_t *block, int group) {
    const uint8_t *low = block + group / 4 * 64 + group % 2 * 32;
    const uint8_t *high = block + 128 + group / 4 * 32;
    weight_group w = {.minimum = 0};
    UNROLLED for (int half = 0; half < 2; half++) {
        i8x16 top = fields(high + 16 * half, group % 4 * 2, 3) << 4;
        w.codes[half] = (fields(low + 16 * half, group % 4 / 2 * 4, 15) | top) - 32;
        w.scales[half] = load_half(block + 208) * (float)(int8_t)block[192 + 2 * group + half];
    }
    return w;
}

ALWAYS_INLINE weight_group unpack(tft_block_format format, const uint8_t *block, int group) {
    switch (format) {
    case TFT_Q8_0: return unpack_q8_0(block);
    case TFT_Q4_0: return unpack_q4_0(block);
    case TFT_Q5_0: return unpack_q5_0(block);
    case TFT_Q4_K: return unpack_k(block, block + 16, group);
    case TFT_Q5_K: return unpack_q5_k(block, group);
    default: return unpack_q6_k(block, group);
    }
}

enum { Q8_0_BYTES = 34, Q4_0_BYTES = 18 };

static const block_layout q8_0 = {TFT_Q8_0, 32, Q8_0_BYTES};
static const block_layout q4_0 = {TFT_Q4_0, 32, Q4_0_BYTES};
static const block_layout q5_0 = {TFT_Q5_0, 32, 22};
static const block_layout q4_k = {TFT_Q4_K, 256, 144, true};
static const block_layout q5_k = {TFT_Q5_K, 256, 176, true};
static const block_layout q6_k = {TFT_Q6_K, 256, 210};
