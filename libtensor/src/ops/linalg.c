/* Factorisations, and the solvers on them. */
#include <float.h>

#include "core/default_dtype.h"
#include "executor/submit.h"
#include "ops/recipe.h"

enum { MOST_RESULTS = 3 };

/* The batch of the result is that of the operands, and so is its precision. */
typedef struct {
    tft_array *out; /* NULL if it is not wanted */
    enum { OWN_KIND, REAL_KIND, COMPLEX_KIND, POSITIONS } kind;
    int ndims;
    tft_dim_t dims[2];
} result_spec;

#define RESULTS(...) COUNT_OF(((result_spec[]){__VA_ARGS__})), ((result_spec[]){__VA_ARGS__})
#define NO_OPTIONS (&(linalg_parameters){0})

static tft_dim_t rows_of(const view *v) { return v->shape.dims[v->shape.ndims - 2]; }
static tft_dim_t columns_of(const view *v) { return v->shape.dims[v->shape.ndims - 1]; }
static tft_dim_t least_side(const view *v) { return min64(rows_of(v), columns_of(v)); }

static shape batch_of(const view *v) {
    shape batch = v->shape;
    batch.ndims -= 2;
    return batch;
}

static shape with_last_dims(shape batch, int ndims, const tft_dim_t *dims) {
    for (int i = 0; i < ndims; i++) batch.dims[batch.ndims++] = dims[i];
    return batch;
}

static tft_status check_matrices(const view *a, bool square) {
    REQUIRE(a);
    if (a->shape.ndims >= 2 && (!square || rows_of(a) == columns_of(a))) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "needs %smatrices, not shape %s",
                a->shape.ndims < 2 ? "" : "square ", SHAPE_TEXT(&a->shape));
}

static tft_dtype dtype_of_result(const result_spec *spec, tft_dtype dtype) {
    switch (spec->kind) {
    case OWN_KIND: return dtype;
    case REAL_KIND: return dtype_part(dtype);
    case COMPLEX_KIND: return dtype_part(dtype) == TFT_F64 ? TFT_C128 : TFT_C64;
    default: return TFT_I64;
    }
}

/* Runs one command on checked operands. Half precision is computed in float32. */
static tft_status compute(command_kind kind, const linalg_parameters *options, tft_dtype dtype,
                          const view *a, const view *b, int count, const result_spec *specs) {
    recipe r = {0};
    tft_dtype working = dtype_working(dtype);
    tft_array made[MOST_RESULTS] = {0}, *outs[MOST_RESULTS];
    bool has_elements = false;
    for (int i = 0; i < count; i++) {
        shape s = with_last_dims(batch_of(b ? b : a), specs[i].ndims, specs[i].dims);
        if ((outs[i] = specs[i].out))
            made[i] = STEP(&r, empty_beside, a, &s, dtype_of_result(&specs[i], working), ROW_MAJOR);
        has_elements |= made[i] && view_size(made[i]) > 0;
    }
    if (has_elements) {
        tft_array first = STEP(&r, acquired_as, a, working, ROW_MAJOR);
        tft_array second = b ? STEP(&r, acquired_as, b, working, ROW_MAJOR) : NULL;
        view_list outputs = {count, (const view *[]){made[0], made[1], made[2]}};
        ACT(&r, submit(&(command){kind, view_device(a), outputs, VIEWS(first, second), options}));
    }
    for (int i = 0; i < count && dtype != working; i++)
        if (made[i]) made[i] = STEP(&r, as_dtype, made[i], dtype_of_result(&specs[i], dtype));
    return recipe_end_all(&r, count, outs, made);
}

static tft_status decompose(command_kind kind, const view *a, int count, const result_spec *specs) {
    return compute(kind, NO_OPTIONS, dtype_fractional(a->dtype), a, NULL, count, specs);
}

/* ---- Systems of equations ---- */

/* The operands with one batch, which `a` need not have if it is a single matrix. */
typedef struct {
    view a, b;
    tft_dtype dtype;
    bool is_vector;
} linear_system;

