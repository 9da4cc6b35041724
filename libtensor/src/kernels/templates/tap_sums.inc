/* The register tile of a convolution. It finds its inputs by tables, so no patches are copied. */
#include "kernels/kernels.h"
#include "kernels/math/real.h"

enum {
    TILE_ROWS = 6,
    TILE_VECTORS = VECTOR_REGISTERS / 8,
    WIDE_VECTORS = 8, /* for a single row, which needs as many sums to keep busy */
};

ALWAYS_INLINE vreal fetch(const real *from, int vector, bool in_lanes) {
    return in_lanes ? load(from + vector * LANES) : splat(*from);
}

NEVER_INLINE static void store_edge(const tap_sums *s, const vreal *sums, size_t first, int rows,
                                    size_t column) {
    size_t count = s->length - column;
    for (int i = 0; i < rows; i++) {
        real *to = (real *)s->out + s->places[first + (size_t)i] + column;
        store_few(to, s->accumulate ? sums[i] + load_few(to, count, 0) : sums[i], count);
    }
}

/* rows, vectors and use are constants, so the sums never leave their registers. */
ALWAYS_INLINE void tile(const tap_sums *s, size_t first, size_t column, int rows, int vectors,
                        lane_use use) {
    bool x_in_lanes = use != W_IN_LANES, w_in_lanes = use != X_IN_LANES;
    size_t w_column = w_in_lanes ? column : 0;
    const real *x[TILE_ROWS], *w = (const real *)s->w + w_column;
    vreal sums[TILE_ROWS][WIDE_VECTORS];
    UNROLLED for (int i = 0; i < rows; i++) x[i] =
        (const real *)s->x + s->starts[first + (size_t)i] + (x_in_lanes ? column : 0);
    UNROLLED for (int j = 0; j < vectors; j++) {
        vreal bias = s->bias ? fetch((const real *)s->bias + w_column, j, w_in_lanes) : splat(0);
        UNROLLED for (int i = 0; i < rows; i++) sums[i][j] = bias;
    }
    ptrdiff_t w_step = s->w_step;
    const ptrdiff_t *offset = s->offsets, *end = offset + s->taps;
    do {
        vreal across[WIDE_VECTORS];
        UNROLLED for (int j = 0; j < vectors; j++) across[j] = fetch(w, j, w_in_lanes);
        UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int j = 0; j < vectors; j++)
            sums[i][j] = fused(fetch(x[i] + *offset, j, x_in_lanes), across[j], sums[i][j]);
        w += w_step;
    } while (++offset < end);

    real *out = (real *)s->out + column;
    const ptrdiff_t *places = s->places + first;
    bool accumulate = s->accumulate, is_ragged = column + (size_t)vectors * LANES > s->length;
    UNROLLED for (int j = 0; j < vectors; j++, out += LANES) {
        if (j == vectors - 1 && UNLIKELY(is_ragged)) {
            vreal edge[TILE_ROWS];
            UNROLLED for (int i = 0; i < rows; i++) edge[i] = sums[i][j];
            store_edge(s, edge, first, rows, column + (size_t)j * LANES);
        } else if (accumulate) {
            UNROLLED for (int i = 0; i < rows; i++)
                store(out + places[i], sums[i][j] + load(out + places[i]));
        } else {
            UNROLLED for (int i = 0; i < rows; i++) store(out + places[i], sums[i][j]);
        }
    }
}

ALWAYS_INLINE void strip(const tap_sums *s, size_t first, int rows, lane_use use) {
    size_t column = 0, length = s->length;
    if (rows == 1 && use == X_IN_LANES)
        for (; column + (WIDE_VECTORS - 1) * LANES < length; column += WIDE_VECTORS * LANES)
            tile(s, first, column, 1, WIDE_VECTORS, use);
    for (; column + (TILE_VECTORS - 1) * LANES < length; column += TILE_VECTORS * LANES)
        tile(s, first, column, rows, TILE_VECTORS, use);
    if (TILE_VECTORS > 2 && column + LANES < length) {
        tile(s, first, column, rows, 2, use);
        column += 2 * LANES;
    }
    if (column < length) tile(s, first, column, rows, 1, use);
}

/* Two strips of four rows beat one of six and one of two, which has too few sums. */
ALWAYS_INLINE void sum_taps(const tap_sums *s, lane_use use) {
    size_t done = 0, count = s->count;
    for (; count - done >= TILE_ROWS && count - done != 8; done += TILE_ROWS)
        strip(s, done, TILE_ROWS, use);
    for (; count - done >= 4; done += 4) strip(s, done, 4, use);
    for (; count - done >= 2; done += 2) strip(s, done, 2, use);
    if (done < count) strip(s, done, 1, use);
}

static void sum_w_in_lanes(const tap_sums *s) { sum_taps(s, W_IN_LANES); }
static void sum_x_in_lanes(const tap_sums *s) { sum_taps(s, X_IN_LANES); }
static void sum_both_in_lanes(const tap_sums *s) { sum_taps(s, BOTH_IN_LANES); }

static void install_tap_sums(convolution_kernels *k) {
    *k = (convolution_kernels){TILE_ROWS, TILE_VECTORS * LANES, LANES,
                               .sum_taps = {sum_w_in_lanes, sum_x_in_lanes, sum_both_in_lanes}};
}
