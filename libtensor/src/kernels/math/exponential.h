/* exp and its relatives. With x = n ln 2 + r and |r| <= ln 2 / 2,
 * exp(x) = 2^n (1 + r + r² P(r)). LN2_HI is short, so that n LN2_HI is exact. */
#pragma once

#include "kernels/math/real.h"

/* clang-format off */
/* fit EXP_SERIES = series(-ln2 / 2 * 1.002, ln2 / 2 * 1.002, by_precision(5, 10),
 *     target=lambda r: (expm1(r) - r) / r**2, weight=lambda r: r**2 / exp(r)) */
#if REAL_BITS == 32
#define EXP_SERIES /* relative error 2^-27.8 */ \
    0x1.fffffcp-2f, 0x1.55549p-3f, 0x1.5558f8p-5f, 0x1.123b02p-7f, 0x1.6a2256p-10f
#else
#define EXP_SERIES /* relative error 2^-57.9 */ \
    0x1.000000000000ap-1, 0x1.55555555554f8p-3, 0x1.55555555505c9p-5, \
    0x1.1111111127e5cp-7, 0x1.6c16c184cac55p-10, 0x1.a01a012b1bae7p-13, \
    0x1.a01998435fde2p-16, 0x1.71df2004f0e7p-19, 0x1.28af29e75667fp-22, \
    0x1.ad8d7c544b0f7p-26
#endif

/* fit SINH_SERIES = odd(sinh, SINH_SERIES_END, by_precision(4, 7)) */
#if REAL_BITS == 32
#define SINH_SERIES /* relative error 2^-30.9 */ \
    0x1.555554p-3f, 0x1.11119ap-7f, 0x1.9fd6b2p-13f, 0x1.7ec736p-19f
#else
#define SINH_SERIES /* relative error 2^-58.2 */ \
    0x1.555555555555bp-3, 0x1.1111111110b21p-7, 0x1.a01a01a09fcdap-13, \
    0x1.71de39fc797bcp-19, 0x1.ae64958ad7001p-26, 0x1.610be4b7c48cfp-33, \
    0x1.b8521694678f7p-41
#endif

/* fit TANH_SERIES = odd(tanh, TANH_SERIES_END, by_precision(5, 11)) */
#if REAL_BITS == 32
#define TANH_SERIES /* relative error 2^-27.7 */ \
    -0x1.555532p-2f, 0x1.1106f6p-3f, -0x1.b835a4p-5f, 0x1.51f8cep-6f, -0x1.750ce2p-8f
#else
#define TANH_SERIES /* relative error 2^-56.4 */ \
    -0x1.55555555554ffp-2, 0x1.111111110ac94p-3, -0x1.ba1ba1b503ff9p-5, \
    0x1.664f477a7fa86p-6, -0x1.226e1623d49a1p-7, 0x1.d6cf27272c017p-9, \
    -0x1.7d689ae561c39p-10, 0x1.3365e1ea5128p-11, -0x1.df541114bf992p-13, \
    0x1.438e309b7424dp-14, -0x1.0da1d697d7739p-16
#endif
/* clang-format on */

/* Below this magnitude the result is a normal number; beyond the second it is 0 or infinity. */
#define EXP_NORMAL BY_PRECISION(87.0f, 708.0)
#define EXP_SATURATED BY_PRECISION(110.0f, 760.0)

typedef struct {
    vreal rounded; /* n + ROUNDER */
    vreal r, r_lo; /* r is exact; r_lo is what the rest of ln 2 takes from it */
} exp_parts;

ALWAYS_INLINE exp_parts exp_reduce(vreal x) {
    vreal rounded = fused(x, splat(LOG2_E_HI), splat(ROUNDER)), n = rounded - ROUNDER;
    return (exp_parts){rounded, fused(n, splat(-LN2_HI), x), n * -LN2_LO};
}

/* exp(r) - 1 */
ALWAYS_INLINE vreal exp_excess(vreal r) { return fused(r * r, POLYNOMIAL(r, EXP_SERIES), r); }

/* exp(r + r_lo) - 1 - r, for those who cannot afford to round r + r_lo. */
ALWAYS_INLINE vreal exp_curve(exp_parts p) {
    vreal r = p.r + p.r_lo;
    return fused(r * r, POLYNOMIAL(r, EXP_SERIES), p.r_lo);
}

/* value 2^n, for a normal result. */
ALWAYS_INLINE vreal scale_normal(vreal value, vreal rounded) {
    return (vreal)((vbits)value + ((vbits)rounded << MANTISSA));
}

/* The same in two steps, which overflow and underflow as they should. */
ALWAYS_INLINE vreal scale_any(vreal value, vreal rounded) {
    vreal first = fused(rounded - ROUNDER, splat(HALF), splat(ROUNDER));
    vreal second = (rounded - first) + ROUNDER;
    return value * scale_normal(splat(1), first) * scale_normal(splat(1), second);
}

