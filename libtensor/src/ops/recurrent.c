/* Recurrent layers and their gradients. Only what depends on the last step is in the time loop: the
 * input's share of the gates, and every weight's gradient, is one product over all steps. */
#include "executor/submit.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "ops/recipe.h"

/* A call that has been checked. */
typedef struct {
    const tft_recurrent_call *call;
    recurrence_parameters parameters;
    tft_dim_t steps, batch, rows;                   /* rows counts every step of every sequence */
    tft_dim_t inputs, units, outputs, gates, saved; /* the widths of each */
    tft_dtype dtype, working;
} layer;

/* ---- Checks ---- */

static tft_status check_array(const view *v, const char *name, const layer *l, tft_dtype dtype,
                              shape wanted) {
    if (!v) return TFT_OK;
    TRY(view_check_on(v, view_device(l->call->input)));
    if (v->dtype != dtype)
        return FAIL(TFT_ERR_TYPE, "%s is %s, but an input of %s needs %s", name,
                    dtype_name(v->dtype), dtype_name(l->dtype), dtype_name(dtype));
    if (shape_equal(&v->shape, &wanted)) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "%s has shape %s, but must have %s for an input of shape %s", name,
                SHAPE_TEXT(&v->shape), SHAPE_TEXT(&wanted), SHAPE_TEXT(&l->call->input->shape));
}

static shape matrix_shape(tft_dim_t rows, tft_dim_t columns) { return (shape){2, {rows, columns}}; }

/* That of the input, with another width. */
static shape result_shape(const layer *l) {
    shape s = l->call->input->shape;
    s.dims[s.ndims - 1] = l->outputs;
    return s;
}

static tft_status measure_input(layer *l) {
    const view *input = l->call->input, *sizes = l->call->batch_sizes;
    const shape *s = &input->shape;
    if (kind_of(input->dtype) != KIND_FLOAT)
        return FAIL(TFT_ERR_TYPE, "the input must hold real floats, not %s",
                    dtype_name(input->dtype));
    if (s->ndims != 2 && (s->ndims != 3 || sizes))
        return FAIL(TFT_ERR_SHAPE, "the input needs %s axes, but has shape %s",
                    sizes ? "2" : "2 or 3", SHAPE_TEXT(s));
    if (sizes && (sizes->dtype != TFT_I64 || sizes->shape.ndims != 1 || view_device(sizes)))
        return FAIL(TFT_ERR_TYPE, "batch_sizes must be a vector of int64 on the CPU");
    l->steps = sizes ? view_size(sizes) : s->ndims == 3 ? s->dims[0] : 1;
    l->batch = s->dims[s->ndims - 2];
    l->rows = s->ndims == 3 ? l->steps * l->batch : l->batch;
    l->inputs = s->dims[s->ndims - 1];
    l->dtype = input->dtype;
    l->working = dtype_working(input->dtype);
    return l->steps > 0 ? TFT_OK : FAIL(TFT_ERR_SHAPE, "a sequence needs at least one step");
}

static tft_status measure_weights(layer *l) {
    const shape *s = &l->call->weight_hh->shape;
    int gates = gate_count(l->parameters.kind);
    if (s->ndims != 2 || s->dims[0] % gates != 0)
        return FAIL(TFT_ERR_SHAPE, "weight_hh must be a matrix of %d equal gates, but has shape %s",
                    gates, SHAPE_TEXT(s));
    l->gates = s->dims[0];
    l->units = l->gates / gates;
    l->outputs = l->call->weight_hr ? s->dims[1] : l->units;
    l->saved = saved_parts(l->parameters.kind) * l->units + l->outputs;
    if (l->call->weight_hr && (l->units == 0 || l->outputs == 0))
        return FAIL(TFT_ERR_SHAPE, "a projection cannot be empty");
    return TFT_OK;
}

/* The first row of each step, and then the number of rows. This also settles the batch of a packed
 * input, from a copy that nobody else can change. */
static tft_status list_starts(tft_array *out, layer *l) {
    const view *sizes = l->call->batch_sizes;
    view list;
    if (sizes) TRY(acquire(sizes, INSPECT));
    TRY(view_allocate(&list, &(shape){1, {l->steps + 1}}, TFT_I64, ROW_MAJOR));
    int64_t *starts = (int64_t *)view_data(&list), size = l->batch;
    bool fits = true;
    starts[0] = 0;
    for (int64_t step = 0; fits && step < l->steps; step++) {
        int64_t most = min64(size, l->rows - starts[step]);
        if (sizes) size = read_once((const int64_t *)view_data(sizes) + step * sizes->strides[0]);
        fits = !sizes || (size > 0 && size <= most);
        starts[step + 1] = fits ? starts[step] + size : 0;
    }
    l->batch = starts[1];
    if (fits && starts[l->steps] == l->rows) return handle_publish(out, &list);
    return view_keep_if(&list, FAIL(TFT_ERR_ARGUMENT,
                                    "batch_sizes must be positive, never rise, and add up to the "
                                    "%lld rows of the input",
                                    (long long)l->rows));
}

