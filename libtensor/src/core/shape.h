/* Dims, axes and broadcasting. */
#pragma once

#include "runtime/base.h"

/* Small enough that the bytes of all of a program's inputs add up without overflow. */
#define MAX_ELEMENTS ((int64_t)1 << 54)

typedef struct {
    int ndims;
    tft_dim_t dims[TFT_MAX_DIMS]; /* padded with 1 */
} shape;

#define RANK_ZERO ((shape){0, {1, 1, 1, 1}})

/* Bit i stands for axis i. */
typedef unsigned axis_set;

static inline bool has_axis(axis_set axes, int axis) { return axes >> axis & 1; }

static inline int64_t shape_size(const shape *s) {
    return s->dims[0] * s->dims[1] * s->dims[2] * s->dims[3];
}

static inline bool shape_equal(const shape *a, const shape *b) {
    return a->ndims == b->ndims && a->dims[0] == b->dims[0] && a->dims[1] == b->dims[1] &&
           a->dims[2] == b->dims[2] && a->dims[3] == b->dims[3];
}

/* Takes a caller's dims as they are, checking only the rank. */
tft_status shape_read(shape *out, int ndims, const tft_dim_t *dims);

/* Refuses negative dims and too many elements. */
tft_status shape_check(const shape *s);

/* Both of the above. */
tft_status shape_make(shape *out, int ndims, const tft_dim_t *dims);

tft_status rank_check(int ndims);

/* Widens `into` to what it and `other` broadcast to. */
tft_status shape_broadcast(shape *into, const shape *other);

tft_status shape_check_broadcasts_to(const shape *from, const shape *to);

tft_status axis_resolve(int *out, int axis, int ndims);

/* naxes -1 means all. */
tft_status axes_resolve(axis_set *out, int naxes, const int *axes, int ndims);

typedef struct {
    char text[96];
} shape_text;

/* As Python writes a tuple. The text lives to the end of the full expression. */
#define SHAPE_TEXT(s) (shape_to_text(s).text)
shape_text shape_to_text(const shape *s);
