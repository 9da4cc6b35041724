/* LU with partial pivoting, by halving the columns. The narrowest panels are transposed, so that
 * vectors run down the columns in which pivots are sought. */
#include "cpu/factors.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { PANEL_COLUMNS = 32, SWAPPED_COLUMNS = 256 };

typedef struct {
    block a, scratch;
    int64_t *pivots;
    int64_t first, count; /* the columns of the panel in hand */
} lu_job;

static void swap_rows(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const lu_job *job = context;
    int64_t start = first * SWAPPED_COLUMNS, end = min64(last * SWAPPED_COLUMNS, job->a.columns);
    for (int64_t row = job->first; row < job->first + job->count; row++)
        if (job->pivots[row] != row)
            panels_for(job->a.dtype)
                ->swap(block_at(job->a, row, start), block_at(job->a, job->pivots[row], start),
                       end - start);
}

static void factor_panel(lu_job *job, int64_t first, int64_t count) {
    block a = job->a, part = block_part(a, first, first, a.rows - first, count);
    block columns = block_as_panel(job->scratch, part);
    panels_for(a.dtype)->lu(panel_of(columns), job->pivots + first);
    for (int64_t i = first; i < first + count; i++) job->pivots[i] += first;
    job->first = first;
    job->count = count;
    if (count < a.columns)
        pool_run(pool_threads_for((double)(count * a.columns * dtype_width(a.dtype)) / 16),
                 ceil_div(a.columns, SWAPPED_COLUMNS), swap_rows, job);
    block_copy(part, block_transposed(columns));
}

/* Brings the next `width` columns up to date with those that have just been factored. */
static tft_status update(block a, int64_t first, int64_t count, int64_t width) {
    int64_t next = first + count, below = a.rows - next;
    block right = block_part(a, first, next, count, width);
    TRY(solve_triangular(block_part(a, first, first, count, count), right, false, true));
    return block_multiply(block_part(a, next, next, below, width), LESS_PRODUCT,
                          block_part(a, next, first, below, count), right);
}

static tft_status factor_columns(lu_job *job, int64_t first, int64_t count) {
    if (count <= PANEL_COLUMNS) {
        factor_panel(job, first, count);
        return TFT_OK;
    }
    int64_t half = round_up(count / 2, PANEL_COLUMNS);
    TRY(factor_columns(job, first, half));
    TRY(update(job->a, first, half, count - half));
    return factor_columns(job, first + half, count - half);
}

tft_status factor_lu(block a, int64_t *pivots) {
    lu_job job = {a, .pivots = pivots};
    int64_t count = min64(a.rows, a.columns);
    TRY(block_allocate(&job.scratch, a.dtype, min64(count, PANEL_COLUMNS), a.rows));
    tft_status status = factor_columns(&job, 0, count);
    buffer_free(job.scratch.data);
    TRY(status);
    return count < a.columns ? update(a, 0, count, a.columns - count) : TFT_OK;
}

tft_status order_of_swaps(int64_t *order, int64_t rows, const int64_t *pivots, int64_t count) {
    for (int64_t i = 0; i < rows; i++) order[i] = i;
    for (int64_t i = 0; i < count; i++) {
        int64_t pivot = read_once(pivots + i);
        if (pivot < 0 || pivot >= rows)
            return FAIL(TFT_ERR_INDEX, "pivot %lld is out of range for %lld rows", (long long)pivot,
                        (long long)rows);
        int64_t kept = order[i];
        order[i] = order[pivot];
        order[pivot] = kept;
    }
    return TFT_OK;
}
