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

/* The vector max and min lose NaN, so it is looked for on the side. */
ALWAYS_INLINE real extreme_row(const real *in, size_t length, bool largest) {
    real best = in[0];
    if (length < LANES) {
        for (size_t i = 1; i < length; i++)
            best = largest ? larger(best, in[i]) : smaller(best, in[i]);
        return best;
    }
    vreal lanes = load(in + length - LANES); /* covers the ragged end; an overlap does no harm */
    vmask unordered = lanes != lanes;
    size_t i = 0;
    for (; i + 4 * LANES <= length; i += 4 * LANES) {
        vreal a = load(in + i), b = load(in + i + LANES);
        vreal c = load(in + i + 2 * LANES), d = load(in + i + 3 * LANES);
        unordered |= ((a != a) | (b != b)) | ((c != c) | (d != d));
        vreal four = extreme_of(extreme_of(a, b, largest), extreme_of(c, d, largest), largest);
        lanes = extreme_of(lanes, four, largest);
    }
    for (; i + LANES <= length; i += LANES) {
        unordered |= load(in + i) != load(in + i);
        lanes = extreme_of(lanes, load(in + i), largest);
    }
    if (any(unordered)) return (real)NAN;
    UNROLLED for (int lane = 0; lane < LANES; lane++) best =
        (largest ? lanes[lane] > best : lanes[lane] < best) ? lanes[lane] : best;
    return best;
}

ALWAYS_INLINE real max_row(const real *in, size_t length) { return extreme_row(in, length, true); }
ALWAYS_INLINE real min_row(const real *in, size_t length) { return extreme_row(in, length, false); }

#define FOLD sum
#include "kernels/templates/fold.inc"
#define FOLD prod
#include "kernels/templates/fold.inc"
#include "kernels/templates/extremes.inc"