static tft_status check_operands(const layer *l) {
    const tft_recurrent_call *c = l->call;
    TRY(check_array(c->weight_hh, "weight_hh", l, l->dtype, matrix_shape(l->gates, l->outputs)));
    TRY(check_array(c->weight_ih, "weight_ih", l, l->dtype, matrix_shape(l->gates, l->inputs)));
    TRY(check_array(c->weight_hr, "weight_hr", l, l->dtype, matrix_shape(l->outputs, l->units)));
    TRY(check_array(c->bias_ih, "bias_ih", l, l->dtype, (shape){1, {l->gates}}));
    TRY(check_array(c->bias_hh, "bias_hh", l, l->dtype, (shape){1, {l->gates}}));
    TRY(check_array(c->hidden, "the hidden state", l, l->dtype,
                    matrix_shape(l->batch, l->outputs)));
    return check_array(c->cell, "the cell state", l, l->dtype, matrix_shape(l->batch, l->units));
}

static tft_status plan_layer(tft_array *starts, layer *l, const tft_recurrent_call *call,
                             recurrence_kind kind) {
    REQUIRE(call);
    REQUIRE(call->input);
    REQUIRE(call->weight_ih);
    REQUIRE(call->weight_hh);
    if (kind != RECURRENCE_LSTM && (call->cell || call->weight_hr))
        return FAIL(TFT_ERR_ARGUMENT, "only an LSTM takes a cell state or weight_hr");
    if (kind != RECURRENCE_TANH && call->relu)
        return FAIL(TFT_ERR_ARGUMENT, "only a plain RNN takes relu");
    *l = (layer){call, {call->relu ? RECURRENCE_RELU : kind, call->reverse}};
    TRY(measure_input(l));
    TRY(measure_weights(l));
    return list_starts(starts, l);
}

/* For a caller that composes the layer itself. */
PRIVATE(tft_status tft_private_check_recurrent(const tft_recurrent_call *call, int gates)) {
    static const char *const names[] = {[1] = "rnn", [3] = "gru", [4] = "lstm"};
    recurrence_kind kind = gates == 4   ? RECURRENCE_LSTM
                           : gates == 3 ? RECURRENCE_GRU
                                        : RECURRENCE_TANH;
    recipe r = {0};
    layer l;
    (void)STEP(&r, plan_layer, &l, call, kind);
    ACT(&r, check_operands(&l));
    return named(names[gate_count(kind)], recipe_end_all(&r, 0, NULL, NULL));
}

/* ---- Steps. Each gives NULL for an array that is absent. ---- */

static tft_array allocated(recipe *r, const layer *l, tft_dim_t rows, tft_dim_t columns) {
    tft_device where = device_id(view_device(l->call->input));
    return STEP(r, tft_empty, 2, (tft_dim_t[]){rows, columns}, l->working, where);
}

static tft_status publish_dense(tft_array *out, const view *a, tft_dtype dtype, shape s) {
    view dense;
    TRY(dense_view(&dense, a, dtype));
    view_reshape(&dense, &s);
    return handle_publish(out, &dense);
}

/* In the working dtype, computed, and of that shape. */
static tft_array dense(recipe *r, const layer *l, tft_array a, shape s) {
    return a ? STEP(r, publish_dense, a, l->working, s) : NULL;
}

/* A state that the loop may write: a copy of the given one, or zeros. */
static tft_array state(recipe *r, const layer *l, tft_array given, tft_dim_t width) {
    tft_array made = allocated(r, l, l->batch, width);
    ACT(r, given ? assign(made, given) : fill(made, tft_int(0)));
    return made;
}

static tft_array rounded(recipe *r, const layer *l, tft_array a) {
    return a && a->dtype != l->dtype ? STEP(r, tft_cast, a, l->dtype) : a;
}

static tft_status submit_loop(command_kind kind, const layer *l, view_list outputs,
                              view_list inputs) {
    if (l->rows == 0 || l->units == 0) return TFT_OK;
    for (int i = 0; i < inputs.count; i++)
        if (inputs.at[i]) TRY(acquire(inputs.at[i], READ));
    return submit(&(command){kind, view_device(l->call->input), outputs, inputs, &l->parameters});
}

/* ---- Forward ---- */

