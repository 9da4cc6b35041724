/* The traits of each block format, and the rounding of activations for their integer products. */
#include "kernels/templates/block_layouts.h"

/* ---- From floats ---- */

/* Sizes compare as their bits do, with NaN above all. */
ALWAYS_INLINE float largest_size(const float *group) {
    int32_t most = 0;
    for (int i = 0; i < GROUP_LENGTH; i++) {
        int32_t size = (int32_t)(bits_of_float(group[i]) & INT32_MAX);
        most = size > most ? size : most;
    }
    return float_of_bits((uint32_t)most);
}

/* Halves go away from zero. The largest float below 0.5 is added, as 0.5 would carry that one up.
 */
ALWAYS_INLINE int nearest(float value) {
    return (int)(value + __builtin_copysignf(0x1.fffffep-2f, value));
}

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
        float x[GROUP_LENGTH]; /* read once, so the codes stay in range whoever writes to it */
        memcpy(x, in, sizeof x);
        float factor = store_scale(block, largest_size(x) / 127);
        if (factor == 0) memset(x, 0, sizeof x);
        for (int i = 0; i < GROUP_LENGTH; i++) block[2 + i] = (uint8_t)nearest(x[i] * factor);
    }
}

/* The first value of the largest size gets the code -8, which has no positive twin. */
static void from_float_q4_0(uint8_t *block, const float *in, size_t count) {
    for (; count > 0; count--, block += Q4_0_BYTES, in += GROUP_LENGTH) {
        float x[GROUP_LENGTH];
        memcpy(x, in, sizeof x);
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

/* A group that is not finite gets codes of 0, whose products with its scale are NaN. */
static void round_groups(rounded_group *out, const float *in, size_t count) {
    for (; count > 0; count--, out++, in += GROUP_LENGTH) {
        float x[GROUP_LENGTH];
        memcpy(x, in, sizeof x);
        float size = largest_size(x);
        int sum = 0;
        *out = (rounded_group){.scale = size / 127};
        if (size > 0 && size < __builtin_inff()) {
            for (int i = 0; i < GROUP_LENGTH; i++) {
                int code = nearest(x[i] / size * 127); /* 127 / size could overflow */
                out->codes[i] = (int8_t)code;
                sum += code;
            }
        }
        out->sum = out->scale * (float)sum;
    }
}

/* ---- For any layout ---- */

ALWAYS_INLINE void to_float(block_layout layout, float *out, const uint8_t *block, size_t count) {
    for (; count > 0; count--, block += layout.bytes) {
        for (int group = 0; group < layout.values / GROUP_LENGTH; group++) {
            weight_group w = unpack(layout.format, block, group);
            UNROLLED for (int half = 0; half < 2; half++, out += 16) {
                int8_t codes[16];
                memcpy(codes, &w.codes[half], sizeof codes);
                for (int i = 0; i < 16; i++) out[i] = w.scales[half] * codes[i] - w.minimum;
            }
        }
    }
}

/* Short of WEIGHT_ROWS, the last row is done again, so every row's sum is made in the same way. */
ALWAYS_INLINE void dots(block_layout layout, float *out, const uint8_t *blocks, size_t rows,
                        size_t count, const rounded_group *x) {
    const uint8_t *starts[WEIGHT_ROWS];
    product_sums sums[WEIGHT_ROWS] = {{0}};
    float minimums[WEIGHT_ROWS] = {0};
    size_t row_bytes = count * layout.bytes;
    for (size_t r = 0; r < WEIGHT_ROWS; r++)
        starts[r] = blocks + (r < rows ? r : rows - 1) * row_bytes;
    int groups = layout.values / GROUP_LENGTH;
    for (size_t at = 0; at < row_bytes; at += layout.bytes, x += groups) {
        UNROLLED for (int r = 0; r < WEIGHT_ROWS; r++) {
            UNROLLED for (int group = 0; group < groups; group++) {
                weight_group w = unpack(layout.format, starts[r] + at, group);
                sums[r] = add_products(sums[r], w.codes, w.scales, x[group].codes, x[group].scale);
                if (layout.has_minimum) minimums[r] += w.minimum * x[group].sum;
            }
        }
    }
    UNROLLED for (size_t r = 0; r < WEIGHT_ROWS; r++) {
        if (r < rows) out[r] = total_of(sums[r]) - minimums[r];
    }
}

#define SPECIALISE(layout)                                                                         \
    static void to_float_##layout(float *out, const uint8_t *blocks, size_t count) {               \
        to_float(layout, out, blocks, count);                                                      \
    }                                                                                              \
    static void dots_##layout(float *out, const uint8_t *blocks, size_t rows, size_t count,        \
                              const rounded_group *x) {                                            \
        for (size_t r = 0; r < rows; r += WEIGHT_ROWS)                                             \
            dots(layout, out + r, blocks + r * count * layout.bytes, rows - r, count, x);          \
    }

SPECIALISE(q8_0)
SPECIALISE(q4_0)
SPECIALISE(q5_0)
SPECIALISE(q4_k)
SPECIALISE(q5_k)
SPECIALISE(q6_k)

#define TRAITS(layout, from_float)                                                                 \
    (block_traits) {                                                                               \
        #layout, layout.values, layout.bytes, to_float_##layout, from_float, dots_##layout         \
    }

INSTALLER(blocks) {
    table->blocks[TFT_Q8_0] = TRAITS(q8_0, from_float_q8_0);
    table->blocks[TFT_Q4_0] = TRAITS(q4_0, from_float_q4_0);
    table->blocks[TFT_Q5_0] = TRAITS(q5_0, NULL);
    table->blocks[TFT_Q4_K] = TRAITS(q4_k, NULL);
    table->blocks[TFT_Q5_K] = TRAITS(q5_k, NULL);
    table->blocks[TFT_Q6_K] = TRAITS(q6_k, NULL);
    table->round_groups = round_groups;
}
