/* Transforms of rows that lie one after another. */
#pragma once

#include "cpu/fft_sweep.h"

typedef struct {
    tft_dtype dtype; /* of the parts */
    int64_t length;
    bool is_real; /* a real row goes to length / 2 + 1 complex values, and inversely back */
    bool is_inverse;
    double scale;
    bool is_whole; /* a real row goes to `length` complex values instead */
} line_transform;

/* out does not overlap in. */
tft_status fft_rows(void *out, const void *in, int64_t rows, const line_transform *t);

/* That of the panels or the split: the length itself if it has radices, or else Bluestein's. */
int64_t fft_padded_length(int64_t length);

/* Gives the sweep a plan of that length and a crew, and runs it. */
tft_status plan_and_sweep(sweep s, int64_t length);