static tft_status forward(tft_array *out, tft_array *last, tft_array *last_cell, tft_array *saved,
                          const tft_recurrent_call *c, recurrence_kind kind) {
    REQUIRE(out);
    recipe r = {0};
    layer l;
    tft_array starts = STEP(&r, plan_layer, &l, c, kind);
    if (ACT(&r, check_operands(&l)) != TFT_OK) return recipe_end_all(&r, 0, NULL, NULL);

    tft_array x = dense(&r, &l, c->input, matrix_shape(l.rows, l.inputs));
    view turned = view_permuted(c->weight_ih, (int[]){1, 0});
    tft_array gates = c->bias_ih
                          ? STEP(&r, tft_addmm, c->bias_ih, x, &turned, tft_int(1), tft_int(1))
                          : STEP(&r, tft_matmul, x, &turned);
    tft_array bias = dense(&r, &l, c->bias_hh, (shape){1, {l.gates}});
    tft_array hidden =
        c->hidden ? dense(&r, &l, c->hidden, c->hidden->shape) : state(&r, &l, NULL, l.outputs);
    tft_array carry = kind == RECURRENCE_TANH
                          ? NULL
                          : state(&r, &l, kind == RECURRENCE_GRU ? c->hidden : c->cell, l.units);
    tft_array all = allocated(&r, &l, l.rows, l.outputs);
    tft_array final = last ? allocated(&r, &l, l.batch, l.outputs) : NULL;
    tft_array kept = saved ? allocated(&r, &l, l.rows, l.saved) : NULL;
    ACT(&r, submit_loop(COMMAND_RECURRENCE, &l, VIEWS(all, final, carry, kept),
                        VIEWS(starts, c->weight_hh, c->weight_hr, gates, hidden, bias)));

    shape s = result_shape(&l);
    tft_array results[] = {STEP(&r, tft_reshape, all, s.ndims, s.dims), final,
                           last_cell ? carry : NULL, kept};
    for (int i = 0; i < 3; i++) results[i] = rounded(&r, &l, results[i]);
    return recipe_end_all(&r, 4, (tft_array *[]){out, last, last_cell, saved}, results);
}

tft_status tft_rnn(tft_array *out, tft_array *hidden, tft_array *saved,
                   const tft_recurrent_call *call) {
    return named("rnn", forward(out, hidden, NULL, saved, call, RECURRENCE_TANH));
}

tft_status tft_lstm(tft_array *out, tft_array *hidden, tft_array *last_cell, tft_array *saved,
                    const tft_recurrent_call *call) {
    return named("lstm", forward(out, hidden, last_cell, saved, call, RECURRENCE_LSTM));
}

tft_status tft_gru(tft_array *out, tft_array *hidden, tft_array *saved,
                   const tft_recurrent_call *call) {
    return named("gru", forward(out, hidden, NULL, saved, call, RECURRENCE_GRU));
}

/* ---- Backward ---- */

/* The gradients of the results, and what the forward pass saved. */
typedef struct {
    tft_array out, hidden, cell, saved;
} backward_inputs;

/* The gradients that the loop gives. */
typedef struct {
    tft_array from_input, from_hidden, projected, hidden, carry;
} loop_gradients;

static tft_status check_backward(const layer *l, const tft_recurrent_gradients *out,
                                 backward_inputs by) {
    REQUIRE(out);
    REQUIRE(by.saved);
    TRY(check_operands(l));
    if ((out->cell && l->parameters.kind != RECURRENCE_LSTM) ||
        (out->weight_hr && !l->call->weight_hr))
        return FAIL(TFT_ERR_ARGUMENT, "the layer has no such operand as a gradient is asked for");
    TRY(check_array(by.out, "the gradient of the result", l, l->dtype, result_shape(l)));
    TRY(check_array(by.hidden, "the gradient of the hidden state", l, l->dtype,
                    matrix_shape(l->batch, l->outputs)));
    TRY(check_array(by.cell, "the gradient of the cell state", l, l->dtype,
                    matrix_shape(l->batch, l->units)));
    return check_array(by.saved, "what was saved", l, l->working, matrix_shape(l->rows, l->saved));
}

