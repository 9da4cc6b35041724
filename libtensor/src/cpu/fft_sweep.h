/* A sweep transforms many lines of one length, a panel at a time. */
#pragma once

#include "cpu/fft_tables.h"

enum { NEAR_BYTES = 4000 << 10 }; /* an input up to this size is not worth prefetching */

/* The lines lie in blocks. Steps count reals, and `pitch` is as in fft_lines. */
typedef struct {
    const void *data;
    int64_t length, pitch, block_step;
    bool is_columns, is_real;
} sweep_side;

typedef struct {
    tft_dtype dtype; /* of the parts */
    const fft_panel_plan *plan;
    sweep_side in, out; /* they may be the same lines */
    int64_t blocks, lines;
    bool is_inverse;
    double scale;
    const char *twiddles;             /* NULL, or those of a split */
    const fft_untangling *untangling; /* NULL unless one side is pairs of real values */
    const char *upcoming;   /* NULL, or as much memory as the sweep has, which is needed next */
    const fft_chirp *chirp; /* NULL unless the plan is that of Bluestein's convolution */
    int64_t whole_length;   /* 0, or that to which the halves of spectra are mirrored */
} sweep;

/* Threads, and a panel for each. */
typedef struct {
    int threads;
    char *panels;
    int64_t panel_bytes;
} crew;

/* With a gap, or a processor's prefetches would take the next panel from its thread. */
static inline int64_t fft_panel_bytes(tft_dtype dtype, int64_t length) {
    int64_t element = 2 * fft_kernels_of(dtype)->lanes * (dtype == TFT_F32 ? 4 : 8);
    return round_up((length + 1) * element, CACHE_LINE) + 4096;
}

/* A rough time for so many complex elements, in nanoseconds. */
static inline double fft_time(tft_dtype dtype, int64_t elements) {
    return (double)elements * 16 / fft_kernels_of(dtype)->lanes;
}

void run_sweep(const sweep *s, crew c);
