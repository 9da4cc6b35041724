/* Copies the inputs that a box of results reads into a small buffer, with their padding, so that
 * kernels meet no borders. An axis is copied as one span, or tap by tap where that is less. */
#pragma once

#include "cpu/boxes.h"

/* Result i reads the inputs i * stride + tap * dilation - front, which are zero beyond `length`. */
typedef struct {
    int64_t length, taps, stride, dilation, front;
} sliding_axis;

typedef struct {
    images source;
    sliding_axis axes[BOX_AXES];
    box_grid grid; /* of the results, with one channel */
    int64_t channels;

    /* The rest is set by plan_staging(). */
    bool in_place, by_tap[BOX_AXES];
    extents staged;
    ptrdiff_t steps[BOX_AXES], result_steps[BOX_AXES], tap_steps[BOX_AXES];
    int64_t bytes;
} staging;

/* What a kernel needs of its inputs. */
typedef enum { SINGLE_ELEMENTS, VECTORS_OF_CHANNELS, VECTORS_OF_COLUMNS } input_need;

/* Cuts the results into boxes of `most`, or down to `least` if the cache holds no more. */
void plan_staging(staging *s, extents results, input_need need, int64_t least, int64_t most);

/* The address of the first tap of the box's first result, for the box's own channels. */
const char *stage_box(char *buffer, const staging *s, const box *b);
