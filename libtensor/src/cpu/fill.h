/* Fills dense memory with values that depend on their position alone. */
#pragma once

#include "kernels/kernels.h"

void cpu_zero(void *out, size_t bytes);

/* start + i * step, exactly: the words hold int64 or uint64 as `exact` says. */
void cpu_integer_range(void *out, tft_dtype dtype, int64_t count, uint64_t start, uint64_t step,
                       tft_dtype exact);
void cpu_float_range(void *out, tft_dtype dtype, int64_t count, double start, double step);

/* For a float or complex dtype. */
void cpu_uniform(void *out, tft_dtype dtype, int64_t count, random_stream stream);

/* For any dtype but bool. */
void cpu_normal(void *out, tft_dtype dtype, int64_t count, random_stream stream);
