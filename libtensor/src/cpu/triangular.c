/* Halves a triangle until a kernel takes it, with a product between the halves. */
#include "cpu/factors.h"
#include "runtime/status.h"

/* A thread takes a band of the right sides, unless those are few for the rows. Then the products
 * are shared. */
enum { FEW_ROWS = 256, MANY_ROWS = 1500, BAND_BYTES = 512, UNSWAPPED_ROWS = 16 };

typedef struct {
    block t, b;
    bool upper, unit_diagonal;
} triangular_system;

/* An upper triangle is a lower one, read from its far corner. */
static void substitute(triangular_system s) {
    int64_t start = s.upper ? s.t.rows - 1 : 0, sign = s.upper ? -1 : 1;
    panels_for(s.b.dtype)->substitute(
        block_at(s.t, start, start), (steps){sign * s.t.steps.row, sign * s.t.steps.column},
        block_at(s.b, start, 0), sign * s.b.steps.row, s.b.rows, s.b.columns, s.unit_diagonal);
}

static triangular_system part_of(triangular_system s, int64_t first, int64_t count) {
    s.t = block_part(s.t, first, first, count, count);
    s.b = block_rows(s.b, first, count);
    return s;
}

static int64_t band_columns(block b) {
    return (b.rows < MANY_ROWS ? BAND_BYTES : 2 * BAND_BYTES) / dtype_width(b.dtype);
}

static block band_of(block b, int64_t band) {
    int64_t first = band * band_columns(b);
    return block_part(b, 0, first, b.rows, min64(band_columns(b), b.columns - first));
}

static tft_status run_bands(block b, tft_status task(const void *, int64_t), const void *context) {
    double work = (double)(b.rows * (b.rows + 16)) * (double)b.columns;
    return run_block_tasks(block_nanoseconds(b.dtype, work), ceil_div(b.columns, band_columns(b)),
                           task, context);
}

static tft_status solve(triangular_system s);

static tft_status solve_band(const void *context, int64_t band) {
    triangular_system s = *(const triangular_system *)context;
    s.b = band_of(s.b, band);
    return solve(s);
}

static tft_status solve(triangular_system s) {
    int64_t rows = s.b.rows;
    if (s.b.columns > band_columns(s.b) && rows <= max64(FEW_ROWS, 2 * s.b.columns))
        return run_bands(s.b, solve_band, &s);
    if (rows <= MAX_SUBSTITUTED_ROWS) {
        substitute(s);
        return TFT_OK;
    }
    int64_t half = round_up(rows / 2, MAX_SUBSTITUTED_ROWS / 2), rest = rows - half;
    triangular_system top = part_of(s, 0, half), bottom = part_of(s, half, rest);
    triangular_system first = s.upper ? bottom : top, second = s.upper ? top : bottom;
    block between =
        s.upper ? block_part(s.t, 0, half, half, rest) : block_part(s.t, half, 0, rest, half);
    TRY(solve(first));
    TRY(block_multiply(second.b, LESS_PRODUCT, between, first.b));
    return solve(second);
}

tft_status solve_triangular(block t, block b, bool upper, bool unit_diagonal) {
    if (b.rows == 0 || b.columns == 0) return TFT_OK;
    return solve((triangular_system){t, b, upper, unit_diagonal});
}

typedef struct {
    block out, factors;
    const int64_t *pivots;
} inversion;

/* The inverse of L is 0 above the diagonal. */
static tft_status invert_band(const void *context, int64_t band) {
    const inversion *job = context;
    int64_t first = band * band_columns(job->out);
    triangular_system s = {job->factors, band_of(job->out, band), false, true};
    block_identity(s.b, -first);
    TRY(solve(part_of(s, first, s.t.rows - first)));
    return solve((triangular_system){s.t, s.b, true, false});
}

static tft_status unswap_columns(const void *context, int64_t index) {
    const inversion *job = context;
    int64_t first = index * UNSWAPPED_ROWS, n = job->out.rows;
    panels_for(job->out.dtype)
        ->unswap(panel_of(block_rows(job->out, first, min64(UNSWAPPED_ROWS, n - first))),
                 job->pivots);
    return TFT_OK;
}

tft_status invert_lu(block out, block factors, const int64_t *pivots) {
    inversion job = {out, factors, pivots};
    TRY(run_bands(out, invert_band, &job));
    return run_block_tasks((double)(out.rows * out.rows) / 2, ceil_div(out.rows, UNSWAPPED_ROWS),
                           unswap_columns, &job);
}

bool has_zero_on_diagonal(block t) {
    double parts[2];
    for (int64_t i = 0; i < t.rows; i++) {
        block_read(parts, t, i, i);
        if (parts[0] == 0 && parts[1] == 0) return true;
    }
    return false;
}
