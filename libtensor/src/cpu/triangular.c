/* Halves a triangle until a kernel takes it, with a product between the halves. */
#include "cpu/factors.h"
#include "runtime/status.h"

/* Below so many rows the products are too small to share, so each thread takes a band of columns.
 */
enum { BANDED_ROWS = 256, BAND_BYTES = 512 };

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

static tft_status solve(triangular_system s);

static tft_status solve_band(const void *context, int64_t index) {
    triangular_system s = *(const triangular_system *)context;
    int64_t band = BAND_BYTES / dtype_width(s.b.dtype), first = index * band;
    s.b = block_part(s.b, 0, first, s.b.rows, min64(band, s.b.columns - first));
    return solve(s);
}

static tft_status solve(triangular_system s) {
    int64_t rows = s.b.rows, bands = ceil_div(s.b.columns * dtype_width(s.b.dtype), BAND_BYTES);
    if (rows <= BANDED_ROWS && bands > 1) {
        double work = (double)(rows * (rows + 16)) * (double)s.b.columns;
        return run_block_tasks(block_nanoseconds(s.b.dtype, work), bands, solve_band, &s);
    }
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

bool has_zero_on_diagonal(block t) {
    double parts[2];
    for (int64_t i = 0; i < t.rows; i++) {
        block_read(parts, t, i, i);
        if (parts[0] == 0 && parts[1] == 0) return true;
    }
    return false;
}
