/* Checks of attention and recurrent layers. */
#include "command/checks_by_kind.h"

/* ---- Attention ---- */

/* A matrix for each head of the query. */
static shape for_heads(const view *query, int64_t rows, int64_t columns) {
    shape s = query->shape;
    s.dims[s.ndims - 2] = rows;
    s.dims[s.ndims - 1] = columns;
    return s;
}

static tft_status check_attended(const view *v, const view *query) {
    int ndims = query->shape.ndims;
    DEMAND(v->dtype == query->dtype && v->shape.ndims == ndims && view_size(v) > 0);
    for (int axis = 0; axis < ndims - 3; axis++)
        DEMAND(v->shape.dims[axis] == query->shape.dims[axis]);
    DEMAND(ndims == 2 || query->shape.dims[ndims - 3] % v->shape.dims[ndims - 3] == 0);
    return TFT_OK;
}

static tft_status check_scores(const command *c) {
    const view *const *in = c->inputs.at, *query = in[0], *key = in[1], *value = in[2];
    const view *mask = in[3];
    DEMAND(kind_of(query->dtype) == KIND_FLOAT && query->shape.ndims >= 2 && view_size(query) > 0);
    TRY(check_attended(key, query));
    TRY(check_attended(value, query));
    DEMAND(last_dim(key) == last_dim(query) && row_count(key) == row_count(value));
    DEMAND(is_justified(last_dim(query), query));
    if (!mask) return TFT_OK;
    shape scores = for_heads(query, row_count(query), row_count(key));
    DEMAND(mask->dtype == TFT_BOOL || kind_of(mask->dtype) == KIND_FLOAT);
    DEMAND(shape_equal(&mask->shape, &scores));
    return TFT_OK;
}

tft_status check_attention_command(const command *c) {
    DEMAND(has_operands(c, "xx", "xxxo"));
    TRY(check_scores(c));
    const view *const *out = c->outputs.at, *query = c->inputs.at[0];
    int64_t rows = row_count(query), width = last_dim(c->inputs.at[2]);
    shape result = for_heads(query, rows, width);
    DEMAND(out[0]->dtype == query->dtype && shape_equal(&out[0]->shape, &result));
    DEMAND(view_is_dense(out[0], ROW_MAJOR) ||
           (result.ndims == 4 && view_is_dense(out[0], (axis_order){{0, 2, 1, 3}})));
    DEMAND(is_dense_as(out[1], dtype_working(query->dtype), for_heads(query, rows, 1)));
    return TFT_OK;
}

tft_status check_attention_vjp_command(const command *c) {
    DEMAND(has_operands(c, "xxx", "xxxoxxx"));
    TRY(check_scores(c));
    const view *const *out = c->outputs.at, *const *in = c->inputs.at, *query = in[0];
    tft_dtype working = dtype_working(query->dtype);
    for (int i = 0; i < 3; i++)
        DEMAND(is_dense_as(out[i], working, for_heads(query, row_count(in[i]), last_dim(in[i]))));
    shape result = for_heads(query, row_count(query), last_dim(in[2]));
    shape column = for_heads(query, row_count(query), 1);
    DEMAND(in[4]->dtype == working && shape_equal(&in[4]->shape, &result));
    DEMAND(is_dense_as(in[5], working, column) && is_dense_as(in[6], working, column));
    return TFT_OK;
}

/* ---- Recurrent layers ---- */

typedef struct {
    tft_dtype working;
    bool has_carry;
    shape every_h, gates, saved; /* with a row for each step of each sequence */
    shape one_h, carry;          /* with a row for each sequence */
} layer_shapes;

/* What has a row for each sequence: the first h, or the gradient of the last. */
static const view *state_of(const command *c) {
    return c->kind == COMMAND_RECURRENCE ? c->inputs.at[4] : c->outputs.at[3];
}

