#include "program/lowering.h"

#include <math.h>

static bool is_constant(const program *p, int value, double number) {
    const instruction *in = &p->code[value];
    if (in->kind != CONSTANT || is_variable(in)) return false;
    tft_scalar scalar = scalar_from_element(&in->constant, in->dtype);
    return scalar_equals(&scalar, number);
}

static int times(program *p, int factor, int value) {
    return is_constant(p, factor, 1) ? value : program_binary(p, TFT_OP_MUL, factor, value);
}

static int one_over(program *p, int value) {
    return program_binary(p, TFT_OP_DIV, program_number(p, 1, value_dtype(p, value)), value);
}

/* pow(x, 0.5), which unlike sqrt gives +0 for -0 and infinity for minus infinity. */
static int half_power(program *p, int base) {
    tft_dtype dtype = value_dtype(p, base);
    int root = program_unary(p, TFT_OP_ABS, program_unary(p, TFT_OP_SQRT, base));
    int lowest = program_binary(p, TFT_OP_EQ, base, program_number(p, -INFINITY, dtype));
    return program_ternary(p, TFT_OP_WHERE, lowest, program_number(p, INFINITY, dtype), root);
}

/* Dividing by a power of two is multiplying by its inverse, to the bit, and much faster. */
static int lower_div(program *p, int a, int b) {
    const instruction *divisor = &p->code[b];
    if (divisor->kind == CONSTANT && !is_variable(divisor) &&
        kind_of(divisor->dtype) == KIND_FLOAT) {
        int exponent;
        double value = scalar_from_element(&divisor->constant, divisor->dtype).as.f;
        if (fabs(frexp(value, &exponent)) == 0.5 && abs64(exponent) < 100)
            return program_binary(p, TFT_OP_MUL, a, program_number(p, 1 / value, divisor->dtype));
    }
    return program_binary(p, TFT_OP_DIV, a, b);
}

static int lower_pow(program *p, int base, int exponent) {
    if (is_constant(p, exponent, 1)) return base;
    if (is_constant(p, exponent, 2)) return program_binary(p, TFT_OP_MUL, base, base);
    if (is_constant(p, exponent, 3))
        return program_binary(p, TFT_OP_MUL, program_binary(p, TFT_OP_MUL, base, base), base);
    if (kind_of(value_dtype(p, base)) == KIND_FLOAT) {
        if (is_constant(p, exponent, -1)) return one_over(p, base);
        if (is_constant(p, exponent, 0.5)) return half_power(p, base);
        if (is_constant(p, exponent, -0.5)) return one_over(p, half_power(p, base));
    }
    return program_binary(p, TFT_OP_POW, base, exponent);
}

/* Between uint64 and a signed integer: a negative one is the smaller, and any other is unsigned. */
static int lower_comparison(program *p, tft_op op, int a, int b) {
    if (value_dtype(p, a) == value_dtype(p, b)) return program_binary(p, op, a, b);
    bool left_signed = value_dtype(p, b) == TFT_U64;
    int with_sign = left_signed ? a : b;
    int negative =
        program_binary(p, TFT_OP_LT, with_sign, program_number(p, 0, value_dtype(p, with_sign)));
    int as_unsigned =
        program_binary(p, op, program_cast(p, a, TFT_U64), program_cast(p, b, TFT_U64));
    if (op == TFT_OP_NE || (op != TFT_OP_EQ && left_signed))
        return program_binary(p, TFT_OP_LOGICAL_OR, negative, as_unsigned);
    return program_binary(p, TFT_OP_LT, negative, as_unsigned);
}

/* What the operation comes to for an integer or bool; -1 if it needs its kernel. */
static int lower_for_exact(program *p, tft_op op, int a) {
    switch (op) {
    case TFT_OP_FLOOR:
    case TFT_OP_CEIL:
    case TFT_OP_TRUNC:
    case TFT_OP_ROUND: return a;
    case TFT_OP_ISNAN:
    case TFT_OP_ISINF: return program_number(p, 0, TFT_BOOL);
    case TFT_OP_ISFINITE: return program_number(p, 1, TFT_BOOL);
    case TFT_OP_RELU:
        return program_binary(p, TFT_OP_MAXIMUM, a, program_number(p, 0, value_dtype(p, a)));
    case TFT_OP_SIGNBIT:
        return program_binary(p, TFT_OP_LT, a, program_number(p, 0, value_dtype(p, a)));
    default: return -1;
    }
}

int program_apply(program *p, tft_op op, const int *operands) {
    int arity = op_infos[op].arity;
    int a = operands[0], b = operands[arity > 1], c = operands[arity > 2 ? 2 : arity - 1];
    tft_dtype dtype = value_dtype(p, c);
    bool is_complex = kind_of(dtype) == KIND_COMPLEX;
    int simpler = kind_of(dtype) < KIND_FLOAT ? lower_for_exact(p, op, a) : -1;
    if (simpler >= 0) return simpler;
    switch (op) {
    case TFT_OP_POSITIVE: return a;
    case TFT_OP_CONJ:
    case TFT_OP_REAL: return is_complex ? program_unary(p, op, a) : a;
    case TFT_OP_IMAG: return is_complex ? program_unary(p, op, a) : program_number(p, 0, dtype);
    case TFT_OP_SQUARE: return program_binary(p, TFT_OP_MUL, a, a);
    case TFT_OP_RECIPROCAL: return one_over(p, a);
    case TFT_OP_RSQRT: return one_over(p, program_unary(p, TFT_OP_SQRT, a));
    case TFT_OP_DIGAMMA: return program_binary(p, TFT_OP_POLYGAMMA, program_number(p, 0, dtype), a);
    case TFT_OP_DIV: return lower_div(p, a, b);
    case TFT_OP_POW: return lower_pow(p, a, b);
    case TFT_OP_EQ:
    case TFT_OP_NE:
    case TFT_OP_LT:
    case TFT_OP_LE: return lower_comparison(p, op, a, b);
    case TFT_OP_GT: return lower_comparison(p, TFT_OP_LT, b, a);
    case TFT_OP_GE: return lower_comparison(p, TFT_OP_LE, b, a);
    case TFT_OP_CLIP:
        return program_binary(p, TFT_OP_MINIMUM, program_binary(p, TFT_OP_MAXIMUM, a, b), c);
    case TFT_OP_ADD_SCALED: return program_binary(p, TFT_OP_ADD, a, times(p, c, b));
    case TFT_OP_SUB_SCALED: return program_binary(p, TFT_OP_SUB, a, times(p, c, b));
    case TFT_OP_ADDCMUL:
    case TFT_OP_ADDCDIV: {
        tft_op inner = op == TFT_OP_ADDCMUL ? TFT_OP_MUL : TFT_OP_DIV;
        return program_binary(p, TFT_OP_ADD, a,
                              program_binary(p, inner, times(p, operands[3], b), c));
    }
    default: return program_ternary(p, op, a, b, c);
    }
}