ALWAYS_INLINE vreal exp_clamp(vreal x) {
    return at_most(at_least(x, -EXP_SATURATED), EXP_SATURATED);
}

ALWAYS_INLINE vreal vector_exp(vreal x) {
    bool unusual = any(~(magnitude(x) < EXP_NORMAL));
    if (UNLIKELY(unusual)) x = exp_clamp(x);
    vreal rounded = fused(x, splat(LOG2_E_HI), splat(ROUNDER)), n = rounded - ROUNDER;
    vreal value = 1 + exp_excess(fused(n, splat(-LN2_LO), fused(n, splat(-LN2_HI), x)));
    return UNLIKELY(unusual) ? scale_any(value, rounded) : scale_normal(value, rounded);
}

/* exp(hi + lo), rounded almost correctly, so that exact powers come out exact. */
ALWAYS_INLINE vreal exp_of_pair(vpair x) {
    vmask unusual = ~(magnitude(x.hi) < EXP_NORMAL);
    if (UNLIKELY(any(unusual)))
        x = (vpair){exp_clamp(x.hi), only(magnitude(x.hi) < EXP_SATURATED, x.lo)};
    exp_parts p = exp_reduce(x.hi);
    p.r_lo += x.lo;
    vpair linear = ordered_sum(splat(1), p.r);
    vreal value = linear.hi + (linear.lo + exp_curve(p));
    return UNLIKELY(any(unusual)) ? scale_any(value, p.rounded) : scale_normal(value, p.rounded);
}

ALWAYS_INLINE vreal vector_exp2(vreal x) {
    bool unusual = any(~(magnitude(x) < (real)(EXPONENT_BIAS - 2)));
    if (UNLIKELY(unusual)) x = at_most(at_least(x, -3 * EXP_SATURATED / 2), 3 * EXP_SATURATED / 2);
    vreal rounded = x + ROUNDER;
    vreal value = 1 + exp_excess((x - (rounded - ROUNDER)) * (LN2_HI + LN2_LO));
    return UNLIKELY(unusual) ? scale_any(value, rounded) : scale_normal(value, rounded);
}

/* (2^n - 1 + 2^n r) is exact where it cancels, and the curve is added last. */
ALWAYS_INLINE vreal vector_expm1(vreal x) {
    exp_parts p = exp_reduce(at_least(x, -EXP_NORMAL));
    vreal power = scale_normal(splat(1), p.rounded);
    vreal result = fused(power, exp_curve(p), fused(power, p.r, power - 1));
    vmask large = x > EXP_NORMAL;
    if (UNLIKELY(any(large))) result = choose(large, vector_exp(x), result);
    return flip_sign(magnitude(result), sign_of(x));
}

/* exp(a) / 2 + sign exp(-a) / 2 for a >= 0. The halving is in the exponent, so it cannot overflow
 * early. */
ALWAYS_INLINE vreal half_exp_and_mirror(vreal a, real sign) {
    exp_parts p = exp_reduce(at_most(a, EXP_SATURATED));
    vreal curve = exp_curve(p), power = scale_normal(splat(HALF), p.rounded);
    vreal value = 1 + (p.r + curve);
    vreal result = fused(power, p.r + curve, power + sign / 4 / (power * value));
    vmask large = a > EXP_NORMAL;
    if (UNLIKELY(any(large))) result = choose(large, scale_any(value, p.rounded - 1), result);
    return result;
}

ALWAYS_INLINE vreal vector_cosh(vreal x) { return half_exp_and_mirror(magnitude(x), 1); }

ALWAYS_INLINE vreal vector_sinh(vreal x) {
    vreal a = magnitude(x), square = a * a;
    vreal near_zero = fused(a * square, POLYNOMIAL(square, SINH_SERIES), a);
    return flip_sign(choose(a < SINH_SERIES_END, near_zero, half_exp_and_mirror(a, -1)),
                     sign_of(x));
}

/* An odd series near zero, and 1 - 2 / (exp(2a) + 1) beyond it. NaN takes the series. */
ALWAYS_INLINE vreal vector_tanh(vreal x) {
    vreal a = magnitude(x), square = a * a;
    vreal near_zero = fused(a * square, POLYNOMIAL(square, TANH_SERIES), a);
    exp_parts p = exp_reduce(lesser_of(a + a, splat(EXP_NORMAL / 2)));
    vreal power = scale_normal(splat(1), p.rounded);
    vreal beyond = 1 - 2 / fused(power, exp_excess(p.r + p.r_lo), power + 1);
    return flip_sign(choose(a >= TANH_SERIES_END, beyond, near_zero), sign_of(x));
}

/* With e = exp(-|x|) it is 1 / (1 + e) or e / (1 + e), and neither overflows. */
ALWAYS_INLINE vreal vector_sigmoid(vreal x) {
    vreal e = vector_exp(-magnitude(x));
    return choose(x < 0, e, splat(1)) / (1 + e);
}
