/* Moves elements between a selection and an array of its shape and dtype. */
#pragma once

#include <string.h>

#include "program/selection.h"

ALWAYS_INLINE void move_either_way(char *selected, char *other, int bytes, bool gather) {
    memcpy(gather ? other : selected, gather ? selected : other, (size_t)bytes);
}

/* Everything must have been acquired, and what is written must overlap nothing that is read.
 * Scatters go in row-major order. SCATTER_ADD does not take the 16-bit floats. */
void cpu_gather_scatter(const selection *s, const view *other, indexing_op kind);

/* As COMMAND_CHECK_INDICES. */
tft_status cpu_check_indices(const view *indices, int64_t extent);
