/* Summing a row of reals in vectors, shared by the float and complex kernels. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/math/real.h"

/* Complex numbers keep their parts interleaved. The compiler's own loops would pull them apart. */
ALWAYS_INLINE vreal negate_part(vreal v, int part) {
    vbits signs;
    UNROLLED for (int lane = 0; lane < LANES; lane++) signs[lane] = lane % 2 == part ? SIGN_BIT : 0;
    return (vreal)((vbits)v ^ signs);
}

ALWAYS_INLINE vreal complex_product(vreal x, vreal y) {
    vreal swapped = {0}, re = {0}, im = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        swapped[lane] = x[lane ^ 1];
        re[lane] = y[lane & ~1];
        im[lane] = y[lane | 1];
    }
    return x * re + negate_part(swapped * im, 0);
}

typedef enum { ELEMENTS, PRODUCTS, COMPLEX_PRODUCTS, CONJUGATE_PRODUCTS } term_kind;

/* What is summed: a's reals, or their products with b's. */
typedef struct {
    term_kind kind;
    const real *a, *b;
} summands;

ALWAYS_INLINE vreal load_terms(summands t, size_t at) {
    vreal a = load(t.a + at);
    if (t.kind == ELEMENTS) return a;
    if (t.kind == PRODUCTS) return a * load(t.b + at);
    return complex_product(t.kind == CONJUGATE_PRODUCTS ? negate_part(a, 1) : a, load(t.b + at));
}

ALWAYS_INLINE vreal sum_of_four(summands t, size_t at) {
    return (load_terms(t, at) + load_terms(t, at + LANES)) +
           (load_terms(t, at + 2 * LANES) + load_terms(t, at + 3 * LANES));
}

/* Adds up the whole vectors of each of `rows` rows, lane by lane. Trees of eight are summed eight
 * at a time, so no chain of additions is long. */
ALWAYS_INLINE void sum_vectors(vreal *totals, summands t, size_t vectors, int rows, size_t gap) {
    const vreal zero = splat(0);
    vreal parts[REDUCE_STREAMS];
    size_t at = 0;
#define EACH_ROW UNROLLED for (int row = 0; row < rows; row++)
    EACH_ROW totals[row] = zero;
    while (vectors >= 8) {
        EACH_ROW parts[row] = zero;
        for (int tree = 0; tree < 8 && vectors >= 8; tree++, vectors -= 8, at += 8 * LANES)
            EACH_ROW parts[row] +=
                sum_of_four(t, at + row * gap) + sum_of_four(t, at + row * gap + 4 * LANES);
        EACH_ROW totals[row] += parts[row];
    }
    EACH_ROW parts[row] = zero;
    for (; vectors > 0; vectors--, at += LANES)
        EACH_ROW parts[row] += load_terms(t, at + row * gap);
    EACH_ROW totals[row] += parts[row];
#undef EACH_ROW
}

/* Finishes the sums of a row's `parts` interleaved sequences: 1, or 2 for complex numbers. */
ALWAYS_INLINE void sum_lanes(real *out, vreal lanes, const real *in, size_t length, int parts) {
    typedef real piece __attribute__((vector_size(16)));
    size_t whole = length - length % LANES;
    if (HAS_MASKS && whole < length) lanes += load_few(in + whole, length - whole, 0);
    piece pieces[VECTOR_BYTES / 16];
    memcpy(pieces, &lanes, sizeof lanes);
    UNROLLED for (int half = VECTOR_BYTES / 32; half > 0; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) pieces[i] += pieces[i + half];
    UNROLLED for (int half = 8 / sizeof(real); half >= parts; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) pieces[0][i] += pieces[0][i + half];
    UNROLLED for (int part = 0; part < parts; part++) {
        real rest = 0;
        for (size_t i = whole + (size_t)part; !HAS_MASKS && i < length; i += (size_t)parts)
            rest += in[i];
        out[part] = pieces[0][part] + rest;
    }
}

ALWAYS_INLINE void sum_interleaved(real *out, const real *in, size_t length, int parts) {
    vreal lanes;
    sum_vectors(&lanes, (summands){ELEMENTS, in}, length / LANES, 1, 0);
    sum_lanes(out, lanes, in, length, parts);
}

/* For `count` rows of `length` reals each, a vector at least. */
ALWAYS_INLINE void sum_product_rows(real *out, summands t, size_t count, size_t length) {
    int parts = t.kind == PRODUCTS ? 1 : 2;
    size_t ragged = length % LANES;
    for (; count > 0; count--, out += parts, t.a += length, t.b += length) {
        vreal lanes;
        real last[LANES];
        sum_vectors(&lanes, t, length / LANES, 1, 0);
        store(last, load_terms(t, length - LANES));
        sum_lanes(out, lanes, last + LANES - ragged, ragged, parts);
    }
}
