/* sin, cos and tan. x = n pi/2 + r, with pi/2 in three parts and r kept as a pair; then a series on
 * |r| <= pi/4. Lanes beyond TRIG_LIMIT, where three parts are too few, go to libm one by one. */
#pragma once

#include "kernels/math/real.h"

/* clang-format off */
/* fit SIN_SERIES = odd(sin, pi / 4 * by_precision(1.02, 1.001), by_precision(3, 6)) */
#if REAL_BITS == 32
#define SIN_SERIES /* relative error 2^-27.7 */ \
    -0x1.555544p-3f, 0x1.1106aap-7f, -0x1.990d74p-13f
#else
#define SIN_SERIES /* relative error 2^-57.9 */ \
    -0x1.5555555555548p-3, 0x1.111111110f73p-7, -0x1.a01a019be920ep-13, \
    0x1.71de35552a52ap-19, -0x1.ae5e4b82c4ef4p-26, 0x1.5d8b552ce7db5p-33
#endif

/* fit COS_SERIES = series(0, (pi / 4 * by_precision(1.02, 1.001))**2, by_precision(3, 6),
 *     target=lambda z: (cos(sqrt(z)) - 1 + z / 2) / z**2, weight=lambda z: z**2 / cos(sqrt(z))) */
#if REAL_BITS == 32
#define COS_SERIES /* relative error 2^-32.6 */ \
    0x1.555548p-5f, -0x1.6c0af4p-10f, 0x1.99911cp-16f
#else
#define COS_SERIES /* relative error 2^-63.9 */ \
    0x1.555555555554bp-5, -0x1.6c16c16c15005p-10, 0x1.a01a019c8c7d9p-16, \
    -0x1.27e4f7ef0da4ap-22, 0x1.1ee9d9c6d2faep-29, -0x1.8fa553b9b9247p-37
#endif

/* fit TAN_SERIES = odd(tan, pi / 4 * by_precision(1.02, 1.001), by_precision(7, 14)) */
#if REAL_BITS == 32
#define TAN_SERIES /* relative error 2^-29.0 */ \
    0x1.555564p-2f, 0x1.110c8p-3f, 0x1.bb0dbep-5f, 0x1.5a9d3ap-6f, 0x1.6e0e98p-7f, \
    -0x1.679ed6p-12f, 0x1.2cf9dap-8f
#else
#define TAN_SERIES /* relative error 2^-56.2 */ \
    0x1.55555555554eep-2, 0x1.11111111186f8p-3, 0x1.ba1ba1b43aa58p-5, \
    0x1.664f49b17e317p-6, 0x1.226e115c3b09dp-7, 0x1.d6d9576ee6029p-9, \
    0x1.7d59abb313a87p-10, 0x1.3808c000d5fccp-11, 0x1.d1c9558296bf2p-13, \
    0x1.1f8213bfb41cbp-13, -0x1.c82dcde504e15p-16, 0x1.7a4c885b7c291p-14, \
    -0x1.7bd14c234c3a5p-15, 0x1.5fa69a37e1d5dp-16
#endif
/* clang-format on */

#define TRIG_LIMIT BY_PRECISION(0x1p17f, 0x1p40)

typedef struct {
    vbits quadrant; /* n in the low bits */
    vpair r;
} trig_parts;

ALWAYS_INLINE trig_parts trig_reduce(vreal a) {
    vreal rounded = fused(a, splat(TWO_OVER_PI), splat(ROUNDER)), n = rounded - ROUNDER;
    vpair second = exact_product(n, splat(-HALF_PI_LO));
    vpair r = ordered_sum(residual(a, n, splat(HALF_PI_HI)), second.hi);
    r.lo += fused(n, splat(-HALF_PI_REST), second.lo);
    return (trig_parts){(vbits)rounded, r};
}

ALWAYS_INLINE vmask is_odd(vbits n) { return (vmask)(0 - (n & 1)); }

NEVER_INLINE static vreal patch_large(vreal result, vreal x, double (*function)(double)) {
    for (int lane = 0; lane < LANES; lane++)
        if (fabs(x[lane]) > TRIG_LIMIT) result[lane] = (real)function(x[lane]);
    return result;
}

ALWAYS_INLINE vreal with_large(vreal result, vreal x, double (*function)(double)) {
    return UNLIKELY(any(magnitude(x) > TRIG_LIMIT)) ? patch_large(result, x, function) : result;
}

/* sin(quadrant pi/2 + r) */
ALWAYS_INLINE vreal sine_in_quadrant(vbits quadrant, vpair r) {
    vreal square = r.hi * r.hi;
    vreal sine = r.hi + fused(r.hi * square, POLYNOMIAL(square, SIN_SERIES), r.lo);
    vreal bend = fused(square, POLYNOMIAL(square, COS_SERIES), splat(-HALF));
    vreal cosine = 1 + fused(square, bend, -r.hi * r.lo);
    return flip_sign(choose(is_odd(quadrant), cosine, sine),
                     quadrant << (REAL_BITS - 2) & SIGN_BIT);
}

ALWAYS_INLINE vreal vector_sin(vreal x) {
    trig_parts p = trig_reduce(magnitude(x));
    return with_large(flip_sign(sine_in_quadrant(p.quadrant, p.r), sign_of(x)), x, sin);
}

ALWAYS_INLINE vreal vector_cos(vreal x) {
    trig_parts p = trig_reduce(magnitude(x));
    return with_large(sine_in_quadrant(p.quadrant + 1, p.r), x, cos);
}

/* In odd quadrants it is -1 / tan(r), with one Newton step to take in the low part. */
ALWAYS_INLINE vreal vector_tan(vreal x) {
    trig_parts p = trig_reduce(magnitude(x));
    vreal r = p.r.hi, square = r * r;
    vreal curve = fused(r * square, POLYNOMIAL(square, TAN_SERIES), fused(p.r.lo, square, p.r.lo));
    vpair tangent = ordered_sum(r, curve);
    vreal inverse = 1 / tangent.hi;
    vreal error = fused(-inverse, tangent.lo, residual(splat(1), inverse, tangent.hi));
    vreal result = choose(is_odd(p.quadrant), -fused(inverse, error, inverse), tangent.hi);
    return with_large(flip_sign(result, sign_of(x)), x, tan);
}
