/* Cholesky's factor, a band of columns at a time. One product brings a band up to date with all
 * that lies left of it, so little is computed above the diagonal. */
#include <string.h>

#include "cpu/factors.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { BAND_COLUMNS = 64, SOLVED_ROWS = 64, MOST_UNBLOCKED = 128 };

typedef struct {
    block diagonal, below, scratch;
} band;

/* below = below @ inverse(diagonal)^H, by way of the transposes. `diagonal` is conjugated. */
static tft_status solve_rows(const void *context, int64_t index) {
    const band *b = context;
    int64_t first = index * SOLVED_ROWS, count = min64(SOLVED_ROWS, b->below.rows - first);
    block rows = block_rows(b->below, first, count);
    block columns = block_part(b->scratch, 0, first, rows.columns, count);
    block_copy(columns, block_transposed(rows));
    TRY(solve_triangular(b->diagonal, columns, false, false));
    block_copy(rows, block_transposed(columns));
    return TFT_OK;
}

static tft_status factor_band(block l, block scratch, int64_t first, int64_t count) {
    int64_t rows = l.rows - first;
    block whole = block_part(l, first, first, rows, count),
          left = block_part(l, first, 0, rows, first);
    band b = {block_rows(whole, 0, count), block_from(whole, count, 0), scratch};
    TRY(block_multiply_adjoint(whole, LESS_PRODUCT, left, block_rows(left, 0, count)));
    block columns = block_as_panel(scratch, b.diagonal);
    if (!panels_for(l.dtype)->cholesky(panel_of(columns))) return TFT_ERR_LINALG;
    block_copy(b.diagonal, block_transposed(columns));
    block_conjugate(b.diagonal);
    TRY(run_block_tasks(block_nanoseconds(l.dtype, (double)(b.below.rows * count * count)),
                        ceil_div(b.below.rows, SOLVED_ROWS), solve_rows, &b));
    block_conjugate(b.diagonal);
    block_clear_triangle(b.diagonal, true);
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
    int64_t n = a.rows, width = n <= MOST_UNBLOCKED ? n : BAND_COLUMNS;
    block scratch;
    TRY(block_allocate(&scratch, a.dtype, width, n));
    pool_run(pool_threads_for((double)(n * n * dtype_width(a.dtype)) / 16), n, copy_lower_rows,
             (block[]){lower, a});
    tft_status status = TFT_OK;
    for (int64_t first = 0; first < n && status == TFT_OK; first += width)
        status = factor_band(lower, scratch, first, min64(width, n - first));
    buffer_free(scratch.data);
    return status;
}
