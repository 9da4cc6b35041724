/* Copies the inputs that a box of results reads into a small buffer, with their padding, so that
 * kernels meet no borders. An axis is copied as one span, or tap by tap where that is less.
 * Channels-last inputs that are far from the padding are read where they lie. */
#pragma once

#include "cpu/boxes.h"

/* Result i reads the inputs i * stride + tap * dilation - front, which are zero beyond `length`. */
typedef struct {
    int64_t length, taps, stride, dilation, front;
} sliding_axis;

/* How far apart the inputs of neighbouring results lie, and those of neighbouring taps. */
typedef struct {
    ptrdiff_t result[BOX_AXES], tap[BOX_AXES];
} input_steps;

/* Where a kernel reads the inputs of a box. */
typedef enum { IN_BUFFER, IN_PLACE, INPUT_PLACES } input_place;

typedef struct {
    images source;
    sliding_axis axes[BOX_AXES];
    box_grid grid; /* of the results, with one channel */
    int64_t channels;

    /* The rest is set by plan_staging(). */
    bool by_tap[BOX_AXES];
    box interior; /* the results that are read in place, which may be none */
    extents staged;
    ptrdiff_t steps[BOX_AXES];
    input_steps apart[INPUT_PLACES];
    int64_t bytes;
} staging;

/* What a kernel needs of its inputs. */
typedef enum {
    SINGLE_ELEMENTS,
    VECTORS_OF_CHANNELS,
    TILES_OF_CHANNELS, /* the same, but always in the buffer */
    VECTORS_OF_COLUMNS,
} input_need;

/* Cuts the results into boxes of `most`, or down to `least` if the cache holds no more. */
void plan_staging(staging *s, extents results, input_need need, int64_t least, int64_t most);

typedef struct {
    box b;
    input_place place;
} box_part;

enum { MAX_BOX_PARTS = 7 }; /* the interior, and two borders of each axis */

/* Returns how many parts there are. */
int split_box(box_part parts[MAX_BOX_PARTS], const staging *s, box b);

/* The address of the first tap of the part's first result, for its own channels. */
const char *stage_part(char *buffer, const staging *s, const box_part *part);
