/* sin, cos and tan. x = n pi/2 + r, with pi/2 in three parts and r kept as a pair; then a series on
 * |r| <= pi/4. Lanes beyond TRIG_LIMIT, where three parts are too few, go to libm one by one. */
#pragma once

#include "kernels/math/real.h"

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
