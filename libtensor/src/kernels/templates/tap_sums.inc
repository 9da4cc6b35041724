/* The register tile of a convolution. It finds its inputs by tables, so no patches are copied. */
#include "kernels/templates/finishing.inc"

enum {
    TILE_ROWS = 6,
    TILE_VECTORS = VECTOR_REGISTERS / 8,
    TAPS_OF_TURN = 8,
    WIDE_VECTORS = 8, /* for a single row, which needs as many sums to keep busy */
};

typedef struct {
    uintptr_t next, end, step;
} prefetcher;

/* It will be through after that many turns. */
ALWAYS_INLINE prefetcher prefetcher_of(lookahead ahead, int64_t turns) {
    if (ahead.bytes == 0) return (prefetcher){0};
    return (prefetcher){ahead.address, ahead.address + ahead.bytes,
                        (uintptr_t)ceil_div((int64_t)ahead.bytes, turns * CACHE_LINE) * CACHE_LINE};
}

/* Into the level 2 cache. */
ALWAYS_INLINE void prefetch_some(prefetcher *p) {
    uintptr_t next = p->next, stop = next + p->step;
    if (next >= p->end) return;
    do __builtin_prefetch((const void *)next, 0, 2);
    while ((next += CACHE_LINE) != stop);
    p->next = next;
}

typedef struct {
    const finishing *finish;
    limits limits;
    prefetcher weights, inputs;
    ptrdiff_t turn; /* the taps between two turns of those */
} tile_state;

/* Only the kernel that does most of the work is worth prefetches, and tiles of every shape. */
ALWAYS_INLINE bool is_tuned(lane_use use) {
    return (use == W_IN_LANES || use == PAIRS_IN_LANES) && REAL_BITS == 32;
}

ALWAYS_INLINE vreal add_product(vreal x, vreal w, vreal sum, lane_use use) {
#ifdef HAS_BF16_PAIRS
    if (use == PAIRS_IN_LANES) return (vreal)multiply_add_pairs((vf32)x, (vf32)w, (vf32)sum);
#endif
    (void)use;
    return fused(x, w, sum);
}

ALWAYS_INLINE vreal fetch(const real *from, int vector, bool in_lanes) {
    return in_lanes ? load(from + vector * LANES) : splat(*from);
}

/* For a tile that ends inside its last vector. */
NEVER_INLINE static void store_ragged(const tap_sums *s, const tile_state *t, const vreal *sums,
                                      size_t first, int rows, size_t column) {
    const finishing f = *t->finish;
    limits l = t->limits;
    real *out = s->out;
    bool accumulate = s->accumulate;
    size_t whole = (s->length - column) / LANES, few = (s->length - column) % LANES;
    for (const ptrdiff_t *place = s->places + first; rows > 0; rows--, place++, sums++) {
        ptrdiff_t at = *place + (ptrdiff_t)column;
        for (size_t j = 0; j < whole; j++, at += LANES, sums++)
            store(out + at, finished(accumulate ? *sums + load(out + at) : *sums, &f, l, at));
        vreal sum = accumulate ? *sums + load_few(out + at, few, 0) : *sums;
        store_few(out + at, finished_few(sum, &f, l, at, few), few);
    }
}

#define EACH_ROW UNROLLED for (int i = 0; i < rows; i++)
#define EACH_VECTOR UNROLLED for (int j = 0; j < vectors; j++)

/* rows, vectors and use are constants, so the sums never leave their registers. */
ALWAYS_INLINE void tile(const tap_sums *s, tile_state *t, size_t first, size_t column, int rows,
                        int vectors, lane_use use) {
    bool x_in_lanes = use == X_IN_LANES || use == BOTH_IN_LANES, w_in_lanes = use != X_IN_LANES;
    size_t w_column = w_in_lanes ? column : 0;
    const real *x[TILE_ROWS], *w = (const real *)s->w + w_column;
    vreal sums[TILE_ROWS][WIDE_VECTORS];
    EACH_ROW x[i] = (const real *)s->x + s->starts[first + (size_t)i] + (x_in_lanes ? column : 0);
    EACH_VECTOR {
        vreal bias = s->bias ? fetch((const real *)s->bias + w_column, j, w_in_lanes) : splat(0);
        EACH_ROW sums[i][j] = bias;
    }
    const real *residual = use == W_IN_LANES ? t->finish->residual : NULL;
    const ptrdiff_t *places = s->places + first;
    if (is_tuned(use) && use != PAIRS_IN_LANES) {
        const real *wanted = (residual ? residual : (const real *)s->out) + column;
        EACH_ROW UNROLLED for (int j = 0; j < vectors * VECTOR_BYTES; j += CACHE_LINE)
            __builtin_prefetch((const char *)(wanted + places[i]) + j);
    }
    ptrdiff_t w_step = s->w_step;
    const ptrdiff_t *offset = s->offsets, *end = offset + s->taps;
    do {
        const ptrdiff_t *pause = is_tuned(use) ? offset + min64(end - offset, t->turn) : end;
        if (is_tuned(use)) {
            prefetch_some(&t->weights);
            prefetch_some(&t->inputs);
        }
        do {
            vreal across[WIDE_VECTORS];
            EACH_VECTOR across[j] = fetch(w, j, w_in_lanes);
            EACH_ROW EACH_VECTOR sums[i][j] =
                add_product(fetch(x[i] + *offset, j, x_in_lanes), across[j], sums[i][j], use);
            w += w_step;
        } while (++offset != pause);
    } while (offset != end);

    if (UNLIKELY(column + (size_t)vectors * LANES > s->length)) {
        vreal spilled[TILE_ROWS * TILE_VECTORS];
        EACH_ROW EACH_VECTOR spilled[i * vectors + j] = sums[i][j];
        store_ragged(s, t, spilled, first, rows, column);
        return;
    }
    real *out = (real *)s->out + column;
    if (s->accumulate) EACH_ROW EACH_VECTOR sums[i][j] += load(out + places[i] + j * LANES);
    if (residual)
        EACH_ROW EACH_VECTOR sums[i][j] += load(residual + column + places[i] + j * LANES);
    if (use == W_IN_LANES && t->finish->clamps)
        EACH_ROW EACH_VECTOR sums[i][j] = clamped(sums[i][j], t->limits);
    EACH_ROW {
        real *row = out + places[i];
        EACH_VECTOR store(row + j * LANES, sums[i][j]);
    }
}