static tft_status system_of(linear_system *s, const view *a, const view *b, bool square) {
    TRY(check_matrices(a, square));
    REQUIRE(b);
    TRY(view_check_on(b, view_device(a)));
    view sides = *b;
    if ((s->is_vector = b->shape.ndims == 1)) view_insert_axis(&sides, 1);
    if (b->shape.ndims == 0 || rows_of(&sides) != rows_of(a))
        return FAIL(TFT_ERR_SHAPE, "shapes %s and %s differ in their number of rows",
                    SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape));
    s->dtype = TFT_F32;
    if (kind_of(a->dtype) >= KIND_FLOAT || kind_of(b->dtype) >= KIND_FLOAT)
        TRY(dtype_promote(&s->dtype, a->dtype, b->dtype));
    shape own = batch_of(a), batch = batch_of(&sides);
    TRY(shape_broadcast(&batch, &own));
    shape of_a = with_last_dims(batch, 2, a->shape.dims + own.ndims);
    shape of_b = with_last_dims(batch, 2, sides.shape.dims + sides.shape.ndims - 2);
    TRY(shape_check(&of_a));
    TRY(shape_check(&of_b));
    view_broadcast(&s->a, a, shape_size(&own) == 1 ? &a->shape : &of_a);
    view_broadcast(&s->b, &sides, &of_b);
    return TFT_OK;
}

/* Passes the status on. The solution for a vector has come as a column. */
static tft_status as_given(tft_array *out, const linear_system *s, tft_status status) {
    if (status == TFT_OK && s->is_vector) view_drop_axes(*out, 1u << ((*out)->shape.ndims - 1));
    return status;
}

static tft_status solve(tft_array *out, const view *a, const view *b, command_kind kind,
                        const linalg_parameters *options) {
    linear_system s;
    REQUIRE(out);
    TRY(system_of(&s, a, b, true));
    result_spec x = {out, OWN_KIND, 2, {rows_of(a), columns_of(&s.b)}};
    return as_given(out, &s, compute(kind, options, s.dtype, &s.a, &s.b, 1, &x));
}

tft_status tft_solve(tft_array *out, tft_array a, tft_array b) {
    return named("solve", solve(out, a, b, COMMAND_SOLVE, NO_OPTIONS));
}

tft_status tft_solve_triangular(tft_array *out, tft_array a, tft_array b, bool upper,
                                bool unit_diagonal) {
    return named("solve_triangular", solve(out, a, b, COMMAND_SUBSTITUTE,
                                           &(linalg_parameters){0, upper, unit_diagonal}));
}

/* For a command that gives a matrix of a's own shape. */
static tft_status transform(tft_array *out, const view *a, command_kind kind) {
    REQUIRE(out);
    TRY(check_matrices(a, true));
    return decompose(kind, a, RESULTS({out, OWN_KIND, 2, {rows_of(a), rows_of(a)}}));
}

tft_status tft_inv(tft_array *out, tft_array a) {
    return named("inv", transform(out, a, COMMAND_SOLVE));
}

static tft_status adjoint_of(tft_array *out, tft_array a) {
    if (kind_of(a->dtype) != KIND_COMPLEX) return tft_swap_axes(out, a, -2, -1);
    recipe r = {0};
    return recipe_end(out, &r, STEP(&r, tft_swap_axes, STEP(&r, tft_conj, a), -2, -1));
}

/* QR leaves a triangle with the singular values of a: R, or for a wide matrix the adjoint of its
 * adjoint's R. */
static tft_status lstsq(tft_array *out, const view *a, const view *b, double rcond) {
    linear_system s;
    REQUIRE(out);
    TRY(system_of(&s, a, b, false));
    if (rcond != rcond) return FAIL(TFT_ERR_ARGUMENT, "rcond is NaN");
    tft_dtype working = dtype_working(s.dtype);
    double epsilon = dtype_part(working) == TFT_F32 ? FLT_EPSILON : DBL_EPSILON;
    bool is_tall = rows_of(a) >= columns_of(a);
    linalg_parameters options = {
        rcond < 0 ? epsilon * (double)max64(rows_of(a), columns_of(a)) : rcond, is_tall};
    recipe r = {0};
    tft_array wide = STEP(&r, as_dtype, a, working), q = NULL, t = NULL;
    tft_array sides = STEP(&r, as_dtype, &s.b, working);
    ACT(&r, tft_qr(&q, &t, is_tall ? wide : STEP(&r, adjoint_of, wide), false));
    tft_scope_keep(&r, q);
    tft_scope_keep(&r, t);
    if (is_tall) {
        tft_array adjoint = STEP(&r, adjoint_of, q);
        sides = STEP(&r, tft_matmul, adjoint, sides);
    } else {
        t = STEP(&r, adjoint_of, t);
    }
    tft_array x = STEP(&r, solve, t, sides, COMMAND_LSTSQ, &options);
    if (!is_tall) x = STEP(&r, tft_matmul, q, x);
    x = STEP(&r, as_dtype, x, s.dtype);
    return as_given(out, &s, recipe_end(out, &r, x));
}

