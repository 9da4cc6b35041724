/* Checks of factorisations and solvers. */
#include "command/checks_by_kind.h"

typedef struct {
    const view *const *out;
    shape batch; /* of the outputs */
    tft_dtype dtype;
    int64_t rows, columns, least; /* of a */
} linalg_shapes;

static shape batch_of(const view *v) {
    shape batch = v->shape;
    batch.ndims -= 2;
    return batch;
}

static tft_status measure(linalg_shapes *s, const command *c, const char *outputs,
                          const char *inputs) {
    DEMAND(has_operands(c, outputs, inputs));
    const view *a = c->inputs.at[0], *b = c->inputs.at[1];
    DEMAND(is_float32_or_64(dtype_part(a->dtype)) && a->shape.ndims >= 2 && is_dense(a));
    int64_t rows = row_count(a), columns = last_dim(a), results = 0;
    for (int i = 0; i < c->outputs.count; i++)
        results += c->outputs.at[i] ? view_size(c->outputs.at[i]) : 0;
    DEMAND(results > 0);
    *s = (linalg_shapes){c->outputs.at, batch_of(a), a->dtype, rows, columns, min64(rows, columns)};
    if (!b) return TFT_OK;
    DEMAND(b->dtype == a->dtype && b->shape.ndims >= 2 && is_dense(b) && row_count(b) == rows);
    shape own = s->batch;
    s->batch = batch_of(b);
    DEMAND(shape_size(&own) == 1 || shape_equal(&own, &s->batch));
    return TFT_OK;
}

/* Whether an output is absent, or has the batch's axes and then these. */
static bool gives(const linalg_shapes *s, int which, tft_dtype dtype, shape each) {
    shape whole = s->batch;
    for (int axis = 0; axis < each.ndims; axis++) whole.dims[whole.ndims++] = each.dims[axis];
    return is_dense_as(s->out[which], dtype, whole);
}

static bool gives_matrices(const linalg_shapes *s, int which, int64_t rows, int64_t columns) {
    return gives(s, which, s->dtype, matrix_of_dims(rows, columns));
}

tft_status check_lu_command(const command *c) {
    linalg_shapes s;
    TRY(measure(&s, c, "xx", "x-"));
    DEMAND(gives_matrices(&s, 0, s.rows, s.columns) &&
           gives(&s, 1, TFT_I64, (shape){1, {s.least}}));
    return TFT_OK;
}

tft_status check_row_order_command(const command *c) {
    DEMAND(has_operands(c, "x", "x"));
    const view *order = c->outputs.at[0], *pivots = c->inputs.at[0];
    DEMAND(order->dtype == TFT_I64 && is_dense(order) && view_size(order) > 0);
    DEMAND(order->shape.ndims > 0 && pivots->shape.ndims == order->shape.ndims);
    DEMAND(last_dim(pivots) <= last_dim(order));
    DEMAND(is_dense_of(pivots, TFT_I64, view_size(order) / last_dim(order) * last_dim(pivots)));
    return TFT_OK;
}

/* For a square a, and a result of b's shape or without b of a's. */
static tft_status check_system(const command *c, const char *inputs) {
    linalg_shapes s;
    TRY(measure(&s, c, "x", inputs));
    const view *b = c->inputs.at[1];
    DEMAND(s.rows == s.columns && gives_matrices(&s, 0, s.rows, b ? last_dim(b) : s.rows));
    return TFT_OK;
}

tft_status check_solve_command(const command *c) { return check_system(c, "xo"); }
tft_status check_substitute_command(const command *c) { return check_system(c, "xx"); }
tft_status check_cholesky_command(const command *c) { return check_system(c, "x-"); }

tft_status check_det_command(const command *c) {
    linalg_shapes s;
    TRY(measure(&s, c, "ooo", "x-"));
    DEMAND(s.rows == s.columns && gives(&s, DET_VALUE, s.dtype, RANK_ZERO));
    DEMAND(gives(&s, DET_SIGN, s.dtype, RANK_ZERO));
    DEMAND(gives(&s, DET_LOGARITHM, dtype_part(s.dtype), RANK_ZERO));
    return TFT_OK;
}

tft_status check_qr_command(const command *c) {
    linalg_shapes s;
    TRY(measure(&s, c, "ox", "x-"));
    int64_t inner = gives_matrices(&s, 1, s.rows, s.columns) ? s.rows : s.least;
    DEMAND(gives_matrices(&s, 0, s.rows, inner) && gives_matrices(&s, 1, inner, s.columns));
    return TFT_OK;
}

tft_status check_svd_command(const command *c) {
    linalg_shapes s;
    TRY(measure(&s, c, "oxo", "x-"));
    DEMAND(!s.out[0] == !s.out[2] && gives(&s, 1, dtype_part(s.dtype), (shape){1, {s.least}}));
    bool is_full =
        gives_matrices(&s, 0, s.rows, s.rows) && gives_matrices(&s, 2, s.columns, s.columns);
    DEMAND(is_full ||
           (gives_matrices(&s, 0, s.rows, s.least) && gives_matrices(&s, 2, s.least, s.columns)));
    return TFT_OK;
}

tft_status check_eig_command(const command *c) {
    linalg_shapes s;
    TRY(measure(&s, c, "xo", "x-"));
    bool is_hermitian = c->kind == COMMAND_EIGH;
    tft_dtype real = dtype_part(s.dtype), pair = real == TFT_F64 ? TFT_C128 : TFT_C64;
    DEMAND(s.rows == s.columns && gives(&s, 0, is_hermitian ? real : pair, (shape){1, {s.rows}}));
    DEMAND(gives(&s, 1, is_hermitian ? s.dtype : pair, matrix_of_dims(s.rows, s.rows)));
    return TFT_OK;
}
