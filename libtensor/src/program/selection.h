/* Elements of an array that are picked by arrays of indices. */
#pragma once

#include "core/view.h"

typedef struct {
    view positions;           /* int64, each from -extent to extent - 1 */
    tft_dim_t extent, stride; /* of the axis that they index */
} index_array;

/* The element at index i lies at base[i] plus, for each array, its position at i times its stride.
 * base and all positions have the selection's shape. */
typedef struct {
    const view *whole; /* the array that is selected from */
    view base;
    int count;
    bool may_repeat; /* whether two indices can name one element */
    tft_op combine;  /* what the CPU's SCATTER_ADD does with an element and a value */
    index_array arrays[TFT_MAX_RANK];
} selection;

typedef enum { GATHER, SCATTER, SCATTER_ADD } indexing_op;
