/* The steps that reductions are made of. Intermediate results keep the reduced axes, at size 1. */
#pragma once

#include "fusion/expression.h"
#include "kernels/kernels.h"

typedef struct {
    const view *source;
    axis_set axes;
    bool keepdims;
    shape kept;    /* the source's shape, with the reduced axes at size 1 */
    int64_t count; /* of elements behind each result */
} reduction;

tft_status reduction_begin(reduction *r, const tft_array *out, const view *a, int naxes,
                           const int *axes, bool keepdims);

/* Turns the source's value into the one to reduce. `context` is the caller's. */
typedef int (*reduction_term)(program *p, int value, const void *context);

/* Casts the source to dtype, applies `term` unless it is NULL, and reduces that into a new array. A
 * sum or product of nothing is its identity; other reductions refuse an empty axis. A 16-bit float
 * goes on in float32. */
tft_status reduction_run(view *out, const reduction *r, reduce_op kind, tft_dtype dtype,
                         reduction_term term, const void *context);

/* Replaces `totals` with term(totals), cast to dtype. On failure it is released. */
tft_status reduction_adjust(view *totals, tft_dtype dtype, reduction_term term,
                            const void *context);

/* Reduces term(a) over all axes, in a's dtype, and reads the result. */
tft_status reduce_to_scalar(tft_scalar *out, const view *a, reduce_op kind, reduction_term term);

/* Drops the reduced axes unless they are to be kept, and hands the result over. */
tft_status reduction_publish(tft_array *out, const reduction *r, view *result);
