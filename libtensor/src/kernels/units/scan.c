/* Running sums and products, strictly in order. Integers of every dtype run in 64 bits, and a
 * complex sum is two real ones. */
#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

typedef struct {
    float re, im;
} pair32;

typedef struct {
    double re, im;
} pair64;

#define PLUS(total, x) (total + x)
#define TIMES(total, x) (total * x)
#define COMPLEX_TIMES(total, x)                                                                    \
    ((__typeof__(total)){total.re * x.re - total.im * x.im, total.re * x.im + total.im * x.re})

/* One or two columns keep their totals in registers. `narrow` turns a total into an element. */
#define SCAN(name, element, total_type, narrow, combine)                                           \
    ALWAYS_INLINE void name##_down(element *out, const element *in, size_t length, size_t columns, \
                                   size_t step, total_type *totals) {                              \
        INDEPENDENT for (size_t j = 0; j < columns; j++) totals[j] = out[j] = in[j];               \
        while (--length > 0) {                                                                     \
            in += step;                                                                            \
            out += step;                                                                           \
            INDEPENDENT for (size_t j = 0; j < columns; j++) out[j] =                              \
                narrow(totals[j] = combine(totals[j], in[j]));                                     \
        }                                                                                          \
    }                                                                                              \
    static void name(void *out, const void *in, size_t length, size_t columns, size_t step) {      \
        total_type one[1], two[2], many[SCAN_MAX_COLUMNS];                                         \
        if (columns == 1)                                                                          \
            name##_down(out, in, length, 1, step, one);                                            \
        else if (columns == 2)                                                                     \
            name##_down(out, in, length, 2, step, two);                                            \
        else                                                                                       \
            name##_down(out, in, length, columns, step, many);                                     \
    }

/* A float32 total would stop growing at 2**24 times its terms, so it is kept in double. */
SCAN(sum_f32, float, double, (float), PLUS)
SCAN(sum_f64, double, double, , PLUS)
SCAN(sum_u64, uint64_t, uint64_t, , PLUS)
SCAN(prod_f32, float, float, , TIMES)
SCAN(prod_f64, double, double, , TIMES)
SCAN(prod_u64, uint64_t, uint64_t, , TIMES)
SCAN(prod_c64, pair32, pair32, , COMPLEX_TIMES)
SCAN(prod_c128, pair64, pair64, , COMPLEX_TIMES)

INSTALLER(scan) {
    dtype_kernels *of = table->of;
    of[TFT_F32].scans[REDUCE_SUM] = sum_f32;
    of[TFT_F64].scans[REDUCE_SUM] = sum_f64;
    of[TFT_I64].scans[REDUCE_SUM] = of[TFT_U64].scans[REDUCE_SUM] = sum_u64;
    of[TFT_F32].scans[REDUCE_PROD] = prod_f32;
    of[TFT_F64].scans[REDUCE_PROD] = prod_f64;
    of[TFT_I64].scans[REDUCE_PROD] = of[TFT_U64].scans[REDUCE_PROD] = prod_u64;
    of[TFT_C64].scans[REDUCE_PROD] = prod_c64;
    of[TFT_C128].scans[REDUCE_PROD] = prod_c128;
}
