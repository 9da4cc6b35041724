#include "cpu/panels.h"

#include <string.h>

enum {
    MAX_DEPTH = 384, /* taps at a time */
    SMALL_BYTES = 24 << 10,
};

static ptrdiff_t consecutive[MAX_DEPTH];

ON_LOAD void list_consecutive(void) { list_rows(consecutive, MAX_DEPTH, 1); }

int64_t panel_width(tft_dtype dtype, int64_t outputs, int64_t depth) {
    const convolution_kernels *k = &kernels.of[dtype].convolution;
    int64_t whole = (outputs + k->lanes - 1) & -k->lanes, bytes = whole * dtype_width(dtype);
    if (bytes <= WIDEST_PANEL_BYTES && bytes * depth <= SMALL_BYTES) return whole;
    return even_piece(whole, k->tile_columns, k->lanes);
}

const char *pad_bias(padded_bias *room, const char *bias, int64_t offset, int64_t bytes) {
    if (!bias) return NULL;
    if (bytes % CACHE_LINE == 0) return bias + offset;
    memset(room->bytes + bytes / CACHE_LINE * CACHE_LINE, 0, CACHE_LINE);
    return memcpy(room->bytes, bias + offset, (size_t)bytes);
}

void sum_panel(panel_call *c) {
    tap_sums *s = &c->sums;
    int width = dtype_width(c->dtype);
    int64_t left = (int64_t)s->taps, piece = even_piece(left, MAX_DEPTH, 1);
    int64_t piece_bytes = piece * s->w_step * width, pieces = ceil_div(left, MAX_DEPTH);
    const convolution_kernels *plain = &kernels.of[c->dtype].convolution;
    /* A single strip reads the panel once, which the processor's own prefetching follows. */
    bool looks_ahead = c->is_followed && (int64_t)s->count > plain->tile_rows;
    if (!s->offsets) s->offsets = consecutive;
    for (int64_t i = 0;; i++) {
        s->taps = (size_t)min64(piece, left);
        left -= piece;
        tap_extras extras = {left <= 0 ? c->finish : (finishing){0},
                             {(uintptr_t)s->w + s->taps * (size_t)(s->w_step * width),
                              looks_ahead ? (size_t)piece_bytes : 0},
                             part_of(c->inputs, i, pieces)};
        if (c->use == W_IN_LANES)
            layers_of(c->dtype)->sum_and_finish(s, &extras);
        else if (c->use == PAIRS_IN_LANES)
            layers_f32.sum_pairs(s, &extras);
        else
            plain->sum_taps[c->use](s);
        if (left <= 0) return;
        if (s->offsets == consecutive)
            s->x = (const char *)s->x + piece * width;
        else
            s->offsets += piece;
        s->w = (const char *)s->w + piece_bytes;
        s->bias = NULL;
        s->accumulate = true;
    }
}
