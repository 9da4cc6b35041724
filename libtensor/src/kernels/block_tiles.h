/* The product of many rows of activations with a quantised weight, in integers. A panel of the
 * weight is unpacked once, with a row in each lane, and strips of rounded activations pass over it.
 */
#pragma once

#include "kernels/kernels.h"

enum { STRIP_ROWS = 4 };

/* One group of each row of a strip, as in a rounded_group. */
typedef struct {
    int8_t codes[STRIP_ROWS][GROUP_LENGTH];
    int32_t starts[STRIP_ROWS][2]; /* of the integer sums, which take out the weight's zero */
    float scales[STRIP_ROWS], sums[STRIP_ROWS];
} strip_group;

/* c = strip @ panel.T, or c += that. */
typedef struct {
    const strip_group *strip;
    const void *panel;
    float *c;
    size_t rows, columns, groups, c_row;
    bool accumulates;
    /* Memory to prefetch meanwhile, so many cache lines for each group. */
    uintptr_t upcoming;
    size_t upcoming_lines;
} block_tile;

typedef struct {
    int panel_rows, group_bytes; /* the bytes are those of one group of a whole panel */
    /* Up to STRIP_ROWS dense rows of `groups` groups. */
    void (*round)(strip_group *out, const float *in, size_t rows, size_t groups);
    /* `count` blocks of each of up to panel_rows rows. The panel is aligned to a cache line. */
    void (*pack)(void *panel, const uint8_t *blocks, size_t row_bytes, size_t rows, size_t count);
    void (*multiply)(const block_tile *);
} block_tile_kernels;

extern block_tile_kernels block_tiles[BLOCK_FORMAT_SLOTS];
