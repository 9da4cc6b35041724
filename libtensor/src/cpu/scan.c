#include "cpu/scan.h"

#include "runtime/pool.h"

enum { LEAST_SHARED_COLUMNS = 64 }; /* threads with fewer each would share too many cache lines */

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

void cpu_scan(void *out, const void *in, tft_dtype dtype, fold kind, scan_layout l) {
    if (kind == FOLD_SUM && kind_of(dtype) == KIND_COMPLEX) {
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
