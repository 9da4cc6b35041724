/* Complex vectors whose parts are kept apart, and the shuffles to and from memory's order. */
#pragma once

#include "kernels/math/shuffles.h"

typedef struct {
    vreal re, im;
} vcomplex;

ALWAYS_INLINE vcomplex reversed(vcomplex z) {
    vbits which = LANES - 1 - lane_numbers();
    return (vcomplex){shuffled(z.re, z.re, which), shuffled(z.im, z.im, which)};
}

/* These two take from 1 to LANES numbers whose parts are interleaved. */
ALWAYS_INLINE vcomplex load_complex(const real *from, int64_t count) {
    size_t reals = (size_t)(2 * count);
    vreal low = reals >= LANES ? load(from) : load_few(from, reals, 0), high = splat(0);
    if (reals > LANES)
        high = count == LANES ? load(from + LANES) : load_few(from + LANES, reals - LANES, 0);
    vbits even = 2 * lane_numbers();
    return (vcomplex){shuffled(low, high, even), shuffled(low, high, even + 1)};
}

ALWAYS_INLINE void store_up_to(real *to, vreal v, size_t count) {
    if (count >= LANES)
        store(to, v);
    else
        store_few(to, v, count);
}

ALWAYS_INLINE void store_complex(real *to, vcomplex z, int64_t count) {
    size_t reals = (size_t)(2 * count);
    vbits which = (lane_numbers() >> 1) + (lane_numbers() & 1) * LANES;
    store_up_to(to, shuffled(z.re, z.im, which), reals);
    if (reals > LANES)
        store_up_to(to + LANES, shuffled(z.re, z.im, which + LANES / 2), reals - LANES);
}

/* Transposes the squares of 16 bytes a side, and then exchanges ever larger squares. */
ALWAYS_INLINE void transpose_lanes(vreal v[LANES]) {
    enum { SIDE = 16 / sizeof(real) };
    UNROLLED for (int round = 1; round < SIDE; round *= 2) {
        vreal zipped[LANES];
        UNROLLED for (int i = 0; i < LANES; i += 2) {
            int first = i / SIDE * SIDE + i % SIDE / 2;
            vbytes a = (vbytes)v[first], b = (vbytes)v[first + SIDE / 2];
            zipped[i] = (vreal)zip_low(a, b, sizeof(real));
            zipped[i + 1] = (vreal)zip_high(a, b, sizeof(real));
        }
        EACH_LANE v[lane] = zipped[lane];
    }
    UNROLLED for (int side = SIDE; side < LANES; side *= 2) {
        vbits is_second = (vbits)((lane_numbers() & (real_bits)side) != 0);
        vbits which = lane_numbers() + (is_second & (real_bits)(LANES - side));
        EACH_LANE {
            if (lane & side) continue;
            vreal a = v[lane], b = v[lane | side];
            v[lane] = shuffled(a, b, which);
            v[lane | side] = shuffled(a, b, which + (real_bits)side);
        }
    }
}

ALWAYS_INLINE vcomplex splat_complex(const real *z) { return (vcomplex){splat(z[0]), splat(z[1])}; }
ALWAYS_INLINE vcomplex plus(vcomplex a, vcomplex b) { return (vcomplex){a.re + b.re, a.im + b.im}; }
ALWAYS_INLINE vcomplex conjugate(vcomplex a) { return (vcomplex){a.re, -a.im}; }
ALWAYS_INLINE vcomplex exchanged(vcomplex a) { return (vcomplex){a.im, a.re}; }
ALWAYS_INLINE vcomplex times_minus_i(vcomplex a) { return (vcomplex){a.im, -a.re}; }

ALWAYS_INLINE vcomplex minus(vcomplex a, vcomplex b) {
    return (vcomplex){a.re - b.re, a.im - b.im};
}

ALWAYS_INLINE vcomplex times(vcomplex a, vcomplex b) {
    return (vcomplex){fused(a.re, b.re, -(a.im * b.im)), fused(a.re, b.im, a.im * b.re)};
}

/* a * factor + b. */
ALWAYS_INLINE vcomplex scaled_plus(vcomplex a, real factor, vcomplex b) {
    return (vcomplex){fused(a.re, splat(factor), b.re), fused(a.im, splat(factor), b.im)};
}
