/* What transforms and convolutions of signals share. */
#pragma once

#include "core/view.h"

/* A step of a recipe: a box of that shape, whose corner is at `starts` in `a`, or with NULL at its
 * own corner. What lies outside `a` is zero. It is computed and has no gaps, in the order of `a`.
 */
tft_status signal_window(tft_array *out, const view *a, const tft_dim_t *starts, const shape *s,
                         tft_dtype dtype);
