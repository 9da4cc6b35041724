/* Filters of images. One that is separable is a command for each axis. */
#include <inttypes.h>
#include <math.h>

#include "executor/submit.h"
#include "ops/filters.h"
#include "ops/recipe.h"

/* Beyond this, a blur loses more to the margins of its strips than it gains by one pass. */
enum { LARGEST_JOINT_WINDOW = 100 * 100 };

#define LEAST_SIGMA 1e-15 /* up to here an axis is left alone, as in SciPy */

tft_status check_image(const tft_array *out, const view *a, tft_border_mode mode, tft_dtype dtype) {
    REQUIRE(out);
    REQUIRE(a);
    TRY(dtype_check(dtype));
    if (kind_of(a->dtype) == KIND_COMPLEX || kind_of(dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "is not defined for complex numbers");
    if ((unsigned)mode <= TFT_BORDER_GRID_WRAP) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT, "%d is not a border mode", (int)mode);
}

/* ---- Windows ---- */

static filter_window single_element(tft_border_mode mode, double filler) {
    return (filter_window){{1, 1, 1, 1, 1, 1, 1, 1}, {0}, mode, filler};
}

static tft_status set_axis(filter_window *w, int axis, tft_dim_t size, tft_dim_t origin) {
    if (size < 1) return FAIL(TFT_ERR_ARGUMENT, "a window cannot have the size %" PRId64, size);
    if (size > LARGEST_WINDOW / window_size(w, TFT_MAX_RANK))
        return FAIL(TFT_ERR_ARGUMENT, "a window has at most 2**24 elements");
    if (origin < -(size / 2) || origin > (size - 1) / 2)
        return FAIL(TFT_ERR_ARGUMENT,
                    "the origin %" PRId64 " is outside a window of the size %" PRId64, origin,
                    size);
    w->sizes[axis] = size;
    w->before[axis] = size / 2 + origin;
    return TFT_OK;
}

static tft_status check_axis_count(const view *a, int naxes) {
    if (naxes >= 0 && naxes <= a->shape.ndims) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "a window of %d axes does not fit the shape %s", naxes,
                SHAPE_TEXT(&a->shape));
}

static tft_status set_last_axes(filter_window *w, const view *a, int naxes, const tft_dim_t *sizes,
                                const tft_dim_t *origins) {
    TRY(check_axis_count(a, naxes));
    if (naxes > 0) REQUIRE(sizes);
    for (int i = 0; i < naxes; i++)
        TRY(set_axis(w, a->shape.ndims - naxes + i, sizes[i], origins ? origins[i] : 0));
    return TFT_OK;
}

/* Whether one command is quicker than two for this axis and the next. */
static bool pairs_with_next(const shape *s, int first) {
    int64_t channels = 1;
    for (int axis = first + 2; axis < s->ndims; axis++) channels *= s->dims[axis];
    return first + 1 < s->ndims && channels <= FEW_CHANNELS;
}

/* Moves the first axis or two of a whole window into one of their own. */
static filter_window take_pass(filter_window *w, const shape *s, bool may_pair) {
    filter_window pass = single_element(w->mode, w->filler);
    int first = 0;
    while (first + 1 < s->ndims && w->sizes[first] == 1) first++;
    int last = first + (may_pair && pairs_with_next(s, first));
    for (int axis = first; axis <= last; axis++) {
        pass.sizes[axis] = w->sizes[axis];
        pass.before[axis] = w->before[axis];
        w->sizes[axis] = 1;
    }
    return pass;
}

/* One command, whose result is in the working dtype. `operand` is dense and acquired, or NULL. */
static tft_status pass_over(tft_array *out, const view *a, const view *operand, tft_dtype dtype,
                            command_kind kind, const void *parameters) {
    recipe r = {0};
    if (operand) ACT(&r, view_check_on(operand, view_device(a)));
    tft_array in = STEP(&r, acquired_as, a, dtype_working(a->dtype), ROW_MAJOR);
    tft_array made = STEP(&r, empty_beside, a, &a->shape, dtype_working(dtype), ROW_MAJOR);
    if (view_size(a) > 0)
        ACT(&r,
            submit(&(command){kind, view_device(a), VIEWS(made), VIEWS(in, operand), parameters}));
    return recipe_end(out, &r, made);
}