static loop_gradients loop_backwards(recipe *r, const layer *l, tft_array starts,
                                     backward_inputs by) {
    const tft_recurrent_call *c = l->call;
    bool is_gru = l->parameters.kind == RECURRENCE_GRU;
    loop_gradients g = {0};
    g.from_input = g.from_hidden = allocated(r, l, l->rows, l->gates);
    if (is_gru) g.from_hidden = allocated(r, l, l->rows, l->gates);
    if (c->weight_hr) g.projected = allocated(r, l, l->rows, l->outputs);
    if (gate_count(l->parameters.kind) > 1) g.carry = state(r, l, by.cell, l->units);
    g.hidden = state(r, l, by.hidden, l->outputs);
    tft_array out = dense(r, l, by.out, matrix_shape(l->rows, l->outputs));
    tft_array saved = dense(r, l, by.saved, by.saved->shape);
    ACT(r, submit_loop(
               COMMAND_RECURRENCE_VJP, l,
               VIEWS(g.from_input, is_gru ? g.from_hidden : NULL, g.projected, g.hidden, g.carry),
               VIEWS(starts, c->weight_hh, c->weight_hr, out, saved)));
    if (is_gru && !l->parameters.skips_first) g.hidden = STEP(r, tft_add, g.hidden, g.carry);
    return g;
}

static tft_status weight_gradient(tft_array *out, const view *by_product, tft_array rows) {
    view turned = view_permuted(by_product, (int[]){1, 0});
    return tft_matmul(out, &turned, rows);
}

static tft_status backward(const tft_recurrent_gradients *out, backward_inputs by,
                           const tft_recurrent_call *c, recurrence_kind kind) {
    recipe r = {0};
    layer l;
    tft_array starts = STEP(&r, plan_layer, &l, c, kind);
    if (ACT(&r, check_backward(&l, out, by)) != TFT_OK) return recipe_end_all(&r, 0, NULL, NULL);

    l.parameters.skips_first = !out->hidden;
    loop_gradients g = loop_backwards(&r, &l, starts, by);
    tft_array input = NULL, ih = NULL, hh = NULL, hr = NULL, bias_ih = NULL, bias_hh = NULL;
    if (out->input) {
        input = STEP(&r, tft_matmul, g.from_input, c->weight_ih);
        input = STEP(&r, tft_reshape, input, c->input->shape.ndims, c->input->shape.dims);
    }
    if (out->weight_ih) {
        tft_array x = dense(&r, &l, c->input, matrix_shape(l.rows, l.inputs));
        ih = STEP(&r, weight_gradient, g.from_input, x);
    }
    view before = view_narrowed(by.saved, 1, l.saved - l.outputs, l.outputs);
    if (out->weight_hh) hh = STEP(&r, weight_gradient, g.from_hidden, &before);
    if (out->weight_hr) {
        view output_gate = view_narrowed(by.saved, 1, 3 * l.units, l.units);
        view squashed = view_narrowed(by.saved, 1, 5 * l.units, l.units);
        tft_array unprojected = STEP(&r, tft_mul, &output_gate, &squashed);
        hr = STEP(&r, weight_gradient, g.projected, unprojected);
    }
    if (out->bias_ih) bias_ih = STEP(&r, tft_sum, g.from_input, 1, (int[]){0}, false);
    if (out->bias_hh)
        bias_hh = bias_ih && g.from_hidden == g.from_input
                      ? STEP(&r, tft_clone, bias_ih, TFT_CONTIGUOUS_FORMAT)
                      : STEP(&r, tft_sum, g.from_hidden, 1, (int[]){0}, false);

    tft_array *targets[] = {out->input,     out->hidden,  out->cell,    out->weight_ih,
                            out->weight_hh, out->bias_ih, out->bias_hh, out->weight_hr};
    tft_array results[] = {input, g.hidden, g.carry, ih, hh, bias_ih, bias_hh, hr};
    for (int i = 0; i < COUNT_OF(results); i++) results[i] = rounded(&r, &l, results[i]);
    return recipe_end_all(&r, COUNT_OF(results), targets, results);
}

tft_status tft_rnn_backward(const tft_recurrent_gradients *out, tft_array by_out,
                            tft_array by_hidden, tft_array saved, const tft_recurrent_call *call) {
    backward_inputs by = {by_out, by_hidden, NULL, saved};
    return named("rnn_backward", backward(out, by, call, RECURRENCE_TANH));
}

tft_status tft_lstm_backward(const tft_recurrent_gradients *out, tft_array by_out,
                             tft_array by_hidden, tft_array by_cell, tft_array saved,
                             const tft_recurrent_call *call) {
    backward_inputs by = {by_out, by_hidden, by_cell, saved};
    return named("lstm_backward", backward(out, by, call, RECURRENCE_LSTM));
}

tft_status tft_gru_backward(const tft_recurrent_gradients *out, tft_array by_out,
                            tft_array by_hidden, tft_array saved, const tft_recurrent_call *call) {
    backward_inputs by = {by_out, by_hidden, NULL, saved};
    return named("gru_backward", backward(out, by, call, RECURRENCE_GRU));
}
