/* Checks of programs, and of the commands that run them. */
#include "command/checks_by_kind.h"

static tft_status check_application(const program *p, const instruction *in) {
    tft_dtype dtype = value_dtype(p, in->args[2]);
    DEMAND(in->op < OP_COUNT && kernels.of[dtype].map[in->op]);
    int arity = op_infos[in->op].arity;
    DEMAND(in->dtype == op_result_dtype(in->op, dtype));
    DEMAND((arity > 1 || in->args[0] == in->args[2]) && (arity > 2 || in->args[1] == in->args[2]));
    DEMAND(value_dtype(p, in->args[0]) == (in->op == TFT_OP_WHERE ? TFT_BOOL : dtype));
    DEMAND(value_dtype(p, in->args[1]) == dtype);
    return TFT_OK;
}

/* The interpreter gives each input one slot, so each is loaded once. */
static tft_status check_instruction(const program *p, int value, unsigned *loaded) {
    const instruction *in = &p->code[value];
    DEMAND(in->kind <= APPLY && in->dtype < DTYPE_SLOTS && dtype_name(in->dtype));
    if (in->kind == LOAD) {
        DEMAND(in->op < p->input_count && !(*loaded >> in->op & 1));
        DEMAND(in->dtype == p->inputs[in->op].dtype);
        *loaded |= 1u << in->op;
        return TFT_OK;
    }
    DEMAND(in->kind == APPLY || in->op == 0);
    if (in->kind == CONSTANT) return TFT_OK;
    DEMAND(in->args[0] < value && in->args[1] < value && in->args[2] < value);
    if (in->kind == APPLY) return check_application(p, in);
    DEMAND(in->args[0] == in->args[2] && in->args[1] == in->args[2]);
    DEMAND(kernels.of[value_dtype(p, in->args[2])].cast_to[in->dtype]);
    return TFT_OK;
}

/* The interpreter's short cuts assume that nothing is computed or loaded in vain. */
static bool uses_every_value(const program *p) {
    bool is_used[MAX_INSTRUCTIONS] = {0};
    for (int i = 0; i < p->output_count; i++) is_used[program_output(p, i)] = true;
    for (int value = p->length - 1; value >= 0; value--) {
        if (!is_used[value]) return false;
        for (int i = 0; i < 3 && p->code[value].kind >= CAST; i++)
            is_used[p->code[value].args[i]] = true;
    }
    return true;
}

tft_status check_program(const program *p) {
    DEMAND(is_between(p->length, 1, MAX_INSTRUCTIONS) && is_between(p->input_count, 0, MAX_INPUTS));
    DEMAND(is_between(p->output_count, 1, min64(MAX_OUTPUTS, MAX_ARRAYS - p->input_count)));
    for (int i = 0; i < p->output_count; i++) DEMAND(program_output(p, i) < p->length);
    for (int i = 0; i < p->input_count; i++) DEMAND(shape_equal(&p->inputs[i].shape, &p->shape));
    unsigned loaded = 0;
    for (int value = 0; value < p->length; value++) TRY(check_instruction(p, value, &loaded));
    DEMAND(loaded == (1u << p->input_count) - 1 && uses_every_value(p));
    return TFT_OK;
}

tft_status check_map_command(const command *c) {
    const program *p = c->program;
    DEMAND(c->outputs.count == p->output_count && c->inputs.count == 0);
    for (int i = 0; i < p->output_count; i++) {
        const view *target = c->outputs.at[i];
        DEMAND(target && shape_equal(&target->shape, &p->shape));
        DEMAND(target->dtype == value_dtype(p, program_output(p, i)));
    }
    return TFT_OK;
}

static bool is_permutation(axis_order order, int ndims) {
    axis_set seen = 0;
    for (int i = 0; i < ndims; i++)
        if (is_between(order.axes[i], 0, ndims - 1)) seen |= 1u << order.axes[i];
    return seen == (1u << ndims) - 1;
}

tft_status check_reduce_command(const command *c) {
    DEMAND(has_operands(c, "x", ""));
    const reduce_parameters *p = c->parameters;
    const reduction_plan *plan = &p->plan;
    const view *out = c->outputs.at[0];
    tft_dtype given = program_dtype(c->program), dtype = given == TFT_BOOL ? TFT_U8 : given;
    DEMAND((unsigned)p->kind < REDUCE_OP_COUNT && kernels.of[dtype].reductions[p->kind].rows);
    DEMAND(is_permutation(plan->order, c->program->shape.ndims) && plan->run >= 0);
    DEMAND(PRODUCT(plan->outer, plan->length, plan->inner) == shape_size(&c->program->shape));
    DEMAND(is_gapless(out) && view_size(out) == plan->outer * plan->inner);
    DEMAND(dtype_width(out->dtype) == dtype_width(reduced_dtype(p->kind, dtype)));
    return TFT_OK;
}

tft_status check_rows_command(const command *c) {
    DEMAND(has_operands(c, "x", "oo"));
    const rows_parameters *p = c->parameters;
    const view *out = c->outputs.at[0];
    tft_dtype dtype = program_dtype(c->program);
    int64_t size = shape_size(&c->program->shape);
    DEMAND(is_float32_or_64(dtype) && (unsigned)p->function < ROW_FUNCTION_COUNT);
    DEMAND(is_permutation(p->order, c->program->shape.ndims));
    DEMAND(is_between(p->length, 1, size) && size % p->length == 0);
    DEMAND(out->dtype == dtype && is_gapless(out) && is_justified(p->length, out));
    DEMAND(view_size(out) == (p->function == ROW_LOGSUMEXP ? size / p->length : size));
    for (int i = 0; i < 2; i++) DEMAND(is_dense_of(c->inputs.at[i], dtype, p->length));
    return TFT_OK;
}
