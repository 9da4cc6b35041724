/* The Tensor table of PPX. */
#pragma once

#include "formats/flatbuffer.h"

typedef struct {
    flat_vector data;  /* float64, row-major */
    flat_vector shape; /* int32 */
} ppx_table;

/* Checks the offsets, but not whether the shape suits the data. */
tft_status ppx_locate(ppx_table *out, flatbuffer buffer, size_t position);
