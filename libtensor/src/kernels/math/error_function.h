/* erf, erfc and gelu. For a >= 0, erfc(a) = exp(-a²) P(t) / (a + K) with t = (a - K) / (a + K),
 * which keeps its relative accuracy all the way to underflow. */
#pragma once

#include "kernels/math/exponential.h"

/* clang-format off */
/* fit ERF_SERIES = series(0, ERF_SERIES_END**2, by_precision(7, 12),
 *     target=lambda z: erf(sqrt(z)) / sqrt(z) - 1, weight=lambda z: sqrt(z) / erf(sqrt(z))) */
#if REAL_BITS == 32
#define ERF_SERIES /* relative error 2^-29.4 */ \
    0x1.06eba8p-3f, -0x1.81273ep-2f, 0x1.ce2ce6p-4f, -0x1.b7f71ap-6f, 0x1.53f224p-8f, \
    -0x1.a3515ep-11f, 0x1.4771fcp-14f
#else
#define ERF_SERIES /* relative error 2^-56.0 */ \
    0x1.06eba8214db68p-3, -0x1.812746b03799dp-2, 0x1.ce2f21a03f8b8p-4, \
    -0x1.b82ce311a9753p-6, 0x1.565bcceed8803p-8, -0x1.c02daeb69e922p-11, \
    0x1.f9a296a665046p-14, -0x1.f4c82dc9953c6p-17, 0x1.b96b467470b92p-20, \
    -0x1.5b8bde092e28ap-23, 0x1.d3d8829585f38p-27, -0x1.a229f37ac6dc7p-31
#endif

/* fit ERFC_SERIES = series(0, ERFC_SERIES_END, by_precision(10, 23), centre=ERFC_CENTRE,
 *     target=lambda a: erfc(a) * exp(a * a) * (a + ERFC_CENTRE)) */
#if REAL_BITS == 32
#define ERFC_SERIES /* relative error 2^-24.8 */ \
    0x1.058672p+0f, -0x1.5fd39p-1f, 0x1.1e2da2p-2f, -0x1.2a79f4p-5f, -0x1.603374p-6f, \
    0x1.a599a4p-8f, 0x1.8c0106p-9f, -0x1.7f88e4p-11f, -0x1.08b35ep-11f, -0x1.0cee6p-15f
#else
#define ERFC_SERIES /* relative error 2^-53.2 */ \
    0x1.18932bf08e154p+0, -0x1.f3fe31ecb49bep-1, 0x1.8be202d26c7a3p-1, \
    -0x1.14eacb1ad03f2p-1, 0x1.52cac2370c3efp-2, -0x1.645fd8a4b687dp-3, \
    0x1.38dbd2ca0dfecp-4, -0x1.b00c052e08023p-6, 0x1.908f466841c53p-8, \
    -0x1.269b5100cc612p-12, -0x1.dd2800923a097p-12, 0x1.72cdbebdc0d39p-13, \
    -0x1.e864c35e2be87p-19, -0x1.3c7516ecdccf2p-16, 0x1.3b94b4fb25b2cp-18, \
    0x1.7fa6fcc02a23p-20, -0x1.cc1148b3c439ep-21, -0x1.6b76cc16e9bf7p-24, \
    0x1.1a8406530ad3dp-23, 0x1.414b5150a1e41p-27, -0x1.225af3bfabecfp-26, \
    -0x1.a88a396996e06p-29, 0x1.9870fa6b2baap-32
#endif

/* fit ERFC_EXCESS_SERIES = series(0.5, ERFC_SERIES_END, by_precision(10, 23), centre=ERFC_CENTRE,
 *     target=lambda a: erfc(a) * exp(a * a) * (1 + 2 * a) - 1,
 *     weight=lambda a: 1 / (erfc(a) * exp(a * a) * (1 + 2 * a))) */
#if REAL_BITS == 32
#define ERFC_EXCESS_SERIES /* relative error 2^-27.1 */ \
    0x1.1ba038p-2f, -0x1.7bf5e6p-4f, -0x1.5407cp-3f, 0x1.4ff904p-3f, -0x1.bc21bap-5f, \
    -0x1.065056p-7f, 0x1.1c3a2cp-7f, 0x1.296564p-10f, -0x1.5090dcp-10f, -0x1.a98958p-13f
#else
#define ERFC_EXCESS_SERIES /* relative error 2^-56.5 */ \
    0x1.dd2c8b74febf6p-3, -0x1.1df1ad154a28ep-3, 0x1.f7f5df66fdff1p-7, \
    0x1.16ecefcfa5333p-4, -0x1.9ddb23c3ed3a4p-4, 0x1.7fee004e138b2p-4, \
    -0x1.0fb06dfddf3bfp-4, 0x1.3079edf64abdep-5, -0x1.0962389aa9143p-6, \
    0x1.49c6729c481d2p-8, -0x1.8d4a85624fb99p-11, -0x1.a1df3a90c10cbp-13, \
    0x1.3bdeb7e6d4327p-13, -0x1.99560dfc2f2acp-16, -0x1.783a794b9341ap-17, \
    0x1.7f001d595ff0ap-18, 0x1.2761890c3eaf3p-22, -0x1.b87ae2878db38p-21, \
    0x1.a23c4a354c52ap-24, 0x1.bec91462ec58bp-24, -0x1.1ff73299f5413p-25, \
    -0x1.54d1437425e8bp-27, 0x1.bbd85336acd79p-28
#endif
/* clang-format on */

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

/* For a >= 1/2. scaled_erfc() would be several ULP off, so this is exp(-a²) (1 + P(t)) / (1 + 2a),
 * where P is small, and only the last sum rounds at the size of the result. */
ALWAYS_INLINE vreal erfc_tail(vreal a) {
    vreal excess = POLYNOMIAL((a - ERFC_CENTRE) / (a + ERFC_CENTRE), ERFC_EXCESS_SERIES);
    vpair above = ordered_sum(splat(1), excess), below = ordered_sum(a + a, splat(1));
    vreal inverse = 1 / below.hi, ratio = above.hi * inverse;
    vreal ratio_lo =
        fused(-ratio, below.lo, residual(above.hi, ratio, below.hi) + above.lo) * inverse;
    vpair exponent = exact_product(-a, a);
    exp_parts p = exp_reduce(exponent.hi);
    p.r_lo += exponent.lo;
    vreal rest = fused(ratio, exp_curve(p), fused(ratio_lo, p.r, ratio_lo));
    return scale_any(ratio + fused(ratio, p.r, rest), p.rounded);
}

/* Near zero it is 1 - erf(x), with the first difference exact. NaN takes that way. */
ALWAYS_INLINE vreal vector_erfc(vreal x) {
    vpair linear = ordered_sum(splat(1), -x);
    vreal result = linear.hi + fused(-x, POLYNOMIAL(x * x, ERF_SERIES), linear.lo);
    vmask beyond = magnitude(x) >= HALF;
    if (!any(beyond)) return result;
    vreal tail = erfc_tail(lesser_of(magnitude(x), splat(ERFC_SERIES_END)));
    return choose(beyond, choose(x < 0, 2 - tail, tail), result);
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
