/* The order in which elements are visited. Elements are numbered 0, 1, ... in that order, and a
 * walk says where each number lies in one operand's memory. */
#pragma once

#include "program/program.h"

/* Axes run from fastest to slowest. Those of size 1 are gone and neighbours that continue each
 * other are merged, so a dense operand has rank 1. The rank is at least 1. */
typedef struct {
    char *data;
    int ndims, width;
    tft_dim_t dims[TFT_MAX_DIMS], strides[TFT_MAX_DIMS];
} walk;

/* The view must have been acquired. */
void walk_view(walk *out, const view *v, axis_order order);

/* One numbering for several views of a shape: axes merge only where they do in all of them. */
typedef struct {
    int ndims;
    tft_dim_t dims[TFT_MAX_DIMS], strides[MAX_INPUTS + 1][TFT_MAX_DIMS];
} joint_walk;

void walk_jointly(joint_walk *out, const shape *s, const view *const *views, int count,
                  axis_order order);

/* A reduction as outer x length x inner elements, of which the middle is folded. */
typedef struct {
    axis_order order;
    int64_t outer, length, inner;
    int64_t run; /* the guide's elements in that order lie in evenly spaced runs of this many */
} reduction_plan;

/* Follows the layout of `guide`. With `positions`, the folded axes keep their row-major order. */
reduction_plan plan_reduction(const view *guide, axis_set axes, bool positions);
