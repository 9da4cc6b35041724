/* The order in which elements are visited. Elements are numbered 0, 1, ... in that order, and a
 * walk says where each number lies in one operand's memory. */
#pragma once

#include "program/program.h"

/* Axes run from fastest to slowest. Those of size 1 are gone and neighbours that continue each
 * other are merged, so a dense operand has rank 1. The rank is at least 1, and the second axis can
 * always be read: past the rank it has size 1 and stride 0. */
typedef struct {
    char *data;
    int ndims, width;
    tft_dim_t dims[TFT_MAX_RANK], strides[TFT_MAX_RANK];
} walk;

/* The view must have been acquired. */
void walk_view(walk *out, const view *v, axis_order order);

/* One numbering for several views of a shape: axes merge only where they do in all of them. */
typedef struct {
    int ndims;
    tft_dim_t dims[TFT_MAX_RANK], strides[MAX_ARRAYS][TFT_MAX_RANK];
} joint_walk;

static inline int64_t joint_size_from(const joint_walk *w, int first_axis) {
    int64_t size = 1;
    for (int axis = first_axis; axis < w->ndims; axis++) size *= w->dims[axis];
    return size;
}

void walk_jointly(joint_walk *out, const shape *s, const view *const *views, int count,
                  axis_order order);

/* A reduction as outer x length x inner elements, of which the middle is reduced. */
typedef struct {
    axis_order order;
    int64_t outer, length, inner;
    int64_t run; /* the guide's elements in that order lie in evenly spaced runs of this many */
} reduction_plan;

/* Follows the layout of `guide`. With `positions`, the reduced axes keep their row-major order. */
reduction_plan plan_reduction(const view *guide, axis_set axes, bool positions);
