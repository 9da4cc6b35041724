/* erf and gelu. For a >= 0, erfc(a) = exp(-a²) P(t) / (a + K) with t = (a - K) / (a + K), which
 * keeps its relative accuracy all the way to underflow. */
#pragma once

#include "kernels/math/exponential.h"

/* erfc(a) exp(a²) */
ALWAYS_INLINE vreal scaled_erfc(vreal a) {
    vreal inverse = 1 / (a + ERFC_CENTRE);
    return POLYNOMIAL((a - ERFC_CENTRE) * inverse, ERFC_SERIES) * inverse;
}

ALWAYS_INLINE vreal vector_erf(vreal x) {
    vreal a = magnitude(x), square = a * a;
    vreal result = fused(a, POLYNOMIAL(square, ERF_SERIES), a);
    vmask beyond = a >= ERF_SERIES_END;
    if (any(beyond)) {
        vreal capped = lesser_of(a, splat(6)); /* erf(6) rounds to 1 */
        vreal rest = fused(-vector_exp(-capped * capped), scaled_erfc(capped), splat(1));
        result = choose(beyond, rest, result);
    }
    return flip_sign(result, sign_of(x));
}

/* x Phi(x) = max(x, 0) - |x| erfc(|x| / sqrt 2) / 2, which does not cancel for negative x. The
 * exponential is made 2^HEADROOM too large, so that it needs no check for underflow. */
ALWAYS_INLINE vreal vector_gelu(vreal x) {
    enum { HEADROOM = BY_PRECISION(60, 120) };
    const real centre = ERFC_CENTRE / SQRT_HALF,
               shrink = SQRT_HALF * BY_PRECISION(0x1p-60f, 0x1p-120);
    vreal a = lesser_of(magnitude(x), splat(ERFC_SERIES_END / SQRT_HALF)),
          inverse = 1 / (a + centre);
    vreal weight =
        POLYNOMIAL(fused(inverse, splat(-2 * centre), splat(1)), ERFC_SERIES) * (a * inverse);
    vpair exponent = exact_product(-HALF * a, a);
    vreal rounded = fused(exponent.hi, splat(LOG2_E_HI), splat(ROUNDER + HEADROOM));
    vreal n = rounded - (ROUNDER + HEADROOM);
    vreal r = fused(n, splat(-LN2_HI), exponent.hi) + fused(n, splat(-LN2_LO), exponent.lo);
    vreal tail = fused(weight, exp_excess(r), weight) * scale_normal(splat(1), rounded);
    return fused(tail, splat(-shrink), greater_of(splat(0), x));
}

/* x (1 + tanh u) / 2 = x sigmoid(2u), with u = sqrt(2 / pi) (x + 0.044715 x³). */
ALWAYS_INLINE vreal vector_gelu_tanh(vreal x) {
    const real linear = 2 * SQRT_TWO_OVER_PI, cubic = (real)(0.044715 * 2 * SQRT_TWO_OVER_PI);
    x = at_least(x, -100); /* so that minus infinity gives 0 */
    return x * vector_sigmoid(x * fused(x * x, splat(cubic), splat(linear)));
}
