/* Stable sorts of rows that lie end to end, in any real dtype. There is at least one element. */
#pragma once

#include "cpu/keys.h"

tft_status cpu_sort(void *out, const void *in, int64_t rows, int64_t length, const key_code *code);

tft_status cpu_argsort(int64_t *out, const void *in, int64_t rows, int64_t length,
                       const key_code *code);

enum { LONG_ROW = 256 };

/* Short rows are taken in batches, which threads share out. A few long rows are taken one after
 * another, each by all the threads. */
typedef struct {
    int64_t rows, length, batch_rows, batches;
    int across, within; /* the threads for the batches, and for each row; one of them is 1 */
} sort_plan;

sort_plan plan_sort(int64_t rows, int64_t length);
