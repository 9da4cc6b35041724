#include "cpu/scan.h"

#include "cpu/map.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { LEAST_SHARED_COLUMNS = 64 }; /* threads with fewer each would share too many cache lines */

/* Dense blocks of length x inner elements, each totalled down its length. */
typedef struct {
    int64_t blocks, length, inner;
    int64_t in_step, out_step; /* the elements from one block to the next */
} scan_layout;

typedef struct {
    char *out;
    const char *in;
    scan_kernel kernel;
    scan_layout layout;
    int64_t width, strips, columns; /* of an element; to a block; to a strip */
} scan_job;

static void run_strips(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const scan_job *job = context;
    scan_layout l = job->layout;
    int64_t block = first / job->strips, column = first % job->strips * job->columns;
    for (; first < last; first++) {
        job->kernel(job->out + (block * l.out_step + column) * job->width,
                    job->in + (block * l.in_step + column) * job->width, (size_t)l.length,
                    (size_t)min64(job->columns, l.inner - column), (size_t)l.inner);
        column += job->columns;
        if (column >= l.inner) column = 0, block++;
    }
}

/* out may be in. */
static void scan_blocks(void *out, const void *in, tft_dtype dtype, reduce_op kind, scan_layout l) {
    if (kind == REDUCE_SUM && kind_of(dtype) == KIND_COMPLEX) {
        l = (scan_layout){l.blocks, l.length, 2 * l.inner, 2 * l.in_step, 2 * l.out_step};
        dtype = dtype_part(dtype);
    }
    int threads = pool_threads_for((double)(l.blocks * l.length * l.inner) * 0.3);
    int64_t share = max64(ceil_div(l.inner, ceil_div(threads, l.blocks)), LEAST_SHARED_COLUMNS);
    int64_t columns = even_piece(l.inner, min64(share, SCAN_MAX_COLUMNS), 16);
    scan_job job = {out,
                    in,
                    kernels.of[dtype].scans[kind],
                    l,
                    dtype_width(dtype),
                    ceil_div(l.inner, columns),
                    columns};
    pool_run(threads, l.blocks * job.strips, run_strips, &job);
}

/* Terms that the kernels cannot read are first copied to where their totals go. */
tft_status cpu_scan(const view *totals, const view *terms, int axis, reduce_op kind) {
    int64_t length = terms->shape.dims[axis], inner = totals->strides[axis];
    int64_t out_step = axis > 0 ? totals->strides[axis - 1] : 0;
    bool is_ready = terms->dtype == totals->dtype && view_is_dense(terms, ROW_MAJOR);
    if (!is_ready) TRY(cpu_copy(totals, terms));
    scan_layout layout = {view_size(terms) / (length * inner), length, inner,
                          is_ready ? length * inner : out_step, out_step};
    scan_blocks(view_data(totals), view_data(is_ready ? terms : totals), totals->dtype, kind,
                layout);
    return TFT_OK;
}
