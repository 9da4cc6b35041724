#include "program/program.h"

#include <string.h>

static bool same_instruction(const instruction *a, const instruction *b) {
    return memcmp(a, b, offsetof(instruction, args) + sizeof a->args) == 0 &&
           (a->kind != CONSTANT || memcmp(&a->constant, &b->constant, sizeof(cell)) == 0);
}

static int emit(program *p, instruction_kind kind, tft_dtype dtype, int op, int a, int b, int c,
                const cell *constant) {
    instruction *added = &p->code[p->length];
    *added = (instruction){
        (uint8_t)kind, (uint8_t)dtype, (uint8_t)op, {(uint8_t)a, (uint8_t)b, (uint8_t)c}, 0,
        {{0, 0}}};
    if (constant) added->constant = *constant;
    for (int value = a > c ? a : c; value < p->length; value++)
        if (same_instruction(&p->code[value], added)) return value;
    return p->length++;
}

int program_load(program *p, const view *input) {
    view *added = &p->inputs[p->input_count];
    view_broadcast(added, input, &p->shape);
    int index = 0;
    while (index < p->input_count && !view_equal(&p->inputs[index], added)) index++;
    if (index == p->input_count) p->input_count++;
    return emit(p, LOAD, input->dtype, index, 0, 0, 0, NULL);
}

int program_constant(program *p, const cell *value, tft_dtype dtype) {
    return emit(p, CONSTANT, dtype, 0, 0, 0, 0, value);
}

int program_variable(program *p, const cell *value, tft_dtype dtype, int slot) {
    return emit(p, CONSTANT, dtype, 1, 0, 0, 0, &(cell){{value->words[0], (uint64_t)slot}});
}

int program_number(program *p, double value, tft_dtype dtype) {
    cell converted = cell_of(value, dtype);
    return program_constant(p, &converted, dtype);
}

int program_cast(program *p, int value, tft_dtype dtype) {
    if (value_dtype(p, value) == dtype) return value;
    return emit(p, CAST, dtype, 0, value, value, value, NULL);
}

int program_ternary(program *p, tft_op op, int a, int b, int c) {
    return emit(p, APPLY, op_result_dtype(op, value_dtype(p, c)), (int)op, a, b, c, NULL);
}

static bool is_op(const instruction *in, tft_op op) { return in->kind == APPLY && in->op == op; }

/* Whether two floats are known to differ in their sign bit alone. */
static bool are_opposite(const program *p, int a, int b) {
    const instruction *x = &p->code[a], *y = &p->code[b];
    if ((is_op(x, TFT_OP_NEG) && x->args[0] == b) || (is_op(y, TFT_OP_NEG) && y->args[0] == a))
        return true;
    if (!(is_op(x, TFT_OP_MUL) || is_op(x, TFT_OP_DIV)) || !is_op(y, x->op)) return false;
    int differing = x->args[0] == y->args[0];
    return x->args[!differing] == y->args[!differing] &&
           are_opposite(p, x->args[differing], y->args[differing]);
}

/* erf is odd to the bit. So the two tails of a normal distribution cost no more than one. */
static int emit_erf(program *p, int a) {
    for (int value = 0; value < p->length; value++)
        if (is_op(&p->code[value], TFT_OP_ERF) && are_opposite(p, p->code[value].args[0], a))
            return program_unary(p, TFT_OP_NEG, value);
    return program_unary(p, TFT_OP_ERF, a);
}

int program_splice_onto(int *renumbered, program *p, const program *other, const view *inputs,
                        int replaced_input, int replacement, int most_instructions,
                        int most_inputs) {
    int added = 0, length = p->length, input_count = p->input_count;
    if (length > most_instructions || input_count > most_inputs) return -1;
    for (int value = 0; value < other->length; value++) {
        const instruction *in = &other->code[value];
        if (in->kind == LOAD)
            added = in->op == replaced_input ? replacement : program_load(p, &inputs[in->op]);
        else if (in->kind == CONSTANT)
            added = emit(p, CONSTANT, in->dtype, in->op, 0, 0, 0, &in->constant);
        else if (is_op(in, TFT_OP_ERF))
            added = emit_erf(p, renumbered[in->args[0]]);
        else
            added = emit(p, in->kind, in->dtype, in->op, renumbered[in->args[0]],
                         renumbered[in->args[1]], renumbered[in->args[2]], NULL);
        if (p->length > most_instructions || p->input_count > most_inputs) {
            p->length = length;
            p->input_count = input_count;
            return -1;
        }
        if (in->tag) p->code[added].tag = in->tag;
        renumbered[value] = added;
    }
    return added;
}

