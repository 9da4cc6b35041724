/* Resizing. Position i of the result lies at i * scale + shift in the input. */
#include <math.h>

#include "ops/resampling.h"

static tft_dim_t clamped(const sampling *s, double position) {
    return (tft_dim_t)fmin(fmax(position, 0), (double)(s->length - 1));
}

/* Rounding decides a position on a boundary, so these three round as PyTorch's kernels do. */
static tap nearest(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    float position = ((float)result + (float)s->shift) * (float)s->scale;
    return (tap){clamped(s, (double)position), false, 1};
}

static tap nearest_in_double(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    return (tap){clamped(s, (double)(float)(((double)result + s->shift) * s->scale)), false, 1};
}

static tap nearest_centre(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    float centre = (float)(((double)result + 0.5) * (double)(float)s->scale - 0.5);
    return (tap){clamped(s, (double)(centre + 0.5f)), false, 1};
}

/* PyTorch's kernel for small images works in float32, and ignores a factor if the size stays or
 * doubles. */
static void choose_nearest(sampling *s, const grid *g, bool is_exact, tft_dtype dtype) {
    bool is_small = g->naxes == 2 && g->axes[0].count + g->axes[1].count <= 128;
    if (is_small && !is_exact && (s->count == s->length || s->count == 2 * s->length))
        s->scale = (double)s->length / (double)s->count;
    s->shift = is_exact ? 0.5 : 0;
    /* With these factors and lengths nothing is rounded. */
    bool is_regular = (s->scale == 0.5 || s->scale == 0.25) && s->count < 1 << 22 &&
                      (double)s->count * s->scale == (double)s->length;
    s->repeats = is_regular ? s->length : 1;
    s->rule = is_small           ? nearest
              : dtype == TFT_F64 ? nearest_in_double
              : is_exact         ? nearest_centre
                                 : nearest;
}

static tap same(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)s, (void)which;
    return (tap){result, false, 1};
}

static tap linear(const sampling *s, tft_dim_t result, tft_dim_t which) {
    double position = fmax((double)result * s->scale + s->shift, 0), below = floor(position);
    double fraction = position - below;
    return (tap){clamped(s, below + (double)which), false, which ? fraction : 1 - fraction};
}

static tap cubic(const sampling *s, tft_dim_t result, tft_dim_t which) {
    const double a = -0.75;
    double position = (double)result * s->scale + s->shift;
    double read = floor(position) - 1 + (double)which, d = fabs(position - read);
    double weight = d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
    return (tap){clamped(s, read), false, weight};
}

static void choose_rule(sampling *s, const grid *g, double factor, tft_interpolation mode,
                        bool align_corners, tft_dtype dtype) {
    double length = (double)s->length, count = (double)s->count;
    s->scale = factor > 0 ? 1 / factor : length / count;
    s->taps = 1;
    if (mode == TFT_AREA) {
        sample_evenly(s);
    } else if (s->count == s->length && (mode == TFT_LINEAR || s->scale == 1)) {
        s->rule = same;
    } else if (mode == TFT_NEAREST || mode == TFT_NEAREST_EXACT) {
        choose_nearest(s, g, mode == TFT_NEAREST_EXACT, dtype);
    } else {
        if (align_corners) s->scale = s->count > 1 ? (length - 1) / (count - 1) : 0;
        s->shift = align_corners ? 0 : 0.5 * s->scale - 0.5;
        s->rule = mode == TFT_LINEAR ? linear : cubic;
        s->taps = mode == TFT_LINEAR ? 2 : 4;
        s->weighting = TIMES_WEIGHTS;
    }
}

static tft_status choose_rules(grid *g, const double *factors, tft_interpolation mode,
                               bool align_corners, tft_dtype dtype) {
    if ((unsigned)mode > TFT_AREA) return FAIL(TFT_ERR_ARGUMENT, "%d is not a mode", (int)mode);
    if (align_corners && mode != TFT_LINEAR && mode != TFT_CUBIC)
        return FAIL(TFT_ERR_ARGUMENT, "align_corners is for the linear and cubic modes");
    for (int i = 0; i < g->naxes; i++) {
        if (factors && !(factors[i] > 0 && isfinite(factors[i])))
            return FAIL(TFT_ERR_ARGUMENT, "the factor %g is not positive and finite", factors[i]);
        if (mode != TFT_AREA) TRY(check_sampled(g->axes[i].count, 1, "output size"));
        choose_rule(&g->axes[i], g, factors ? factors[i] : 0, mode, align_corners, dtype);
    }
    return TFT_OK;
}

tft_status tft_interpolate(tft_array *out, tft_array a, int naxes, const tft_dim_t *dims,
                           const double *factors, tft_interpolation mode, bool align_corners) {
    grid g;
    tft_status status = grid_begin(&g, out, a, naxes, NULL);
    if (status == TFT_OK) status = grid_resize(&g, dims);
    if (status == TFT_OK) status = choose_rules(&g, factors, mode, align_corners, a->dtype);
    return named("interpolate", status == TFT_OK ? resample(out, a, &g) : status);
}

tft_status tft_interpolate_backward(tft_array *out, tft_array gradient, int naxes,
                                    const tft_dim_t *input_dims, const double *factors,
                                    tft_interpolation mode, bool align_corners) {
    grid g;
    tft_status status = grid_begin_backward(&g, out, gradient, naxes, input_dims);
    if (status == TFT_OK) status = choose_rules(&g, factors, mode, align_corners, gradient->dtype);
    if (status == TFT_OK) status = resample_backward(out, gradient, &g);
    return named("interpolate_backward", status);
}
