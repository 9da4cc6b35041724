/* Weighted sums of windows. Where results are truncated to integers, terms are added in SciPy's
 * order, so that they agree with its own. */
#include <math.h>
#include <string.h>

#include "cpu/filters.h"
#include "cpu/window_walk.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum { TAP_BYTES = 2 * sizeof(double) + sizeof(window_tap) };

typedef struct {
    const window_walk *walk;
    const linear_filter_kernels *kernels;
    const void *grid; /* the weights for a band, or NULL */
    /* The weights that go tap by tap. With a grid too, they run along its results. */
    const void *weights;
    window_tap *taps;
    int64_t count; /* of taps */
    tap_grouping grouping;
} weighing;

static void weigh_taps(const void *context, const window_strip *s) {
    const weighing *job = context;
    const char **taps = (const char **)s->scratch;
    point_at_taps(taps, job->taps, job->count, s);
    job->kernels->weigh[job->grouping](s->out, taps, job->weights, (size_t)job->count, s->bytes);
}

static void weigh_band(const void *context, const window_strip *s) {
    const weighing *job = context;
    band b = band_of(job->walk, s);
    job->kernels->weigh_band(&b, job->grid);
}

static void weigh_down_and_along(const void *context, const window_strip *s) {
    const weighing *job = context;
    const window_walk *w = job->walk;
    band down = {s->scratch,
                 s->sources,
                 s->height,
                 w->pitch,
                 (int64_t)s->bytes + (w->size - 1) * w->step_bytes,
                 w->window_rows,
                 1};
    job->kernels->weigh_band(&down, job->grid);
    for (int64_t i = 0; i < s->height; i++) {
        const char *row = down.out + i * down.pitch;
        weigh_taps(job, &(window_strip){&row, s->out + i * s->out_pitch, s->bytes,
                                        .scratch = s->scratch + w->height * w->pitch});
    }
}

/* A derivative is the bell times a Hermite polynomial. */
static void gaussian_weights(double *out, int64_t count, double sigma, int order) {
    double total = 0, variance = sigma * sigma;
    for (int64_t i = 0; i < count; i++) {
        double x = (double)(count / 2 - i);
        total += out[i] = exp(-0.5 / variance * (x * x));
    }
    for (int64_t i = 0; i < count; i++) {
        double x = (double)(count / 2 - i), weight = out[i] / total, earlier = 0;
        for (int n = 0; n < order; n++) {
            double next = -(x * weight + n * earlier) / variance;
            earlier = weight;
            weight = next;
        }
        out[i] = weight;
    }
}

static void make_weights(double *out, int64_t count, const view *given,
                         const weighing_parameters *p) {
    static const double slope[] = {-1, 0, 1}, triangle[] = {1, 2, 1};
    if (p->weights == GAUSSIAN_WEIGHTS)
        gaussian_weights(out, count, p->sigma, p->order);
    else if (given)
        memcpy(out, view_data(given), (size_t)count * sizeof *out);
    else
        memcpy(out, p->weights == SLOPE_WEIGHTS ? slope : triangle, sizeof slope);
}

/* float32 serves if that is what is asked for, or if it makes no error at all. `gain` is the sum of
 * the weights' magnitudes, or infinity unless all are whole numbers. */
static tft_dtype working_dtype(const view *out, const view *in, double gain, double filler) {
    bool is_short = dtype_width(in->dtype) <= 2;
    if (out->dtype == TFT_F32 && (in->dtype == TFT_F32 || is_short)) return TFT_F32;
    double largest = fmax(dtype_width(in->dtype) == 1 ? 0x1p8 : 0x1p16, fabs(filler));
    return is_short && filler == floor(filler) && gain * largest <= 0x1p24 ? TFT_F32 : TFT_F64;
}

static double whole_gain(const double *weights, int64_t count) {
    double gain = 0;
    for (int64_t i = 0; i < count; i++)
        gain += weights[i] == floor(weights[i]) ? fabs(weights[i]) : HUGE_VAL;
    return gain;
}

static tap_grouping grouping_of(const double *line, int64_t count) {
    bool is_even = count % 2, is_odd = count % 2;
    for (int64_t i = 0; i < count / 2; i++) {
        is_even &= line[i] == line[count - 1 - i];
        is_odd &= line[i] == -line[count - 1 - i];
    }
    return is_even ? SUMMED_PAIRS : is_odd ? SUBTRACTED_PAIRS : SINGLE_TAPS;
}

/* Puts the weights in the order of their taps. A line begins with its centre, or if it is not
 * symmetric with its end. Elsewhere zeros are left out. */
