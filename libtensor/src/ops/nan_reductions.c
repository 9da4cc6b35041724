/* Reductions that pass over NaN. */
#include "executor/submit.h"
#include "ops/recipe.h"
#include "ops/reduction_steps.h"

/* Folds the axes from first to last of a dense array, and keeps them at size 1. */
static tft_status fold_axes(tft_array *out, const view *a, int first, int last, bool is_greatest) {
    recipe r = {0};
    shape kept = a->shape, parts = {3, {1, 1, 1}};
    for (int axis = 0; axis < kept.ndims; axis++) {
        parts.dims[(axis >= first) + (axis > last)] *= kept.dims[axis];
        if (axis >= first && axis <= last) kept.dims[axis] = 1;
    }
    view in = *a;
    view_reshape(&in, &parts);
    tft_array made = STEP(&r, empty_beside, a, &kept, a->dtype, ROW_MAJOR);
    ACT(&r, submit(&(command){COMMAND_NAN_EXTREME, view_device(a), VIEWS(made), VIEWS(&in),
                              &is_greatest}));
    return recipe_end(out, &r, made);
}

/* Each run of axes that are neighbours in memory is one command. */
static tft_status nan_extreme(tft_array *out, tft_array a, int naxes, const int *axes,
                              bool keepdims, bool is_greatest) {
    reduction plan;
    recipe r = {0};
    TRY(reduction_begin(&plan, out, a, naxes, axes, keepdims));
    if (kind_of(a->dtype) != KIND_FLOAT || view_size(a) == 0 || plan.axes == 0)
        return (is_greatest ? tft_max : tft_min)(out, a, naxes, axes, keepdims);
    axis_order order = view_order(a);
    view ordered = view_in_order(a, order);
    int ndims = a->shape.ndims, back[TFT_MAX_RANK];
    tft_array found = STEP(&r, acquired_as, &ordered, dtype_working(a->dtype), ROW_MAJOR);
    for (int i = 0, first = 0; i < ndims; i++) {
        back[order.axes[i]] = i;
        if (!has_axis(plan.axes, order.axes[i]))
            first = i + 1;
        else if (i + 1 == ndims || !has_axis(plan.axes, order.axes[i + 1]))
            found = STEP(&r, fold_axes, found, first, i, is_greatest);
    }
    found = STEP(&r, tft_permute, found, ndims, back);
    if (!keepdims) found = STEP(&r, tft_squeeze, found, naxes, axes);
    return recipe_end(out, &r, STEP(&r, as_dtype, found, a->dtype));
}

tft_status tft_nanmax(tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims) {
    return named("nanmax", nan_extreme(out, a, naxes, axes, keepdims, true));
}

tft_status tft_nanmin(tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims) {
    return named("nanmin", nan_extreme(out, a, naxes, axes, keepdims, false));
}

static tft_status nan_total(tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims,
                            bool is_mean) {
    recipe r = {0};
    REQUIRE(out);
    REQUIRE(a);
    if (kind_of(a->dtype) < KIND_FLOAT)
        return (is_mean ? tft_mean : tft_sum)(out, a, naxes, axes, keepdims);
    tft_array is_number = STEP(&r, tft_eq, a, a);
    tft_array numbers =
        STEP(&r, tft_apply, TFT_OP_WHERE, 3, (tft_operand[]){{is_number}, {a}, {NULL, tft_int(0)}});
    tft_array total = STEP(&r, tft_sum_as, numbers, naxes, axes, keepdims, dtype_working(a->dtype));
    if (is_mean) {
        tft_array count = STEP(&r, tft_count_nonzero, is_number, naxes, axes, keepdims);
        total = STEP(&r, tft_div, total, count);
    }
    return recipe_end(out, &r, STEP(&r, as_dtype, total, a->dtype));
}

tft_status tft_nansum(tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims) {
    return named("nansum", nan_total(out, a, naxes, axes, keepdims, false));
}

tft_status tft_nanmean(tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims) {
    return named("nanmean", nan_total(out, a, naxes, axes, keepdims, true));
}