tft_status tft_lstsq(tft_array *out, tft_array a, tft_array b, double rcond) {
    return named("lstsq", lstsq(out, a, b, rcond));
}

/* ---- LU and determinants ---- */

static tft_status lu_factor(tft_array *factors, tft_array *pivots, const view *a) {
    REQUIRE(factors);
    REQUIRE(pivots);
    TRY(check_matrices(a, false));
    return decompose(COMMAND_LU, a,
                     RESULTS({factors, OWN_KIND, 2, {rows_of(a), columns_of(a)}},
                             {pivots, POSITIONS, 1, {least_side(a)}}));
}

tft_status tft_lu_factor(tft_array *factors, tft_array *pivots, tft_array a) {
    return named("lu_factor", lu_factor(factors, pivots, a));
}

static tft_status lu_order(tft_array *out, const view *pivots, tft_dim_t rows) {
    REQUIRE(out);
    REQUIRE(pivots);
    if (kind_of(pivots->dtype) != KIND_INTEGER)
        return FAIL(TFT_ERR_TYPE, "pivots are integers, not %s", dtype_name(pivots->dtype));
    if (pivots->shape.ndims == 0 || columns_of(pivots) > rows)
        return FAIL(TFT_ERR_SHAPE, "pivots of shape %s do not fit %lld rows",
                    SHAPE_TEXT(&pivots->shape), (long long)rows);
    shape s = pivots->shape;
    s.dims[s.ndims - 1] = rows;
    recipe r = {0};
    tft_array order = STEP(&r, empty_beside, pivots, &s, TFT_I64, ROW_MAJOR);
    tft_array swaps = STEP(&r, acquired_as, pivots, TFT_I64, ROW_MAJOR);
    if (order && view_size(order) > 0)
        ACT(&r,
            submit(&(command){COMMAND_ROW_ORDER, view_device(order), VIEWS(order), VIEWS(swaps)}));
    return recipe_end(out, &r, order);
}

tft_status tft_lu_order(tft_array *out, tft_array pivots, tft_dim_t rows) {
    return named("lu_order", lu_order(out, pivots, rows));
}

static tft_status lu_solve(tft_array *out, const view *factors, const view *pivots, const view *b) {
    linear_system s;
    REQUIRE(out);
    REQUIRE(pivots);
    TRY(system_of(&s, factors, b, true));
    shape expected = factors->shape;
    expected.ndims--;
    if (!shape_equal(&pivots->shape, &expected))
        return FAIL(TFT_ERR_SHAPE, "pivots of shape %s do not fit factors of shape %s",
                    SHAPE_TEXT(&pivots->shape), SHAPE_TEXT(&factors->shape));
    recipe r = {0};
    tft_array order = STEP(&r, tft_unsqueeze, STEP(&r, lu_order, pivots, rows_of(factors)), -1);
    order = STEP(&r, tft_expand, order, s.b.shape.ndims, s.b.shape.dims);
    tft_array x = STEP(&r, as_dtype, &s.b, dtype_working(s.dtype));
    x = STEP(&r, tft_take_along_axis, x, order, -2);
    x = STEP(&r, solve, factors, x, COMMAND_SUBSTITUTE, &(linalg_parameters){0, false, true});
    x = STEP(&r, solve, factors, x, COMMAND_SUBSTITUTE, &(linalg_parameters){0, true, false});
    x = STEP(&r, as_dtype, x, s.dtype);
    return as_given(out, &s, recipe_end(out, &r, x));
}

