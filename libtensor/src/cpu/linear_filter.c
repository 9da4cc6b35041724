/* Weighted sums of windows. Terms are added in SciPy's order, so that results which are truncated
 * to integers agree with its own. */
#include <math.h>
#include <string.h>

#include "cpu/filters.h"
#include "cpu/window_walk.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

typedef struct {
    weighing_kernel weigh;
    window_tap *taps;
    void *weights;
    int64_t count; /* of taps */
} weighing;

static void weigh_strip(const void *context, const window_strip *s) {
    const weighing *job = context;
    const char **taps = (const char **)s->scratch;
    point_at_taps(taps, job->taps, job->count, s);
    job->weigh(s->out, taps, job->weights, (size_t)job->count, s->bytes);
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
static tap_grouping list_taps(weighing *job, double *ordered, const window_walk *w,
                              const double *weights, int64_t count, bool is_line) {
    tap_grouping grouping = is_line ? grouping_of(weights, count) : SINGLE_TAPS;
    int64_t leader = grouping == SINGLE_TAPS ? count - 1 : count / 2;
    if (is_line) {
        *ordered++ = weights[leader];
        job->taps[job->count++] = tap_at(w, leader);
    }
    for (int64_t i = 0; i < (is_line ? leader : count); i++) {
        if (!is_line && weights[i] == 0) continue;
        *ordered++ = weights[i];
        job->taps[job->count++] = tap_at(w, i);
        if (grouping != SINGLE_TAPS) job->taps[job->count++] = tap_at(w, count - 1 - i);
    }
    return grouping;
}

static tft_status weigh_windows(const view *out, const view *in, const weighing_parameters *p,
                                double *weights, int64_t count) {
    tft_dtype dtype = working_dtype(out, in, whole_gain(weights, count), p->window.filler);
    window_walk w = plan_walk(out, in, &p->window, dtype, false);
    double *ordered = memset(weights + count, 0, (size_t)count * sizeof *weights);
    weighing job = {NULL, (window_tap *)(ordered + count), ordered};
    tap_grouping grouping = list_taps(&job, ordered, &w, weights, count, p->weights != ANY_WEIGHTS);
    if (job.count == 0) return memset(view_data(out), 0, view_bytes(out)), TFT_OK;
    job.weigh = filter_kernels.linear[dtype].weigh[grouping];
    if (dtype == TFT_F32) {
        job.weights = weights;
        kernels.of[TFT_F64].cast_to[TFT_F32](weights, ordered, ordered, ordered, (size_t)count);
    }
    return run_walk(&w, weigh_strip, &job, job.count * (int64_t)sizeof(char *), (double)job.count);
}

tft_status cpu_linear_filter(const view *out, const view *in, const view *given,
                             const weighing_parameters *p) {
    int64_t count = window_size(&p->window, in->shape.ndims);
    if (p->weights == EQUAL_WEIGHTS) {
        /* A quotient that is to be truncated needs a bit to spare. */
        double gain = out->dtype == TFT_F64 ? HUGE_VAL : 2 * (double)count;
        tft_dtype dtype = working_dtype(out, in, gain, p->window.filler);
        window_walk w = plan_walk(out, in, &p->window, dtype, false);
        const linear_filter_kernels *k = &filter_kernels.linear[dtype];
        return fold_windows(&w, k->add, k->divide);
    }
    void *memory;
    TRY(buffer_allocate(&memory, (size_t)count * (2 * sizeof(double) + sizeof(window_tap)), NULL));
    make_weights(memory, count, given, p);
    tft_status status = weigh_windows(out, in, p, memory, count);
    buffer_free(memory);
    return status;
}
