/* A network of comparators that finds the element of one rank in many neighbouring windows at once.
 * It runs in a block of slots, the first of which hold the window's rows. */
#pragma once

#include "cpu/window_walk.h"

typedef struct {
    comparator *comparators; /* for buffer_free() */
    int64_t count;
    int64_t run, margin; /* the most bytes of results at a time, and what a row needs beyond them */
    int64_t slots, pitch;
    int64_t result; /* its offset */
} rank_network;

/* `taps` are those of a footprint, or NULL for the whole window. */
tft_status build_rank_network(rank_network *out, const window_walk *, const window_tap *taps,
                              int64_t count, int64_t rank);
