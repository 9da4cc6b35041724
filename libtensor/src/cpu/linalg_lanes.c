/* Small matrices are widened to double precision, and transposed so that each lane of a vector
 * holds one. A matrix's results do not depend on its neighbours. */
#include <string.h>

#include "cpu/linalg_methods.h"

/* Up to the first size even one matrix is quickest so, and up to the second, a batch. */
enum { MOST_ALONE = 16 * 16, MOST_IN_BATCH = 48 * 48, LEAST_BATCH = 6 };

static const lane_kernels *kernels_for(const linalg_problem *p) {
    return &linalg_kernels_of[dtype_widest(p->a.first.dtype)].lanes;
}

static int64_t reals_in(block b) {
    return b.rows * b.columns * (kind_of(b.dtype) == KIND_COMPLEX ? 2 : 1);
}

/* The matrix that the factors are applied to: the right sides, an identity, or none. */
static block second_matrix(const linalg_problem *p) {
    bool has_one =
        p->kind == COMMAND_SOLVE || p->kind == COMMAND_SUBSTITUTE || p->kind == COMMAND_QR;
    return has_one ? p->outputs[0].first : (block){0};
}

int lanes_for(const linalg_problem *p) {
    block a = p->a.first;
    int64_t size = a.rows * max64(a.columns, second_matrix(p).columns);
    return size <= (p->count < LEAST_BATCH ? MOST_ALONE : MOST_IN_BATCH) ? kernels_for(p)->lanes
                                                                         : 0;
}

/* In vectors, the room for a, for the second matrix, for pivots or taus, and for a cast. */
typedef struct {
    int64_t a, b, diagonal, stage;
} lane_layout;

static lane_layout layout_of(const linalg_problem *p) {
    block a = p->a.first;
    int64_t first = reals_in(a), second = reals_in(second_matrix(p));
    return (lane_layout){first, second, 2 * min64(a.rows, a.columns), max64(first, second)};
}

size_t lane_scratch_bytes(const linalg_problem *p) {
    lane_layout l = layout_of(p);
    return (size_t)((l.a + l.b + l.diagonal + l.stage) * kernels_for(p)->lanes) * sizeof(double);
}

/* The matrices in hand. */
typedef struct {
    int64_t first;
    int count, lanes;
    double *stage;
} lane_group;

static void gather(double *to, matrices m, lane_group g) {
    int64_t size = reals_in(m.first);
    const void *from = matrix_number(m, g.first).data;
    if (size == 0) return;
    if (dtype_part(m.first.dtype) == TFT_F32) {
        kernels.of[TFT_F32].cast_to[TFT_F64](g.stage, from, from, from,
                                             (size_t)(size * (m.step ? g.count : 1)));
        from = g.stage;
    }
    if (g.count < g.lanes) memset(to, 0, (size_t)(size * g.lanes) * sizeof *to);
    mover(sizeof *to)
        ->copy(to, (steps){g.lanes, 1}, from, (steps){1, m.step ? size : 0}, (size_t)size,
               (size_t)g.count);
}

static void scatter(matrices m, const double *from, lane_group g) {
    int64_t size = reals_in(m.first);
    tft_dtype part = dtype_part(m.first.dtype);
    void *to = matrix_number(m, g.first).data;
    if (size == 0) return;
    mover(sizeof *from)
        ->copy(part == TFT_F64 ? to : g.stage, (steps){size, 1}, from, (steps){1, g.lanes},
               (size_t)g.count, (size_t)size);
    if (part != TFT_F64)
        kernels.of[TFT_F64].cast_to[part](to, g.stage, g.stage, g.stage, (size_t)(size * g.count));
}

static void store_determinants(const linalg_problem *p, const double *a, const double *pivots,
                               lane_group g) {
    int64_t n = p->a.first.rows, parts = kind_of(p->a.first.dtype) == KIND_COMPLEX ? 2 : 1;
    for (int lane = 0; lane < g.count; lane++) {
        long_product determinant = EMPTY_PRODUCT;
        for (int64_t i = 0; i < n; i++) {
            const double *at = a + i * (n + 1) * parts * g.lanes + lane;
            double sign = 1 - 2 * (pivots[i * g.lanes + lane] != (double)i);
            long_product_multiply(&determinant, sign * at[0], parts == 2 ? sign * at[g.lanes] : 0);
        }
        store_determinant(p, g.first + lane, &determinant);
    }
}

lane_set run_in_lanes(const linalg_problem *p, int64_t first, int count, char *scratch) {
    const lane_kernels *k = kernels_for(p);
    const matrices *out = p->outputs;
    lane_layout l = layout_of(p);
    double *a = (double *)scratch, *b = a + l.a * k->lanes, *diagonal = b + l.b * k->lanes;
    lane_group g = {first, count, k->lanes, diagonal + l.diagonal * k->lanes};
    int64_t rows = p->a.first.rows, columns = p->a.first.columns, sides = second_matrix(p).columns;
    lane_set failed = 0;
    gather(a, p->a, g);
    if (p->b.first.data)
        gather(b, p->b, g);
    else
        k->identity(b, rows, sides);
    switch (p->kind) {
    case COMMAND_LU:
        k->lu(a, rows, columns, diagonal, b, 0);
        scatter(out[0], a, g);
        scatter(out[1], diagonal, g);
        break;
    case COMMAND_DET:
        k->lu(a, rows, columns, diagonal, b, 0);
        store_determinants(p, a, diagonal, g);
        break;
    case COMMAND_SOLVE:
        k->lu(a, rows, columns, diagonal, b, sides);
        k->substitute(a, rows, b, sides, false, true);
        failed = k->substitute(a, rows, b, sides, true, false);
        scatter(out[0], b, g);
        break;
    case COMMAND_SUBSTITUTE:
        failed = k->substitute(a, rows, b, sides, p->options.upper, p->options.unit_diagonal);
        scatter(out[0], b, g);
        break;
    case COMMAND_CHOLESKY:
        failed = k->cholesky(a, rows);
        scatter(out[0], a, g);
        break;
    default:
        k->qr(a, rows, columns, diagonal, b, sides);
        scatter(out[0], b, g);
        scatter(out[1], a, g);
    }
    return failed;
}
