/* The true elements of a mask, which is bool, row-major and acquired. */
#pragma once

#include "program/selection.h"

enum { MOST_MASK_CHUNKS = 256 };

/* Where each chunk's true elements stand among all of them, so that threads can share the rest. */
typedef struct {
    const view *mask;
    int64_t chunk_length, chunks, total;
    int64_t starts[MOST_MASK_CHUNKS + 1];
} mask_count;

void cpu_count_mask(mask_count *out, const view *mask);

/* A new int64 array with one row for each axis of the mask and one column for each true element. */
tft_status cpu_nonzero(view *out, const view *mask);

/* A gather or a scatter between two vectors: one as long as the mask, one as its total. It spares
 * the list of positions, which would be larger than the elements. */
void cpu_masked_gather_scatter(const mask_count *counted, const view *whole, const view *other,
                               indexing_op kind);
