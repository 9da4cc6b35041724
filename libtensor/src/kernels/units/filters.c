/* Each loop is written once, for a dtype that is a constant after inlining. */
#include "kernels/filters.h"

#include "kernels/kernels.h"
#include "kernels/simd/integer_order.h"

enum { PASS_VECTORS = 4, PASS_BYTES = PASS_VECTORS * VECTOR_BYTES };
enum { BAND_HEIGHT = VECTOR_REGISTERS / 2 / PASS_VECTORS };

#define EACH UNROLLED for (size_t v = 0; v < PASS_VECTORS; v++)
#define TAP(t) load_bytes(taps[t] + at + v * VECTOR_BYTES)
#define OF_FLOATS(a, operator, b)                                                                  \
    (dtype == TFT_F32 ? (vbytes)((vf32)(a)operator(vf32)(b)) : (vbytes)((vf64)(a)operator(vf64)(b)))

/* For a value with several uses. GCC would load it again for each, and unaligned loads are what
 * limits these loops. */
ALWAYS_INLINE vbytes load_once(const char *from) {
    vbytes v = load_bytes(from);
#if defined(BUILD_AVX2) || (defined(BUILD_AVX512) && !defined(TFT_EMULATE_AVX512))
    __asm__("" : "+v"(v));
#endif
    return v;
}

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

#define EACH_RESULT UNROLLED for (int64_t r = 0; r < BAND_HEIGHT; r++)

/* Adds a row of the input to the sums whose windows hold it. */
ALWAYS_INLINE void weigh_row(vbytes sums[BAND_HEIGHT][PASS_VECTORS], const band *b,
                             const void *weights, int64_t row, int64_t at, tft_dtype dtype,
                             bool is_in_all) {
    const char *from = b->rows[row] + at;
    int64_t column = 0;
    do {
        vbytes terms[PASS_VECTORS];
        EACH terms[v] = load_once(from + v * VECTOR_BYTES);
        EACH_RESULT {
            if (!is_in_all && (uint64_t)(row - r) >= (uint64_t)b->depth) continue;
            vbytes weight = weight_at(weights, (size_t)((row - r) * b->size + column), dtype);
            EACH sums[r][v] = add_product(sums[r][v], terms[v], weight, dtype);
        }
        from += b->step;
    } while (++column < b->size);
}

