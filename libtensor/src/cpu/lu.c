/* LU with partial pivoting. A band of columns is factored by halving it. The narrowest panels are
 * transposed, so that vectors run down the columns in which pivots are sought. */
#include "cpu/factors.h"
#include "cpu/pipeline.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum { PANEL_COLUMNS = 16 };

typedef struct {
    block a, scratch;
    int64_t *pivots;
    int64_t count, band; /* of pivots, and the columns in a band */
} lu_job;

/* Columns, or the pivots that were found in them. */
typedef struct {
    int64_t first, count;
} span;

static span band_of(const lu_job *job, int64_t band) {
    int64_t first = band * job->band;
    if (first < job->count) return (span){first, min64(job->band, job->count - first)};
    first -= round_up(job->count, job->band) - job->count;
    return (span){first, min64(job->band, job->a.columns - first)};
}

static void swap_rows(const lu_job *job, span columns, span pivots) {
    for (int64_t row = pivots.first; row < pivots.first + pivots.count; row++)
        if (job->pivots[row] != row)
            panels_for(job->a.dtype)
                ->swap(block_at(job->a, row, columns.first),
                       block_at(job->a, job->pivots[row], columns.first), columns.count);
}

static void factor_panel(const lu_job *job, span s) {
    block part = block_part(job->a, s.first, s.first, job->a.rows - s.first, s.count);
    block columns = block_as_panel(job->scratch, part);
    panels_for(part.dtype)->lu(panel_of(columns), job->pivots + s.first);
    for (int64_t i = s.first; i < s.first + s.count; i++) job->pivots[i] += s.first;
    block_copy(part, block_transposed(columns));
}

static tft_status update(const lu_job *job, span columns, span with) {
    block a = job->a, top = block_part(a, with.first, columns.first, with.count, columns.count);
    int64_t next = with.first + with.count, below = a.rows - next;
    swap_rows(job, columns, with);
    TRY(solve_triangular(block_part(a, with.first, with.first, with.count, with.count), top, false,
                         true));
    return block_multiply(block_part(a, next, columns.first, below, columns.count), LESS_PRODUCT,
                          block_part(a, next, with.first, below, with.count), top);
}

static tft_status factor_columns(const lu_job *job, span s) {
    if (s.count <= PANEL_COLUMNS) {
        factor_panel(job, s);
        return TFT_OK;
    }
    span left = {s.first, round_up(s.count / 2, PANEL_COLUMNS)};
    span right = {s.first + left.count, s.count - left.count};
    TRY(factor_columns(job, left));
    TRY(update(job, right, left));
    TRY(factor_columns(job, right));
    swap_rows(job, left, right);
    return TFT_OK;
}

static tft_status factor_band(void *job, int64_t band) {
    return factor_columns(job, band_of(job, band));
}

static tft_status update_band(void *job, int64_t band, int64_t with) {
    return update(job, band_of(job, band), band_of(job, with));
}

/* A band of L is read until the end, so only then does it get the later swaps. */
static tft_status finish_band(const void *context, int64_t band) {
    const lu_job *job = context;
    span own = band_of(job, band);
    swap_rows(job, own, (span){own.first + own.count, job->count - own.first - own.count});
    return TFT_OK;
}

tft_status factor_lu(block a, int64_t *pivots) {
    int64_t count = min64(a.rows, a.columns);
    lu_job job = {a, .pivots = pivots, count, band_columns_for(count)};
    int64_t factored = ceil_div(count, job.band);
    double size = (double)a.rows * (double)a.columns;
    TRY(block_allocate(&job.scratch, a.dtype, min64(count, PANEL_COLUMNS), a.rows));
    tft_status status = run_pipeline(&(pipeline){
        factored + ceil_div(a.columns - count, job.band), factored,
        block_nanoseconds(a.dtype, size * (double)count / 2), &job, factor_band, update_band});
    buffer_free(job.scratch.data);
    TRY(status);
    return run_block_tasks(size / 4, factored, finish_band, &job);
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