static void list_taps(weighing *job, double *ordered, const double *weights, int64_t count,
                      bool is_line) {
    const window_walk *w = job->walk;
    job->grouping = is_line ? grouping_of(weights, count) : SINGLE_TAPS;
    int64_t leader = job->grouping == SINGLE_TAPS ? count - 1 : count / 2;
    if (is_line) {
        *ordered++ = weights[leader];
        job->taps[job->count++] = tap_at(w, leader);
    }
    for (int64_t i = 0; i < (is_line ? leader : count); i++) {
        if (!is_line && weights[i] == 0) continue;
        *ordered++ = weights[i];
        job->taps[job->count++] = tap_at(w, i);
        if (job->grouping != SINGLE_TAPS) job->taps[job->count++] = tap_at(w, count - 1 - i);
    }
}

/* In place. */
static const void *as_staged(double *weights, int64_t count, const window_walk *w) {
    for (int64_t i = 0; w->staged == TFT_F32 && i < count; i++)
        memcpy((float *)weights + i, &(float){(float)weights[i]}, sizeof(float));
    return weights;
}

/* `weights` has room for twice as many, and then for their taps. */
static weighing begin_weighing(const window_walk *w, double *weights, int64_t count) {
    memset(weights + count, 0, (size_t)count * sizeof *weights);
    return (weighing){w, &filter_kernels.linear[w->staged],
                      .taps = (window_tap *)(weights + 2 * count)};
}

/* A band adds its terms in row-major order and leaves none out. Only pairs are sure to give a flat
 * region the slope 0. */
static bool suits_bands(const weighing *job, int64_t count, bool is_line) {
    if (!slides(job->walk) || job->count < count) return false;
    return !is_line ||
           (kind_of(job->walk->out->dtype) == KIND_FLOAT && job->grouping != SUBTRACTED_PAIRS);
}

static tft_status weigh_windows(const view *out, const view *in, const weighing_parameters *p,
                                double *weights, int64_t count) {
    tft_dtype dtype = working_dtype(out, in, whole_gain(weights, count), p->window.filler);
    window_walk w = plan_walk(out, in, &p->window, dtype, false);
    weighing job = begin_weighing(&w, weights, count);
    bool is_line = p->weights != ANY_WEIGHTS;
    list_taps(&job, weights + count, weights, count, is_line);
    if (job.count == 0) return memset(view_data(out), 0, view_bytes(out)), TFT_OK;
    if (suits_bands(&job, count, is_line)) {
        job.grid = as_staged(weights, count, &w);
        w.height = job.kernels->band_height;
        return run_walk(&w, weigh_band, &job, 0, (double)count);
    }
    job.weights = as_staged(weights + count, count, &w);
    return run_walk(&w, weigh_taps, &job, job.count * (int64_t)sizeof(char *), (double)job.count);
}

static tft_status blur_two_axes(const view *out, const view *in, const weighing_parameters *p) {
    window_walk w = plan_walk(out, in, &p->window, working_dtype(out, in, HUGE_VAL, 0), false);
    double *down;
    TRY(buffer_allocate((void **)&down,
                        (size_t)w.window_rows * sizeof *down + (size_t)w.size * TAP_BYTES, NULL));
    double *along = down + w.window_rows;
    gaussian_weights(down, w.window_rows, p->sigma, 0);
    gaussian_weights(along, w.size, p->second_sigma, 0);
    weighing job = begin_weighing(&w, along, w.size);
    list_taps(&job, along + w.size, along, w.size, true);
    job.grid = as_staged(down, w.window_rows, &w);
    job.weights = as_staged(along + w.size, w.size, &w);
    w.height = slides(&w) ? job.kernels->band_height : 1;
    tft_status status = run_walk(&w, weigh_down_and_along, &job,
                                 w.height * w.pitch + job.count * (int64_t)sizeof(char *),
                                 (double)(w.window_rows + w.size));
    buffer_free(down);
    return status;
}

tft_status cpu_linear_filter(const view *out, const view *in, const view *given,
                             const weighing_parameters *p) {
    int64_t count = window_size(&p->window, in->shape.ndims);
    if (p->second_sigma > 0) return blur_two_axes(out, in, p);
    if (p->weights == EQUAL_WEIGHTS) {
        /* A quotient that is to be truncated needs a bit to spare. */
        double gain = out->dtype == TFT_F64 ? HUGE_VAL : 2 * (double)count;
        tft_dtype dtype = working_dtype(out, in, gain, p->window.filler);
        window_walk w = plan_walk(out, in, &p->window, dtype, false);
        const linear_filter_kernels *k = &filter_kernels.linear[dtype];
        return fold_windows(&w, k->add, k->divide);
    }
    void *memory;
    TRY(buffer_allocate(&memory, (size_t)count * TAP_BYTES, NULL));
    make_weights(memory, count, given, p);
    tft_status status = weigh_windows(out, in, p, memory, count);
    buffer_free(memory);
    return status;
}
