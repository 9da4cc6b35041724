/* Batch, instance, group and RMS norms, as reductions and a pass of arithmetic. */
#include <inttypes.h>

#include "ops/normalization.h"
#include "ops/recipe.h"

/* The first three see their input as (samples, groups, channels of a group, positions). */
static const int over_batch[] = {0, 2, 3}, over_sample[] = {2, 3};

typedef struct {
    tft_array mean, variance, weight, bias; /* one value for each channel, or NULL */
    bool is_batch, training;
    double momentum, epsilon;
} norm;

static tft_status check_input(const tft_array *out, const view *a, double epsilon) {
    REQUIRE(out);
    REQUIRE(a);
    if (kind_of(a->dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "is not defined for %s", dtype_name(a->dtype));
    if (epsilon >= 0) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT, "epsilon is %g, but must be at least 0", epsilon);
}

static tft_status check_beside(const view *given, const view *a, const shape *s, const char *name) {
    if (!given) return TFT_OK;
    TRY(view_check_on(given, view_device(a)));
    if (kind_of(given->dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "the %s is %s", name, dtype_name(given->dtype));
    if (shape_equal(&given->shape, s)) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "the %s has shape %s, not %s", name, SHAPE_TEXT(&given->shape),
                SHAPE_TEXT(s));
}

static tft_status check_running(const view *given, bool is_written) {
    if (!given || !is_written) return TFT_OK;
    if (kind_of(given->dtype) != KIND_FLOAT)
        return FAIL(TFT_ERR_TYPE, "a running statistic is %s", dtype_name(given->dtype));
    if (given->read_only || (given->strides[0] == 0 && view_size(given) > 1))
        return FAIL(TFT_ERR_ARGUMENT, "a running statistic is read-only or overlaps itself");
    return TFT_OK;
}

static tft_status check_norm(const view *a, const norm *n) {
    shape channels = {1, {a->shape.dims[1]}};
    TRY(check_beside(n->weight, a, &channels, "weight"));
    TRY(check_beside(n->bias, a, &channels, "bias"));
    TRY(check_beside(n->mean, a, &channels, "running mean"));
    TRY(check_beside(n->variance, a, &channels, "running variance"));
    if (!n->mean != !n->variance || (!n->mean && !n->training))
        return FAIL(TFT_ERR_ARGUMENT, "needs both running statistics, or in training neither");
    TRY(check_running(n->mean, n->training));
    return check_running(n->variance, n->training);
}

static tft_status group_channels(shape *out, const tft_array *result, const view *a,
                                 const tft_dim_t *groups, double epsilon) {
    TRY(check_input(result, a, epsilon));
    if (a->shape.ndims < 2)
        return FAIL(TFT_ERR_SHAPE, "needs shape (N, C, ...), not %s", SHAPE_TEXT(&a->shape));
    tft_dim_t channels = a->shape.dims[1];
    if (groups && (*groups < 1 || channels % *groups != 0))
        return FAIL(TFT_ERR_SHAPE, "%" PRId64 " channels do not make %" PRId64 " equal groups",
                    channels, *groups);
    tft_dim_t members = groups ? channels / *groups : 1;
    *out = (shape){4, {a->shape.dims[0], groups ? *groups : channels, members, 1}};
    for (int axis = 2; axis < a->shape.ndims; axis++) out->dims[3] *= a->shape.dims[axis];
    return TFT_OK;
}

static tft_array by_channel(recipe *r, tft_array values, const shape *grouped, tft_dtype dtype) {
    if (!values) return NULL;
    values = STEP(r, as_dtype, values, dtype);
    return STEP(r, tft_reshape, values, 3, (tft_dim_t[]){grouped->dims[1], grouped->dims[2], 1});
}

static tft_array inverse_root(recipe *r, tft_array variance, double epsilon) {
    tft_array sum = STEP(r, tft_add_scalar, variance, tft_float(epsilon));
    return STEP(r, tft_rsqrt, sum);
}

/* The next value of a running statistic, computed now so that writing it has little to fail on. */
static tft_array moved(recipe *r, tft_array running, tft_array seen, double scale,
                       double momentum) {
    tft_array average = STEP(r, tft_mean, seen, 3, over_batch, false);
    tft_array kept = STEP(r, as_dtype, running, dtype_working(running->dtype));
    kept = STEP(r, tft_mul_scalar, kept, tft_float(1 - momentum));
    tft_array next = STEP(r, tft_add_scaled, kept, average, tft_float(momentum * scale));
    ACT(r, tft_eval(next));
    return next;
}

