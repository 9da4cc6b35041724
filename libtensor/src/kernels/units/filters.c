/* Each loop is written once, for a dtype that is a constant after inlining. */
#include "kernels/filters.h"

#include "kernels/kernels.h"
#include "kernels/simd/integer_order.h"

enum { PASS_VECTORS = 4, PASS_BYTES = PASS_VECTORS * VECTOR_BYTES };

#define EACH UNROLLED for (size_t v = 0; v < PASS_VECTORS; v++)
#define TAP(t) load_bytes(taps[t] + at + v * VECTOR_BYTES)
#define OF_FLOATS(a, operator, b)                                                                  \
    (dtype == TFT_F32 ? (vbytes)((vf32)(a)operator(vf32)(b)) : (vbytes)((vf64)(a)operator(vf64)(b)))

/* Stores no more than is left. */
ALWAYS_INLINE void store_within(char *out, vbytes v, ptrdiff_t left) {
    if (LIKELY(left >= VECTOR_BYTES))
        store_bytes(out, v);
    else if (left > 0)
        store_first(out, v, (size_t)left);
}

static NEVER_INLINE void store_last_pass(char *out, const vbytes *values, size_t bytes) {
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES)
        store_within(out + at, *values++, (ptrdiff_t)(bytes - at));
}

ALWAYS_INLINE void store_pass(char *out, const vbytes values[PASS_VECTORS], size_t left) {
    vbytes spilled[PASS_VECTORS];
    if (LIKELY(left >= PASS_BYTES)) {
        EACH store_bytes(out + v * VECTOR_BYTES, values[v]);
        return;
    }
    EACH spilled[v] = values[v];
    store_last_pass(out, spilled, left);
}

/* ---- Weighted sums ---- */

ALWAYS_INLINE vbytes weight_at(const void *weights, size_t index, tft_dtype dtype) {
    if (dtype == TFT_F32) return (vbytes)(((const float *)weights)[index] - (vf32){0});
    return (vbytes)(((const double *)weights)[index] - (vf64){0});
}

/* float64 rounds twice on every processor, since integer results are truncated from it, where the
 * last bit can show. */
ALWAYS_INLINE vbytes add_product(vbytes sum, vbytes a, vbytes b, tft_dtype dtype) {
    if (dtype == TFT_F32) return (vbytes)fma_f32((vf32)a, (vf32)b, (vf32)sum);
    return (vbytes)((vf64)sum + (vf64)a * (vf64)b);
}

ALWAYS_INLINE void weigh(char *out, const char *const *taps, const void *weights, size_t count,
                         size_t bytes, tft_dtype dtype, tap_grouping grouping) {
    for (size_t at = 0; at < bytes; at += PASS_BYTES) {
        vbytes sums[PASS_VECTORS], weight = weight_at(weights, 0, dtype);
        EACH sums[v] = OF_FLOATS(TAP(0), *, weight);
        for (size_t t = 1, w = 1; t < count; t += grouping == SINGLE_TAPS ? 1 : 2) {
            weight = weight_at(weights, w++, dtype);
            EACH {
                vbytes term = TAP(t);
                if (grouping == SUMMED_PAIRS) term = OF_FLOATS(term, +, TAP(t + 1));
                if (grouping == SUBTRACTED_PAIRS) term = OF_FLOATS(term, -, TAP(t + 1));
                sums[v] = add_product(sums[v], term, weight, dtype);
            }
        }
        store_pass(out + at, sums, bytes - at);
    }
}

/* Floats are added, and integers compared. */
ALWAYS_INLINE void fold(char *out, const char *const *taps, size_t count, size_t bytes,
                        tft_dtype dtype, bool is_greater) {
    for (size_t at = 0; at < bytes; at += PASS_BYTES) {
        vbytes folded[PASS_VECTORS];
        EACH folded[v] = TAP(0);
        for (size_t t = 1; t < count; t++) {
            EACH folded[v] = dtype == TFT_F32 || dtype == TFT_F64
                                 ? OF_FLOATS(folded[v], +, TAP(t))
                                 : integer_extreme(folded[v], TAP(t), dtype, is_greater);
        }
        store_pass(out + at, folded, bytes - at);
    }
}

#define WEIGHING(name, dtype, grouping)                                                            \
    static void name(char *out, const char *const *taps, const void *weights, size_t count,        \
                     size_t bytes) {                                                               \
        weigh(out, taps, weights, count, bytes, dtype, grouping);                                  \
    }

#define FOLDING(name, dtype, is_greater)                                                           \
    static void name(char *out, const char *const *taps, size_t count, size_t bytes) {             \
        fold(out, taps, count, bytes, dtype, is_greater);                                          \
    }

