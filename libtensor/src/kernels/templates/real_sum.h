/* Summing a row of reals in vectors, shared by the float and complex kernels. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/math/real.h"

ALWAYS_INLINE vreal sum_of_four(const real *in) {
    return (load(in) + load(in + LANES)) + (load(in + 2 * LANES) + load(in + 3 * LANES));
}

/* Adds up the whole vectors of each of `rows` rows, lane by lane. Trees of eight are summed eight
 * at a time, so no chain of additions is long. */
ALWAYS_INLINE void sum_vectors(vreal *totals, const real *in, size_t vectors, int rows,
                               size_t gap) {
    const vreal zero = splat(-(real)0);
    vreal parts[FOLD_STREAMS];
#define EACH_ROW UNROLLED for (int row = 0; row < rows; row++)
    EACH_ROW totals[row] = zero;
    while (vectors >= 8) {
        EACH_ROW parts[row] = zero;
        for (int tree = 0; tree < 8 && vectors >= 8; tree++, vectors -= 8, in += 8 * LANES)
            EACH_ROW parts[row] +=
                sum_of_four(in + row * gap) + sum_of_four(in + row * gap + 4 * LANES);
        EACH_ROW totals[row] += parts[row];
    }
    EACH_ROW parts[row] = zero;
    for (; vectors > 0; vectors--, in += LANES) EACH_ROW parts[row] += load(in + row * gap);
    EACH_ROW totals[row] += parts[row];
#undef EACH_ROW
}

/* Finishes the sums of a row's `parts` interleaved sequences: 1, or 2 for complex numbers. */
ALWAYS_INLINE void sum_lanes(real *out, vreal lanes, const real *in, size_t length, int parts) {
    typedef real piece __attribute__((vector_size(16)));
    piece pieces[VECTOR_BYTES / 16];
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

ALWAYS_INLINE void sum_interleaved(real *out, const real *in, size_t length, int parts) {
    vreal lanes;
    sum_vectors(&lanes, in, length / LANES, 1, 0);
    sum_lanes(out, lanes, in, length, parts);
}