static tft_status normalise(tft_array *out, tft_array a, const shape *grouped, const norm *n,
                            tft_dim_t count) {
    TRY(check_norm(a, n));
    recipe r = {0};
    tft_dtype dtype = dtype_inexact(a->dtype), working = dtype_working(dtype);
    if (view_size(a) == 0) return laid_out_like(out, a, a, dtype);
    tft_array x = STEP(&r, tft_reshape, a, 4, grouped->dims), mean, variance;
    x = STEP(&r, as_dtype, x, working);
    if (n->training) {
        const int naxes = n->is_batch ? 3 : 2, *axes = n->is_batch ? over_batch : over_sample;
        mean = STEP(&r, tft_mean, x, naxes, axes, true);
        variance = STEP(&r, tft_var, x, naxes, axes, true, 0);
    } else {
        mean = by_channel(&r, n->mean, grouped, working);
        variance = by_channel(&r, n->variance, grouped, working);
    }
    tft_array weight = by_channel(&r, n->weight, grouped, working);
    tft_array bias = by_channel(&r, n->bias, grouped, working);
    tft_array scale = inverse_root(&r, variance, n->epsilon);
    if (weight) scale = STEP(&r, tft_mul, scale, weight);
    ACT(&r, tft_eval(scale)); /* or fusion would take the root again for every element */
    x = STEP(&r, tft_sub, x, mean);
    x = STEP(&r, tft_mul, x, scale);
    if (bias) x = STEP(&r, tft_add, x, bias);
    x = STEP(&r, tft_reshape, x, a->shape.ndims, a->shape.dims);
    x = STEP(&r, laid_out_like, x, a, dtype);
    if (n->training && n->mean) {
        mean = moved(&r, n->mean, mean, 1, n->momentum);
        variance =
            moved(&r, n->variance, variance, (double)count / (double)(count - 1), n->momentum);
        ACT(&r, tft_assign(n->mean, mean));
        ACT(&r, tft_assign(n->variance, variance));
    }
    return recipe_end(out, &r, x);
}

static tft_status channel_norm(tft_array *out, tft_array a, const norm *n) {
    shape grouped;
    TRY(group_channels(&grouped, out, a, NULL, n->epsilon));
    tft_dim_t count = grouped.dims[3] * (n->is_batch ? grouped.dims[0] : 1);
    if (n->training && count == 1)
        return FAIL(TFT_ERR_SHAPE,
                    "training needs more than one value for each channel, not shape %s",
                    SHAPE_TEXT(&a->shape));
    return normalise(out, a, &grouped, n, count);
}

static tft_status group_norm(tft_array *out, tft_array a, tft_dim_t groups, const norm *n) {
    shape grouped;
    TRY(group_channels(&grouped, out, a, &groups, n->epsilon));
    return normalise(out, a, &grouped, n, grouped.dims[2] * grouped.dims[3]);
}

static tft_status rms_norm(tft_array *out, tft_array a, int ndims, const tft_dim_t *dims,
                           tft_array weight, double epsilon) {
    shape row;
    TRY(check_input(out, a, epsilon));
    TRY(shape_make(&row, ndims, dims));
    TRY(check_ends_in(&a->shape, &row));
    TRY(check_beside(weight, a, &row, "weight"));
    recipe r = {0};
    tft_dtype dtype = dtype_inexact(a->dtype), working = dtype_working(dtype);
    tft_array x = STEP(&r, as_dtype, a, working);
    tft_array squares = STEP(&r, tft_square, x);
    tft_array mean = STEP(&r, tft_mean, squares, ndims, axes_from_last, true);
    tft_array scale = inverse_root(&r, mean, epsilon);
    ACT(&r, tft_eval(scale));
    x = STEP(&r, tft_mul, x, scale);
    if (weight) {
        weight = STEP(&r, as_dtype, weight, working);
        x = STEP(&r, tft_mul, x, weight);
    }
    x = STEP(&r, laid_out_like, x, a, dtype);
    return recipe_end(out, &r, x);
}

tft_status tft_rms_norm(tft_array *out, tft_array a, int ndims, const tft_dim_t *dims,
                        tft_array weight, double epsilon) {
    return named("rms_norm", rms_norm(out, a, ndims, dims, weight, epsilon));
}

tft_status tft_group_norm(tft_array *out, tft_array a, tft_dim_t groups, tft_array weight,
                          tft_array bias, double epsilon) {
    norm n = {.weight = weight, .bias = bias, .training = true, .epsilon = epsilon};
    return named("group_norm", group_norm(out, a, groups, &n));
}

tft_status tft_batch_norm(tft_array *out, tft_array a, tft_array running_mean,
                          tft_array running_var, tft_array weight, tft_array bias, bool training,
                          double momentum, double epsilon) {
    norm n = {running_mean, running_var, weight, bias, true, training, momentum, epsilon};
    return named("batch_norm", channel_norm(out, a, &n));
}

tft_status tft_instance_norm(tft_array *out, tft_array a, tft_array running_mean,
                             tft_array running_var, tft_array weight, tft_array bias, bool training,
                             double momentum, double epsilon) {
    norm n = {running_mean, running_var, weight, bias, false, training, momentum, epsilon};
    return named("instance_norm", channel_norm(out, a, &n));
}