static tft_status end_as(tft_array *out, recipe *r, tft_array result, tft_dtype dtype) {
    return recipe_end(out, r, STEP(r, as_dtype, result, dtype));
}

/* ---- Weighted sums ---- */

static tft_status weigh(tft_array *out, const view *a, const view *weights, weighing_parameters *p,
                        bool is_flipped, tft_dtype dtype) {
    recipe r = {0};
    TRY(dtype_check_cast(weights->dtype, TFT_F64));
    for (int axis = 0; is_flipped && axis < a->shape.ndims; axis++)
        p->window.before[axis] = p->window.sizes[axis] - 1 - p->window.before[axis];
    if (is_flipped) weights = STEP(&r, tft_flip, (tft_array)weights, -1, NULL);
    weights = STEP(&r, acquired_as, weights, TFT_F64, ROW_MAJOR);
    tft_array made = STEP(&r, pass_over, a, weights, dtype, COMMAND_LINEAR_FILTER, p);
    return end_as(out, &r, made, dtype);
}

static tft_status weigh_window(tft_array *out, const view *a, const view *weights,
                               const tft_dim_t *origins, tft_border_mode mode, double filler,
                               tft_dtype dtype, bool is_flipped) {
    weighing_parameters p = {single_element(mode, filler), ANY_WEIGHTS};
    TRY(check_image(out, a, mode, dtype));
    REQUIRE(weights);
    TRY(set_last_axes(&p.window, a, weights->shape.ndims, weights->shape.dims, origins));
    return weigh(out, a, weights, &p, is_flipped, dtype);
}

static tft_status weigh_line(tft_array *out, const view *a, const view *weights, int axis,
                             tft_dim_t origin, tft_border_mode mode, double filler, tft_dtype dtype,
                             bool is_flipped) {
    weighing_parameters p = {single_element(mode, filler), LINE_WEIGHTS};
    TRY(check_image(out, a, mode, dtype));
    REQUIRE(weights);
    if (weights->shape.ndims != 1)
        return FAIL(TFT_ERR_SHAPE, "the weights must be a vector, not of shape %s",
                    SHAPE_TEXT(&weights->shape));
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    TRY(set_axis(&p.window, axis, weights->shape.dims[0], origin));
    return weigh(out, a, weights, &p, is_flipped, dtype);
}

tft_status tft_correlate_filter(tft_array *out, tft_array a, tft_array weights,
                                const tft_dim_t *origins, tft_border_mode mode, double filler,
                                tft_dtype dtype) {
    return named("correlate", weigh_window(out, a, weights, origins, mode, filler, dtype, false));
}

tft_status tft_convolve_filter(tft_array *out, tft_array a, tft_array weights,
                               const tft_dim_t *origins, tft_border_mode mode, double filler,
                               tft_dtype dtype) {
    return named("convolve", weigh_window(out, a, weights, origins, mode, filler, dtype, true));
}

tft_status tft_correlate_filter1d(tft_array *out, tft_array a, tft_array weights, int axis,
                                  tft_dim_t origin, tft_border_mode mode, double filler,
                                  tft_dtype dtype) {
    return named("correlate1d",
                 weigh_line(out, a, weights, axis, origin, mode, filler, dtype, false));
}

tft_status tft_convolve_filter1d(tft_array *out, tft_array a, tft_array weights, int axis,
                                 tft_dim_t origin, tft_border_mode mode, double filler,
                                 tft_dtype dtype) {
    return named("convolve1d",
                 weigh_line(out, a, weights, axis, origin, mode, filler, dtype, true));
}

/* Takes the array over, so that only two are alive at a time. With none yet, it starts from `a`. */
static tft_status add_pass(tft_array *so_far, const view *a, tft_dtype dtype, command_kind kind,
                           const void *parameters) {
    tft_array made = NULL;
    tft_status status = pass_over(&made, *so_far ? *so_far : a, NULL, dtype, kind, parameters);
    tft_release(*so_far);
    *so_far = made;
    return status;
}

