/* The kernels of kernels/block_tiles.h. Like block_dots.c, it is built a second time for VNNI. */
#include "kernels/block_tiles.h"

#include <stdalign.h>

#include "kernels/simd/byte_lanes.h"
#include "kernels/templates/block_layouts.h"
#include "kernels/templates/block_rounding.h"

enum {
    LANES = VECTOR_BYTES / 4,
    PANEL_VECTORS = VECTOR_REGISTERS >= 32 ? 3 : 2,
    STEPS = GROUP_LENGTH / 4, /* each takes four codes of every row */
};

/* A run is the values that share a scale. */
ALWAYS_INLINE int runs_of(block_layout layout) { return layout.format == TFT_Q6_K ? 2 : 1; }

/* One group of a panel is a vector of codes for each step, of scales for each run, and of minimums
 * if there are any. Each is there PANEL_VECTORS times. */
ALWAYS_INLINE int group_vectors(block_layout layout) {
    return (STEPS + runs_of(layout) + layout.has_minimum) * PANEL_VECTORS;
}

/* ---- Activations ---- */

/* One copy serves all formats. */
NEVER_INLINE static void round_strip(strip_group *out, const float *in, size_t rows, size_t groups,
                                     int zero, int runs) {
    if (rows < STRIP_ROWS) memset(out, 0, groups * sizeof *out);
    for (size_t row = 0; row < rows; row++)
        for (strip_group *to = out; to < out + groups; to++, in += GROUP_LENGTH) {
            int sums[2];
            float scale = round_group(to->codes[row], sums, in);
            to->scales[row] = scale;
            to->sums[row] = scale * (float)(sums[0] + sums[1]);
            to->starts[row][0] = -zero * (runs == 1 ? sums[0] + sums[1] : sums[0]);
            to->starts[row][1] = -zero * sums[1];
        }
}

/* ---- Weights ---- */

/* Makes lanes of rows of codes, by transposing squares of four rows and four steps. */
ALWAYS_INLINE void transpose_codes(vbytes *to, const uint8_t *rows) {
    UNROLLED for (int half = 0; half < 2; half++, to += 4 * PANEL_VECTORS) {
        vbytes v[4];
        UNROLLED for (int i = 0; i < 4; i++) v[i] =
            load_pieces((const char *)rows + i * GROUP_LENGTH + 16 * half, 4 * GROUP_LENGTH);
        vbytes low[] = {zip_low(v[0], v[1], 4), zip_low(v[2], v[3], 4)};
        vbytes high[] = {zip_high(v[0], v[1], 4), zip_high(v[2], v[3], 4)};
        to[0] = zip_low(low[0], low[1], 8);
        to[PANEL_VECTORS] = zip_high(low[0], low[1], 8);
        to[2 * PANEL_VECTORS] = zip_low(high[0], high[1], 8);
        to[3 * PANEL_VECTORS] = zip_high(high[0], high[1], 8);
    }
}

/* Writes the row's codes to a stage, and its factors to their lanes in the panel. */
ALWAYS_INLINE void unpack_row(block_layout layout, uint8_t *codes, float *lane,
                              const uint8_t *block) {
    block_factors factors;
    read_factors(&factors, layout, block);
    for (int group = 0; group < layout.values / GROUP_LENGTH; group++) {
        UNROLLED for (int piece = 0; piece < PIECES; piece++) {
            weight_piece w = unpack(layout, block, &factors, group, piece);
            if (are_codes_signed(layout.zero)) w.codes = signed_codes(w.codes, layout.zero);
            memcpy(codes + piece * PIECE_BYTES, &w.codes, PIECE_BYTES);
            if (piece == 0) lane[0] = w.scales[0];
            if (piece == PIECES - 1 && runs_of(layout) == 2)
                lane[PANEL_VECTORS * LANES] = w.scales[PIECE_BYTES / 4 - 1];
        }
        if (layout.has_minimum) lane[PANEL_VECTORS * LANES] = -factors.minimums[group];
        codes += PANEL_VECTORS * LANES * GROUP_LENGTH;
        lane += group_vectors(layout) * LANES;
    }
}

/* Lanes past the last row repeat it. */
ALWAYS_INLINE void pack(block_layout layout, vbytes *panel, const uint8_t *blocks, size_t row_bytes,
                        size_t rows, size_t count) {
    alignas(CACHE_LINE) uint8_t stage[MOST_GROUPS][PANEL_VECTORS * LANES][GROUP_LENGTH];
    for (; count > 0; count--, blocks += layout.bytes) {
        const uint8_t *block = blocks;
        for (size_t row = 0; row < PANEL_VECTORS * LANES; row++) {
            unpack_row(layout, (uint8_t *)stage + row * GROUP_LENGTH,
                       (float *)(panel + STEPS * PANEL_VECTORS) + row, block);
            if (row + 1 < rows) block += row_bytes;
        }
        for (int group = 0; group < layout.values / GROUP_LENGTH; group++) {
            for (int j = 0; j < PANEL_VECTORS; j++)
                transpose_codes(panel + j, (uint8_t *)stage[group] + j * LANES * GROUP_LENGTH);
            panel += group_vectors(layout);
        }
    }
}

/* ---- The register tile ---- */

#define EACH_SUM(i, j)                                                                             \
    UNROLLED for (int i = 0; i < STRIP_ROWS; i++) UNROLLED for (int j = 0; j < PANEL_VECTORS; j++)

