#include "program/print.h"

#include <inttypes.h>

/* How tightly an expression binds. */
typedef enum { LOOSEST, COMPARISON, SUM, PRODUCT, SIGN, ATOM } precedence;

static const struct {
    const char *symbol;
    precedence level;
} operators[OP_COUNT] = {
    [TFT_OP_EQ] = {"==", COMPARISON},    [TFT_OP_NE] = {"!=", COMPARISON},
    [TFT_OP_LT] = {"<", COMPARISON},     [TFT_OP_LE] = {"<=", COMPARISON},
    [TFT_OP_GT] = {">", COMPARISON},     [TFT_OP_GE] = {">=", COMPARISON},
    [TFT_OP_ADD] = {"+", SUM},           [TFT_OP_SUB] = {"-", SUM},
    [TFT_OP_MUL] = {"*", PRODUCT},       [TFT_OP_DIV] = {"/", PRODUCT},
    [TFT_OP_REMAINDER] = {"%", PRODUCT}, [TFT_OP_FLOOR_DIVIDE] = {"//", PRODUCT},
    [TFT_OP_NEG] = {"-", SIGN},
};

typedef struct {
    text_buffer *out;
    const program *program;
    int names[MAX_INSTRUCTIONS]; /* 1 for t0 and so on; 0 for a value that is written in place */
} printer;

void print_constant(text_buffer *out, const cell *value, tft_dtype dtype) {
    tft_scalar s = scalar_from_element(value, dtype);
    switch (s.kind) {
    case TFT_SCALAR_BOOL: text_append(out, "%s", s.as.b ? "True" : "False"); break;
    case TFT_SCALAR_INT: text_append(out, "%" PRId64, s.as.i); break;
    case TFT_SCALAR_UINT: text_append(out, "%" PRIu64, s.as.u); break;
    case TFT_SCALAR_FLOAT: text_append(out, "%g", s.as.f); break;
    case TFT_SCALAR_COMPLEX: text_append(out, "(%g%+gj)", s.as.c[0], s.as.c[1]); break;
    }
}

static int argument_count(const instruction *in) {
    return in->kind == APPLY ? op_infos[in->op].arity : in->kind == CAST;
}

static void print_value(const printer *p, int value, precedence least);

static void print_operator(const printer *p, const instruction *in, precedence least) {
    precedence own = operators[in->op].level;
    bool is_binary = argument_count(in) == 2;
    if (own < least) text_append(p->out, "(");
    /* Python chains comparisons, so one inside another needs brackets on the left too. */
    if (is_binary) print_value(p, in->args[0], own + (own == COMPARISON));
    text_append(p->out, is_binary ? " %s " : "%s", operators[in->op].symbol);
    print_value(p, in->args[is_binary], own + 1);
    if (own < least) text_append(p->out, ")");
}

static void print_call(const printer *p, const instruction *in) {
    text_append(p->out, "%s(", in->kind == CAST ? dtype_name(in->dtype) : op_infos[in->op].name);
    for (int i = 0; i < argument_count(in); i++) {
        if (i > 0) text_append(p->out, ", ");
        print_value(p, in->args[i], LOOSEST);
    }
    text_append(p->out, ")");
}

static void print_value(const printer *p, int value, precedence least) {
    const instruction *in = &p->program->code[value];
    if (p->names[value])
        text_append(p->out, "t%d", p->names[value] - 1);
    else if (in->kind == LOAD)
        text_append(p->out, "%c", input_name(in->op));
    else if (in->kind == CONSTANT)
        print_constant(p->out, &in->constant, in->dtype);
    else if (in->kind == APPLY && operators[in->op].symbol)
        print_operator(p, in, least);
    else
        print_call(p, in);
}

void print_program(text_buffer *out, const program *p, const char *function) {
    printer state = {out, p, {0}};
    int uses[MAX_INSTRUCTIONS] = {0}, named = 0;
    for (const instruction *in = p->code; in < p->code + p->length; in++)
        for (int i = 0; i < argument_count(in); i++) uses[in->args[i]]++;
    for (int i = 0; i < p->output_count; i++) uses[program_output(p, i)]++;

    for (int value = 0; value < p->length; value++) {
        if (uses[value] < 2 || argument_count(&p->code[value]) == 0) continue;
        text_append(out, "t%d = ", named);
        print_value(&state, value, LOOSEST);
        text_append(out, "; ");
        state.names[value] = ++named;
    }
    if (function) text_append(out, "%s(", function);
    for (int i = 0; i < p->output_count; i++) {
        if (i > 0) text_append(out, ", ");
        print_value(&state, program_output(p, i), LOOSEST);
    }
}
