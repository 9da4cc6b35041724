/* log and its relatives. With x = 2^k (1 + f), 1 + f between sqrt(1/2) and sqrt(2), and
 * s = f / (2 + f): log(1 + f) = 2 atanh(s) = f - s (f - s² P(s²)). */
#pragma once

#include "kernels/math/exponential.h"

/* clang-format off */
/* fit LOG_SERIES = series(0, (3 - sqrt(8))**2 * 1.001, by_precision(3, 7),
 *     target=lambda z: (2 * atanh(sqrt(z)) / sqrt(z) - 2) / z, weight=lambda z: z / 2) */
#if REAL_BITS == 32
#define LOG_SERIES /* relative error 2^-30.2 */ \
    0x1.55557ap-1f, 0x1.995eccp-2f, 0x1.31e23ep-2f
#else
#define LOG_SERIES /* relative error 2^-59.5 */ \
    0x1.5555555555593p-1, 0x1.999999997f9f8p-2, 0x1.249249422a464p-2, \
    0x1.c71c51d7ce852p-3, 0x1.746649afb4186p-3, 0x1.39a09585cd199p-3, \
    0x1.2f117fb8d8552p-3
#endif
/* clang-format on */

typedef struct {
    vreal k, f;
} log_parts;

ALWAYS_INLINE log_parts log_reduce_normal(vreal x) {
    vbits start = (vbits)splat(SQRT_HALF);
    vbits shifted = (vbits)x + ((vbits)splat(1) - start);
    /* The exponent becomes a number by being placed in the mantissa of a power of two. */
    vreal exponent = (vreal)(shifted >> MANTISSA | (vbits)splat(TWO_TO_MANTISSA));
    vreal mantissa = (vreal)((shifted & (((real_bits)1 << MANTISSA) - 1)) + start);
    return (log_parts){exponent - (TWO_TO_MANTISSA + EXPONENT_BIAS), mantissa - 1};
}

/* Zero, infinity, NaN and negative numbers put their result in k, from where it flows on. */
ALWAYS_INLINE log_parts log_reduce(vreal x) {
    if (!UNLIKELY(any(~((x >= SMALLEST_NORMAL) & (x < INF))))) return log_reduce_normal(x);
    vmask tiny = x < SMALLEST_NORMAL;
    log_parts p = log_reduce_normal(choose(tiny, x * TWO_TO_MANTISSA, x));
    vreal special = choose(x == 0, splat(-INF), choose(x < 0, splat((real)NAN), x));
    p.k = choose((x > 0) & (x < INF), p.k - only(tiny, splat(MANTISSA)), special);
    return p;
}

/* log(1 + f) - f */
ALWAYS_INLINE vreal log_curve(vreal f) {
    vreal s = f / (2 + f), square = s * s;
    return s * fused(square, POLYNOMIAL(square, LOG_SERIES), -f);
}

ALWAYS_INLINE vreal log_assemble(log_parts p, vreal correction) {
    vreal rest = fused(p.k, splat(LN2_LO), log_curve(p.f) + correction);
    return fused(p.k, splat(LN2_HI), p.f + rest);
}

ALWAYS_INLINE vreal vector_log(vreal x) { return log_assemble(log_reduce(x), splat(-(real)0)); }

/* log(2^doublings (hi + lo)), for lo much smaller than hi. */
ALWAYS_INLINE vreal log_of_pair(vpair x, vreal doublings) {
    log_parts p = log_reduce(x.hi);
    vreal correction = x.lo / x.hi;
    p.k += doublings;
    return log_assemble(p, only(magnitude(correction) < 1, correction));
}

/* k * per_doubling + log(1 + f) * factor, both constants given as hi + lo. */
ALWAYS_INLINE vreal log_in_base(vreal x, real per_doubling_hi, real per_doubling_lo, real factor_hi,
                                real factor_lo) {
    log_parts p = log_reduce(x);
    vpair natural = ordered_sum(p.f, log_curve(p.f));
    vpair scaled = exact_product(natural.hi, splat(factor_hi));
    vpair sum = ordered_sum(p.k * per_doubling_hi, scaled.hi);
    vreal rest =
        fused(natural.hi, splat(factor_lo), fused(natural.lo, splat(factor_hi), scaled.lo));
    vreal result = sum.hi + (fused(p.k, splat(per_doubling_lo), rest) + sum.lo);
    return choose(magnitude(p.k) < INF, result, p.k);
}

ALWAYS_INLINE vreal vector_log2(vreal x) { return log_in_base(x, 1, 0, LOG2_E_HI, LOG2_E_LO); }

ALWAYS_INLINE vreal vector_log10(vreal x) {
    return log_in_base(x, LOG10_2_HI, LOG10_2_LO, LOG10_E_HI, LOG10_E_LO);
}

/* 1 + hi + lo as a pair. The sum's error is exact up to 2^MANTISSA, and immaterial above. */
ALWAYS_INLINE vpair one_plus(vpair x) {
    vpair sum = ordered_sum(splat(1), x.hi);
    return (vpair){sum.hi, sum.lo + x.lo};
}

ALWAYS_INLINE vreal vector_log1p(vreal x) {
    vreal result = log_of_pair(ordered_sum(splat(1), x), splat(0));
    return flip_sign(magnitude(result), sign_of(x));
}

/* Above this, x² ± 1 is x² and the result is log(2x). */
#define HYPERBOLIC_LARGE BY_PRECISION(0x1p13f, 0x1p28)

ALWAYS_INLINE vreal log_or_log_of_double(vpair usual, vreal x) {
    vmask large = x > HYPERBOLIC_LARGE;
    vpair argument = {choose(large, x, usual.hi), only(~large, usual.lo)};
    return log_of_pair(argument, only(large, splat(1)));
}

/* log1p(a + a² / (1 + sqrt(1 + a²))) */
ALWAYS_INLINE vreal vector_asinh(vreal x) {
    vreal a = magnitude(x), square = a * a;
    vpair argument = one_plus(ordered_sum(a, square / (1 + root(1 + square))));
    return flip_sign(log_or_log_of_double(argument, a), sign_of(x));
}

/* log(x + sqrt(t² + 2t)) with t = x - 1, which is exact where it matters. */
ALWAYS_INLINE vreal vector_acosh(vreal x) {
    vreal t = x - 1;
    vreal radicand = choose(x < 1, splat((real)NAN), fused(t, t, t + t));
    return log_or_log_of_double(ordered_sum(x, root(radicand)), x);
}

/* log1p(2a / (1 - a)) / 2. Below 1/2 the quotient is 2a + 2a² / (1 - a), led by an exact term. */
ALWAYS_INLINE vreal vector_atanh(vreal x) {
    vreal a = magnitude(x), twice = a + a;
    vmask small = a < HALF;
    vreal quotient = choose(small, twice * a, twice) / (1 - a);
    vpair sum = ordered_sum(choose(small, twice, quotient), only(small, quotient));
    return flip_sign(HALF * log_of_pair(one_plus(sum), splat(0)), sign_of(x));
}

ALWAYS_INLINE vreal vector_logaddexp(vreal a, vreal b) {
    vreal gap = only(a != b, magnitude(a - b)); /* equal infinities are no distance apart */
    return greater_of(a, b) + vector_log1p(vector_exp(-gap));
}
