/* The reductions of one float dtype. */
#include "kernels/templates/real_sum.h"

typedef real sum_total, prod_total;
ALWAYS_INLINE real sum_lift(real a) { return a; }
ALWAYS_INLINE real prod_lift(real a) { return a; }
ALWAYS_INLINE real sum_join(real a, real b) { return a + b; }
ALWAYS_INLINE real prod_join(real a, real b) { return a * b; }

ALWAYS_INLINE real sum_row(const real *in, size_t length) {
    real total;
    sum_interleaved(&total, in, length, 1);
    return total;
}

static void sum_products(void *out, const void *a, const void *b, size_t count, size_t length,
                         bool conjugate) {
    (void)conjugate;
    sum_product_rows(out, (summands){PRODUCTS, a, b}, count, length);
}

ALWAYS_INLINE real prod_row(const real *in, size_t length) {
    vreal lanes = splat(1);
    real total = 1;
    size_t i = 0;
    for (; i + LANES <= length; i += LANES) lanes *= load(in + i);
    for (int lane = 0; lane < LANES; lane++) total *= lanes[lane];
    for (; i < length; i++) total *= in[i];
    return total;
}

ALWAYS_INLINE vreal extreme_of(vreal a, vreal b, bool largest) {
    return largest ? greater_of(a, b) : lesser_of(a, b);
}

ALWAYS_INLINE real extreme_lane(vreal v, vmask unordered, bool largest) {
    UNROLLED for (int distance = LANES / 2; distance > 0; distance /= 2) {
        vreal others;
        UNROLLED for (int lane = 0; lane < LANES; lane++) others[lane] = v[lane ^ distance];
        v = extreme_of(v, others, largest);
    }
    return any(unordered) ? (real)NAN : v[0];
}

/* The vector max and min lose NaN, so it is looked for on the side. The rows hold a vector at
 * least. */
ALWAYS_INLINE void extreme_rows(real *out, const real *in, size_t length, int rows, size_t gap,
                                bool largest) {
    vreal lanes[REDUCE_STREAMS];
    vmask unordered[REDUCE_STREAMS];
#define EACH_ROW UNROLLED for (int row = 0; row < rows; row++)
    EACH_ROW {
        lanes[row] =
            load(in + row * gap + length - LANES); /* the ragged end; an overlap does no harm */
        unordered[row] = lanes[row] != lanes[row];
    }
    size_t i = 0;
    for (; i + 4 * LANES <= length; i += 4 * LANES) EACH_ROW {
            const real *at = in + row * gap + i;
            vreal a = load(at), b = load(at + LANES), c = load(at + 2 * LANES),
                  d = load(at + 3 * LANES);
            unordered[row] |= either_nan(a, b) | either_nan(c, d);
            vreal four = extreme_of(extreme_of(a, b, largest), extreme_of(c, d, largest), largest);
            lanes[row] = extreme_of(lanes[row], four, largest);
        }
    for (; i + LANES <= length; i += LANES) EACH_ROW {
            vreal a = load(in + row * gap + i);
            unordered[row] |= a != a;
            lanes[row] = extreme_of(lanes[row], a, largest);
        }
    EACH_ROW out[row] = extreme_lane(lanes[row], unordered[row], largest);
#undef EACH_ROW
}

enum { FEW_ELEMENTS = 3 }; /* are compared sooner one by one than across a vector */

ALWAYS_INLINE real extreme_row(const real *in, size_t length, bool largest) {
    real best = in[0];
    if (HAS_MASKS && length > FEW_ELEMENTS && length < LANES) {
        vreal v = load_few(in, length, best);
        return extreme_lane(v, v != v, largest);
    }
    if (length >= LANES) extreme_rows(&best, in, length, 1, 0, largest);
    for (size_t i = 1; i < length && length < LANES; i++)
        best = largest ? larger(best, in[i]) : smaller(best, in[i]);
    return best;
}

ALWAYS_INLINE real max_row(const real *in, size_t length) { return extreme_row(in, length, true); }
ALWAYS_INLINE real min_row(const real *in, size_t length) { return extreme_row(in, length, false); }

ALWAYS_INLINE vreal sum_vector_join(vreal a, vreal b) { return a + b; }
ALWAYS_INLINE vreal max_vector_join(vreal a, vreal b) { return vector_maximum(a, b); }
ALWAYS_INLINE vreal min_vector_join(vreal a, vreal b) { return vector_minimum(a, b); }

ALWAYS_INLINE void sum_streams(real *totals, const real *in, size_t length, size_t gap) {
    vreal lanes[REDUCE_STREAMS];
    sum_vectors(lanes, (summands){ELEMENTS, in}, length / LANES, REDUCE_STREAMS, gap);
    UNROLLED for (size_t i = 0; i < REDUCE_STREAMS; i++)
        sum_lanes(totals + i, lanes[i], in + i * gap, length, 1);
}

ALWAYS_INLINE void max_streams(real *totals, const real *in, size_t length, size_t gap) {
    extreme_rows(totals, in, length, REDUCE_STREAMS, gap, true);
}

ALWAYS_INLINE void min_streams(real *totals, const real *in, size_t length, size_t gap) {
    extreme_rows(totals, in, length, REDUCE_STREAMS, gap, false);
}

/* For a whole vector or less. */
ALWAYS_INLINE vreal load_some(const real *from, size_t count) {
    return count < LANES ? load_few(from, count, 0) : load(from);
}
ALWAYS_INLINE void store_some(real *to, vreal v, size_t count) {
    count < LANES ? store_few(to, v, count) : store(to, v);
}

#define REDUCTION prod
#include "kernels/templates/reduce.inc"

#define REDUCE_IN_VECTORS
#define REDUCE_FROM_ZERO
#define REDUCTION sum
#include "kernels/templates/reduce.inc"
#include "kernels/templates/extremes.inc"
