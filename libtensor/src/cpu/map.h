/* Runs an element-wise program on the CPU. */
#pragma once

#include "command/parameters.h"
#include "cpu/bytecode.h"

/* There is a target for each output, of the program's shape and that output's dtype. All views must
 * have been acquired, and no write may disturb an input. If it fails, nothing has been written. */
tft_status cpu_map(const program *p, const view *targets);

static inline tft_status cpu_copy(const view *target, const view *source) {
    program p;
    program_of_copy(&p, source, target->dtype);
    return cpu_map(&p, target);
}

/* Runs bytecode with one output on this thread, on rows that are `pitch` apart. Positions count the
 * elements in `order`. */
void cpu_map_rows(const bytecode *r, const view *target, axis_order order, int64_t first,
                  int64_t rows, int64_t columns, int64_t pitch);

/* One kernel, as COMMAND_TINY_MAP describes. Inputs that are NULL come from the constants. */
void cpu_map_tiny(const view *out, const view *const *inputs, const tiny_map_parameters *p);
