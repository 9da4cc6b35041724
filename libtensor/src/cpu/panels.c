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

void sum_panel(tft_dtype dtype, lane_use use, tap_sums *s, finishing finish, bool is_followed,
               lookahead inputs) {
    const tap_sums whole = *s;
    int width = dtype_width(dtype);
    int64_t depth = (int64_t)s->taps, piece = even_piece(depth, MAX_DEPTH, 1);
    int64_t row_bytes = s->w_step * width, pieces = ceil_div(depth, MAX_DEPTH);
    /* A single strip reads the panel once, which the processor's own prefetching follows. */
    is_followed &= (int64_t)s->count > kernels.of[dtype].convolution.tile_rows;
    for (int64_t i = 0, done = 0; done < depth; i++, done += piece) {
        s->taps = (size_t)min64(piece, depth - done);
        s->offsets = whole.offsets ? whole.offsets + done : consecutive;
        s->x = (const char *)whole.x + (whole.offsets ? 0 : done * width);
        s->w = (const char *)whole.w + done * row_bytes;
        tap_extras extras = {done + piece >= depth ? finish : (finishing){0},
                             {(uintptr_t)s->w + s->taps * (size_t)row_bytes,
                              is_followed ? (size_t)(piece * row_bytes) : 0},
                             part_of(inputs, i, pieces)};
        if (use == W_IN_LANES)
            layers_of(dtype)->sum_and_finish(s, &extras);
        else
            kernels.of[dtype].convolution.sum_taps[use](s);
        s->bias = NULL;
        s->accumulate = true;
    }
    *s = whole;
}
