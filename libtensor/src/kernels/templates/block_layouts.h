/* Where GGUF's block formats keep their bits. Each unpacks one piece of a group into a common form,
 * from which both its values and its products follow. d and m are float16. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/byte_products.h"

enum { PIECES = GROUP_LENGTH / PIECE_BYTES, MOST_GROUPS = 8 };

typedef struct {
    tft_block_format format;
    int values, bytes;
    uint8_t most, zero; /* the largest code, and the one that stands for 0 */
    bool has_minimum;
} block_layout;

/* Value i is scales[i / 4] * (codes[i] - zero), less its group's minimum. */
typedef struct {
    piece_bytes codes;
    piece_floats scales;
} weight_piece;

/* What a block of several groups works out once, for them all. */
typedef struct {
    float scales[2 * MOST_GROUPS], minimums[MOST_GROUPS];
} block_factors;

/* d, and 32 signed bytes. */
ALWAYS_INLINE weight_piece unpack_q8_0(const uint8_t *block, int piece) {
    return (weight_piece){load_piece(block + 2, piece) ^ 128, spread_half(block)};
}

/* d, and 16 bytes of nibbles. */
ALWAYS_INLINE weight_piece unpack_q4_0(const uint8_t *block, int piece) {
    return (weight_piece){nibbles(block + 2, piece), spread_half(block)};
}

/* d, the 32 fifth bits, and 16 bytes of nibbles. */
ALWAYS_INLINE weight_piece unpack_q5_0(const uint8_t *block, int piece) {
    piece_eights own_bits = (piece_eights)spread_bytes(block + 2, piece) & 0x8040201008040201;
    piece_bytes fifth = ~(piece_bytes)((piece_bytes)own_bits == 0) & 16;
    return (weight_piece){nibbles(block + 6, piece) | fifth, spread_half(block)};
}

/* q4_k and q5_k start with d, m, and 12 bytes that hold a 6-bit factor of each for every group.
 * The last four groups keep their top two bits above those of the first four. */
ALWAYS_INLINE void read_factors_k(block_factors *out, const uint8_t *block) {
    uint32_t packed[3], words[4];
    memcpy(packed, block + 4, sizeof packed);
    UNROLLED for (int of_m = 0; of_m < 2; of_m++) {
        words[2 * of_m] = packed[of_m] & 0x3f3f3f3f;
        words[2 * of_m + 1] =
            (packed[2] >> 4 * of_m & 0x0f0f0f0f) | (packed[of_m] >> 2 & 0x30303030);
    }
    scale_bytes(out->scales, words, MOST_GROUPS, spread_half(block));
    scale_bytes(out->minimums, words + 2, MOST_GROUPS, spread_half(block + 2));
}

/* In their nibbles, two groups share each 32 bytes. */
ALWAYS_INLINE weight_piece unpack_k(const uint8_t *low, const block_factors *factors, int group,
                                    int piece) {
    return (weight_piece){fields(load_piece(low + group / 2 * 32, piece), group % 2 * 4, 15),
                          factors->scales[group] - (piece_floats){0}};
}

/* Before its nibbles are 32 bytes, in which bit g is the fifth bit for group g. */
ALWAYS_INLINE weight_piece unpack_q5_k(const uint8_t *block, const block_factors *factors,
                                       int group, int piece) {
    weight_piece w = unpack_k(block + 48, factors, group, piece);
    w.codes |= moved_fields(load_piece(block + 16, piece), group, 4, 1);
    return w;
}

/* 128 bytes of nibbles, 64 of the top two bits, a signed factor of d for each 16 values, and d.
 * Four groups share each 64 bytes of the first, and 32 of the second. */
ALWAYS_INLINE weight_piece unpack_q6_k(const uint8_t *block, const block_factors *factors,
                                       int group, int piece) {
    piece_bytes low = load_piece(block + group / 4 * 64 + group % 2 * 32, piece);
    piece_bytes high = load_piece(block + 128 + group / 4 * 32, piece);
    return (weight_piece){
        fields(low, group % 4 / 2 * 4, 15) | moved_fields(high, group % 4 * 2, 4, 3),
        by_halves(factors->scales[2 * group], factors->scales[2 * group + 1], piece)};
}

ALWAYS_INLINE void read_factors(block_factors *out, block_layout layout, const uint8_t *block) {
    if (layout.has_minimum) read_factors_k(out, block);
    if (layout.format == TFT_Q6_K)
        scale_bytes(out->scales, block + 192, 2 * MOST_GROUPS, spread_half(block + 208));
    /* A float is spread over a vector for free as it is loaded, but not from a register. */
    if (layout.values > GROUP_LENGTH) __asm__("" : "+m"(*out));
}

ALWAYS_INLINE weight_piece unpack(block_layout layout, const uint8_t *block,
                                  const block_factors *factors, int group, int piece) {
    switch (layout.format) {
    case TFT_Q8_0: return unpack_q8_0(block, piece);
    case TFT_Q4_0: return unpack_q4_0(block, piece);
    case TFT_Q5_0: return unpack_q5_0(block, piece);
    case TFT_Q4_K: return unpack_k(block + 16, factors, group, piece);
    case TFT_Q5_K: return unpack_q5_k(block, factors, group, piece);
    default: return unpack_q6_k(block, factors, group, piece);
    }
}

enum { Q8_0_BYTES = 34, Q4_0_BYTES = 18 };

static const block_layout q8_0 = {TFT_Q8_0, 32, Q8_0_BYTES, 255, .zero = 128};
static const block_layout q4_0 = {TFT_Q4_0, 32, Q4_0_BYTES, 15, .zero = 8};
static const block_layout q5_0 = {TFT_Q5_0, 32, 22, 31, .zero = 16};
static const block_layout q4_k = {TFT_Q4_K, 256, 144, 15, .has_minimum = true};
static const block_layout q5_k = {TFT_Q5_K, 256, 176, 31, .has_minimum = true};
static const block_layout q6_k = {TFT_Q6_K, 256, 210, 63, .zero = 32};

#define BLOCK_LAYOUTS(X) X(q8_0) X(q4_0) X(q5_0) X(q4_k) X(q5_k) X(q6_k)
