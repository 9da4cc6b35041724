/* The inner loops of histograms and quantiles, and of extremes that pass over NaN. */
#pragma once

#include "core/dtype.h"

/* x lies at (x - low) * scale, where each edge is less than `margin` from its own number. */
typedef struct {
    double low, scale, margin;
    int32_t count;
} even_bins;

/* A result is NaN if there is no number. */
typedef struct {
    /* One result for each of `count` rows that lie end to end. */
    void (*rows)(void *out, const void *in, size_t count, size_t length);
    /* Of one row or more, which lie `pitch` elements apart. */
    void (*columns)(void *out, const void *in, size_t count, size_t width, size_t pitch);
} nan_extreme_kernels;

typedef struct {
    /* The bin of each value, or the count of bins if it has none. A value that is too near to an
     * edge to tell gets ~edge instead. Returns whether any did. */
    bool (*place_evenly)(int32_t *places, const double *values, size_t count, even_bins);
    /* Among integers of 32 bits, and of 64. */
    int64_t (*count_equal[2])(const void *keys, size_t count, int64_t key);
    nan_extreme_kernels nan_extremes[2][2]; /* by whether float64, and whether the greatest */
} statistics_kernel_table;

extern statistics_kernel_table statistics_kernels;