static tft_status measure_layer(layer_shapes *out, const command *c) {
    const recurrence_parameters *p = c->parameters;
    const view *starts = c->inputs.at[0], *hh = c->inputs.at[1], *hr = c->inputs.at[2];
    const view *all = c->outputs.at[0], *state = state_of(c);
    DEMAND((unsigned)p->kind < RECURRENCE_KIND_COUNT);
    DEMAND(starts->dtype == TFT_I64 && is_dense(starts) && view_size(starts) >= 2);
    DEMAND(all->shape.ndims == 2 && state->shape.ndims == 2 && hh->shape.ndims == 2);
    DEMAND(kind_of(hh->dtype) == KIND_FLOAT && view_size(hh) > 0 &&
           is_justified(view_size(hh), hh));
    int64_t rows = row_count(all), batch = row_count(state), width = last_dim(hh);
    int64_t gates = row_count(hh), units = gates / gate_count(p->kind);
    DEMAND(is_between(batch, 1, rows) && gates % gate_count(p->kind) == 0);
    if (hr) {
        shape projection = matrix_of_dims(width, units);
        DEMAND(p->kind == RECURRENCE_LSTM && hr->dtype == hh->dtype);
        DEMAND(shape_equal(&hr->shape, &projection));
    }
    DEMAND(hr || width == units);
    *out = (layer_shapes){dtype_working(hh->dtype),
                          gate_count(p->kind) > 1,
                          matrix_of_dims(rows, width),
                          matrix_of_dims(rows, gates),
                          matrix_of_dims(rows, saved_parts(p->kind) * units + width),
                          matrix_of_dims(batch, width),
                          matrix_of_dims(batch, units)};
    return TFT_OK;
}

tft_status check_recurrence_command(const command *c) {
    DEMAND(has_operands(c, "xooo", "xxoxxo"));
    layer_shapes l;
    TRY(measure_layer(&l, c));
    const view *const *out = c->outputs.at, *const *in = c->inputs.at;
    DEMAND(is_dense_as(out[0], l.working, l.every_h) && is_dense_as(out[1], l.working, l.one_h));
    DEMAND(l.has_carry == (out[2] != NULL) && is_dense_as(out[2], l.working, l.carry));
    DEMAND(is_dense_as(out[3], l.working, l.saved) && is_dense_as(in[3], l.working, l.gates));
    DEMAND(is_dense_as(in[4], l.working, l.one_h) &&
           is_dense_of(in[5], l.working, l.gates.dims[1]));
    return TFT_OK;
}

tft_status check_recurrence_vjp_command(const command *c) {
    DEMAND(has_operands(c, "xooxo", "xxoox"));
    layer_shapes l;
    TRY(measure_layer(&l, c));
    const view *const *out = c->outputs.at, *const *in = c->inputs.at;
    bool is_gru = ((const recurrence_parameters *)c->parameters)->kind == RECURRENCE_GRU;
    DEMAND(is_gru == (out[1] != NULL) && !out[2] == !in[2] && l.has_carry == (out[4] != NULL));
    DEMAND(is_dense_as(out[0], l.working, l.gates) && is_dense_as(out[1], l.working, l.gates));
    DEMAND(is_dense_as(out[2], l.working, l.every_h) && is_dense_as(out[3], l.working, l.one_h));
    DEMAND(is_dense_as(out[4], l.working, l.carry) && is_dense_as(in[3], l.working, l.every_h));
    DEMAND(is_dense_as(in[4], l.working, l.saved));
    return TFT_OK;
}

/* The first step has the whole batch, and each other has no more rows than the one before. */
tft_status check_step_starts(const command *c) {
    const int64_t *starts = (const int64_t *)view_data(c->inputs.at[0]);
    int64_t count = view_size(c->inputs.at[0]) - 1, size = row_count(state_of(c));
    int64_t rows = row_count(c->outputs.at[0]);
    bool fits = starts[0] == 0 && starts[1] == size && starts[count] == rows;
    for (int64_t step = 1; fits && step < count; step++) {
        fits = is_between(starts[step + 1], starts[step] + 1, min64(starts[step] + size, rows));
        if (fits) size = starts[step + 1] - starts[step];
    }
    return fits ? TFT_OK : FAIL(TFT_ERR_INDEX, "the steps of a recurrence do not fit its rows");
}