static tft_status end_passes(tft_array *out, tft_array so_far, const view *a, tft_dtype dtype) {
    tft_status status =
        so_far ? as_dtype(out, so_far, dtype) : copy_in_order(out, a, dtype, ROW_MAJOR);
    tft_release(so_far);
    return status;
}

static tft_status set_gaussian(weighing_parameters *p, int axis, const tft_dim_t *radius) {
    if (!(p->sigma >= 0 && isfinite(p->sigma)))
        return FAIL(TFT_ERR_ARGUMENT, "sigma must be finite and not negative, not %g", p->sigma);
    if (p->order < 0 || p->order > HIGHEST_DERIVATIVE)
        return FAIL(TFT_ERR_ARGUMENT, "the order must be from 0 to 64, not %d", p->order);
    if (radius && *radius < 0) return FAIL(TFT_ERR_ARGUMENT, "the radius is negative");
    double reach = fmin(radius ? (double)*radius : 4 * p->sigma + 0.5, LARGEST_WINDOW);
    return set_axis(&p->window, axis, 2 * (int64_t)reach + 1, 0);
}

static bool is_blur(const weighing_parameters *p, int axis) {
    return p->order == 0 && p->sigma > LEAST_SIGMA && p->window.sizes[axis] > 1;
}

/* Returns whether the pass along that axis took in the next one. */
static bool join_blurs(weighing_parameters passes[2], const shape *s, int axis) {
    if (!pairs_with_next(s, axis) || !is_blur(&passes[0], axis) || !is_blur(&passes[1], axis + 1))
        return false;
    int64_t size = passes[1].window.sizes[axis + 1];
    if (size * passes[0].window.sizes[axis] > LARGEST_JOINT_WINDOW) return false;
    passes[0].second_sigma = passes[1].sigma;
    return set_axis(&passes[0].window, axis + 1, size, 0) == TFT_OK;
}

static tft_status gaussian_filter(tft_array *out, const view *a, int naxes, const double *sigmas,
                                  const int *orders, const tft_dim_t *radii, tft_border_mode mode,
                                  double filler, tft_dtype dtype) {
    weighing_parameters passes[TFT_MAX_RANK];
    tft_array so_far = NULL;
    TRY(check_image(out, a, mode, dtype));
    TRY(check_axis_count(a, naxes));
    if (naxes > 0) REQUIRE(sigmas);
    for (int i = 0; i < naxes; i++) {
        passes[i] = (weighing_parameters){single_element(mode, filler), GAUSSIAN_WEIGHTS,
                                          orders ? orders[i] : 0, sigmas[i]};
        TRY(set_gaussian(&passes[i], a->shape.ndims - naxes + i, radii ? &radii[i] : NULL));
    }
    /* Integers are truncated after each axis. */
    bool may_join = kind_of(dtype) == KIND_FLOAT;
    for (int i = 0; i < naxes; i++) {
        weighing_parameters *p = &passes[i];
        if (may_join && join_blurs(p, &a->shape, a->shape.ndims - naxes + i)) i++;
        if (p->sigma > LEAST_SIGMA) TRY(add_pass(&so_far, a, dtype, COMMAND_LINEAR_FILTER, p));
    }
    return end_passes(out, so_far, a, dtype);
}

tft_status tft_gaussian_filter(tft_array *out, tft_array a, int naxes, const double *sigmas,
                               const int *orders, const tft_dim_t *radii, tft_border_mode mode,
                               double filler, tft_dtype dtype) {
    return named("gaussian_filter",
                 gaussian_filter(out, a, naxes, sigmas, orders, radii, mode, filler, dtype));
}

static tft_status uniform_filter(tft_array *out, const view *a, int naxes, const tft_dim_t *sizes,
                                 const tft_dim_t *origins, tft_border_mode mode, double filler,
                                 tft_dtype dtype) {
    filter_window left = single_element(mode, filler);
    tft_array so_far = NULL;
    TRY(check_image(out, a, mode, dtype));
    TRY(set_last_axes(&left, a, naxes, sizes, origins));
    while (window_size(&left, TFT_MAX_RANK) > 1) {
        /* Integers are truncated after each axis. */
        filter_window pass = take_pass(&left, &a->shape, kind_of(dtype) == KIND_FLOAT);
        TRY(add_pass(&so_far, a, dtype, COMMAND_LINEAR_FILTER,
                     &(weighing_parameters){pass, EQUAL_WEIGHTS}));
    }
    return end_passes(out, so_far, a, dtype);
}