#define LINEAR_KERNELS(type, dtype)                                                                \
    WEIGHING(singles_##type, dtype, SINGLE_TAPS)                                                   \
    WEIGHING(sums_##type, dtype, SUMMED_PAIRS)                                                     \
    WEIGHING(differences_##type, dtype, SUBTRACTED_PAIRS)                                          \
    FOLDING(add_##type, dtype, false)                                                              \
    static void divide_##type(char *values, double divisor, size_t bytes) {                        \
        for (size_t i = 0; i < bytes / sizeof(type); i++) ((type *)values)[i] /= (type)divisor;    \
    }                                                                                              \
    static const linear_filter_kernels of_##type = {                                               \
        {singles_##type, sums_##type, differences_##type}, add_##type, divide_##type}

LINEAR_KERNELS(float, TFT_F32);
LINEAR_KERNELS(double, TFT_F64);

/* ---- Ranks ---- */

#define LOW(a, b) integer_extreme(a, b, dtype, false)
#define HIGH(a, b) integer_extreme(a, b, dtype, true)

ALWAYS_INLINE vbytes median_of_three(vbytes a, vbytes b, vbytes c, tft_dtype dtype) {
    return HIGH(LOW(a, b), LOW(HIGH(a, b), c));
}

/* With each column in order, it is the median of the greatest low, the middle middle and the least
 * high. */
ALWAYS_INLINE void median_of_nine(char *out, const char *const *rows, size_t step, size_t bytes,
                                  tft_dtype dtype) {
    const char *top = rows[0], *centre = rows[1], *bottom = rows[2];
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
        vbytes lows[3], middles[3], highs[3];
        UNROLLED for (size_t i = 0; i < 3; i++) {
            vbytes a = load_bytes(top + at + i * step), b = load_bytes(centre + at + i * step);
            vbytes c = load_bytes(bottom + at + i * step);
            lows[i] = LOW(LOW(a, b), c);
            middles[i] = median_of_three(a, b, c, dtype);
            highs[i] = HIGH(HIGH(a, b), c);
        }
        vbytes low = HIGH(HIGH(lows[0], lows[1]), lows[2]);
        vbytes middle = median_of_three(middles[0], middles[1], middles[2], dtype);
        vbytes high = LOW(LOW(highs[0], highs[1]), highs[2]);
        store_within(out + at, median_of_three(low, middle, high, dtype), (ptrdiff_t)(bytes - at));
    }
}

ALWAYS_INLINE void compare_runs(char *memory, comparator c, ptrdiff_t end, tft_dtype dtype,
                                bool wants_low, bool wants_high) {
    for (char *at = memory; at < memory + end; at += VECTOR_BYTES) {
        vbytes a = load_bytes(at + c.a), b = load_bytes(at + c.b);
        if (wants_low) store_bytes(at + c.low, LOW(a, b));
        if (wants_high) store_bytes(at + c.high, HIGH(a, b));
    }
}

ALWAYS_INLINE void compare(char *memory, const comparator *network, size_t count, size_t bytes,
                           tft_dtype dtype) {
    for (const comparator *c = network; c < network + count; c++) {
        ptrdiff_t end = (ptrdiff_t)bytes + c->extra_bytes;
        if (c->low < 0)
            compare_runs(memory, *c, end, dtype, false, true);
        else if (c->high < 0)
            compare_runs(memory, *c, end, dtype, true, false);
        else
            compare_runs(memory, *c, end, dtype, true, true);
    }
}

#define RANK_KERNELS(name, dtype)                                                                  \
    FOLDING(least_##name, dtype, false)                                                            \
    FOLDING(greatest_##name, dtype, true)                                                          \
    static void median_##name(char *out, const char *const *rows, size_t step, size_t bytes) {     \
        median_of_nine(out, rows, step, bytes, dtype);                                             \
    }                                                                                              \
    static void compare_##name(char *memory, const comparator *c, size_t count, size_t bytes) {    \
        compare(memory, c, count, bytes, dtype);                                                   \
    }                                                                                              \
    static const rank_filter_kernels of_##name = {least_##name, greatest_##name, median_##name,    \
                                                  compare_##name}

RANK_KERNELS(u8, TFT_U8);
RANK_KERNELS(i16, TFT_I16);
RANK_KERNELS(u16, TFT_U16);
RANK_KERNELS(i32, TFT_I32);
RANK_KERNELS(i64, TFT_I64);

/* ---- Sampling ---- */

static void ramp(double *out, double base, double slope, double first, int count) {
    for (int i = 0; i < count; i++) out[i] = base + (first + i) * slope;
}

static bool locate(neighbours n, const double *coordinates, size_t count, double last,
                   int64_t stride, bool rounds) {
    double nudge = rounds ? 0.5 : 0;
    int64_t outside = 0;
    INDEPENDENT for (size_t i = 0; i < count; i++) {
        double x = coordinates[i];
        int64_t is_inside = (x >= 0) & (x < last), whole = (int64_t)(is_inside ? x + nudge : 0);
        outside |= !is_inside;
        n.offsets[0][i] = whole * stride;
        n.offsets[1][i] = whole * stride + stride;
        n.fractions[i] = x - (double)whole;
    }
    return outside;
}

static void blend(double *first, const double *second, const double *fractions, size_t count) {
    INDEPENDENT for (size_t i = 0; i < count; i++) first[i] =
        first[i] * (1 - fractions[i]) + second[i] * fractions[i];
}

INSTALLER(filters) {
    (void)table;
    filter_kernels = (filter_kernel_table){{[TFT_F32] = of_float, [TFT_F64] = of_double},
                                           {[TFT_U8] = of_u8,
                                            [TFT_I16] = of_i16,
                                            [TFT_U16] = of_u16,
                                            [TFT_I32] = of_i32,
                                            [TFT_I64] = of_i64},
                                           ramp,
                                           locate,
                                           blend};
}
