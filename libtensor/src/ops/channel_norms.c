/* Batch, instance and group norms: one command, or on a GPU reductions and a pass of arithmetic. */
#include <inttypes.h>

#include "core/default_dtype.h"
#include "executor/submit.h"
#include "ops/normalization.h"
#include "ops/recipe.h"

/* They see their input as (samples, groups, channels of a group, positions). */
static const int over_batch[] = {0, 2, 3}, over_sample[] = {2, 3};

typedef struct {
    tft_array mean, variance, weight, bias; /* one value for each channel, or NULL */
    bool is_batch, training;
    double momentum, epsilon;
} norm;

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
    TRY(check_norm_input(result, a, epsilon));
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

static tft_dtype working_dtype(const view *a) { return dtype_working(dtype_fractional(a->dtype)); }

/* The next value of a running statistic, computed now so that writing it has little to fail on. */
static tft_array moved(recipe *r, tft_array running, tft_array seen, double scale,
                       double momentum) {
    tft_array average = seen && seen->shape.dims[0] == 1
                            ? STEP(r, tft_flatten, seen, 0, -1)
                            : STEP(r, tft_mean, seen, 3, over_batch, false);
    tft_array kept = STEP(r, as_dtype, running, dtype_working(running->dtype));
    kept = STEP(r, tft_mul_scalar, kept, tft_float(1 - momentum));
    tft_array next = STEP(r, tft_add_scaled, kept, average, tft_float(momentum * scale));
    ACT(r, tft_eval(next));
    return next;
}

static tft_array composed(recipe *r, tft_array statistics[2], tft_array a, const shape *grouped,
                          const norm *n) {
    tft_dtype working = working_dtype(a);
    tft_array x = STEP(r, tft_reshape, a, 4, grouped->dims);
    x = STEP(r, as_dtype, x, working);
    if (n->training) {
        const int naxes = n->is_batch ? 3 : 2, *axes = n->is_batch ? over_batch : over_sample;
        statistics[0] = STEP(r, tft_mean, x, naxes, axes, true);
        statistics[1] = STEP(r, tft_var, x, naxes, axes, true, 0);
    } else {
        statistics[0] = by_channel(r, n->mean, grouped, working);
        statistics[1] = by_channel(r, n->variance, grouped, working);
    }
    tft_array weight = by_channel(r, n->weight, grouped, working);
    tft_array bias = by_channel(r, n->bias, grouped, working);
    tft_array scale = STEP(r, tft_add_scalar, statistics[1], tft_float(n->epsilon));
    scale = STEP(r, tft_rsqrt, scale);
    if (weight) scale = STEP(r, tft_mul, scale, weight);
    ACT(r, tft_eval(scale)); /* or fusion would take the root again for every element */
    x = STEP(r, tft_sub, x, statistics[0]);
    x = STEP(r, tft_mul, x, scale);
    if (bias) x = STEP(r, tft_add, x, bias);
    return STEP(r, tft_reshape, x, a->shape.ndims, a->shape.dims);
}

static bool spans_samples(const norm *n) { return n->is_batch || !n->training; }

/* Either command. It gives an array like a, and fills `others` if they are there. */
static tft_array submitted(recipe *r, const tft_array others[2], tft_array a, tft_array gradient,
                           const shape *grouped, const norm *n) {
    axis_order order = ROW_MAJOR;
    int last = a->shape.ndims - 1;
    for (int i = 1; i <= last; i++) order.axes[i] = (int8_t)(i % last + 1);
    bool is_last = grouped->dims[3] > 1 && a->shape.dims[1] > 1 &&
                   (view_is_dense(a, order) || view_order(a).axes[last] == 1);
    if (!is_last) order = ROW_MAJOR;
    tft_dtype working = working_dtype(a);
    tft_dtype stored = is_half(a->dtype) && !gradient ? a->dtype : working;
    tft_array result = STEP(r, empty_beside, a, &a->shape, stored, order);
    tft_array x = STEP(r, acquired_as, a, stored, order);
    tft_array weight = STEP(r, acquired_as, n->weight, working, ROW_MAJOR);
    tft_array third =
        STEP(r, acquired_as, gradient ? gradient : n->bias, working, gradient ? order : ROW_MAJOR);
    tft_array mean = STEP(r, acquired_as, n->training ? NULL : n->mean, working, ROW_MAJOR);
    tft_array variance = STEP(r, acquired_as, n->training ? NULL : n->variance, working, ROW_MAJOR);
    channel_parameters p = {grouped->dims[0], a->shape.dims[1], grouped->dims[3], grouped->dims[2],
                            spans_samples(n), is_last,          n->epsilon};
    ACT(r, submit(&(command){gradient ? COMMAND_NORM_VJP : COMMAND_NORM, view_device(a),
                             VIEWS(result, others[0], others[1]),
                             VIEWS(x, weight, third, mean, variance), &p}));
    return result;
}