typedef lane_sums tile_sums[STRIP_ROWS][PANEL_VECTORS];
typedef vf32 tile_totals[STRIP_ROWS][PANEL_VECTORS];

ALWAYS_INLINE vf32 spread(float value) { return value - (vf32){0}; }

ALWAYS_INLINE void add_steps(block_layout layout, tile_sums sums, const vbytes *w,
                             const strip_group *x, int first, int count) {
    for (int step = first; step < first + count; step++) {
        UNROLLED for (int i = 0; i < STRIP_ROWS; i++) {
            int32_t four;
            memcpy(&four, x->codes[i] + 4 * step, sizeof four);
            UNROLLED for (int j = 0; j < PANEL_VECTORS; j++) sums[i][j] =
                add_lane_products(sums[i][j], w[step * PANEL_VECTORS + j],
                                  (vbytes)(four + (lane_sums){0}), layout.most);
        }
    }
}

ALWAYS_INLINE void add_run(block_layout layout, tile_totals totals, const vbytes *w,
                           const strip_group *x, int run) {
    int length = STEPS / runs_of(layout), exact = (int)min64(exact_steps(layout.most), length);
    tile_sums sums;
    EACH_SUM(i, j)
    sums[i][j] = (are_codes_signed(layout.zero) || layout.zero == 0 ? 0 : x->starts[i][run]) +
                 (lane_sums){0};
    if (exact == 0) add_steps(layout, sums, w, x, run * length, length);
    for (int step = 0; exact > 0 && step < length; step += exact) {
        tile_sums partial = {0};
        add_steps(layout, partial, w, x, run * length + step, exact);
        EACH_SUM(i, j) sums[i][j] = add_partial(sums[i][j], partial[i][j]);
    }
    const vf32 *scales = (const vf32 *)w + (STEPS + run) * PANEL_VECTORS;
    EACH_SUM(i, j)
    totals[i][j] = fma_f32(__builtin_convertvector(sums[i][j], vf32) * scales[j],
                           spread(x->scales[i]), totals[i][j]);
}

ALWAYS_INLINE void multiply_whole(block_layout layout, const block_tile *t) {
    tile_totals totals = {0};
    const vbytes *w = t->panel;
    uintptr_t upcoming = t->upcoming;
    if (t->accumulates)
        EACH_SUM(i, j) totals[i][j] = (vf32)load_bytes(t->c + i * t->c_row + j * LANES);
    else
        EACH_SUM(i, j) __builtin_prefetch(t->c + i * t->c_row + j * LANES, 1);
    for (const strip_group *x = t->strip; x < t->strip + t->groups;
         x++, w += group_vectors(layout)) {
        for (size_t line = 0; line < t->upcoming_lines; line++, upcoming += CACHE_LINE)
            __builtin_prefetch((const void *)upcoming, 0, 2);
        for (int run = 0; run < runs_of(layout); run++) add_run(layout, totals, w, x, run);
        const vf32 *minimums = (const vf32 *)w + (STEPS + 1) * PANEL_VECTORS;
        if (layout.has_minimum)
            EACH_SUM(i, j) totals[i][j] = fma_f32(minimums[j], spread(x->sums[i]), totals[i][j]);
    }
    EACH_SUM(i, j) store_bytes(t->c + i * t->c_row + j * LANES, (vbytes)totals[i][j]);
}

/* A tile at an edge of the result goes through a whole one. */
NEVER_INLINE static void multiply_edge(const block_tile *t, void (*multiply)(const block_tile *)) {
    float c[STRIP_ROWS][PANEL_VECTORS * LANES] = {0};
    block_tile whole = *t;
    whole.c = (float *)c;
    whole.rows = STRIP_ROWS;
    whole.columns = whole.c_row = PANEL_VECTORS * LANES;
    for (size_t i = 0; t->accumulates && i < t->rows; i++)
        memcpy(c[i], t->c + i * t->c_row, t->columns * sizeof(float));
    multiply(&whole);
    for (size_t i = 0; i < t->rows; i++)
        memcpy(t->c + i * t->c_row, c[i], t->columns * sizeof(float));
}

#define DEFINE_KERNELS(layout)                                                                     \
    static void round_##layout(strip_group *out, const float *in, size_t rows, size_t groups) {    \
        round_strip(out, in, rows, groups, layout.zero, runs_of(layout));                          \
    }                                                                                              \
    static void pack_##layout(void *panel, const uint8_t *blocks, size_t row_bytes, size_t rows,   \
                              size_t count) {                                                      \
        pack(layout, panel, blocks, row_bytes, rows, count);                                       \
    }                                                                                              \
    static void multiply_##layout(const block_tile *t) {                                           \
        if (t->rows == STRIP_ROWS && t->columns == PANEL_VECTORS * LANES)                          \
            multiply_whole(layout, t);                                                             \
        else                                                                                       \
            multiply_edge(t, multiply_##layout);                                                   \
    }
#define INSTALL_KERNELS(layout)                                                                    \
    block_tiles[layout.format] =                                                                   \
        (block_tile_kernels){PANEL_VECTORS * LANES, group_vectors(layout) * VECTOR_BYTES,          \
                             round_##layout, pack_##layout, multiply_##layout};

BLOCK_LAYOUTS(DEFINE_KERNELS)

#if defined(BUILD_EXTENDED)
#define UNIT extended_block_tiles
#else
#define UNIT block_tiles
#endif

INSTALLER(UNIT) {
    (void)table;
    BLOCK_LAYOUTS(INSTALL_KERNELS)
}
