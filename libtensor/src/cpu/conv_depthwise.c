/* Depthwise layers in channels-last images, for the windows that have a kernel. A task is one row
 * of results. */
#include "cpu/conv_methods.h"
#include "cpu/memo.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum { MOST_WINDOW_ROWS = 49 };

typedef struct {
    const conv_problem *p;
    const char *weights;
    int threads;
} depthwise_job;

bool suits_depthwise_rows(const conv_problem *p) {
    const sliding_axis *a = &p->axes[WIDTH_AXIS];
    int64_t results = p->results.along[WIDTH_AXIS];
    int64_t back = (results - 1) * a->stride + a->taps - a->front - a->length;
    return is_depthwise(p) && p->groups >= p->kernels->lanes && p->x.steps[CHANNEL_AXIS] == 1 &&
           p->y.steps[CHANNEL_AXIS] == 1 && results >= LEAST_DEPTHWISE_ROW &&
           max64(a->front, back) <= a->taps / 2 &&
           volume_of(p->taps) / a->taps <= MOST_WINDOW_ROWS && a->dilation == 1 &&
           a->taps < DEPTHWISE_SIZES && a->stride < DEPTHWISE_STRIDES &&
           layers_of(p->dtype)->depthwise[a->taps][a->stride];
}

/* Where a tap of a result lies along an axis, or -1 in the padding. */
static int64_t input_of(const sliding_axis *a, int64_t result, int64_t tap) {
    int64_t at = result * a->stride + tap * a->dilation - a->front;
    return at >= 0 && at < a->length ? at : -1;
}

static void list_window_rows(const void **rows, const conv_problem *p, extents result) {
    const sliding_axis *deep = &p->axes[DEPTH_AXIS], *high = &p->axes[HEIGHT_AXIS];
    for (int64_t i = 0; i < deep->taps; i++) {
        for (int64_t j = 0; j < high->taps; j++) {
            extents at = {{result.along[BATCH_AXIS], 0, input_of(deep, result.along[DEPTH_AXIS], i),
                           input_of(high, result.along[HEIGHT_AXIS], j), 0}};
            bool is_inside = at.along[DEPTH_AXIS] >= 0 && at.along[HEIGHT_AXIS] >= 0;
            *rows++ = is_inside ? images_at(p->x, at).data : NULL;
        }
    }
}

/* The rows of x that the next task is the first to read, if x is too large for the cores' own
 * caches. */
static lookahead rows_to_come(const depthwise_job *job, const void *last) {
    const conv_problem *p = job->p;
    const sliding_axis *down = &p->axes[HEIGHT_AXIS];
    int64_t bytes = p->axes[WIDTH_AXIS].length * p->groups * p->x.width;
    bool is_wanted = last && p->x.steps[HEIGHT_AXIS] * p->x.width == bytes &&
                     bytes * down->length * p->axes[BATCH_AXIS].length >
                         job->threads * processor_private_cache() * 2 / 3;
    return (lookahead){(uintptr_t)last + (size_t)bytes,
                       is_wanted ? (size_t)(bytes * min64(down->stride, down->taps)) : 0};
}

static void run_rows(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const depthwise_job *job = context;
    const conv_problem *p = job->p;
    const sliding_axis *a = &p->axes[WIDTH_AXIS];
    const int64_t *results = p->results.along;
    const void *rows[MOST_WINDOW_ROWS];
    depthwise_row r = {.channels = p->groups,
                       .length = a->length,
                       .results = results[WIDTH_AXIS],
                       .front = a->front,
                       .x_column = p->x.steps[WIDTH_AXIS],
                       .out_column = p->y.steps[WIDTH_AXIS],
                       .rows = volume_of(p->taps) / a->taps,
                       .x = rows,
                       .w = job->weights,
                       .bias = p->bias};
    for (int64_t task = first; task < last; task++) {
        int64_t plane = task / results[HEIGHT_AXIS];
        extents at = {{plane / results[DEPTH_AXIS], 0, plane % results[DEPTH_AXIS],
                       task % results[HEIGHT_AXIS], 0}};
        list_window_rows(rows, p, at);
        r.ahead = rows_to_come(job, rows[r.rows - 1]);
        r.out = images_at(p->y, at).data;
        r.finish = epilogue_in_stores(p->epilogue, r.out);
        layers_of(p->dtype)->depthwise[a->taps][a->stride](&r);
        epilogue_run(p->epilogue, REST_OF_EPILOGUE, r.out, r.results, r.channels, r.out_column);
    }
}

tft_status convolve_depthwise_rows(const conv_problem *p) {
    char *weights = memo_content(p->memo);
    if (!weights) {
        extents e = with_extent(p->taps, BATCH_AXIS, p->groups);
        images from = p->w;
        from.steps[BATCH_AXIS] = p->w_group;
        TRY(buffer_allocate((void **)&weights, (size_t)(volume_of(e) * from.width), NULL));
        copy_box(dense_images(weights, from.width, e, BATCH_AXIS), from, e);
        if (p->memo) weights = memo_publish(p->memo, weights);
    }
    depthwise_job job = {p, weights, threads_for_convolution(p)};
    pool_run_forwards(job.threads, volume_of(with_extent(p->results, WIDTH_AXIS, 1)), run_rows,
                      &job);
    if (!p->memo) buffer_free(weights);
    return TFT_OK;
}
