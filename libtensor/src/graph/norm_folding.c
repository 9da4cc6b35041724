/* A batch norm with given statistics is a scale and a shift. Those go into the weight and the bias
 * of the convolution before it, or else become a map, which can fuse. Both change roundings. */
#include <stdlib.h>

#include "graph/usage.h"
#include "runtime/status.h"

enum { X, WEIGHT, BIAS, MEAN, VARIANCE };

/* A dense vector of channels, laid along some axes of a shape. */
static view along(const view *vector, const shape *s, int first_axis, int axes) {
    view v = *vector;
    v.shape = *s;
    for (int64_t axis = s->ndims - 1, stride = 1; axis >= 0; axis--) {
        bool moves = axis >= first_axis && axis < first_axis + axes;
        v.strides[axis] = moves ? stride : 0;
        stride *= moves ? s->dims[axis] : 1;
    }
    return v;
}

static int load_along(program *p, const view *vector, int first_axis, int axes) {
    view v = along(vector, &p->shape, first_axis, axes);
    return program_load(p, &v);
}

static tft_status append_map(graph *g, const view *target, program *p, int value) {
    program_finish(p, value);
    return graph_append(g, &(command){COMMAND_MAP, NULL, VIEWS(target), .program = p});
}

static tft_status append_temporary(view *out, graph *g, program *p, int value, axis_order order) {
    int32_t number;
    TRY(graph_add_buffer(&number, g, (buffer){BUFFER_TEMPORARY}));
    view_dense(out, &p->shape, value_dtype(p, value), order);
    out->storage = buffer_token(number);
    return append_map(g, out, p, value);
}

static tft_status append_scale(view *out, graph *g, const command *norm) {
    const channel_parameters *given = norm->parameters;
    const view *const *in = norm->inputs.at;
    tft_dtype dtype = in[VARIANCE]->dtype;
    program p;
    program_begin(&p, &(shape){1, {given->channels}});
    int scale = in[WEIGHT] ? load_along(&p, in[WEIGHT], 0, 1) : program_number(&p, 1, dtype);
    int variance = load_along(&p, in[VARIANCE], 0, 1);
    variance = program_binary(&p, TFT_OP_ADD, variance, program_number(&p, given->epsilon, dtype));
    scale = program_binary(&p, TFT_OP_DIV, scale, program_unary(&p, TFT_OP_SQRT, variance));
    return append_temporary(out, g, &p, scale, ROW_MAJOR);
}

static int normalised(program *p, int x, const command *norm, const view *scale, int axis) {
    const view *const *in = norm->inputs.at;
    x = program_binary(p, TFT_OP_SUB, x, load_along(p, in[MEAN], axis, 1));
    x = program_binary(p, TFT_OP_MUL, x, load_along(p, scale, axis, 1));
    return in[BIAS] ? program_binary(p, TFT_OP_ADD, x, load_along(p, in[BIAS], axis, 1)) : x;
}

static tft_status append_as_map(graph *g, const command *norm) {
    view scale;
    program p;
    const view *x = norm->inputs.at[X];
    TRY(append_scale(&scale, g, norm));
    program_begin(&p, &x->shape);
    int value = program_cast(&p, program_load(&p, x), scale.dtype);
    value = program_cast(&p, normalised(&p, value, norm, &scale, 1), x->dtype);
    return append_map(g, norm->outputs.at[0], &p, value);
}

static tft_status append_folded(graph *g, unpacked *conv, const command *norm) {
    view scale, weight, bias, y = conv->views[0];
    program p;
    const view *const *in = conv->command.inputs.at;
    TRY(append_scale(&scale, g, norm));
    program_begin(&p, &in[1]->shape);
    int value = program_load(&p, in[1]);
    value = program_binary(&p, TFT_OP_MUL, value, load_along(&p, &scale, 0, 2));
    TRY(append_temporary(&weight, g, &p, value, view_order(in[1])));
    program_begin(&p, &scale.shape);
    value = in[2] ? load_along(&p, in[2], 0, 1) : program_number(&p, 0, scale.dtype);
    TRY(append_temporary(&bias, g, &p, normalised(&p, value, norm, &scale, 0), ROW_MAJOR));
    y.storage = norm->outputs.at[0]->storage;
    return graph_append(g, &(command){COMMAND_CONV, NULL, VIEWS(&y), VIEWS(in[0], &weight, &bias),
                                      conv->command.parameters});
}

static bool has_given_statistics(node *n) {
    return n->kind == COMMAND_NORM && !n->device && node_inputs(n)[MEAN].buffer != NONE &&
           n->operands[1].buffer == NONE && n->operands[2].buffer == NONE;
}

static bool are_fixed(const graph *g, node *n) {
    for (int i = 1; i < n->input_count; i++)
        if (node_inputs(n)[i].buffer != NONE && !is_fixed(g, node_inputs(n)[i].buffer))
            return false;
    return true;
}

/* The position of the convolution that the norm can be folded into, or NONE. */
static int32_t convolution_before(const usage *u, int32_t position) {
    const graph *g = u->graph;
    node *norm = g->nodes.at[position];
    operand x = node_inputs(norm)[X];
    int32_t source = sole_writer(u, x.buffer);
    node *conv = source == NONE ? NULL : g->nodes.at[source];
    if (!conv || conv->kind != COMMAND_CONV || conv->length > 0 || u->of[x.buffer].reads > 1 ||
        !are_fixed(g, conv) || !are_fixed(g, norm) || is_disturbed_before(u, source, position))
        return NONE;
    const view *y = &g->layouts.at[conv->operands[0].layout], *seen = &g->layouts.at[x.layout];
    bool has_same_channels = view_bytes(y) == view_bytes(seen) && y->dtype == seen->dtype &&
                             y->shape.dims[1] == seen->shape.dims[1] &&
                             (y->shape.dims[1] == 1 || y->strides[1] == seen->strides[1]);
    return has_same_channels && norm->operands[0].offset == 0 ? source : NONE;
}

/* The new list grows behind the old one, whose places are emptied as they are passed. */
tft_status fold_batch_norms(usage *u) {
    graph *g = u->graph;
    int32_t count = g->nodes.count, *sources;
    TRY(allocate_zeros(&sources, count, sizeof *sources));
    for (int32_t i = 0; i < count; i++)
        sources[i] = has_given_statistics(g->nodes.at[i]) ? convolution_before(u, i) : NONE;
    for (int32_t i = 0; i < count; i++)
        if (sources[i] >= 0) sources[sources[i]] = NONE - 1; /* it waits for its norm */
    tft_status status = TFT_OK;
    for (int32_t i = 0; i < count && status == TFT_OK; i++) {
        unpacked norm, conv;
        if (sources[i] < NONE) continue;
        if (!has_given_statistics(g->nodes.at[i])) {
            status = move_to_end(g, i);
            continue;
        }
        node_unpack(&norm, g, g->nodes.at[i]);
        if (sources[i] != NONE) node_unpack(&conv, g, g->nodes.at[sources[i]]);
        status = sources[i] == NONE ? append_as_map(g, &norm.command)
                                    : append_folded(g, &conv, &norm.command);
    }
    for (int32_t i = 0; i < count; i++) {
        free(g->nodes.at[i]);
        g->nodes.at[i] = NULL;
    }
    free(sources);
    return status;
}
