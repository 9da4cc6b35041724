/* Summing a row of reals in vectors, shared by the float and complex kernels. */
#pragma once

#include "kernels/math/real.h"

ALWAYS_INLINE vreal sum_of_four(const real *in) {
    return (load(in) + load(in + LANES)) + (load(in + 2 * LANES) + load(in + 3 * LANES));
}

/* Adds up the whole vectors lane by lane. Trees of eight are summed eight at a time, so no chain of
 * additions is long. */
ALWAYS_INLINE vreal sum_vectors(const real *in, size_t vectors) {
    vreal total = splat(-(real)0);
    while (vectors >= 8) {
        vreal part = splat(-(real)0);
        for (int tree = 0; tree < 8 && vectors >= 8; tree++, vectors -= 8, in += 8 * LANES)
            part += sum_of_four(in) + sum_of_four(in + 4 * LANES);
        total += part;
    }
    vreal rest = splat(-(real)0);
    for (; vectors > 0; vectors--, in += LANES) rest += load(in);
    return total + rest;
}

/* The sums of `parts` interleaved sequences: 1, or 2 for complex numbers. */
ALWAYS_INLINE void sum_interleaved(real *out, const real *in, size_t length, int parts) {
    typedef real piece __attribute__((vector_size(16)));
    piece pieces[VECTOR_BYTES / 16];
    vreal lanes = sum_vectors(in, length / LANES);
    memcpy(pieces, &lanes, sizeof lanes);
    UNROLLED for (int half = VECTOR_BYTES / 32; half > 0; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) pieces[i] += pieces[i + half];
    UNROLLED for (int half = 8 / sizeof(real); half >= parts; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) pieces[0][i] += pieces[0][i + half];
    UNROLLED for (int part = 0; part < parts; part++) {
        real rest = -(real)0;
        for (size_t i = length - length % LANES + (size_t)part; i < length; i += (size_t)parts)
            rest += in[i];
        out[part] = pieces[0][part] + rest;
    }
}
