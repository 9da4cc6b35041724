/* Maxima and averages of windows. */
#include <inttypes.h>

#include "executor/submit.h"
#include "ops/tap_tables.h"

static tft_status pooling_windows(grid *g, const tft_window *windows, bool ceil_mode) {
    TRY(grid_of_windows(g, windows, ceil_mode));
    for (int i = 0; i < g->naxes; i++) {
        const sampling *s = &g->axes[i];
        const tft_window *w = &s->window;
        if (w->padding > w->size / 2)
            return FAIL(TFT_ERR_SHAPE,
                        "the padding %" PRId64 " is more than half the kernel size %" PRId64,
                        w->padding, w->size);
        /* A window that starts in the padding can step over an axis shorter than its dilation. */
        for (tft_dim_t at = 0; at < s->count && at * w->stride < w->padding; at++) {
            tft_dim_t before = w->padding - at * w->stride;
            if ((w->dilation - before % w->dilation) % w->dilation >= s->length)
                return FAIL(TFT_ERR_SHAPE, "a dilated window holds only padding");
        }
    }
    return TFT_OK;
}

static tft_status largest(tft_array *out, tft_array a, const grid *g) {
    if (has_tap_tables(a, g)) return by_tap_tables(out, a, g, GIVE_MAXIMA, 0);
    recipe r = {0};
    tft_array x = a;
    for (int i = 0; i < g->naxes; i++) {
        int axis = a->shape.ndims - g->naxes + i;
        x = STEP(&r, gather_taps, x, axis, &g->axes[i], false);
        x = STEP(&r, tft_max, x, 1, &axis, false);
    }
    x = STEP(&r, laid_out_like, x, a, a->dtype);
    return recipe_end(out, &r, x);
}

/* The positions themselves go through the same windows, and each winning tap picks its own. */
static tft_status where_largest(tft_array *out, tft_array a, const grid *g) {
    if (has_tap_tables(a, g)) return by_tap_tables(out, a, g, GIVE_PLACES, 0);
    int naxes = g->naxes, first = a->shape.ndims - naxes;
    int tap_axes[MAX_SAMPLED_AXES], taps_first[2 * MAX_SAMPLED_AXES];
    shape plane = {naxes, {0}};
    for (int i = 0; i < naxes; i++) {
        tap_axes[i] = first + 2 * i;
        taps_first[i] = 2 * i;
        taps_first[naxes + i] = 2 * i + 1;
        plane.dims[i] = g->axes[i].length;
    }
    tft_device id;
    TRY(tft_get_device(&id, a));
    recipe r = {0};
    tft_array windows = STEP(&r, gather_grid, a, g, false);
    tft_array winners = STEP(&r, tft_argmax, windows, naxes, tap_axes, false);
    tft_array x =
        STEP(&r, tft_arange, tft_int(0), tft_int(shape_size(&plane)), tft_int(1), TFT_I64, id);
    x = STEP(&r, tft_reshape, x, naxes, plane.dims);
    x = STEP(&r, gather_grid, x, g, false);
    x = STEP(&r, tft_permute, x, 2 * naxes, taps_first);
    x = STEP(&r, tft_flatten, x, 0, naxes - 1);
    if (first == 2) x = STEP(&r, tft_unsqueeze, x, 0);
    x = STEP(&r, tft_take_along_axis, x, winners, first - 1);
    x = STEP(&r, laid_out_like, x, a, TFT_I64);
    return recipe_end(out, &r, x);
}

/* Positions count row-major in the pooled axes, so those keep that order in memory. */
static tft_array unpool(recipe *r, tft_array gradient, tft_array positions, const view *a,
                        int naxes) {
    const shape *dims = &a->shape;
    int first, others = dims->ndims - naxes;
    axis_order order = order_for_grid(a, naxes, &first);
    for (int i = 0; i < naxes; i++) order.axes[first + i] = (int8_t)(others + i);
    tft_dtype working = dtype_working(gradient->dtype);
    tft_array sums = STEP(r, empty_beside, gradient, dims, working, order);
    gradient = STEP(r, acquired_as, gradient, working, order);
    positions = STEP(r, acquired_as, positions, TFT_I64, order);
    if (!positions) return NULL;
    unpool_parameters p = {1, 1, 1, 1};
    for (int i = 0; i < dims->ndims; i++)
        *(i < first           ? &p.outer
          : i < first + naxes ? &p.length
                              : &p.inner) *= dims->dims[order.axes[i]];
    p.count = view_size(gradient) / p.outer / p.inner;
    ACT(r, submit(&(command){COMMAND_UNPOOL, view_device(sums), VIEWS(sums),
                             VIEWS(gradient, positions), &p}));
    return sums;
}

static tft_array scatter_flat(recipe *r, tft_array gradient, tft_array positions, const view *a,
                              int naxes) {
    int first = a->shape.ndims - naxes;
    shape flat = a->shape;
    while (flat.ndims > first + 1) flat.dims[first] *= flat.dims[--flat.ndims];
    gradient = STEP(r, as_dtype, gradient, dtype_working(gradient->dtype));
    gradient = STEP(r, tft_flatten, gradient, first, -1);
    positions = STEP(r, tft_flatten, positions, first, -1);
    tft_array sums = STEP(r, full_beside, gradient, &flat, tft_int(0));
    ACT(r, tft_scatter_reduce_along_axis(sums, positions, gradient, first, TFT_SCATTER_SUM, true));
    return STEP(r, tft_reshape, sums, a->shape.ndims, a->shape.dims);
}

