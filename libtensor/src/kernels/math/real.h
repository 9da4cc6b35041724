/* The vocabulary of the math functions, in the precision that REAL_BITS names. They are written
 * once for both precisions and every instruction set. A lane's result never depends on the other
 * lanes: a branch on any() only skips work that would change nothing. */
#pragma once

#include <float.h>
#include <math.h>

#include "kernels/math/constants.h"
#include "kernels/simd/intrinsics.h"

#if REAL_BITS == 32
typedef float real;
typedef uint32_t real_bits;
#define PRECISION f32
#define LIBM(function) function##f
#define BY_PRECISION(single, double_) (single)
#else
typedef double real;
typedef uint64_t real_bits;
#define PRECISION f64
#define LIBM(function) function
#define BY_PRECISION(single, double_) (double_)
#endif

typedef VECTOR_OF(real) vreal;
typedef VECTOR_OF(real_bits) vbits;
typedef __typeof__((vreal){0} < (vreal){0}) vmask;

enum {
    LANES = VECTOR_BYTES / sizeof(real),
    MANTISSA = BY_PRECISION(23, 52),
    EXPONENT_BIAS = BY_PRECISION(127, 1023),
};

#define SIGN_BIT ((real_bits)1 << (REAL_BITS - 1))
#define TWO_TO_MANTISSA ((real)((real_bits)1 << MANTISSA))
#define SMALLEST_NORMAL BY_PRECISION(FLT_MIN, DBL_MIN)
#define INF ((real)INFINITY)
#define HALF ((real)0.5)

/* Adding this rounds a small number to an integer, which is left in the sum's low bits. */
#define ROUNDER ((real)1.5 * TWO_TO_MANTISSA)

/* The unevaluated sum hi + lo. */
typedef struct {
    vreal hi, lo;
} vpair;

ALWAYS_INLINE vreal splat(real value) { return value - (vreal){0}; }
ALWAYS_INLINE vreal load(const real *from) { return (vreal)load_bytes(from); }
ALWAYS_INLINE void store(real *to, vreal v) { store_bytes(to, (vbytes)v); }

/* For fewer elements than a vector holds. */
ALWAYS_INLINE vreal load_few(const real *from, size_t count, real padding) {
    return (vreal)load_first(from, count * sizeof(real), (vbytes)splat(padding));
}
ALWAYS_INLINE void store_few(real *to, vreal v, size_t count) {
    store_first(to, (vbytes)v, count * sizeof(real));
}

ALWAYS_INLINE vreal fused(vreal a, vreal b, vreal c) { return JOIN(fma, PRECISION)(a, b, c); }
ALWAYS_INLINE vreal root(vreal a) { return JOIN(sqrt, PRECISION)(a); }
ALWAYS_INLINE vreal greater_of(vreal a, vreal b) { return JOIN(max, PRECISION)(a, b); }
ALWAYS_INLINE vreal lesser_of(vreal a, vreal b) { return JOIN(min, PRECISION)(a, b); }
ALWAYS_INLINE bool any(vmask mask) { return any_lane((vbytes)mask); }
ALWAYS_INLINE vmask either_nan(vreal a, vreal b) { return (vmask)JOIN(unordered, PRECISION)(a, b); }
ALWAYS_INLINE vreal choose(vmask mask, vreal a, vreal b) {
    return JOIN(blend, PRECISION)((vbytes)mask, a, b);
}

/* a where the mask holds, otherwise +0. */
ALWAYS_INLINE vreal only(vmask mask, vreal a) { return (vreal)((vbits)mask & (vbits)a); }

ALWAYS_INLINE vreal magnitude(vreal a) { return (vreal)((vbits)a & ~SIGN_BIT); }
ALWAYS_INLINE vbits sign_of(vreal a) { return (vbits)a & SIGN_BIT; }
ALWAYS_INLINE vreal flip_sign(vreal a, vbits sign) { return (vreal)((vbits)a ^ sign); }

ALWAYS_INLINE vpair flip_pair(vpair a, vbits sign) {
    return (vpair){flip_sign(a.hi, sign), flip_sign(a.lo, sign)};
}

/* These four keep NaN. */
ALWAYS_INLINE vreal vector_maximum(vreal a, vreal b) { return choose(a != a, a, greater_of(a, b)); }
ALWAYS_INLINE vreal vector_minimum(vreal a, vreal b) { return choose(a != a, a, lesser_of(a, b)); }
ALWAYS_INLINE vreal at_most(vreal a, real limit) { return choose(a > limit, splat(limit), a); }
ALWAYS_INLINE vreal at_least(vreal a, real limit) { return choose(a < limit, splat(limit), a); }

/* The exact sum, if |a| >= |b|. */
ALWAYS_INLINE vpair ordered_sum(vreal a, vreal b) {
    vreal sum = a + b;
    return (vpair){sum, b - (sum - a)};
}

/* The exact product. Without FMA, the factors are cut into halves whose products are exact. */
ALWAYS_INLINE vpair exact_product(vreal a, vreal b) {
    vreal product = a * b;
    if (HAS_FMA) return (vpair){product, fused(a, b, -product)};
    real_bits upper = ~(real_bits)0 << (MANTISSA / 2 + 1);
    vreal a_hi = (vreal)((vbits)a & upper), a_lo = a - a_hi;
    vreal b_hi = (vreal)((vbits)b & upper), b_lo = b - b_hi;
    return (vpair){product, (((a_hi * b_hi - product) + a_hi * b_lo) + a_lo * b_hi) + a_lo * b_lo};
}

/* x - a * b, accurate when the two nearly cancel. */
ALWAYS_INLINE vreal residual(vreal x, vreal a, vreal b) {
    if (HAS_FMA) return fused(-a, b, x);
    vpair product = exact_product(a, b);
    return (x - product.hi) - product.lo;
}

/* c[0] + c[1] x + ... A long one runs as two chains in x², to halve the wait for each result. */
ALWAYS_INLINE vreal polynomial(vreal x, const real *c, int count) {
    vreal sum = splat(c[count - 1]);
    if (count < 7) {
        UNROLLED for (int i = count - 2; i >= 0; i--) sum = fused(sum, x, splat(c[i]));
        return sum;
    }
    vreal square = x * x, other = splat(c[count - 2]);
    UNROLLED for (int i = count - 3; i >= 1; i -= 2) sum = fused(sum, square, splat(c[i]));
    UNROLLED for (int i = count - 4; i >= 1; i -= 2) other = fused(other, square, splat(c[i]));
    sum = count % 2 ? fused(sum, x, other) : fused(other, x, sum);
    return fused(sum, x, splat(c[0]));
}

#define POLYNOMIAL(x, ...)                                                                         \
    polynomial(x, (const real[]){__VA_ARGS__}, COUNT_OF(((const real[]){__VA_ARGS__})))
