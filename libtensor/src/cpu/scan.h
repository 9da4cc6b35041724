/* Running sums and products on the CPU. */
#pragma once

#include "kernels/kernels.h"

/* Dense blocks of length x inner elements, each totalled down its length. None may be empty. */
typedef struct {
    int64_t blocks, length, inner;
    int64_t in_step, out_step; /* the elements from one block to the next */
} scan_layout;

/* The dtype is float32, float64, complex or a 64-bit integer. out may be in. */
void cpu_scan(void *out, const void *in, tft_dtype dtype, fold kind, scan_layout layout);