tft_status tft_lu_solve(tft_array *out, tft_array factors, tft_array pivots, tft_array b) {
    return named("lu_solve", lu_solve(out, factors, pivots, b));
}

static tft_status det(tft_array *out, const view *a) {
    REQUIRE(out);
    TRY(check_matrices(a, true));
    return decompose(COMMAND_DET, a, RESULTS({out}, {NULL}, {NULL}));
}

tft_status tft_det(tft_array *out, tft_array a) { return named("det", det(out, a)); }

static tft_status slogdet(tft_array *sign, tft_array *logabsdet, const view *a) {
    REQUIRE(sign);
    REQUIRE(logabsdet);
    TRY(check_matrices(a, true));
    return decompose(COMMAND_DET, a, RESULTS({NULL}, {sign}, {logabsdet, REAL_KIND}));
}

tft_status tft_slogdet(tft_array *sign, tft_array *logabsdet, tft_array a) {
    return named("slogdet", slogdet(sign, logabsdet, a));
}

/* ---- Other decompositions ---- */

/* The upper factor is the transpose of the lower factor of the transpose. */
static tft_status upper_cholesky(tft_array *out, tft_array a) {
    REQUIRE(out);
    TRY(check_matrices(a, true));
    recipe r = {0};
    tft_array flipped = STEP(&r, tft_swap_axes, a, -2, -1);
    tft_array lower = STEP(&r, transform, flipped, COMMAND_CHOLESKY);
    tft_array upper = STEP(&r, tft_swap_axes, lower, -2, -1);
    return recipe_end(out, &r, STEP(&r, tft_clone, upper, TFT_CONTIGUOUS_FORMAT));
}

tft_status tft_cholesky(tft_array *out, tft_array a, bool upper) {
    return named("cholesky", upper ? upper_cholesky(out, a) : transform(out, a, COMMAND_CHOLESKY));
}

static tft_status qr(tft_array *q, tft_array *r, const view *a, bool complete) {
    REQUIRE(r);
    TRY(check_matrices(a, false));
    tft_dim_t inner = complete ? rows_of(a) : least_side(a);
    return decompose(
        COMMAND_QR, a,
        RESULTS({q, OWN_KIND, 2, {rows_of(a), inner}}, {r, OWN_KIND, 2, {inner, columns_of(a)}}));
}

tft_status tft_qr(tft_array *q, tft_array *r, tft_array a, bool complete) {
    return named("qr", qr(q, r, a, complete));
}

static tft_status svd(tft_array *u, tft_array *values, tft_array *vh, const view *a, bool full) {
    REQUIRE(values);
    if (!u != !vh) return FAIL(TFT_ERR_ARGUMENT, "only one of u and vh is null");
    TRY(check_matrices(a, false));
    tft_dim_t rows = rows_of(a), columns = columns_of(a), least = least_side(a);
    return decompose(COMMAND_SVD, a,
                     RESULTS({u, OWN_KIND, 2, {rows, full ? rows : least}},
                             {values, REAL_KIND, 1, {least}},
                             {vh, OWN_KIND, 2, {full ? columns : least, columns}}));
}

tft_status tft_svd(tft_array *u, tft_array *values, tft_array *vh, tft_array a,
                   bool full_matrices) {
    return named("svd", svd(u, values, vh, a, full_matrices));
}

static tft_status eigen(tft_array *values, tft_array *vectors, const view *a, command_kind kind) {
    REQUIRE(values);
    TRY(check_matrices(a, true));
    bool is_hermitian = kind == COMMAND_EIGH;
    tft_dim_t n = rows_of(a);
    return decompose(kind, a,
                     RESULTS({values, is_hermitian ? REAL_KIND : COMPLEX_KIND, 1, {n}},
                             {vectors, is_hermitian ? OWN_KIND : COMPLEX_KIND, 2, {n, n}}));
}

tft_status tft_eigh(tft_array *values, tft_array *vectors, tft_array a) {
    return named("eigh", eigen(values, vectors, a, COMMAND_EIGH));
}

tft_status tft_eig(tft_array *values, tft_array *vectors, tft_array a) {
    return named("eig", eigen(values, vectors, a, COMMAND_EIG));
}
