/* Runs an element-wise program on the CPU. */
#pragma once

#include "kernels/kernels.h"
#include "program/program.h"

/* There is a target for each output, of the program's shape and that output's dtype. All views must
 * have been acquired, and no write may disturb an input. If it fails, nothing has been written. */
tft_status cpu_map(const program *p, const view *targets);

enum { MAX_TINY_SIZE = 256 };

/* For the commonest call, where building and planning a program would take longer than running it:
 * one kernel over dense operands that all have `dtype`. Those that are NULL come from `constants`.
 */
void cpu_map_tiny(void *out, tft_op op, tft_dtype dtype, const void **operands,
                  const cell *constants, int64_t size);

static inline bool cpu_has_kernel(tft_op op, tft_dtype dtype) { return kernels.of[dtype].map[op]; }
