/* The part of a graph that a file holds. */
#pragma once

#include "graph/graph.h"

/* Where a buffer of the extract lies in one of the source. */
typedef struct {
    int32_t buffer;
    int64_t start;     /* the offset that becomes 0. It keeps the operands aligned */
    int64_t low, high; /* what they touch */
    int alignment;
} origin;

/* The nodes that are not hoisted, and the buffers that they use, cut to size and numbered from the
 * inputs on. It has no storage and no plan, and `high` is a buffer's size. */
typedef struct {
    graph *graph;
    origin *origins; /* by buffer */
} extract;

/* extract_release() must follow, even after a failure. */
tft_status extract_make(extract *out, const graph *source);
void extract_release(extract *e);
