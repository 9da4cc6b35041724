/* asin, acos, atan and atan2. Each is a multiple of pi/4 and an odd series on [-1/2, 1/2]. */
#pragma once

#include "kernels/math/real.h"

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

ALWAYS_INLINE vpair flip_pair(vpair a, vbits sign) {
    return (vpair){flip_sign(a.hi, sign), flip_sign(a.lo, sign)};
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