int program_splice(program *p, const program *other, const view *inputs, int most_instructions,
                   int most_inputs) {
    int renumbered[MAX_INSTRUCTIONS];
    return program_splice_onto(renumbered, p, other, inputs, -1, 0, most_instructions, most_inputs);
}

void program_copy(program *to, const program *from) {
    memcpy(to, from, offsetof(program, code) + (size_t)from->length * sizeof(instruction));
    memcpy(to->inputs, from->inputs, (size_t)from->input_count * sizeof(view));
}

int64_t program_input_bytes(const program *p) {
    int64_t total = 0;
    for (int i = 0; i < p->input_count; i++) {
        /* Views of one storage, such as a stencil's, cannot read more than all of it. */
        const storage *own = p->inputs[i].storage;
        int64_t before = 0, most = own->borrowed ? INT64_MAX : (int64_t)own->bytes;
        for (int j = 0; j < i; j++)
            if (p->inputs[j].storage == own) before += view_distinct_bytes(&p->inputs[j]);
        total += min64(before + view_distinct_bytes(&p->inputs[i]), most) - min64(before, most);
    }
    return total;
}

/* Adds the values that those marked depend on, and tells whether that is all of them. */
static bool mark_needed(bool *needed, const program *p) {
    bool all_needed = true;
    for (int value = p->length - 1; value >= 0; value--) {
        const instruction *in = &p->code[value];
        all_needed &= needed[value];
        if (needed[value] && in->kind >= CAST)
            needed[in->args[0]] = needed[in->args[1]] = needed[in->args[2]] = true;
    }
    return all_needed;
}

static void keep_needed(program *p, const bool *needed) {
    uint8_t renumbered[MAX_INSTRUCTIONS];
    int length = p->length;
    p->length = p->input_count = 0;
    for (int value = 0; value < length; value++) {
        if (!needed[value]) continue;
        instruction in = p->code[value];
        if (in.kind == LOAD) { /* inputs are numbered in the order of their loads */
            p->inputs[p->input_count] = p->inputs[in.op];
            in.op = (uint8_t)p->input_count++;
        }
        for (int i = 0; i < 3 && in.kind >= CAST; i++) in.args[i] = renumbered[in.args[i]];
        renumbered[value] = (uint8_t)p->length;
        p->code[p->length++] = in;
    }
    for (int i = 0; i < p->output_count; i++) p->outputs[i] = renumbered[p->outputs[i]];
}

void program_finish_outputs(program *p, const int *outputs, int count) {
    bool needed[MAX_INSTRUCTIONS] = {0};
    p->output_count = count;
    for (int i = 0; i < count; i++) needed[p->outputs[i] = (uint8_t)outputs[i]] = true;
    if (!mark_needed(needed, p)) keep_needed(p, needed);
}

void program_finish(program *p, int result) { program_finish_outputs(p, &result, 1); }

static int instruction_cost(const program *p, const instruction *in) {
    if (in->kind == CONSTANT) return 0;
    if (in->kind != APPLY) return CHEAP * dtype_width(in->dtype);
    tft_dtype dtype = value_dtype(p, in->args[2]);
    int cost = op_infos[in->op].cost;
    return (kind_of(dtype) == KIND_COMPLEX && cost > CHEAP ? SERIAL : cost) * dtype_width(dtype);
}

static double in_nanoseconds(int cost) { return (CHEAP + cost) * (1e-3 / 4); }

double program_cost(const program *p) {
    int total = 0;
    for (int value = 0; value < p->length; value++) total += instruction_cost(p, &p->code[value]);
    return in_nanoseconds(total);
}

double program_cost_of(const program *p, int value) {
    bool needed[MAX_INSTRUCTIONS] = {0};
    needed[value] = true;
    mark_needed(needed, p);
    int total = 0;
    for (; value >= 0; value--) total += needed[value] ? instruction_cost(p, &p->code[value]) : 0;
    return in_nanoseconds(total);
}
