/* Cholesky's factor, a band of columns at a time. Little is computed above the diagonal. */
#include <string.h>

#include "cpu/factors.h"
#include "cpu/pipeline.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { MOST_UNBLOCKED = 128 };

typedef struct {
    block lower, scratch;
    int64_t band;
} cholesky_job;

/* The columns of one band, from the diagonal of another down. */
static block part_of(const cholesky_job *job, int64_t band, int64_t from) {
    int64_t n = job->lower.rows, row = from * job->band, column = band * job->band;
    return block_part(job->lower, row, column, n - row, min64(job->band, n - column));
}

static tft_status update_band(void *job, int64_t band, int64_t with) {
    block own = part_of(job, band, band), left = part_of(job, with, band);
    return block_multiply_adjoint(own, LESS_PRODUCT, left, block_rows(left, 0, own.columns));
}

/* The rows below the diagonal are divided by its adjoint, by way of their transposes. */
static tft_status factor_band(void *context, int64_t band) {
    const cholesky_job *job = context;
    block own = part_of(job, band, band), diagonal = block_rows(own, 0, own.columns);
    block columns = block_as_panel(job->scratch, diagonal);
    if (!panels_for(own.dtype)->cholesky(panel_of(columns))) return TFT_ERR_LINALG;
    block_copy(diagonal, block_transposed(columns));
    block_conjugate(diagonal);
    for (int64_t first = own.columns; first < own.rows; first += job->band) {
        block rows = block_rows(own, first, min64(job->band, own.rows - first));
        columns = block_as_panel(job->scratch, rows);
        TRY(solve_triangular(diagonal, columns, false, false));
        block_copy(rows, block_transposed(columns));
    }
    block_conjugate(diagonal);
    block_clear_triangle(diagonal, true);
    return TFT_OK;
}

static void copy_lower_rows(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const block *pair = context;
    size_t width = (size_t)dtype_width(pair->dtype);
    for (int64_t i = first; i < last; i++) {
        memcpy(block_at(pair[0], i, 0), block_at(pair[1], i, 0), (size_t)(i + 1) * width);
        memset(block_at(pair[0], i, i + 1), 0, (size_t)(pair->columns - i - 1) * width);
    }
}

tft_status factor_cholesky(block lower, block a) {
    int64_t n = a.rows;
    cholesky_job job = {lower, .band = n <= MOST_UNBLOCKED ? n : band_columns_for(n)};
    TRY(block_allocate(&job.scratch, a.dtype, job.band, job.band));
    pool_run(pool_threads_for((double)(n * n * dtype_width(a.dtype)) / 16), n, copy_lower_rows,
             (block[]){lower, a});
    int64_t bands = ceil_div(n, job.band);
    double time = block_nanoseconds(a.dtype, (double)(n * n) * (double)n / 4);
    tft_status status =
        run_pipeline(&(pipeline){bands, bands, time, &job, factor_band, update_band});
    buffer_free(job.scratch.data);
    return status;
}
