/* A program's inputs, as another program would read them if it took over the computation. */
#pragma once

#include "core/view.h"

/* Whether `seen`, a view of the storage that `result` fills, has each of its elements once. */
static inline bool is_all_of(const view *seen, const view *result) {
    return view_size(seen) == view_size(result) &&
           view_distinct_bytes(seen) == (int64_t)view_bytes(result);
}

/* Restates `input`, which has the shape of `result`, as `seen` has restated that. One of the last
 * two has no gaps, and the other is all of it. It works if the input is laid out like the result,
 * and otherwise if transposing and reshaping it needs no copy. */
bool compose_views(view *out, const view *input, const view *result, const view *seen);
