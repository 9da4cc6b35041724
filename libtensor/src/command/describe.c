#include "command/describe.h"

#include <string.h>

#include "command/rewriting.h"
#include "program/print.h"

static const char *const reduction_names[REDUCE_OP_COUNT] = {
    [REDUCE_SUM] = "sum", [REDUCE_PROD] = "prod",     [REDUCE_MAX] = "max",
    [REDUCE_MIN] = "min", [REDUCE_ARGMAX] = "argmax", [REDUCE_ARGMIN] = "argmin"};

static const char *const row_names[ROW_FUNCTION_COUNT] = {[ROW_SOFTMAX] = "softmax",
                                                          [ROW_LOG_SOFTMAX] = "log_softmax",
                                                          [ROW_LOGSUMEXP] = "logsumexp",
                                                          [ROW_RMS_NORM] = "rms_norm",
                                                          [ROW_LAYER_NORM] = "layer_norm"};

/* An input has size 1 where it is broadcast, so its shape tells how much memory is read. */
static tft_profile_array describe_array(const view *given, command_kind kind, bool is_input) {
    view v = is_input ? view_without_repeats(given) : *given;
    while (kind == COMMAND_MATMUL && v.shape.ndims > 2 && v.shape.dims[0] == 1)
        view_drop_axes(&v, 1);
    tft_profile_array described = {v.dtype, v.shape.ndims, {0}};
    memcpy(described.dims, v.shape.dims, (size_t)v.shape.ndims * sizeof(tft_dim_t));
    return described;
}

static void describe_arrays(command_description *d, const command *c) {
    int count = 0;
    for (int i = 0; c->program && i < c->program->input_count; i++)
        d->arrays[count++] = describe_array(&c->program->inputs[i], c->kind, true);
    for (int i = 0; i < c->inputs.count; i++)
        if (c->inputs.at[i]) d->arrays[count++] = describe_array(c->inputs.at[i], c->kind, true);
    d->input_count = count;
    for (int i = 0; i < c->outputs.count; i++)
        if (c->outputs.at[i]) d->arrays[count++] = describe_array(c->outputs.at[i], c->kind, false);
    d->output_count = count - d->input_count;
}

/* The program's value, if there is one, is the first argument. */
static void print_call(text_buffer *out, const char *name, const program *p, int input_count) {
    if (p)
        print_program(out, p, name);
    else
        text_append(out, "%s(", name);
    for (int i = p ? p->input_count : 0; i < input_count; i++)
        text_append(out, p || i > 0 ? ", %c" : "%c", input_name(i));
    text_append(out, ")");
}

static void print_factor(text_buffer *out, const cell *factor, tft_dtype dtype) {
    tft_scalar value = scalar_from_element(factor, dtype);
    if (scalar_equals(&value, 1)) return;
    print_constant(out, factor, dtype);
    text_append(out, " * ");
}

/* The inputs of an epilogue are listed first, and the first of them is the product. */
static void print_matmul(text_buffer *out, const command *c) {
    const matmul_parameters *p = c->parameters;
    tft_dtype dtype = dtype_working(c->outputs.at[0]->dtype);
    int first = c->program ? c->program->input_count : 0;
    if (c->program) text_append(out, "a = ");
    print_factor(out, &p->alpha, dtype);
    text_append(out, p->summed ? "sum(%c @ %c)" : "%c @ %c", input_name(first),
                input_name(first + 1));
    if (c->inputs.at[2]) {
        text_append(out, " + ");
        print_factor(out, &p->beta, dtype);
        text_append(out, "%c", input_name(first + 2));
    }
    if (!c->program) return;
    text_append(out, "; ");
    print_program(out, c->program, NULL);
}

static void print_conv_with_epilogue(text_buffer *out, const command *c) {
    int first = c->program->input_count;
    text_append(out, "a = conv(%c, %c", input_name(first), input_name(first + 1));
    if (c->inputs.at[2]) text_append(out, ", %c", input_name(first + 2));
    text_append(out, "); ");
    print_program(out, c->program, NULL);
}

static const char *function_name(const command *c) {
    const void *p = c->parameters;
    switch (c->kind) {
    case COMMAND_REDUCE: return reduction_names[((const reduce_parameters *)p)->kind];
    case COMMAND_ROWS: return row_names[((const rows_parameters *)p)->function];
    case COMMAND_SCAN:
        return ((const scan_parameters *)p)->kind == REDUCE_SUM ? "cumulative_sum"
                                                                : "cumulative_prod";
    case COMMAND_RANDOM: return ((const random_parameters *)p)->is_normal ? "randn" : "rand";
    case COMMAND_MEMCPY:
        return !c->device ? "copy" : view_device(c->outputs.at[0]) ? "upload" : "download";
    default: return command_infos[c->kind].name;
    }
}

void describe_command(command_description *out, const command *given) {
    text_buffer text = {out->expression, sizeof out->expression, 0};
    program tiny;
    command c = given->kind == COMMAND_TINY_MAP ? command_as_map(&tiny, given) : *given;
    describe_arrays(out, &c);
    if (c.kind == COMMAND_MAP)
        print_program(&text, c.program, NULL);
    else if (c.kind == COMMAND_MATMUL)
        print_matmul(&text, &c);
    else if (c.kind == COMMAND_CONV && c.program)
        print_conv_with_epilogue(&text, &c);
    else
        print_call(&text, function_name(&c), c.program, out->input_count);
}
