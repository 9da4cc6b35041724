/* The roots of unity that transforms multiply by, as builders for the cache of tables. Every dtype
 * here is float32 or float64, that of the parts. */
#pragma once

#include "runtime/table_cache.h"
#include "kernels/fft.h"

static inline const fft_kernels *fft_kernels_of(tft_dtype dtype) {
    return dtype == TFT_F32 ? &fft_kernels_f32 : &fft_kernels_f64;
}

/* Whether no prime factor is beyond FFT_LARGEST_RADIX. The next three need that. */
bool fft_has_radices(int64_t length);

/* An fft_panel_plan. */
tft_status build_panel_plan(void **out, tft_dtype dtype, int64_t length);

/* A row that is read as a matrix: its columns are transformed, and after twiddles and a
 * transposition its columns again. Gives the length of the first columns, and the elements of all
 * the panels. */
int64_t fft_split(int64_t *elements, int lanes, int64_t length);

/* For the `twiddle` kernel: its offsets, and then the bases of each panel of the first columns. */
tft_status build_split_twiddles(void **out, tft_dtype dtype, int64_t length);

/* For an fft_untangling: half / 2 + 1 real parts, and then the imaginary ones. */
tft_status build_untangling(void **out, tft_dtype dtype, int64_t half);

/* exp(-pi i j² / length), for each j below the length. */
tft_status build_chirp(void **out, tft_dtype dtype, int64_t length);
