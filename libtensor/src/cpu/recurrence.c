/* Each turn of the loop is a product and the gates, and with a projection another product. The
 * sequences that a step has are the first rows of the batch. */
#include "cpu/recurrence.h"

#include <string.h>

#include "cpu/time_loop.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

/* In the backward pass each array is the gradient of what it is named for, but `saved`. */
typedef struct {
    const int64_t *starts;
    int64_t steps, units, outputs, bytes;
    bool descends, projects;
    void (*run_gates)(const gate_row *);
    const char *bias;
    int64_t saved_before; /* the column of `saved` where the last h is */
    batch_rows from_input, from_hidden, out, projected, saved; /* a row for each step of each */
    batch_rows hidden, last, carry, unprojected;               /* a row for each sequence */
} layer;

/* The rows of a step within the arrays that hold all steps. Before and after them there are none.
 */
typedef struct {
    int64_t start, count;
} step_rows;

static step_rows step_of(const layer *l, int64_t turn) {
    if (turn < 0 || turn >= l->steps) return (step_rows){0, 0};
    const int64_t *start = l->starts + (l->descends ? l->steps - 1 - turn : turn);
    return (step_rows){start[0], start[1] - start[0]};
}

static char *element_of(const layer *l, batch_rows m, int64_t row, int64_t column) {
    return m.data ? m.data + row * m.pitch + column * l->bytes : NULL;
}

static batch_rows at_step(const layer *l, batch_rows m, step_rows step) {
    return (batch_rows){element_of(l, m, step.start, 0), m.pitch};
}

static loop_block clipped(const loop_block *b, int64_t first, int64_t end) {
    loop_block part = *b;
    part.row = max64(b->row, first);
    part.end = min64(b->end, end);
    return part;
}

/* The arrays of one step, as the gates take them. */
typedef struct {
    batch_rows from_input, from_hidden, out, saved;
} gate_arrays;

static void run_gates(const loop_block *b, const void *context, int64_t row) {
    const layer *l = b->loop->context;
    const gate_arrays *a = context;
    l->run_gates(&(gate_row){.count = (size_t)b->columns,
                             .width = (size_t)l->units,
                             .from_input = element_of(l, a->from_input, row, b->column),
                             .from_hidden = element_of(l, a->from_hidden, row, b->column),
                             .carry = element_of(l, l->carry, row, b->column),
                             .out = element_of(l, a->out, row, b->column),
                             .saved = element_of(l, a->saved, row, b->column)});
}

static void copy_rows(const layer *l, batch_rows to, int64_t column, batch_rows from, int64_t first,
                      int64_t end) {
    for (int64_t row = first; to.data && row < end; row++)
        memcpy(element_of(l, to, row, column), element_of(l, from, row, 0),
               (size_t)(l->outputs * l->bytes));
}

/* ---- Forward ---- */

static void recall(loop_block b, batch_rows before, batch_rows saved) {
    const layer *l = b.loop->context;
    multiply_block(&b, l->from_hidden, before, l->bias);
    if (b.column == 0) copy_rows(l, saved, l->saved_before, before, b.row, b.end);
}

static void advance(const loop_block *b) {
    const layer *l = b->loop->context;
    step_rows now = step_of(l, b->turn), before = step_of(l, b->turn - 1);
    loop_block present = clipped(b, 0, now.count);
    gate_arrays a = {at_step(l, l->from_input, now), l->from_hidden,
                     l->projects ? l->unprojected : at_step(l, l->out, now),
                     at_step(l, l->saved, now)};
    recall(clipped(&present, 0, before.count), at_step(l, l->out, before), a.saved);
    recall(clipped(&present, before.count, now.count), l->hidden, a.saved); /* those that begin */
    for_each_row(&present, run_gates, &a);
}

static void project(const loop_block *b) {
    const layer *l = b->loop->context;
    step_rows now = step_of(l, b->turn);
    loop_block present = clipped(b, 0, now.count);
    multiply_block(&present, at_step(l, l->out, now), l->unprojected, NULL);
}

/* ---- Backward. The gradient of the first h takes one more turn. ---- */

static void add_gradient_of_out(const loop_block *b, const void *context, int64_t row) {
    const layer *l = b->loop->context;
    int64_t own = ((const step_rows *)context)->start + row;
    const char *given = element_of(l, l->out, own, b->column);
    char *hidden = element_of(l, l->hidden, row, b->column);
    if (given)
        kernels.of[b->loop->dtype].map[TFT_OP_ADD](hidden, hidden, given, given,
                                                   (size_t)b->columns);
    if (l->projects)
        memcpy(element_of(l, l->projected, own, b->column), hidden,
               (size_t)(b->columns * l->bytes));
}

static void differentiate_gates(const loop_block *present, step_rows now, batch_rows out) {
    const layer *l = present->loop->context;
    gate_arrays a = {at_step(l, l->from_input, now), at_step(l, l->from_hidden, now), out,
                     at_step(l, l->saved, now)};
    for_each_row(present, run_gates, &a);
}

