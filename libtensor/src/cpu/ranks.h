/* Elements of given ranks, without a whole sort. */
#pragma once

#include "command/parameters.h"
#include "cpu/keys.h"

/* Rearranges keys of 4 or 8 bytes so that each of the ranks, which ascend, holds what a sort would
 * put there, with none greater before it and none less after. */
void keys_select(void *keys, int64_t count, int width, const int64_t *ranks, int64_t rank_count);

tft_status cpu_partition(const view *out, const view *in, const view *ranks, bool gives_positions);

tft_status cpu_quantile(const view *out, const view *in, const view *shares,
                        const quantile_parameters *);
