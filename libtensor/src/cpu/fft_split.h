/* The transform of one complex row whose length has radices, as two sweeps of a matrix. */
#pragma once

#include "cpu/fft_sweep.h"

typedef struct {
    tft_dtype dtype;
    const fft_panel_plan *first, *second; /* the second is the longer */
    const void *twiddles;
} split_plan;

/* It must be released after a failure too. */
tft_status split_get(split_plan *p, tft_dtype dtype, int64_t length);
void split_release(split_plan *p);

/* out does not overlap in. `next` is the bytes from these rows to those that are worth prefetching,
 * or 0. */
void transform_split(char *out, const char *in, const split_plan *p, bool is_inverse, double scale,
                     crew c, int64_t next);
