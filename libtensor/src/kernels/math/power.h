/* pow and hypot. pow is exp(y log x), and the exponent magnifies the logarithm's error up to 700
 * times, so that is kept as a pair: 2s + 2s³/3 in double length, then s⁵ P(s²). */
#pragma once

#include "kernels/math/logarithm.h"

/* clang-format off */
/* fit POW_SERIES = series(0, (3 - sqrt(8))**2 * 1.001, by_precision(3, 7),
 *     target=lambda z: (2 * atanh(sqrt(z)) / sqrt(z) - 2 - 2 * z / 3) / z**2,
 *     weight=lambda z: z**2 / 2) */
#if REAL_BITS == 32
#define POW_SERIES /* relative error 2^-36.8 */ \
    0x1.999ap-2f, 0x1.24527ap-2f, 0x1.dfa30ap-3f
#else
#define POW_SERIES /* relative error 2^-66.3 */ \
    0x1.9999999999b33p-2, 0x1.2492492457781p-2, 0x1.c71c722def1d2p-3, \
    0x1.745ce9b2abe0dp-3, 0x1.3b1ef52203765p-3, 0x1.0f7f0ebf1d15cp-3, \
    0x1.0e4ada466745fp-3
#endif
/* clang-format on */

ALWAYS_INLINE vpair log_as_pair(log_parts p) {
    vpair divisor = ordered_sum(splat(2), p.f);
    vreal inverse = 1 / divisor.hi, s = p.f * inverse;
    vreal s_lo = fused(-s, divisor.lo, residual(p.f, s, divisor.hi)) * inverse;
    vpair square = exact_product(s, s), cube = exact_product(square.hi, s);
    vpair cubic = exact_product(cube.hi, splat(TWO_THIRDS_HI));
    vreal z = square.hi;
    vreal rest = fused(fused(square.lo, s, cube.lo), splat(TWO_THIRDS_HI), cubic.lo);
    rest = fused(s_lo + s_lo, fused(z, z, 1 + z), fused(p.k, splat(LN2_LO), rest));
    vpair linear = ordered_sum(p.k * LN2_HI, s + s), sum = ordered_sum(linear.hi, cubic.hi);
    vreal higher = fused(z, POLYNOMIAL(z, POW_SERIES), splat(TWO_THIRDS_LO));
    return ordered_sum(sum.hi, fused(cube.hi, higher, rest + (linear.lo + sum.lo)));
}

ALWAYS_INLINE vmask is_whole(vreal a) {
    return (a >= TWO_TO_MANTISSA) | ((a + TWO_TO_MANTISSA) - TWO_TO_MANTISSA == a);
}

/* C99's cases, given |x|^y wherever x is finite and not zero, and y is finite. */
ALWAYS_INLINE vreal pow_special_cases(vreal result, vreal x, vreal y) {
    vreal base = magnitude(x), exponent = magnitude(y);
    vmask extreme = (base == 0) | (base == INF) | (exponent == INF);
    result = choose(extreme, only((base > 1) ^ (y < 0), splat(INF)), result);
    vmask whole = is_whole(exponent), odd = whole & ~is_whole(HALF * exponent);
    result = flip_sign(result, sign_of(x) & (vbits)odd);
    vmask undefined = (x != x) | (y != y) | ((x < 0) & (x > -INF) & ~whole);
    vmask one = (y == 0) | (x == 1) | ((x == -1) & (exponent == INF));
    return choose(one, splat(1), choose(undefined, splat((real)NAN), result));
}

ALWAYS_INLINE vreal vector_pow(vreal x, vreal y) {
    bool unusual = any(~((x >= SMALLEST_NORMAL) & (x < INF) & (magnitude(y) < INF)));
    vpair logarithm = log_as_pair(unusual ? log_reduce(magnitude(x)) : log_reduce_normal(x));
    vpair product = exact_product(y, logarithm.hi);
    vreal result = exp_of_pair((vpair){product.hi, fused(y, logarithm.lo, product.lo)});
    return unusual ? pow_special_cases(result, x, y) : result;
}

/* Operands far from 1 are scaled by a power of two first, so that their squares stay in range. */
ALWAYS_INLINE vreal vector_hypot(vreal x, vreal y) {
    const real far = BY_PRECISION(0x1p45f, 0x1p450), scale = BY_PRECISION(0x1p90f, 0x1p600);
    vreal a = magnitude(x), b = magnitude(y);
    /* Where nothing needs scaling. A NaN in either reaches the sum. */
    vreal larger = greater_of(a, b), lesser = lesser_of(b, a);
    vreal sum = fused(larger, larger, lesser * lesser);
    if (!any(~((sum < far * far) & ((sum > 2 / (far * far)) | (larger + lesser == 0)))))
        return root(sum);
    vmask swap = a < b;
    vreal big = choose(swap, b, a), small = choose(swap, a, b);
    vmask huge = big > far, tiny = big < 1 / far;
    vreal in = choose(huge, splat(1 / scale), choose(tiny, splat(scale), splat(1)));
    vreal out = choose(huge, splat(scale), choose(tiny, splat(1 / scale), splat(1)));
    big *= in;
    small *= in;
    return choose((a == INF) | (b == INF), splat(INF), root(fused(big, big, small * small)) * out);
}
