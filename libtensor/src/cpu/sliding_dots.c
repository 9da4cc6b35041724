#include "cpu/sliding_dots.h"

#include "kernels/sliding_dots.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { PIECE = 1024 }; /* results to a task; a row's last one takes the remainder too */

typedef struct {
    const view *out, *signal, *taps;
    int batch_axes;
    int64_t count, pieces; /* to a row of results */
    tap_rows rows;
} sliding_job;

/* In `v`, of the position that has this number among the axes first to last - 1 of the shape. An
 * axis of size 1 broadcasts. */
static int64_t offset_of(const view *v, const shape *s, int first, int last, int64_t number) {
    int64_t offset = 0;
    for (int axis = last - 1; axis >= first; number /= s->dims[axis--])
        if (v->shape.dims[axis] > 1) offset += number % s->dims[axis] * v->strides[axis];
    return offset;
}

static void run_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const sliding_job *job = context;
    const shape *s = &job->out->shape;
    int width = dtype_width(job->out->dtype);
    sliding_dot_kernel slide =
        sliding_dot_kernels[kind_of(job->out->dtype) == KIND_FLOAT][width == 8];
    int64_t rows_to_a_signal = 1;
    for (int axis = job->batch_axes; axis < s->ndims - 1; axis++) rows_to_a_signal *= s->dims[axis];
    tap_rows t = job->rows;
    while (first < last) {
        int64_t row = first / job->pieces, start = first % job->pieces * PIECE;
        first = min64(last, (row + 1) * job->pieces);
        int64_t end = first % job->pieces ? first % job->pieces * PIECE : job->count;
        int64_t in = offset_of(job->signal, s, 0, s->ndims - 1, row) + start;
        t.taps = view_data(job->taps) +
                 offset_of(job->taps, s, 0, job->batch_axes, row / rows_to_a_signal) * width;
        slide(view_data(job->out) + (row * job->count + start) * width,
              view_data(job->signal) + in * width, &t, end - start);
    }
}

tft_status cpu_sliding_dots(const view *out, const view *signal, const view *taps, int batch_axes) {
    int last = out->shape.ndims - 1;
    int64_t count = out->shape.dims[last], rows = 1, length = taps->shape.dims[last], *offsets;
    for (int axis = batch_axes; axis < last; axis++) rows *= taps->shape.dims[axis];
    TRY(buffer_allocate((void **)&offsets, (size_t)rows * sizeof *offsets, NULL));
    for (int64_t row = 0; row < rows; row++)
        offsets[row] = offset_of(signal, &taps->shape, batch_axes, last, row);
    sliding_job job = {out,
                       signal,
                       taps,
                       batch_axes,
                       count,
                       max64(count / PIECE, 1),
                       {NULL, offsets, rows, length}};
    double time = (double)view_bytes(out) * ((double)(rows * length) / 250 + 0.05);
    pool_run(pool_threads_for(time), view_size(out) / count * job.pieces, run_pieces, &job);
    buffer_free(offsets);
    return TFT_OK;
}
