/* Householder QR. The reflectors of a band of columns act together, as I - V T V^H, and a band is
 * factored by halving it. Every block here but R holds its transpose, so columns are contiguous. */
#include <string.h>

#include "cpu/factors.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum { NARROW_BAND = 32, WIDE_BAND = 64, LEAST_FOR_WIDE_BANDS = 768 };

typedef struct {
    block a;       /* becomes V, with its ones and zeros */
    block factors; /* the T of each band, one below the other */
    block overlaps, shares, q;
    block r;
    int64_t band;
} qr_job;

static block vectors_of(const qr_job *job, int64_t first, int64_t count) {
    return block_part(job->a, first, first, count, job->a.columns - first);
}

static block factor_of(const qr_job *job, int64_t first, int64_t count) {
    return block_part(job->factors, first, first % job->band, count, count);
}

/* Multiplies columns, from row `first` on, by those reflectors or by their adjoint. */
static tft_status reflect(const qr_job *job, int64_t first, int64_t count, block columns,
                          bool adjoint) {
    block v = vectors_of(job, first, count), t = factor_of(job, first, count);
    block overlaps = block_part(job->overlaps, 0, 0, columns.rows, count);
    block shares = block_part(job->shares, 0, 0, columns.rows, count);
    if (columns.rows == 0) return TFT_OK;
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
    block overlaps = block_part(job->overlaps, 0, 0, rest, half);
    block shares = block_part(job->shares, 0, 0, rest, half);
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
    TRY(reflect(job, first, half, block_from(vectors_of(job, first, count), half, 0), true));
    TRY(factor_columns(job, first + half, rest));
    return join_factors(job, first, half, rest);
}

static tft_status factor(const qr_job *job, int64_t count) {
    for (int64_t first = 0; first < count; first += job->band) {
        int64_t width = min64(job->band, count - first);
        TRY(factor_columns(job, first, width));
        TRY(reflect(job, first, width, block_from(job->a, first + width, first), true));
    }
    block_copy(block_from(job->r, 0, count), block_transposed(block_from(job->a, count, 0)));
    block_clear_triangle(job->r, false);
    return TFT_OK;
}

/* From the last band back, so that each leaves the columns before it as the identity has them. */
static tft_status form_q(const qr_job *job, block q, int64_t count) {
    block_identity(job->q, NULL);
    for (int64_t first = round_up(count, job->band) - job->band; first >= 0; first -= job->band)
        TRY(reflect(job, first, min64(job->band, count - first), block_from(job->q, first, first),
                    false));
    block_copy(q, block_transposed(job->q));
    return TFT_OK;
}

tft_status factor_qr(block q, block r, block a) {
    int64_t count = min64(a.rows, a.columns), most = max64(a.columns, q.columns);
    qr_job job = {.r = r, .band = count < LEAST_FOR_WIDE_BANDS ? NARROW_BAND : WIDE_BAND};
    tft_status status = block_allocate(&job.a, a.dtype, a.columns, a.rows);
    if (status == TFT_OK) status = block_allocate(&job.q, a.dtype, q.columns, a.rows);
    if (status == TFT_OK) status = block_allocate(&job.factors, a.dtype, count, job.band);
    if (status == TFT_OK) status = block_allocate(&job.overlaps, a.dtype, most, job.band);
    if (status == TFT_OK) status = block_allocate(&job.shares, a.dtype, most, job.band);
    if (status == TFT_OK) {
        block_as_panel(job.a, a);
        status = factor(&job, count);
    }
    if (status == TFT_OK && q.columns > 0) status = form_q(&job, q, count);
    block owned[] = {job.a, job.q, job.factors, job.overlaps, job.shares};
    for (int i = 0; i < COUNT_OF(owned); i++) buffer_free(owned[i].data);
    return status;
}
