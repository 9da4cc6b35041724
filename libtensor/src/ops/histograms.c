/* Bins, and how many values fall in each. */
#include <inttypes.h>
#include <math.h>

#include "executor/submit.h"
#include "ops/recipe.h"
#include "ops/reduction_steps.h"
#include "ops/sorting.h"

static tft_status check_bin_count(int64_t count, int64_t least) {
    if (count >= least && count <= MOST_BINS) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT, "there must be %" PRId64 " to 2**30 bins, not %" PRId64, least,
                count);
}

/* The extremes stay arrays. If one is not finite, some edges are NaN, which counting refuses. */
static tft_array edges_between_extremes(recipe *r, tft_array a, tft_dim_t bins, tft_dtype dtype,
                                        tft_device id) {
    tft_array ends[2] = {STEP(r, tft_min, a, -1, NULL, false), NULL};
    ends[1] = STEP(r, tft_max, a, -1, NULL, false);
    for (int i = 0; i < 2; i++) ends[i] = STEP(r, as_dtype, ends[i], dtype);
    tft_array is_point = STEP(r, tft_eq, ends[0], ends[1]);
    tft_array widening = STEP(r, as_dtype, is_point, dtype);
    tft_array low = STEP(r, tft_add_scaled, ends[0], widening, tft_float(-0.5));
    tft_array high = STEP(r, tft_add_scaled, ends[1], widening, tft_float(0.5));
    tft_array span = STEP(r, tft_sub, high, low);
    tft_array step = STEP(r, tft_div_scalar, span, tft_int(bins));
    tft_array numbers = STEP(r, tft_arange, tft_int(0), tft_int(bins), tft_int(1), dtype, id);
    tft_array distances = STEP(r, tft_mul, numbers, step);
    tft_array parts[2] = {STEP(r, tft_add, distances, low), NULL};
    parts[1] = STEP(r, tft_unsqueeze, high, 0);
    return STEP(r, tft_concat, 2, parts, 0);
}

static tft_status bin_edges(tft_array *out, tft_array a, tft_dim_t bins, const double *range) {
    recipe r = {0};
    tft_device id;
    REQUIRE(out);
    TRY(tft_get_device(&id, a));
    TRY(check_ordered(a));
    TRY(check_bin_count(bins, 1));
    tft_dtype dtype = kind_of(a->dtype) == KIND_FLOAT ? dtype_working(a->dtype) : TFT_F64;
    if (!range && view_size(a) > 0)
        return recipe_end(out, &r, edges_between_extremes(&r, a, bins, dtype, id));
    double low = range ? range[0] : 0, high = range ? range[1] : 1, slack = low == high ? 0.5 : 0;
    if (!(low <= high && isfinite(low) && isfinite(high)))
        return FAIL(TFT_ERR_ARGUMENT, "the range must be finite and ascend, not from %g to %g", low,
                    high);
    return tft_linspace(out, tft_float(low - slack), tft_float(high + slack), bins + 1, true, dtype,
                        id);
}

tft_status tft_histogram_bin_edges(tft_array *out, tft_array a, tft_dim_t bins,
                                   const double *range) {
    return named("histogram_bin_edges", bin_edges(out, a, bins, range));
}

static tft_status count_into_bins(tft_array *out, const view *a, const view *edges, int64_t bins,
                                  const view *weights) {
    recipe r = {0};
    if (weights) {
        TRY(dtype_check_cast(weights->dtype, TFT_F64));
        TRY(view_check_on(weights, view_device(a)));
        if (!shape_equal(&weights->shape, &a->shape))
            return FAIL(TFT_ERR_SHAPE, "the weights have shape %s, and the values %s",
                        SHAPE_TEXT(&weights->shape), SHAPE_TEXT(&a->shape));
    }
    axis_order order = view_order(a);
    view ordered = view_in_order(a, order), alike = view_in_order(weights ? weights : a, order);
    tft_array made =
        STEP(&r, empty_beside, a, &(shape){1, {bins}}, weights ? TFT_F64 : TFT_I64, ROW_MAJOR);
    tft_array values = STEP(&r, acquired_as, &ordered, dtype_working(a->dtype), ROW_MAJOR);
    edges = STEP(&r, acquired_as, edges, TFT_F64, ROW_MAJOR);
    if (weights) weights = STEP(&r, acquired_as, &alike, dtype_working(alike.dtype), ROW_MAJOR);
    if (bins > 0)
        ACT(&r, submit(&(command){COMMAND_HISTOGRAM, view_device(a), VIEWS(made),
                                  VIEWS(values, edges, weights)}));
    return recipe_end(out, &r, made);
}

static tft_status histogram(tft_array *out, const view *a, const view *edges, const view *weights) {
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(edges);
    TRY(check_ordered(a));
    TRY(check_ordered(edges));
    TRY(view_check_on(edges, view_device(a)));
    if (edges->shape.ndims != 1)
        return FAIL(TFT_ERR_SHAPE, "the edges must be a vector, not of shape %s",
                    SHAPE_TEXT(&edges->shape));
    TRY(check_bin_count(view_size(edges) - 1, 1));
    return count_into_bins(out, a, edges, view_size(edges) - 1, weights);
}

tft_status tft_histogram(tft_array *out, tft_array a, tft_array edges, tft_array weights) {
    return named("histogram", histogram(out, a, edges, weights));
}

static tft_status bincount(tft_array *out, const view *a, const view *weights, tft_dim_t bins) {
    tft_scalar least = tft_int(0), greatest = tft_int(-1);
    REQUIRE(out);
    REQUIRE(a);
    bool is_fit = a->shape.ndims == 1 && kind_of(a->dtype) <= KIND_INTEGER;
    if (is_fit && view_size(a) > 0) {
        if (!dtypes[a->dtype].is_unsigned) TRY(reduce_to_scalar(&least, a, REDUCE_MIN, NULL));
        TRY(reduce_to_scalar(&greatest, a, REDUCE_MAX, NULL));
    }
    if (!is_fit || scalar_real(&least) < 0)
        return FAIL(TFT_ERR_ARGUMENT, "needs a vector of integers that are not negative");
    TRY(check_bin_count(bins, 0));
    bins = max64(bins, (int64_t)fmin(scalar_real(&greatest), 0x1p62) + 1);
    TRY(check_bin_count(bins, 0));
    return count_into_bins(out, a, NULL, bins, weights);
}

tft_status tft_bincount(tft_array *out, tft_array a, tft_array weights, tft_dim_t least_length) {
    return named("bincount", bincount(out, a, weights, least_length));
}
