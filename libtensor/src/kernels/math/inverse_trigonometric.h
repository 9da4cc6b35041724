/* asin, acos, atan and atan2. Each is a multiple of pi/4 and an odd series on [-1/2, 1/2]. */
#pragma once

#include "kernels/math/real.h"

/* clang-format off */
/* fit ASIN_SERIES = odd(asin, 0.5, by_precision(5, 12)) */
#if REAL_BITS == 32
#define ASIN_SERIES /* relative error 2^-27.6 */ \
    0x1.5555c8p-3f, 0x1.330204p-4f, 0x1.747bbap-5f, 0x1.8c3e28p-6f, 0x1.595c92p-5f
#else
#define ASIN_SERIES /* relative error 2^-55.9 */ \
    0x1.555555555539p-3, 0x1.333333336e831p-4, 0x1.6db6db427834dp-5, \
    0x1.f1c72c39d1ac5p-6, 0x1.6e89f42912e1cp-6, 0x1.1c6be326199b1p-6, \
    0x1.c6fda1acef5fdp-7, 0x1.8ec3dc6eaa864p-7, 0x1.abc7635ecc187p-8, \
    0x1.3ffa5f8cb8db5p-6, -0x1.09dc7bbb18c77p-6, 0x1.0570bc30e187bp-5
#endif

/* fit ATAN_SERIES = odd(atan, 0.5, by_precision(5, 12)) */
#if REAL_BITS == 32
#define ATAN_SERIES /* relative error 2^-27.5 */ \
    -0x1.555512p-2f, 0x1.997b06p-3f, -0x1.2249b2p-3f, 0x1.9ffb92p-4f, -0x1.a3da6ap-5f
#else
#define ATAN_SERIES /* relative error 2^-57.8 */ \
    -0x1.5555555555516p-2, 0x1.999999999113ap-3, -0x1.249249215da2bp-3, \
    0x1.c71c7090cee6bp-4, -0x1.745cf4c86fbebp-4, 0x1.3b113d931783ap-4, \
    -0x1.10f31d330721p-4, 0x1.dfe95d1bc0fbep-5, -0x1.a397ebd95aebfp-5, \
    0x1.56f466dd6d315p-5, -0x1.c17b52e51a095p-6, 0x1.4b7da55f42c7ep-7
#endif
/* clang-format on */

/* quarters pi/4 + (hi + lo), where hi + lo is the smaller term unless quarters is 0. The products
 * are exact for 0, 1, 2 and 4 quarters, and for 3 lose less than the last rounding. */
ALWAYS_INLINE vreal add_quarters(vreal quarters, vpair angle) {
    vpair head = ordered_sum(quarters * (HALF_PI_HI / 2), angle.hi);
    return head.hi + (fused(quarters, splat(HALF_PI_LO / 2), angle.lo) + head.lo);
}

/* asin(a) up to 1/2. Above it, 2 asin(sqrt((1 - a) / 2)), which is acos(a). */
ALWAYS_INLINE vpair asin_core(vreal a, vmask above_half) {
    vreal square = choose(above_half, fused(a, splat(-HALF), splat(HALF)), a * a);
    vreal sine = root(square), lead = choose(above_half, sine + sine, a);
    return (vpair){lead, lead * square * POLYNOMIAL(square, ASIN_SERIES)};
}

ALWAYS_INLINE vreal vector_asin(vreal x) {
    vmask above = magnitude(x) > HALF;
    vpair angle = flip_pair(asin_core(magnitude(x), above), (vbits)above & SIGN_BIT);
    return flip_sign(add_quarters(only(above, splat(2)), angle), sign_of(x));
}

ALWAYS_INLINE vreal vector_acos(vreal x) {
    vmask above = magnitude(x) > HALF;
    vpair angle = flip_pair(asin_core(magnitude(x), above), ((vbits)x ^ ~(vbits)above) & SIGN_BIT);
    return add_quarters(choose(above, only(x < 0, splat(4)), splat(2)), angle);
}

/* atan(y / x) for y, x >= 0, less the quarters. Within a factor of two, y - x is exact. */
ALWAYS_INLINE vpair atan_core(vreal y, vreal x, vreal *quarters) {
    vmask past_half = y + y > x, past_two = y > x + x;
    vreal top = choose(past_two, -x, y - only(past_half, x));
    vreal bottom = choose(past_two, y, x + only(past_half, y));
    vreal t = top / bottom, square = t * t;
    *quarters = only(past_half, splat(1)) + only(past_two, splat(1));
    return (vpair){t, t * square * POLYNOMIAL(square, ATAN_SERIES)};
}

ALWAYS_INLINE vreal vector_atan(vreal x) {
    vreal quarters;
    vpair angle = atan_core(magnitude(x), splat(1), &quarters);
    return flip_sign(add_quarters(quarters, angle), sign_of(x));
}

ALWAYS_INLINE vreal vector_atan2(vreal y, vreal x) {
    const real huge = BY_PRECISION(0x1p126f, 0x1p1022);
    vreal up = magnitude(y), across = magnitude(x), quarters;
    if (UNLIKELY(any((up + across > huge) | (across == 0)))) {
        vmask infinite = (up == INF) & (across == INF), origin = (up == 0) & (across == 0);
        vreal scale = choose(up + across > huge, splat(HALF / 2), splat(1));
        up = choose(infinite, splat(1), up * scale);
        across = choose(infinite | origin, splat(1), across * scale);
    }
    vpair angle = flip_pair(atan_core(up, across, &quarters), sign_of(x));
    vmask leftward = flip_sign(splat(1), sign_of(x)) < 0;
    return flip_sign(add_quarters(choose(leftward, 4 - quarters, quarters), angle), sign_of(y));
}
