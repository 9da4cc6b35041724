/* The first few elements of rows that lie end to end, without sorting the rest. */
#pragma once

#include "cpu/keys.h"

/* For each row, the first k positions that cpu_argsort() gives, or only the last of those. There is
 * at least one row, and k is from 1 to the length. */
tft_status cpu_topk(int64_t *out, const void *in, int64_t rows, int64_t length,
                    const key_code *code, int64_t k, bool only_last);