ALWAYS_INLINE void weigh_band(band b, const void *weights, tft_dtype dtype) {
    for (int64_t at = 0; at < b.bytes; at += PASS_BYTES) {
        vbytes sums[BAND_HEIGHT][PASS_VECTORS];
        EACH_RESULT EACH sums[r][v] = (vbytes){0};
        int64_t row = 0;
        UNROLLED for (; row < BAND_HEIGHT - 1; row++) {
            if (row < b.depth + b.height - 1) weigh_row(sums, &b, weights, row, at, dtype, false);
        }
        for (; row < b.depth; row++) weigh_row(sums, &b, weights, row, at, dtype, true);
        for (; row < b.depth + b.height - 1; row++)
            weigh_row(sums, &b, weights, row, at, dtype, false);
        EACH_RESULT {
            if (r < b.height) store_pass(b.out + r * b.pitch + at, sums[r], (size_t)(b.bytes - at));
        }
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
    static void band_##type(const band *b, const void *weights) {                                  \
        weigh_band(*b, weights, dtype);                                                            \
    }                                                                                              \
    FOLDING(add_##type, dtype, false)                                                              \
    static void divide_##type(char *values, double divisor, size_t bytes) {                        \
        for (size_t i = 0; i < bytes / sizeof(type); i++) ((type *)values)[i] /= (type)divisor;    \
    }                                                                                              \
    static const linear_filter_kernels of_##type = {                                               \
        {singles_##type, sums_##type, differences_##type},                                         \
        band_##type,                                                                               \
        BAND_HEIGHT,                                                                               \
        add_##type,                                                                                \
        divide_##type}

LINEAR_KERNELS(float, TFT_F32);
LINEAR_KERNELS(double, TFT_F64);

/* ---- Ranks ---- */

#define LOW(a, b) integer_extreme(a, b, dtype, false)
#define HIGH(a, b) integer_extreme(a, b, dtype, true)

ALWAYS_INLINE vbytes median_of_three(vbytes a, vbytes b, vbytes c, tft_dtype dtype) {
    return HIGH(LOW(a, b), LOW(HIGH(a, b), c));
}

/* A network is a list of pairs of places, the first of which gets the lesser. The compiler drops
 * what no result depends on. */
static const uint8_t sort_of_3[][2] = {{0, 1}, {1, 2}, {0, 1}};
static const uint8_t sort_of_5[][2] = {{0, 1}, {2, 3}, {4, 2}, {3, 2}, {0, 4},
                                       {2, 4}, {1, 3}, {1, 2}, {3, 4}};
static const uint8_t merge_of_5s[][2] = {{0, 8}, {4, 9}, {4, 8}, {2, 6}, {2, 4}, {6, 8}, {1, 5},
                                         {3, 7}, {3, 5}, {1, 2}, {3, 4}, {5, 6}, {7, 8}};

ALWAYS_INLINE void run_network(vbytes *values, const uint8_t pairs[][2], int count,
                               tft_dtype dtype) {
    UNROLLED for (int i = 0; i < count; i++) {
        vbytes a = values[pairs[i][0]], b = values[pairs[i][1]];
        values[pairs[i][0]] = LOW(a, b);
        values[pairs[i][1]] = HIGH(a, b);
    }
}

#define RUN_NETWORK(values, pairs) run_network(values, pairs, COUNT_OF(pairs), dtype)
#define UP_TO(count) UNROLLED for (int i = 0; i < (count); i++)

/* Of 3 or 5 neighbours along a row. */
ALWAYS_INLINE void load_sorted(vbytes *out, const char *from, int64_t step, int count,
                               tft_dtype dtype) {
    UP_TO(count) out[i] = load_once(from + i * step);
    if (count == 3)
        RUN_NETWORK(out, sort_of_3);
    else
        RUN_NETWORK(out, sort_of_5);
}

/* With each row in order, it is the median of the greatest low, the middle middle and the least
 * high. */
ALWAYS_INLINE void median_of_3x3(band b, tft_dtype dtype) {
    for (int64_t at = 0; at < b.bytes; at += VECTOR_BYTES) {
        vbytes top[3], centre[3], bottom[3];
        load_sorted(top, b.rows[0] + at, b.step, 3, dtype);
        load_sorted(centre, b.rows[1] + at, b.step, 3, dtype);
        for (int64_t r = 0; r < b.height; r++) {
            load_sorted(bottom, b.rows[r + 2] + at, b.step, 3, dtype);
            vbytes low = HIGH(HIGH(top[0], centre[0]), bottom[0]);
            vbytes middle = median_of_three(top[1], centre[1], bottom[1], dtype);
            vbytes high = LOW(LOW(top[2], centre[2]), bottom[2]);
            store_within(b.out + r * b.pitch + at, median_of_three(low, middle, high, dtype),
                         b.bytes - at);
            UP_TO(3) top[i] = centre[i], centre[i] = bottom[i];
        }
    }
}

/* Of two sorted lists of five, whose entries are `gap` apart. */
ALWAYS_INLINE void merge_fives(vbytes out[10], const vbytes *a, const vbytes *b, int gap,
                               tft_dtype dtype) {
    static const uint8_t places[] = {8, 5, 6, 7, 9}; /* where the network takes the second list */
    UP_TO(5) out[i] = a[i * gap], out[places[i]] = b[i * gap];
    RUN_NETWORK(out, merge_of_5s);
}

/* The lowest and highest seven of twenty cannot be the median of those and five more. */
ALWAYS_INLINE void middle_six(vbytes out[6], const vbytes a[10], const vbytes b[10],
                              tft_dtype dtype) {
    vbytes evens[10], odds[10];
    merge_fives(evens, a, b, 2, dtype);
    merge_fives(odds, a + 1, b + 1, 2, dtype);
    UP_TO(3) {
        out[2 * i] = LOW(odds[i + 3], evens[i + 4]);
        out[2 * i + 1] = HIGH(odds[i + 3], evens[i + 4]);
    }
}

ALWAYS_INLINE vbytes median_of_eleven(const vbytes six[6], const vbytes five[5], tft_dtype dtype) {
    vbytes least = six[5];
    UP_TO(5) least = LOW(least, HIGH(six[i], five[4 - i]));
    return least;
}

/* Two results share four rows, and pass the merge of the lower two of those on to the next pair. */
ALWAYS_INLINE void median_of_5x5(band b, tft_dtype dtype) {
    for (int64_t at = 0; at < b.bytes; at += VECTOR_BYTES) {
        vbytes sorted[5][5], upper[10], lower[10], six[6];
        UP_TO(4) load_sorted(sorted[i], b.rows[i] + at, b.step, 5, dtype);
        merge_fives(upper, sorted[1], sorted[2], 1, dtype);
        for (int64_t r = 0; r < b.height; r += 2) {
            char *out = b.out + r * b.pitch + at;
            load_sorted(sorted[4], b.rows[r + 4] + at, b.step, 5, dtype);
            merge_fives(lower, sorted[3], sorted[4], 1, dtype);
            middle_six(six, upper, lower, dtype);
            store_within(out, median_of_eleven(six, sorted[0], dtype), b.bytes - at);
            if (r + 1 == b.height) break;
            load_sorted(sorted[3], b.rows[r + 5] + at, b.step, 5, dtype);
            store_within(out + b.pitch, median_of_eleven(six, sorted[3], dtype), b.bytes - at);
            UP_TO(5) sorted[0][i] = sorted[2][i], sorted[2][i] = sorted[4][i];
            UP_TO(10) upper[i] = lower[i];
        }
    }
}

ALWAYS_INLINE void compare_runs(char *memory, comparator c, ptrdiff_t end, tft_dtype dtype,
                                bool wants_low, bool wants_high) {
    for (char *at = memory; at < memory + end; at += VECTOR_BYTES) {
        vbytes a = load_once(at + c.a), b = load_once(at + c.b);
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
    static void median3_##name(const band *b) { median_of_3x3(*b, dtype); }                        \
    static void median5_##name(const band *b) { median_of_5x5(*b, dtype); }                        \
    static void compare_##name(char *memory, const comparator *c, size_t count, size_t bytes) {    \
        compare(memory, c, count, bytes, dtype);                                                   \
    }                                                                                              \
    static const rank_filter_kernels of_##name = {least_##name, greatest_##name, median3_##name,   \
                                                  median5_##name, compare_##name}

RANK_KERNELS(u8, TFT_U8);
RANK_KERNELS(i16, TFT_I16);
RANK_KERNELS(u16, TFT_U16);
RANK_KERNELS(i32, TFT_I32);
RANK_KERNELS(i64, TFT_I64);

/* ---- Sampling ---- */

static void ramp(double *out, double base, double slope, double first, int count) {
    vf64 places = {0};
    UP_TO(VECTOR_BYTES / 8) places[i] = first + i;
    ptrdiff_t bytes = count * (ptrdiff_t)sizeof *out;
    for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES, places += VECTOR_BYTES / 8)
        store_within((char *)out + at, (vbytes)(base + places * slope), bytes - at);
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

ALWAYS_INLINE double mix(double first, double second, double fraction) {
    return first * (1 - fraction) + second * fraction;
}

static void blend(double *first, const double *second, const double *fractions, size_t count) {
    INDEPENDENT for (size_t i = 0; i < count; i++) first[i] =
        mix(first[i], second[i], fractions[i]);
}

static bool locate_squares(int32_t *offsets, plane_points p) {
    int64_t outside = 0;
    INDEPENDENT for (size_t i = 0; i < p.count; i++) {
        double y = p.ys[i], x = p.xs[i];
        int64_t is_inside = has_square(y, x, p);
        outside |= !is_inside;
        int32_t row = (int32_t)(is_inside ? y : 0), column = (int32_t)(is_inside ? x : 0);
        offsets[i] = row * p.columns + column;
        p.down[i] = y - row;
        p.across[i] = x - column;
    }
    return outside;
}

static void blend_squares(double *out, const double *pairs, plane_points p) {
    const double *lower = pairs + 2 * p.count;
    INDEPENDENT for (size_t i = 0; i < p.count; i++) {
        double across = p.across[i];
        out[i] = mix(mix(pairs[2 * i], pairs[2 * i + 1], across),
                     mix(lower[2 * i], lower[2 * i + 1], across), p.down[i]);
    }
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
                                           blend,
                                           locate_squares,
                                           blend_squares};
}
