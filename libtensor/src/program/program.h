/* An element-wise computation as a short list of instructions, the same for every device.
 * Instruction i yields value i. The last one is the result, unless there are several outputs. */
#pragma once

#include "core/op_table.h"
#include "core/scalar.h"
#include "core/view.h"

enum { MAX_INSTRUCTIONS = 96, MAX_INPUTS = 16 };

/* The inputs and outputs of one program together. */
enum { MAX_ARRAYS = MAX_INPUTS + 1, MAX_OUTPUTS = MAX_INPUTS };

typedef enum { LOAD, CONSTANT, CAST, APPLY } instruction_kind;

typedef struct {
    uint8_t kind;
    uint8_t dtype;   /* of the value */
    uint8_t op;      /* APPLY: a tft_op that has a kernel. LOAD: which input */
    uint8_t args[3]; /* earlier values; those that the operation lacks repeat the last */
    uint16_t tag;    /* free for the fusion layer; 0 is none */
    cell constant;
} instruction;

typedef struct {
    shape shape;
    int length, input_count, output_count;
    uint8_t outputs[MAX_OUTPUTS]; /* values; unused if there is only one */
    instruction code[MAX_INSTRUCTIONS];
    view inputs[MAX_INPUTS]; /* broadcast to the shape */
} program;

static inline void program_begin(program *p, const shape *s) {
    p->shape = *s;
    p->length = p->input_count = 0;
    p->output_count = 1;
}

static inline tft_dtype value_dtype(const program *p, int value) { return p->code[value].dtype; }
static inline tft_dtype program_dtype(const program *p) { return value_dtype(p, p->length - 1); }

static inline int program_output(const program *p, int output) {
    return p->output_count > 1 ? p->outputs[output] : p->length - 1;
}

/* Each of these returns the number of a value. One that the program already has is not added again.
 * The caller must leave room. */
int program_load(program *p, const view *input);
int program_constant(program *p, const cell *value, tft_dtype dtype);
int program_number(program *p, double value, tft_dtype dtype);
int program_cast(program *p, int value, tft_dtype dtype);
int program_ternary(program *p, tft_op op, int a, int b, int c);

static inline int program_binary(program *p, tft_op op, int a, int b) {
    return program_ternary(p, op, a, b, b);
}
static inline int program_unary(program *p, tft_op op, int a) {
    return program_ternary(p, op, a, a, a);
}

/* A float constant that each run of a graph replaces with the number in that slot. */
int program_variable(program *p, const cell *value, tft_dtype dtype, int slot);

static inline bool is_variable(const instruction *in) { return in->kind == CONSTANT && in->op; }
static inline int variable_slot(const instruction *in) { return (int)in->constant.words[1]; }

/* Adds another program's instructions, reading `inputs` in place of its own. If that would take the
 * program past either limit, it adds nothing and returns -1. */
int program_splice(program *p, const program *other, const view *inputs, int most_instructions,
                   int most_inputs);

/* The same, with a value of `p` in place of one input. It gives the new number of each value. */
int program_splice_onto(int *renumbered, program *p, const program *other, const view *inputs,
                        int replaced_input, int replacement, int most_instructions,
                        int most_inputs);

void program_copy(program *to, const program *from);

/* The bytes that one run reads. */
int64_t program_input_bytes(const program *p);

/* Makes a value the result, and drops the instructions and inputs that it does not need. */
void program_finish(program *p, int result);

/* The same for several outputs. Only a map runs such a program, and takes a target for each. */
void program_finish_outputs(program *p, const int *outputs, int count);

/* Makes the whole program that copies a view, casting if need be. */
static inline void program_of_copy(program *p, const view *source, tft_dtype dtype) {
    program_begin(p, &source->shape);
    program_finish(p, program_cast(p, program_load(p, source), dtype));
}

/* Rough nanoseconds for one element, on one thread and with the data in cache. */
double program_cost(const program *p);

/* The same for one value, with all that it needs. */
double program_cost_of(const program *p, int value);
