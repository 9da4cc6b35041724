/* Sums over a panel of packed weights, which has a row for each tap. */
#pragma once

#include "kernels/layers.h"

enum { WIDEST_PANEL_BYTES = 2048 };

/* How many of the outputs go in a panel, in whole vectors. Weights that the level 1 cache holds
 * are one panel, so that results are written in order. */
int64_t panel_width(tft_dtype dtype, int64_t outputs, int64_t depth);

typedef struct {
    char bytes[WIDEST_PANEL_BYTES];
} padded_bias;

/* A panel's part of a bias, which may be NULL. Kernels read whole vectors, so a ragged part is
 * copied. */
const char *pad_bias(padded_bias *room, const char *bias, int64_t offset, int64_t bytes);

typedef struct {
    tap_sums sums; /* of any number of taps, which have no offsets if those are 0, 1, 2... */
    tft_dtype dtype;
    lane_use use;
    finishing finish; /* for W_IN_LANES */
    bool is_followed; /* whether the panel that lies after this one will be wanted next */
    lookahead inputs;
} panel_call;

/* It uses up the call. */
void sum_panel(panel_call *c);

/* One of so many like parts. */
static inline lookahead part_of(lookahead whole, int64_t part, int64_t parts) {
    if (whole.bytes == 0) return whole;
    size_t each = (size_t)ceil_div((int64_t)whole.bytes, parts);
    return (lookahead){whole.address + (size_t)part * each, each};
}

/* The table of rows that are evenly spaced. */
static inline void list_rows(ptrdiff_t *table, int64_t rows, ptrdiff_t pitch) {
    for (int64_t i = 0; i < rows; i++) table[i] = i * pitch;
}
