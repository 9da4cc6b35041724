/* Runs a whole grid as one command, from tables that list the taps of each result. */
#pragma once

#include "ops/resampling.h"

typedef enum {
    GIVE_SUMS,      /* weighted as each axis says */
    GIVE_GRADIENTS, /* the transpose of that */
    GIVE_MAXIMA,
    GIVE_PLACES,
} grid_result;

/* If not, the result is composed of other commands. */
bool has_tap_tables(const view *a, const grid *g);

/* The filler is for a result that has no taps. */
tft_status by_tap_tables(tft_array *out, tft_array a, const grid *g, grid_result wanted,
                         double filler);

/* An order that a's last naxes axes lie side by side in: its own, or else row-major. `first` is
 * their place in it. */
axis_order order_for_grid(const view *a, int naxes, int *first);
