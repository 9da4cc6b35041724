/* Medians, quantiles and partitions. */
#include <math.h>

#include "executor/submit.h"
#include "ops/copy.h"
#include "ops/recipe.h"
#include "ops/reduction_steps.h"
#include "ops/sorting.h"

static view with_axes_last(const view *a, axis_set axes) {
    int order[TFT_MAX_RANK], count = 0;
    for (int late = 0; late < 2; late++)
        for (int axis = 0; axis < a->shape.ndims; axis++)
            if (has_axis(axes, axis) == late) order[count++] = axis;
    return view_permuted(a, order);
}

/* The axes of q, and then those that are left. */
static tft_status quantile_shape(shape *out, const reduction *r, const view *q) {
    *out = q ? q->shape : RANK_ZERO;
    for (int axis = 0; axis < r->kept.ndims; axis++) {
        if (has_axis(r->axes, axis) && !r->keepdims) continue;
        TRY(rank_check(out->ndims + 1));
        out->dims[out->ndims++] = r->kept.dims[axis];
    }
    return TFT_OK;
}

static tft_status submit_quantiles(const view *made, const view *lines, int64_t length,
                                   const view *shares, const quantile_parameters *p) {
    if (view_size(made) == 0) return TFT_OK;
    if (length == 0)
        return kind_of(made->dtype) == KIND_FLOAT
                   ? fill(made, tft_float(NAN))
                   : FAIL(TFT_ERR_SHAPE, "there is no element to pick from an empty axis");
    view rows = *lines;
    view_reshape(&rows, &(shape){2, {view_size(lines) / length, length}});
    return submit(
        &(command){COMMAND_QUANTILE, view_device(made), VIEWS(made), VIEWS(&rows, shares), p});
}

/* Without q it is the median. */
static tft_status quantile(tft_array *out, const view *a, const view *q, int naxes, const int *axes,
                           bool keepdims, quantile_parameters p) {
    reduction plan;
    shape s;
    recipe r = {0};
    TRY(reduction_begin(&plan, out, a, naxes, axes, keepdims));
    TRY(check_ordered(a));
    if (q) TRY(check_ordered(q));
    if (q) TRY(view_check_on(q, view_device(a)));
    if ((unsigned)p.method > TFT_QUANTILE_NORMAL_UNBIASED)
        return FAIL(TFT_ERR_ARGUMENT, "%d is not a method", (int)p.method);
    TRY(quantile_shape(&s, &plan, q));
    tft_dtype dtype = quantile_dtype(a->dtype, p.method);
    /* The order within a line does not matter, so all axes are taken as they lie. */
    view moved =
        plan.count == view_size(a) ? view_in_order(a, view_order(a)) : with_axes_last(a, plan.axes);
    tft_array made = STEP(&r, empty_beside, a, &s, dtype_working(dtype), ROW_MAJOR);
    tft_array lines = STEP(&r, acquired_as, &moved, dtype_working(a->dtype), ROW_MAJOR);
    tft_array shares = STEP(&r, acquired_as, q, TFT_F64, ROW_MAJOR);
    ACT(&r, submit_quantiles(made, lines, plan.count, shares, &p));
    return recipe_end(out, &r, STEP(&r, as_dtype, made, dtype));
}

tft_status tft_median(tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims) {
    return named("median", quantile(out, a, NULL, naxes, axes, keepdims,
                                    (quantile_parameters){TFT_QUANTILE_LINEAR, false}));
}

tft_status tft_nanmedian(tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims) {
    return named("nanmedian", quantile(out, a, NULL, naxes, axes, keepdims,
                                       (quantile_parameters){TFT_QUANTILE_LINEAR, true}));
}

static tft_status given_quantile(tft_array *out, const view *a, const view *q, int naxes,
                                 const int *axes, bool keepdims, quantile_parameters p) {
    REQUIRE(q);
    return quantile(out, a, q, naxes, axes, keepdims, p);
}

tft_status tft_quantile(tft_array *out, tft_array a, tft_array q, int naxes, const int *axes,
                        bool keepdims, tft_quantile_method method) {
    return named("quantile", given_quantile(out, a, q, naxes, axes, keepdims,
                                            (quantile_parameters){method, false}));
}

tft_status tft_nanquantile(tft_array *out, tft_array a, tft_array q, int naxes, const int *axes,
                           bool keepdims, tft_quantile_method method) {
    return named("nanquantile", given_quantile(out, a, q, naxes, axes, keepdims,
                                               (quantile_parameters){method, true}));
}

static tft_status partition(tft_array *out, const view *a, const view *kth, int axis,
                            bool gives_positions) {
    recipe r = {0};
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(kth);
    TRY(check_ordered(a));
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    TRY(view_check_on(kth, view_device(a)));
    if (kind_of(kth->dtype) != KIND_INTEGER)
        return FAIL(TFT_ERR_TYPE, "kth must hold integers, not %s", dtype_name(kth->dtype));
    tft_dtype dtype = gives_positions ? TFT_I64 : a->dtype;
    tft_array swapped = STEP(&r, tft_swap_axes, (tft_array)a, axis, -1);
    tft_array lines = STEP(&r, acquired_as, swapped, a->dtype, ROW_MAJOR);
    tft_array ranks = STEP(&r, acquired_as, kth, TFT_I64, ROW_MAJOR);
    tft_array made = STEP(&r, empty_beside, a, &lines->shape, dtype, ROW_MAJOR);
    if (view_size(a) > 0)
        ACT(&r, submit(&(command){gives_positions ? COMMAND_ARGPARTITION : COMMAND_PARTITION,
                                  view_device(a), VIEWS(made), VIEWS(lines, ranks)}));
    tft_array back = STEP(&r, tft_swap_axes, made, axis, -1);
    return recipe_end(out, &r, STEP(&r, laid_out_like, back, a, dtype));
}

tft_status tft_partition(tft_array *out, tft_array a, tft_array kth, int axis) {
    return named("partition", partition(out, a, kth, axis, false));
}

tft_status tft_argpartition(tft_array *out, tft_array a, tft_array kth, int axis) {
    return named("argpartition", partition(out, a, kth, axis, true));
}