static tft_status into_largest(tft_array *out, tft_array gradient, tft_array positions, tft_array a,
                               int naxes) {
    grid g;
    REQUIRE(gradient);
    REQUIRE(positions);
    TRY(grid_begin(&g, out, a, naxes, NULL));
    TRY(grid_begin_backward(&g, out, gradient, naxes, a->shape.dims + a->shape.ndims - naxes));
    TRY(view_check_on(positions, view_device(gradient)));
    if (positions->dtype != TFT_I64)
        return FAIL(TFT_ERR_TYPE, "the positions are %s, not int64", dtype_name(positions->dtype));
    shape pooled = a->shape;
    for (int i = 0; i < naxes; i++) pooled.dims[pooled.ndims - naxes + i] = g.axes[i].count;
    if (!shape_equal(&gradient->shape, &pooled) || !shape_equal(&positions->shape, &pooled))
        return FAIL(
            TFT_ERR_SHAPE, "a gradient of shape %s and positions of shape %s do not fit shape %s",
            SHAPE_TEXT(&gradient->shape), SHAPE_TEXT(&positions->shape), SHAPE_TEXT(&a->shape));
    bool is_one_command =
        device_runs(view_device(gradient), COMMAND_UNPOOL) && view_size(gradient) > 0;
    recipe r = {0};
    tft_array sums = (is_one_command ? unpool : scatter_flat)(&r, gradient, positions, a, naxes);
    sums = STEP(&r, laid_out_like, sums, a, gradient->dtype);
    return recipe_end(out, &r, sums);
}

/* Whole planes have long sums and few results, which is what reductions are tuned for. */
static tft_status averages(tft_array *out, tft_array a, const grid *g) {
    for (int i = 0; i < g->naxes; i++)
        if (g->axes[i].count != 1) return resample(out, a, g);
    recipe r = {0};
    tft_array x = STEP(&r, tft_mean, a, g->naxes, axes_from_last, true);
    x = STEP(&r, laid_out_like, x, a, a->dtype);
    return recipe_end(out, &r, x);
}

typedef tft_status (*pooling)(tft_array *out, tft_array a, const grid *g);

static tft_status max_pool(tft_array *out, tft_array a, int naxes, const tft_window *windows,
                           bool ceil_mode, pooling pool) {
    grid g;
    TRY(grid_begin(&g, out, a, naxes, NULL));
    TRY(pooling_windows(&g, windows, ceil_mode));
    return pool(out, a, &g);
}

static tft_status adaptive_pool(tft_array *out, tft_array a, int naxes, const tft_dim_t *dims,
                                pooling pool) {
    grid g;
    TRY(grid_begin(&g, out, a, naxes, NULL));
    TRY(grid_resize(&g, dims));
    for (int i = 0; i < naxes; i++) sample_evenly(&g.axes[i]);
    return pool(out, a, &g);
}

static tft_status averaging_windows(grid *g, const tft_window *windows, bool ceil_mode,
                                    bool count_padding, tft_dim_t divisor) {
    TRY(pooling_windows(g, windows, ceil_mode));
    for (int i = 0; i < g->naxes; i++) {
        sampling *s = &g->axes[i];
        if (s->window.dilation != 1) return FAIL(TFT_ERR_ARGUMENT, "the dilation must be 1");
        s->weighting = OVER_WEIGHT;
        s->count_padding = count_padding;
        s->divisor = divisor && i > 0 ? 1 : divisor;
    }
    return TFT_OK;
}

tft_status tft_max_pool(tft_array *out, tft_array a, int naxes, const tft_window *windows,
                        bool ceil_mode) {
    return named("max_pool", max_pool(out, a, naxes, windows, ceil_mode, largest));
}

tft_status tft_max_pool_indices(tft_array *out, tft_array a, int naxes, const tft_window *windows,
                                bool ceil_mode) {
    return named("max_pool_indices", max_pool(out, a, naxes, windows, ceil_mode, where_largest));
}

tft_status tft_max_pool_backward(tft_array *out, tft_array gradient, tft_array positions,
                                 tft_array a, int naxes) {
    return named("max_pool_backward", into_largest(out, gradient, positions, a, naxes));
}

tft_status tft_avg_pool(tft_array *out, tft_array a, int naxes, const tft_window *windows,
                        bool ceil_mode, bool count_padding, tft_dim_t divisor) {
    grid g;
    tft_status status = grid_begin(&g, out, a, naxes, NULL);
    if (status == TFT_OK)
        status = averaging_windows(&g, windows, ceil_mode, count_padding, divisor);
    return named("avg_pool", status == TFT_OK ? resample(out, a, &g) : status);
}

tft_status tft_avg_pool_backward(tft_array *out, tft_array gradient, int naxes,
                                 const tft_dim_t *input_dims, const tft_window *windows,
                                 bool ceil_mode, bool count_padding, tft_dim_t divisor) {
    grid g;
    tft_status status = grid_begin_backward(&g, out, gradient, naxes, input_dims);
    if (status == TFT_OK)
        status = averaging_windows(&g, windows, ceil_mode, count_padding, divisor);
    if (status == TFT_OK) status = resample_backward(out, gradient, &g);
    return named("avg_pool_backward", status);
}

tft_status tft_adaptive_max_pool(tft_array *out, tft_array a, int naxes, const tft_dim_t *dims) {
    return named("adaptive_max_pool", adaptive_pool(out, a, naxes, dims, largest));
}

tft_status tft_adaptive_max_pool_indices(tft_array *out, tft_array a, int naxes,
                                         const tft_dim_t *dims) {
    return named("adaptive_max_pool_indices", adaptive_pool(out, a, naxes, dims, where_largest));
}

tft_status tft_adaptive_avg_pool(tft_array *out, tft_array a, int naxes, const tft_dim_t *dims) {
    return named("adaptive_avg_pool", adaptive_pool(out, a, naxes, dims, averages));
}
