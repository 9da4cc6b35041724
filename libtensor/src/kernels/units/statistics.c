#include "kernels/statistics.h"

#include "kernels/kernels.h"
#include "kernels/simd/intrinsics.h"

static bool place_evenly(int32_t *places, const double *values, size_t count, even_bins bins) {
    double end = bins.count;
    int32_t doubts = 0;
    INDEPENDENT for (size_t i = 0; i < count; i++) {
        double at = (values[i] - bins.low) * bins.scale;
        at = ((at > -0.5) & (at < end + 0.5)) ? at : end + 0.5;
        int32_t edge = (int32_t)(at + 0.5), bin = at < 0 ? bins.count : (int32_t)at;
        places[i] = __builtin_fabs(at - edge) < bins.margin ? ~edge : bin;
        doubts |= places[i];
    }
    return doubts < 0;
}

/* In stretches, for which a counter as narrow as the keys is enough. */
#define COUNT_EQUAL(type)                                                                          \
    static int64_t count_##type(const void *keys, size_t count, int64_t key) {                     \
        int64_t total = 0;                                                                         \
        for (size_t at = 0; at < count; at += INT32_MAX) {                                         \
            type found = 0;                                                                        \
            size_t end = (size_t)min64((int64_t)count, (int64_t)at + INT32_MAX);                   \
            for (size_t i = at; i < end; i++) found += ((const type *)keys)[i] == (type)key;       \
            total += found;                                                                        \
        }                                                                                          \
        return total;                                                                              \
    }

COUNT_EQUAL(int32_t)
COUNT_EQUAL(int64_t)

/* ---- Extremes. The last two arguments of each function are constants after inlining. ---- */

enum { STREAMS = 8 };

#define EACH UNROLLED for (size_t s = 0; s < STREAMS; s++)
#define ALL_NAN (~(vbytes){0})
#define EXCEEDS(x, best) (vbytes)(is_greatest ? (x) > (best) : (x) < (best))
#define IMPROVES(x, best) (vbytes)(~(is_greatest ? (x) <= (best) : (x) >= (best)) & ((x) == (x)))

ALWAYS_INLINE vbytes better(vbytes best, vbytes x, size_t width, bool is_greatest) {
    if (width == 4) return (vbytes)blend_f32(IMPROVES((vf32)x, (vf32)best), (vf32)x, (vf32)best);
    return (vbytes)blend_f64(IMPROVES((vf64)x, (vf64)best), (vf64)x, (vf64)best);
}

ALWAYS_INLINE vbytes load_within(const char *from, size_t left) {
    return left >= VECTOR_BYTES ? load_bytes(from) : load_first(from, left, ALL_NAN);
}

/* The same as better() if `best` is a number, in fewer steps. */
ALWAYS_INLINE vbytes beyond(vbytes best, vbytes x, size_t width, bool is_greatest) {
    if (width == 4) return (vbytes)blend_f32(EXCEEDS((vf32)x, (vf32)best), (vf32)x, (vf32)best);
    return (vbytes)blend_f64(EXCEEDS((vf64)x, (vf64)best), (vf64)x, (vf64)best);
}

/* Folds whole groups of vectors, starting from an infinity, and gives their bytes. It gives 0 if
 * that is never exceeded, since there may be no number. */
ALWAYS_INLINE size_t fold_groups(vbytes *out, const char *in, size_t bytes, size_t width,
                                 bool is_greatest) {
    float worst = is_greatest ? -__builtin_inff() : __builtin_inff();
    vbytes start = width == 4 ? (vbytes)(worst - (vf32){0}) : (vbytes)((double)worst - (vf64){0});
    vbytes bests[STREAMS], best = start;
    size_t at = 0;
    EACH bests[s] = start;
    for (; at + sizeof bests <= bytes; at += sizeof bests) {
        EACH bests[s] =
            beyond(bests[s], load_bytes(in + at + s * VECTOR_BYTES), width, is_greatest);
    }
    EACH best = beyond(best, bests[s], width, is_greatest);
    if (!any_byte(best ^ start)) return 0;
    *out = best;
    return at;
}

ALWAYS_INLINE void rows(char *out, const char *in, size_t count, size_t bytes, size_t width,
                        bool is_greatest) {
    for (; count > 0; count--, in += bytes, out += width) {
        vbytes best = ALL_NAN;
        size_t at = 0;
        if (bytes >= STREAMS * VECTOR_BYTES) at = fold_groups(&best, in, bytes, width, is_greatest);
        for (; at < bytes; at += VECTOR_BYTES)
            best = better(best, load_within(in + at, bytes - at), width, is_greatest);
        UNROLLED for (size_t half = VECTOR_BYTES / 2; half >= 4; half /= 2) {
            vu32 upper;
            UNROLLED for (size_t i = 0; i < VECTOR_BYTES / 4; i++) upper[i] =
                ((vu32)best)[i ^ half / 4];
            if (half >= width) best = better(best, (vbytes)upper, width, is_greatest);
        }
        memcpy(out, &best, width);
    }
}

/* A few rows at a time, so that memory is read in a few long streams. */
ALWAYS_INLINE void columns(char *out, const char *in, size_t count, size_t bytes, size_t pitch,
                           size_t width, bool is_greatest) {
    size_t band = bytes <= VECTOR_BYTES ? count : STREAMS;
    for (size_t first = 0; first < count; first += band) {
        for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
            size_t left = bytes - at;
            vbytes best = first ? load_within(out + at, left) : ALL_NAN;
            for (size_t row = first; row < first + band && row < count; row++)
                best = better(best, load_within(in + row * pitch + at, left), width, is_greatest);
            if (left >= VECTOR_BYTES)
                store_bytes(out + at, best);
            else
                store_first(out + at, best, left);
        }
    }
}

#define EXTREME_KERNELS(name, bytes, is_greatest)                                                  \
    static void name##_rows(void *out, const void *in, size_t count, size_t length) {              \
        rows(out, in, count, length * bytes, bytes, is_greatest);                                  \
    }                                                                                              \
    static void name##_columns(void *out, const void *in, size_t count, size_t width,              \
                               size_t pitch) {                                                     \
        columns(out, in, count, width * bytes, pitch * bytes, bytes, is_greatest);                 \
    }                                                                                              \
    static const nan_extreme_kernels name = {name##_rows, name##_columns}

EXTREME_KERNELS(least_f32, 4, false);
EXTREME_KERNELS(greatest_f32, 4, true);
EXTREME_KERNELS(least_f64, 8, false);
EXTREME_KERNELS(greatest_f64, 8, true);

INSTALLER(statistics) {
    (void)table;
    statistics_kernels =
        (statistics_kernel_table){place_evenly,
                                  {count_int32_t, count_int64_t},
                                  {{least_f32, greatest_f32}, {least_f64, greatest_f64}}};
}
