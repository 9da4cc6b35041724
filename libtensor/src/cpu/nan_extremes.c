#include "cpu/statistics.h"
#include "kernels/statistics.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { COLUMN_BLOCK = 2048, MOST_PIECES = 32, LEAST_ROWS = 64, LEAST_PIECE = 1 << 16 };

/* The middle axis of outer x length x inner is cut into pieces, each with a result of its own. */
typedef struct {
    const nan_extreme_kernels *kernels;
    char *out;
    const char *in;
    int64_t width, outer, length, inner, pieces;
} extreme_job;

static void fold_parts(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const extreme_job *job = context;
    int64_t blocks = ceil_div(job->inner, COLUMN_BLOCK);
    if (job->inner == 1 && job->pieces == 1) {
        job->kernels->rows(job->out + first * job->width,
                           job->in + first * job->length * job->width, (size_t)(last - first),
                           (size_t)job->length);
        return;
    }
    for (int64_t task = first; task < last; task++) {
        int64_t part = task / blocks, column = task % blocks * COLUMN_BLOCK;
        int64_t piece = part % job->pieces, start = job->length * piece / job->pieces;
        size_t count = (size_t)(job->length * (piece + 1) / job->pieces - start);
        int64_t row = part / job->pieces * job->length + start;
        char *out = job->out + (part * job->inner + column) * job->width;
        const char *in = job->in + (row * job->inner + column) * job->width;
        if (job->inner == 1)
            job->kernels->rows(out, in, 1, count);
        else
            job->kernels->columns(out, in, count, (size_t)min64(COLUMN_BLOCK, job->inner - column),
                                  (size_t)job->inner);
    }
}

static void fold(extreme_job job) {
    double bytes = (double)(job.outer * job.length * job.inner * job.width);
    pool_run(pool_threads_for(bytes * 0.015),
             job.outer * job.pieces * ceil_div(job.inner, COLUMN_BLOCK), fold_parts, &job);
}

tft_status cpu_nan_extreme(const view *out, const view *in, bool is_greatest) {
    const tft_dim_t *dims = in->shape.dims;
    extreme_job job = {&statistics_kernels.nan_extremes[in->dtype == TFT_F64][is_greatest],
                       view_data(out),
                       view_data(in),
                       dtype_width(in->dtype),
                       dims[0],
                       dims[1],
                       dims[2],
                       1};
    void *partial = NULL;
    int64_t worth = min64(job.length / LEAST_ROWS, job.length * job.inner / LEAST_PIECE);
    int64_t pieces = min64(worth, MOST_PIECES);
    if (job.outer * ceil_div(job.inner, COLUMN_BLOCK) < MOST_PIECES && pieces > 1) {
        TRY(buffer_allocate(&partial, (size_t)pieces * view_bytes(out), NULL));
        extreme_job cut = job;
        cut.out = partial;
        job.in = partial;
        job.length = cut.pieces = pieces;
        fold(cut);
    }
    fold(job);
    buffer_free(partial);
    return TFT_OK;
}
