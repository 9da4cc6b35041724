/* Vectors of real or complex numbers, as PARTS is 1 or 2, so that a factorisation is written once
 * for both. The compiler drops the imaginary parts of real ones. */
#pragma once

#include "kernels/linalg.h"
#include "kernels/math/real.h"

enum { IS_COMPLEX = PARTS == 2 };

typedef struct {
    vreal re, im;
} numbers;

/* One number in memory, and the same one of each of the matrices in lanes. */
typedef struct {
    real parts[PARTS];
} number;

typedef struct {
    vreal parts[PARTS];
} lane_number;

ALWAYS_INLINE numbers from_real(vreal re) { return (numbers){re, splat(0)}; }

ALWAYS_INLINE numbers get(const lane_number *from) {
    return (numbers){from->parts[0], IS_COMPLEX ? from->parts[PARTS - 1] : splat(0)};
}

ALWAYS_INLINE void set(lane_number *to, numbers x) {
    to->parts[0] = x.re;
    if (IS_COMPLEX) to->parts[PARTS - 1] = x.im;
}

/* One number to every lane, and back from the first. */
ALWAYS_INLINE numbers spread(const number *from) {
    return (numbers){splat(from->parts[0]), splat(IS_COMPLEX ? from->parts[PARTS - 1] : 0)};
}

ALWAYS_INLINE void put(number *to, numbers x) {
    to->parts[0] = x.re[0];
    if (IS_COMPLEX) to->parts[PARTS - 1] = x.im[0];
}

ALWAYS_INLINE numbers zipped(numbers x) {
    return (numbers){(vreal)zip_low((vbytes)x.re, (vbytes)x.im, sizeof(real)),
                     (vreal)zip_high((vbytes)x.re, (vbytes)x.im, sizeof(real))};
}

ALWAYS_INLINE vreal load_up_to(const real *from, int64_t count) {
    return count >= LANES ? load(from) : count > 0 ? load_few(from, (size_t)count, 0) : splat(0);
}

ALWAYS_INLINE void store_up_to(real *to, vreal v, int64_t count) {
    if (count >= LANES)
        store(to, v);
    else if (count > 0)
        store_few(to, v, (size_t)count);
}

/* Up to LANES neighbours. Complex ones come in another order, which deposit() undoes. */
ALWAYS_INLINE numbers fetch(const number *from, int64_t count) {
    const real *parts = (const real *)from;
    numbers x = from_real(load_up_to(parts, count * PARTS));
    if (!IS_COMPLEX) return x;
    x.im = load_up_to(parts + LANES, count * PARTS - LANES);
    return sizeof(real) == 4 ? zipped(zipped(x)) : zipped(x);
}

ALWAYS_INLINE void deposit(number *to, numbers x, int64_t count) {
    if (IS_COMPLEX) x = zipped(x);
    store_up_to((real *)to, x.re, count * PARTS);
    if (IS_COMPLEX) store_up_to((real *)to + LANES, x.im, count * PARTS - LANES);
}

ALWAYS_INLINE numbers pick(vmask mask, numbers a, numbers b) {
    return (numbers){choose(mask, a.re, b.re), choose(mask, a.im, b.im)};
}

ALWAYS_INLINE numbers conjugate(numbers x) { return (numbers){x.re, -x.im}; }
ALWAYS_INLINE numbers negated(numbers x) { return (numbers){-x.re, -x.im}; }
ALWAYS_INLINE numbers scaled(numbers x, vreal by) { return (numbers){x.re * by, x.im * by}; }
ALWAYS_INLINE numbers shrunk(numbers x, vreal by) { return (numbers){x.re / by, x.im / by}; }
ALWAYS_INLINE numbers minus(numbers a, numbers b) { return (numbers){a.re - b.re, a.im - b.im}; }

ALWAYS_INLINE numbers product(numbers a, numbers b) {
    if (!IS_COMPLEX) return from_real(a.re * b.re);
    return (numbers){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* c - a * b */
ALWAYS_INLINE numbers less_product(numbers c, numbers a, numbers b) {
    if (!IS_COMPLEX) return from_real(fused(-a.re, b.re, c.re));
    return (numbers){fused(a.im, b.im, fused(-a.re, b.re, c.re)),
                     fused(-a.im, b.re, fused(-a.re, b.im, c.im))};
}

/* sum + |x|^2 */
ALWAYS_INLINE vreal plus_square(vreal sum, numbers x) {
    return fused(x.re, x.re, IS_COMPLEX ? fused(x.im, x.im, sum) : sum);
}

/* What pivots are chosen by, as in LAPACK. */
ALWAYS_INLINE vreal size_of(numbers x) {
    return IS_COMPLEX ? magnitude(x.re) + magnitude(x.im) : magnitude(x.re);
}

/* Smith's division, which squares nothing: x / d is x * turn / length. */
typedef struct {
    numbers turn;
    vreal length;
} divisor;

ALWAYS_INLINE divisor divisor_of(numbers d) {
    if (!IS_COMPLEX) return (divisor){d, d.re};
    numbers unit = shrunk(d, greater_of(magnitude(d.re), magnitude(d.im)));
    return (divisor){conjugate(unit), d.re * unit.re + d.im * unit.im};
}

ALWAYS_INLINE numbers quotient(numbers x, divisor d) {
    return shrunk(IS_COMPLEX ? product(x, d.turn) : x, d.length);
}

/* The power of two that brings a size near 1. Scaling by it is exact. */
ALWAYS_INLINE vreal normaliser(vreal size) {
    vreal normal = at_most(at_least(size, SMALLEST_NORMAL), 1 / SMALLEST_NORMAL);
    return 1 / (vreal)((vbits)normal & (vbits)splat(INF));
}

/* With v = (1, scale * tail), the adjoint of I - tau v v^H takes (head, tail) to (beta, 0). The
 * signs are LAPACK's. */
typedef struct {
    numbers tau, scale;
    vreal beta;
} reflector;

ALWAYS_INLINE reflector reflector_of(numbers head, vreal tail_squares, vmask has_tail) {
    vmask reflects = has_tail | (head.im != 0);
    vreal beta = flip_sign(root(plus_square(tail_squares, head)), sign_of(-head.re));
    numbers gap = minus(head, from_real(beta)), zero = from_real(splat(0));
    return (reflector){pick(reflects, shrunk(gap, -beta), zero),
                       pick(reflects, quotient(from_real(splat(1)), divisor_of(gap)), zero),
                       choose(reflects, beta, head.re)};
}