static void retreat(const loop_block *b) {
    const layer *l = b->loop->context;
    step_rows now = step_of(l, b->turn), after = step_of(l, b->turn - 1);
    loop_block present = clipped(b, 0, now.count), continued = clipped(b, 0, after.count);
    multiply_block(&continued, l->hidden, at_step(l, l->from_hidden, after), NULL);
    for_each_row(&present, add_gradient_of_out, &now);
    if (!l->projects) differentiate_gates(&present, now, l->hidden);
}

static void unproject(const loop_block *b) {
    const layer *l = b->loop->context;
    step_rows now = step_of(l, b->turn);
    loop_block present = clipped(b, 0, now.count);
    multiply_block(&present, l->unprojected, l->hidden, NULL);
    differentiate_gates(&present, now, l->unprojected);
}

/* ---- Both ---- */

static batch_rows rows_of(const view *v) {
    return v ? (batch_rows){view_data(v), v->strides[0] * dtype_width(v->dtype)} : (batch_rows){0};
}

/* The stage multiplies by the weight, or by its transpose. */
static loop_stage stage_of(void (*run)(const loop_block *), const view *weight, bool transposed,
                           int64_t parts) {
    if (!weight) return (loop_stage){0};
    int down = transposed, across = !transposed;
    matrix m = {.data = view_data(weight),
                .dtype = weight->dtype,
                .steps = {weight->strides[down], weight->strides[across]}};
    return (loop_stage){run, m, weight->shape.dims[down], weight->shape.dims[across] / parts,
                        parts};
}

static layer layer_of(const view *const *inputs, const recurrence_parameters *given) {
    const tft_dim_t *dims = inputs[1]->shape.dims;
    int64_t units = dims[0] / gate_count(given->kind);
    return (layer){.starts = (const int64_t *)view_data(inputs[0]),
                   .steps = view_size(inputs[0]) - 1,
                   .units = units,
                   .outputs = dims[1],
                   .bytes = dtype_width(dtype_working(inputs[1]->dtype)),
                   .projects = inputs[2] != NULL,
                   .saved_before = saved_parts(given->kind) * units};
}

/* Lends the layer `unprojected`, and `from_hidden` with that many columns unless it is 0. */
static tft_status run_layer(time_loop *loop, layer *l, int64_t gate_columns) {
    int64_t first = round_up(l->units * l->bytes, CACHE_LINE);
    int64_t pitch = first + round_up(gate_columns * l->bytes, CACHE_LINE);
    char *memory;
    loop->batch = l->starts[1];
    loop->stage_count = 1 + l->projects;
    loop->context = l;
    TRY(buffer_allocate((void **)&memory, (size_t)(loop->batch * pitch), NULL));
    l->unprojected = (batch_rows){memory, pitch};
    if (gate_columns > 0) l->from_hidden = (batch_rows){memory + first, pitch};
    tft_status status = run_time_loop(loop);
    buffer_free(memory);
    return status;
}

tft_status cpu_recurrence(const view *const *outputs, const view *const *inputs,
                          const recurrence_parameters *given, command_memo *memo) {
    layer l = layer_of(inputs, given);
    int gates = gate_count(given->kind);
    time_loop loop = {.dtype = outputs[0]->dtype,
                      .turns = l.steps,
                      .stages = {stage_of(advance, inputs[1], true, gates),
                                 stage_of(project, inputs[2], true, 1)},
                      .memo = l.projects ? NULL : memo};
    l.descends = given->reverse;
    l.run_gates = kernels.of[loop.dtype].gates[given->kind].advance;
    l.from_input = rows_of(inputs[3]);
    l.hidden = rows_of(inputs[4]);
    l.bias = inputs[5] ? view_data(inputs[5]) : NULL;
    l.out = rows_of(outputs[0]);
    l.last = rows_of(outputs[1]);
    l.carry = rows_of(outputs[2]);
    l.saved = rows_of(outputs[3]);
    TRY(run_layer(&loop, &l, gates * l.units));
    for (int64_t turn = 0; turn < l.steps; turn++) {
        step_rows now = step_of(&l, turn);
        copy_rows(&l, l.last, 0, at_step(&l, l.out, now), step_of(&l, turn + 1).count, now.count);
    }
    return TFT_OK;
}

tft_status cpu_recurrence_vjp(const view *const *outputs, const view *const *inputs,
                              const recurrence_parameters *given) {
    layer l = layer_of(inputs, given);
    time_loop loop = {.dtype = outputs[0]->dtype,
                      .turns = l.steps + !given->skips_first,
                      .stages = {stage_of(retreat, inputs[1], false, 1),
                                 stage_of(unproject, inputs[2], false, 1)}};
    l.descends = !given->reverse;
    l.run_gates = kernels.of[loop.dtype].gates[given->kind].differentiate;
    l.out = rows_of(inputs[3]);
    l.saved = rows_of(inputs[4]);
    l.from_input = rows_of(outputs[0]);
    l.from_hidden = outputs[1] ? rows_of(outputs[1]) : l.from_input;
    l.projected = rows_of(outputs[2]);
    l.hidden = rows_of(outputs[3]);
    l.carry = rows_of(outputs[4]);
    return run_layer(&loop, &l, 0);
}