static tft_status normalise(tft_array *out, tft_array a, const shape *grouped, const norm *n,
                            tft_dim_t count) {
    TRY(check_norm(a, n));
    if (view_size(a) == 0) return laid_out_like(out, a, a, dtype_fractional(a->dtype));
    recipe r = {0};
    tft_array x, statistics[2] = {0};
    bool moves_running = n->training && n->mean;
    if (device_runs(view_device(a), COMMAND_NORM)) {
        shape sets = {4, {n->is_batch ? 1 : grouped->dims[0], grouped->dims[1], 1, 1}};
        for (int i = 0; moves_running && i < 2; i++)
            statistics[i] = STEP(&r, empty_beside, a, &sets, working_dtype(a), ROW_MAJOR);
        x = submitted(&r, statistics, a, NULL, grouped, n);
    } else {
        x = composed(&r, statistics, a, grouped, n);
    }
    x = STEP(&r, laid_out_like, x, a, dtype_fractional(a->dtype));
    if (moves_running) {
        double unbiased = (double)count / (double)(count - 1);
        tft_array mean = moved(&r, n->mean, statistics[0], 1, n->momentum);
        tft_array variance = moved(&r, n->variance, statistics[1], unbiased, n->momentum);
        ACT(&r, tft_assign(n->mean, mean));
        ACT(&r, tft_assign(n->variance, variance));
    }
    return recipe_end(out, &r, x);
}

static tft_status differentiate(tft_array *const outputs[3], tft_array gradient, tft_array a,
                                const tft_dim_t *groups, const norm *n) {
    shape grouped;
    if (!outputs[1] || !outputs[2]) return FAIL(TFT_ERR_ARGUMENT, "an output is null");
    TRY(group_channels(&grouped, outputs[0], a, groups, n->epsilon));
    TRY(check_norm(a, n));
    REQUIRE(gradient);
    TRY(check_beside(gradient, a, &a->shape, "gradient"));
    recipe r = {0};
    tft_array results[3] = {a}, rows[2];
    bool is_empty = view_size(a) == 0;
    shape table = {2, {is_empty ? 0 : spans_samples(n) ? 1 : grouped.dims[0], a->shape.dims[1]}};
    for (int i = 0; i < 2; i++)
        rows[i] = STEP(&r, empty_beside, a, &table, working_dtype(a), ROW_MAJOR);
    if (!is_empty) results[0] = submitted(&r, rows, a, gradient, &grouped, n);
    results[0] = STEP(&r, laid_out_like, results[0], a, dtype_fractional(a->dtype));
    for (int i = 0; i < 2; i++) results[1 + i] = STEP(&r, tft_sum, rows[i], 1, (int[]){0}, false);
    return recipe_end_all(&r, 3, outputs, results);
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

tft_status tft_batch_norm_backward(tft_array *by_input, tft_array *by_weight, tft_array *by_bias,
                                   tft_array gradient, tft_array a, tft_array running_mean,
                                   tft_array running_var, tft_array weight, double epsilon) {
    norm n = {running_mean, running_var, weight, NULL, true, !running_mean, .epsilon = epsilon};
    return named("batch_norm_backward", differentiate((tft_array *[]){by_input, by_weight, by_bias},
                                                      gradient, a, NULL, &n));
}

tft_status tft_group_norm_backward(tft_array *by_input, tft_array *by_weight, tft_array *by_bias,
                                   tft_array gradient, tft_array a, tft_dim_t groups,
                                   tft_array weight, double epsilon) {
    norm n = {.weight = weight, .training = true, .epsilon = epsilon};
    return named("group_norm_backward", differentiate((tft_array *[]){by_input, by_weight, by_bias},
                                                      gradient, a, &groups, &n));
}
