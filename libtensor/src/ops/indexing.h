/* Keys, as they stand between Python's brackets. */
#pragma once

#include "core/view.h"

typedef struct {
    int count;
    const tft_indexer *indexers;
    const tft_array *arrays; /* NULL, or for each entry the array that stands in for its indexer */
} index_key;

/* An array of a key, and the axes of the indexed array that it covers. */
typedef struct {
    const view *array;
    int first_axis, axes;
} key_array;

typedef struct {
    view kept; /* what slices, new axes and the ellipsis leave; arrays are taken as position 0 */
    int count;
    key_array arrays[TFT_MAX_RANK];
    int place; /* among the kept axes, where NumPy puts the axes of the arrays */
} resolved_key;

tft_status key_resolve(resolved_key *out, const view *a, const index_key *key);