#undef EACH_ROW
#undef EACH_VECTOR

/* Tiles of three vectors spare a last one of one or two. */
ALWAYS_INLINE void strip(const tap_sums *s, tile_state *t, size_t first, int rows, lane_use use) {
    for (size_t column = 0, left = (s->length + LANES - 1) / LANES, vectors; left > 0;
         left -= vectors, column += vectors * LANES) {
        bool suits_three = left == 3 || left == 5 || left == 6 || left == 9;
        if (rows == 1 && use == X_IN_LANES && left >= WIDE_VECTORS)
            tile(s, t, first, column, 1, (int)(vectors = WIDE_VECTORS), use);
        else if (TILE_VECTORS > 3 && is_tuned(use) && suits_three)
            tile(s, t, first, column, rows, (int)(vectors = 3), use);
        else if (left >= TILE_VECTORS)
            tile(s, t, first, column, rows, (int)(vectors = TILE_VECTORS), use);
        else if (TILE_VECTORS > 2 && left >= 2)
            tile(s, t, first, column, rows, (int)(vectors = 2), use);
        else
            tile(s, t, first, column, rows, (int)(vectors = 1), use);
    }
}

/* A last strip of one or two rows would have too few sums, so it shares with the one before. */
ALWAYS_INLINE void sum_taps(const tap_sums *s, const tap_extras *e, lane_use use) {
    tile_state t = {&e->finish, limits_of(&e->finish), .turn = (ptrdiff_t)s->taps};
    size_t done = 0, count = s->count;
    if (e->weights.bytes || e->inputs.bytes) {
        t.turn = TAPS_OF_TURN;
        int64_t turns = ceil_div((int64_t)count, TILE_ROWS) * ceil_div((int64_t)s->taps, t.turn) *
                        ceil_div((int64_t)s->length, TILE_VECTORS * LANES);
        t.weights = prefetcher_of(e->weights, turns);
        t.inputs = prefetcher_of(e->inputs, turns);
    }
    bool has_odd = is_tuned(use) && use != PAIRS_IN_LANES;
    for (size_t left = count; left >= TILE_ROWS && left != 8 && !(has_odd && left == 7);
         left -= TILE_ROWS, done += TILE_ROWS)
        strip(s, &t, done, TILE_ROWS, use);
    if (has_odd && count - done == 5) {
        strip(s, &t, done, 5, use);
        return;
    }
    for (; count - done >= 4; done += 4) strip(s, &t, done, 4, use);
    if (has_odd && count - done == 3) {
        strip(s, &t, done, 3, use);
        return;
    }
    for (; count - done >= 2; done += 2) strip(s, &t, done, 2, use);
    if (done < count) strip(s, &t, done, 1, use);
}

NEVER_INLINE static void sum_and_finish(const tap_sums *s, const tap_extras *e) {
    sum_taps(s, e, W_IN_LANES);
}

static const tap_extras NO_EXTRAS;

static void sum_w_in_lanes(const tap_sums *s) { sum_and_finish(s, &NO_EXTRAS); }
static void sum_x_in_lanes(const tap_sums *s) { sum_taps(s, &NO_EXTRAS, X_IN_LANES); }
static void sum_both_in_lanes(const tap_sums *s) { sum_taps(s, &NO_EXTRAS, BOTH_IN_LANES); }

static void install_tap_sums(convolution_kernels *k, layer_kernels *layers) {
    *k = (convolution_kernels){TILE_ROWS, TILE_VECTORS * LANES, LANES,
                               .sum_taps = {sum_w_in_lanes, sum_x_in_lanes, sum_both_in_lanes}};
    *layers = (layer_kernels){sum_and_finish, .finish_rows = finish_rows};
}