tft_status tft_uniform_filter(tft_array *out, tft_array a, int naxes, const tft_dim_t *sizes,
                              const tft_dim_t *origins, tft_border_mode mode, double filler,
                              tft_dtype dtype) {
    return named("uniform_filter",
                 uniform_filter(out, a, naxes, sizes, origins, mode, filler, dtype));
}

static tft_status sobel(tft_array *out, const view *a, int axis, tft_border_mode mode,
                        double filler, tft_dtype dtype) {
    tft_array so_far = NULL;
    TRY(check_image(out, a, mode, dtype));
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    for (int other = -1; other < a->shape.ndims; other++) {
        if (other == axis) continue;
        weighing_parameters p = {single_element(mode, filler),
                                 other < 0 ? SLOPE_WEIGHTS : TRIANGLE_WEIGHTS};
        set_axis(&p.window, other < 0 ? axis : other, 3, 0);
        TRY(add_pass(&so_far, a, dtype, COMMAND_LINEAR_FILTER, &p));
    }
    return end_passes(out, so_far, a, dtype);
}

tft_status tft_sobel(tft_array *out, tft_array a, int axis, tft_border_mode mode, double filler,
                     tft_dtype dtype) {
    return named("sobel", sobel(out, a, axis, mode, filler, dtype));
}

/* ---- Ranks ---- */

static tft_status extreme_of_box(tft_array *out, const view *a, ranking_parameters p) {
    filter_window left = p.window;
    tft_array so_far = NULL;
    while (window_size(&left, TFT_MAX_RANK) > 1) {
        p.window = take_pass(&left, &a->shape, true);
        TRY(add_pass(&so_far, a, a->dtype, COMMAND_RANK_FILTER, &p));
    }
    return end_passes(out, so_far, a, a->dtype);
}

static tft_status rank_filter(tft_array *out, const view *a, int naxes, const tft_dim_t *sizes,
                              const view *footprint, const tft_dim_t *origins,
                              ranking_parameters p) {
    recipe r = {0};
    TRY(check_image(out, a, p.window.mode, TFT_F32));
    if (footprint && footprint->shape.ndims != naxes)
        return FAIL(TFT_ERR_SHAPE, "the footprint must have %d axes, not the shape %s", naxes,
                    SHAPE_TEXT(&footprint->shape));
    TRY(set_last_axes(&p.window, a, naxes, footprint ? footprint->shape.dims : sizes, origins));
    if (!footprint && !p.is_median && (p.rank == 0 || p.rank == -1))
        return extreme_of_box(out, a, p);
    footprint = STEP(&r, acquired_as, footprint, TFT_BOOL, ROW_MAJOR);
    tft_array made = STEP(&r, pass_over, a, footprint, a->dtype, COMMAND_RANK_FILTER, &p);
    return end_as(out, &r, made, a->dtype);
}

tft_status tft_rank_filter(tft_array *out, tft_array a, tft_dim_t rank, int naxes,
                           const tft_dim_t *sizes, tft_array footprint, const tft_dim_t *origins,
                           tft_border_mode mode, double filler) {
    ranking_parameters p = {single_element(mode, filler), rank};
    return named("rank_filter", rank_filter(out, a, naxes, sizes, footprint, origins, p));
}

#define RANK_FILTER(name, rank, is_median)                                                         \
    tft_status tft_##name(tft_array *out, tft_array a, int naxes, const tft_dim_t *sizes,          \
                          tft_array footprint, const tft_dim_t *origins, tft_border_mode mode,     \
                          double filler) {                                                         \
        ranking_parameters p = {single_element(mode, filler), rank, is_median};                    \
        return named(#name, rank_filter(out, a, naxes, sizes, footprint, origins, p));             \
    }

RANK_FILTER(median_filter, 0, true)
RANK_FILTER(minimum_filter, 0, false)
RANK_FILTER(maximum_filter, -1, false)
