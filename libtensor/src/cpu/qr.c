/* Householder QR. The reflectors of a band of columns act together, as I - V T V^H, and a band is
 * factored by halving it. Every block here but R holds its transpose, so columns are contiguous. */
#include <string.h>

#include "cpu/factors.h"
#include "cpu/pipeline.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

typedef struct {
    block a;                /* becomes V, with its ones and zeros */
    block factors;          /* the T of each band, one below the other */
    block overlaps, shares; /* scratch space, with a row for each column */
    block q, r, result;
    int64_t count, band; /* of reflectors, and the columns in a band */
} qr_job;

static block vectors_of(const qr_job *job, int64_t first, int64_t count) {
    return block_part(job->a, first, first, count, job->a.columns - first);
}

static block factor_of(const qr_job *job, int64_t first, int64_t count) {
    return block_part(job->factors, first, first % job->band, count, count);
}

/* Multiplies some columns of x by those reflectors, or by their adjoint. */
static tft_status reflect(const qr_job *job, int64_t first, int64_t count, block x, int64_t column,
                          int64_t width, bool adjoint) {
    block v = vectors_of(job, first, count), t = factor_of(job, first, count);
    block columns = block_part(x, column, first, width, x.columns - first);
    block overlaps = block_part(job->overlaps, column, 0, width, count);
    block shares = block_part(job->shares, column, 0, width, count);
    TRY(block_multiply_adjoint(overlaps, PRODUCT, columns, v));
    TRY((adjoint ? block_multiply_adjoint : block_multiply)(shares, PRODUCT, overlaps, t));
    return block_multiply(columns, LESS_PRODUCT, shares, v);
}

/* Moves the panel's part of R out, to leave V. */
static void factor_panel(const qr_job *job, int64_t first, int64_t count) {
    block v = vectors_of(job, first, count), t = factor_of(job, first, count);
    size_t width = (size_t)dtype_width(v.dtype);
    cell one = cell_of(1, v.dtype);
    panels_for(v.dtype)->qr(panel_of(v), t.data, t.steps.row);
    block_copy(block_part(job->r, 0, first, first + count, count),
               block_transposed(block_part(job->a, first, 0, count, first + count)));
    for (int64_t j = first; j < first + count; j++) {
        int64_t in_band = j % job->band;
        memset(block_at(job->a, j, j - in_band), 0, (size_t)in_band * width);
        memcpy(block_at(job->a, j, j), &one, width);
        memset(block_at(job->factors, j, in_band + 1), 0,
               (size_t)(job->band - in_band - 1) * width);
    }
}

/* The corner between two factors is -T1 V1^H V2 T2. */
static tft_status join_factors(const qr_job *job, int64_t first, int64_t half, int64_t rest) {
    block second = vectors_of(job, first + half, rest);
    block overlaps = block_part(job->overlaps, first, 0, rest, half);
    block shares = block_part(job->shares, first, 0, rest, half);
    block corner = block_part(factor_of(job, first, half + rest), half, 0, rest, half);
    TRY(block_multiply_adjoint(overlaps, PRODUCT, second,
                               block_from(vectors_of(job, first, half), 0, half)));
    TRY(block_multiply(shares, PRODUCT, overlaps, factor_of(job, first, half)));
    return block_multiply(corner, NEGATED_PRODUCT, factor_of(job, first + half, rest), shares);
}

static tft_status factor_columns(const qr_job *job, int64_t first, int64_t count) {
    if (count <= MAX_REFLECTED_COLUMNS) {
        factor_panel(job, first, count);
        return TFT_OK;
    }
    int64_t half = round_up(count / 2, MAX_REFLECTED_COLUMNS), rest = count - half;
    TRY(factor_columns(job, first, half));
    TRY(reflect(job, first, half, job->a, first + half, rest, true));
    TRY(factor_columns(job, first + half, rest));
    return join_factors(job, first, half, rest);
}

static int64_t reflectors_in(const qr_job *job, int64_t band) {
    return min64(job->band, job->count - band * job->band);
}

/* The last band of a wide matrix may have more columns than reflectors. */
static tft_status update_band(void *context, int64_t band, int64_t with) {
    const qr_job *job = context;
    int64_t first = with * job->band, count = reflectors_in(job, with);
    int64_t start = max64(band * job->band, first + count);
    int64_t width = min64((band + 1) * job->band, job->a.rows) - start;
    return width > 0 ? reflect(job, first, count, job->a, start, width, true) : TFT_OK;
}

static tft_status factor_band(void *context, int64_t band) {
    const qr_job *job = context;
    TRY(factor_columns(job, band * job->band, reflectors_in(job, band)));
    return update_band(context, band, band);
}

/* Later reflectors leave a band of the identity as it is. The bands with much to do alternate with
 * those that have little. */
static tft_status form_band(const void *context, int64_t task) {
    const qr_job *job = context;
    int64_t band = task % 2 ? task / 2 : ceil_div(job->q.rows, job->band) - 1 - task / 2;
    int64_t column = band * job->band;
    block own = block_rows(job->q, column, min64(job->band, job->q.rows - column));
    block_identity(own, column);
    for (int64_t with = min64(band, ceil_div(job->count, job->band) - 1); with >= 0; with--)
        TRY(reflect(job, with * job->band, reflectors_in(job, with), job->q, column, own.rows,
                    false));
    block_copy(block_part(job->result, 0, column, own.columns, own.rows), block_transposed(own));
    return TFT_OK;
}

static tft_status factor(qr_job *job, block a) {
    double size = (double)a.rows * (double)job->count;
    block_as_panel(job->a, a);
    TRY(run_pipeline(&(pipeline){ceil_div(a.columns, job->band), ceil_div(job->count, job->band),
                                 block_nanoseconds(a.dtype, size * (double)a.columns), job,
                                 factor_band, update_band}));
    block_copy(block_from(job->r, 0, job->count),
               block_transposed(block_from(job->a, job->count, 0)));
    block_clear_triangle(job->r, false);
    return run_block_tasks(block_nanoseconds(a.dtype, size * (double)job->q.rows),
                           ceil_div(job->q.rows, job->band), form_band, job);
}

tft_status factor_qr(block q, block r, block a) {
    int64_t count = min64(a.rows, a.columns), most = max64(a.columns, q.columns);
    qr_job job = {.r = r, q, count, band_columns_for(count)};
    tft_status status = block_allocate(&job.a, a.dtype, a.columns, a.rows);
    if (status == TFT_OK) status = block_allocate(&job.q, a.dtype, q.columns, a.rows);
    if (status == TFT_OK) status = block_allocate(&job.factors, a.dtype, count, job.band);
    if (status == TFT_OK) status = block_allocate(&job.overlaps, a.dtype, most, job.band);
    if (status == TFT_OK) status = block_allocate(&job.shares, a.dtype, most, job.band);
    if (status == TFT_OK) status = factor(&job, a);
    block owned[] = {job.a, job.q, job.factors, job.overlaps, job.shares};
    for (int i = 0; i < COUNT_OF(owned); i++) buffer_free(owned[i].data);
    return status;
}
