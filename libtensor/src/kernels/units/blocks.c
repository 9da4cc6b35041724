/* Each block format to and from floats, and the rounding of activations for block_dots.c. */
#include "kernels/templates/block_layouts.h"
#include "kernels/templates/block_rounding.h"

/* ---- From floats ---- */

/* Stores a block's scale, and gives its reciprocal. That is 0 where the codes cannot matter, as the
 * scale is stored as 0 or is not finite. */
ALWAYS_INLINE float store_scale(uint8_t *block, float scale) {
    uint16_t half = narrow_to_f16(scale);
    block[0] = (uint8_t)half;
    block[1] = (uint8_t)(half >> 8);
    float size = __builtin_fabsf(scale);
    return size >= 0x1p-126f && size < __builtin_inff() ? 1 / scale : 0;
}

static void from_float_q8_0(uint8_t *block, const float *in, size_t count) {
    for (; count > 0; count--, block += Q8_0_BYTES, in += GROUP_LENGTH) {
        float x[GROUP_LENGTH];
        read_group(x, in);
        float factor = store_scale(block, largest_size(x) / 127);
        if (factor == 0) memset(x, 0, sizeof x);
        for (int i = 0; i < GROUP_LENGTH; i++) block[2 + i] = (uint8_t)nearest(x[i] * factor);
    }
}

/* The first value of the largest size gets the code -8, which has no positive twin. */
static void from_float_q4_0(uint8_t *block, const float *in, size_t count) {
    for (; count > 0; count--, block += Q4_0_BYTES, in += GROUP_LENGTH) {
        float x[GROUP_LENGTH];
        read_group(x, in);
        float size = largest_size(x);
        int first = 0;
        while (first < GROUP_LENGTH - 1 && __builtin_fabsf(x[first]) != size) first++;
        float factor = store_scale(block, (size == size ? x[first] : size) / -8);
        if (factor == 0) memset(x, 0, sizeof x);
        for (int i = 0; i < GROUP_LENGTH / 2; i++) {
            int low = (int)(x[i] * factor + 8.5f), high = (int)(x[i + 16] * factor + 8.5f);
            block[2 + i] = (uint8_t)((low < 15 ? low : 15) | (high < 15 ? high : 15) << 4);
        }
    }
}

static void round_groups(rounded_group *out, const float *in, size_t count) {
    for (; count > 0; count--, out++, in += GROUP_LENGTH) {
        int sums[2];
        out->scale = round_group(out->codes, sums, in);
        out->sum = out->scale * (float)(sums[0] + sums[1]);
    }
}

/* ---- To floats ---- */

/* GCC vectorises the plain loop well, except for AVX-512, where it takes five times as long. */
ALWAYS_INLINE void store_16_values(float *out, const int8_t *from, float scale, float minimum) {
#if defined(BUILD_AVX512)
    UNROLLED for (int at = 0; at < 16; at += PIECE_BYTES / 4) {
        piece_floats values = scale * widen_bytes(from + at) - minimum;
        memcpy(out + at, &values, sizeof values);
    }
#else
    int8_t codes[16];
    memcpy(codes, from, sizeof codes);
    for (int i = 0; i < 16; i++) out[i] = scale * codes[i] - minimum;
#endif
}

ALWAYS_INLINE void to_float(block_layout layout, float *out, const uint8_t *block, size_t count) {
    for (; count > 0; count--, block += layout.bytes) {
        block_factors factors;
        read_factors(&factors, layout, block);
        for (int group = 0; group < layout.values / GROUP_LENGTH; group++) {
            float minimum = layout.has_minimum ? factors.minimums[group] : 0;
            UNROLLED for (int piece = 0; piece < PIECES; piece++) {
                weight_piece w = unpack(layout, block, &factors, group, piece);
                piece_bytes bytes = signed_codes(w.codes, layout.zero);
                UNROLLED for (int half = 0; half < PIECE_BYTES / 16; half++, out += 16) {
                    store_16_values(out, (const int8_t *)&bytes + 16 * half, w.scales[4 * half],
                                    minimum);
                }
            }
        }
    }
}

#define DEFINE_TO_FLOAT(layout)                                                                    \
    static void to_float_##layout(float *out, const uint8_t *blocks, size_t count) {               \
        to_float(layout, out, blocks, count);                                                      \
    }
#define INSTALL_TRAITS(layout)                                                                     \
    table->blocks[layout.format] =                                                                 \
        (block_traits){#layout, layout.values, layout.bytes, to_float_##layout};

BLOCK_LAYOUTS(DEFINE_TO_FLOAT)

INSTALLER(blocks) {
    BLOCK_LAYOUTS(INSTALL_TRAITS)
    table->blocks[TFT_Q8_0].from_float = from_float_q8_0;
    table->blocks[TFT_Q4_0].from_float = from_float_q4_0;
    table->round_groups = round_groups;
}
