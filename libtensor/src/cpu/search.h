/* Looks contiguous values up in an ascending vector, or in a set. Both have the code's dtype. */
#pragma once

#include "cpu/keys.h"

typedef struct {
    const char *elements;
    int64_t length, stride;
    const int64_t *sorter; /* NULL, or the contiguous positions that put them in order */
} sorted_vector;

/* Fails if it meets a position of the sorter that is out of range. */
tft_status cpu_searchsorted(int64_t *out, const void *values, int64_t count, sorted_vector vector,
                            const key_code *code, bool right);

/* Members of the set whose keys are below least_key match nothing, and neither does NaN. */
tft_status cpu_isin(uint8_t *out, const void *values, int64_t count, const void *set,
                    int64_t set_size, const key_code *code, int64_t least_key, bool invert);
