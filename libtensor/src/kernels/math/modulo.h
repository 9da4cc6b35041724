/* Floor division and remainder of floats, as Python defines them. While the quotient is small the
 * remainder is one exact residual; other lanes go to libm one by one. */
#pragma once

#include "kernels/math/real.h"

typedef struct {
    vreal quotient, remainder;
} division;

NEVER_INLINE static division patch_division(division d, vmask lanes, vreal x, vreal y) {
    for (int lane = 0; lane < LANES; lane++) {
        if (!lanes[lane]) continue;
        real a = x[lane], b = y[lane], rest = LIBM(fmod)(a, b);
        d.remainder[lane] = rest;
        d.quotient[lane] = b == 0 ? a / b : LIBM(rint)((a - rest) / b);
    }
    return d;
}

ALWAYS_INLINE division floor_division(vreal x, vreal y) {
    const real far = BY_PRECISION(0x1p60f, 0x1p500);
    vreal ratio = x / y, nearest = (ratio + ROUNDER) - ROUNDER;
    division d = {nearest, residual(x, nearest, y)};
    vmask hard = ~((magnitude(ratio) < TWO_TO_MANTISSA / 4) & (magnitude(y) < far) &
                   (magnitude(y) > 1 / far));
    if (UNLIKELY(any(hard))) d = patch_division(d, hard, x, y);
    vmask overshot = flip_sign(d.remainder, sign_of(y)) < 0;
    vreal quotient = d.quotient - only(overshot, splat(1));
    vreal remainder = d.remainder + only(overshot, y);
    /* Zeros take the sign of the true quotient, and of the divisor. */
    return (division){flip_sign(magnitude(quotient), sign_of(x) ^ sign_of(y)),
                      flip_sign(magnitude(remainder), sign_of(y))};
}

/* With an infinite operand it is floor(x / y), as the Array API standard prefers, where Python has
 * NaN or -1. That quotient is already whole. */
ALWAYS_INLINE vreal vector_floor_divide(vreal x, vreal y) {
    vmask infinite = (magnitude(x) == INF) | (magnitude(y) == INF);
    return choose(infinite, x / y, floor_division(x, y).quotient);
}

ALWAYS_INLINE vreal vector_remainder(vreal x, vreal y) { return floor_division(x, y).remainder; }
