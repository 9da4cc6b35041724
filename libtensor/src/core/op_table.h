/* The table of element-wise operations. It gives their descriptions and their C entry points. */
#pragma once

#include "core/dtype.h"

/* The kinds of dtype that an operation takes. */
enum {
    BOOLS = 1 << KIND_BOOL,
    INTEGERS = 1 << KIND_INTEGER,
    FLOATS = 1 << KIND_FLOAT,
    BITS = BOOLS | INTEGERS,
    REALS = INTEGERS | FLOATS,
    ORDERED = BOOLS | REALS,
    NUMBERS = REALS | 1 << KIND_COMPLEX,
    ANY = BOOLS | NUMBERS,
};

typedef enum {
    RULE_SAME,    /* computes in the promoted dtype and gives it */
    RULE_INEXACT, /* the same, but integers and bool become float32 */
    RULE_PART,    /* gives the real dtype for a complex one */
    RULE_TEST,    /* gives bool */
    RULE_COMPARE, /* gives bool, and takes any scalar and any pair of integers */
    RULE_LOGICAL, /* computes in bool */
    RULE_SELECT,  /* the first operand is a bool condition */
} result_rule;

/* Rough picoseconds for four bytes of a vector loop; they decide when threads are worth it. */
enum { CHEAP = 40, DIVISION = 150, SERIES = 500, LONG_SERIES = 1500, SERIAL = 8000 };

/* clang-format off */
/*    enum                 name                 form     takes     rule          cost */
#define OP_TABLE(X) \
    X(ABS,                 abs,                 UNARY,   ANY,      RULE_PART,    CHEAP)       \
    X(NEG,                 neg,                 UNARY,   NUMBERS,  RULE_SAME,    CHEAP)       \
    X(POSITIVE,            positive,            UNARY,   ANY,      RULE_SAME,    CHEAP)       \
    X(SIGN,                sign,                UNARY,   NUMBERS,  RULE_SAME,    CHEAP)       \
    X(SQUARE,              square,              UNARY,   ANY,      RULE_SAME,    CHEAP)       \
    X(RECIPROCAL,          reciprocal,          UNARY,   ANY,      RULE_INEXACT, DIVISION)    \
    X(SQRT,                sqrt,                UNARY,   ANY,      RULE_INEXACT, DIVISION)    \
    X(RSQRT,               rsqrt,               UNARY,   ANY,      RULE_INEXACT, DIVISION)    \
    X(CONJ,                conj,                UNARY,   ANY,      RULE_SAME,    CHEAP)       \
    X(REAL,                real,                UNARY,   ANY,      RULE_PART,    CHEAP)       \
    X(IMAG,                imag,                UNARY,   ANY,      RULE_PART,    CHEAP)       \
    X(FLOOR,               floor,               UNARY,   ORDERED,  RULE_SAME,    CHEAP)       \
    X(CEIL,                ceil,                UNARY,   ORDERED,  RULE_SAME,    CHEAP)       \
    X(TRUNC,               trunc,               UNARY,   ORDERED,  RULE_SAME,    CHEAP)       \
    X(ROUND,               round,               UNARY,   ANY,      RULE_SAME,    CHEAP)       \
    X(EXP,                 exp,                 UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(EXP2,                exp2,                UNARY,   ORDERED,  RULE_INEXACT, SERIES)      \
    X(EXPM1,               expm1,               UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(LOG,                 log,                 UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(LOG2,                log2,                UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(LOG10,               log10,               UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(LOG1P,               log1p,               UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(SIN,                 sin,                 UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(COS,                 cos,                 UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(TAN,                 tan,                 UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(ASIN,                asin,                UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(ACOS,                acos,                UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(ATAN,                atan,                UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(SINH,                sinh,                UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(COSH,                cosh,                UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(TANH,                tanh,                UNARY,   ANY,      RULE_INEXACT, SERIES)      \
    X(ASINH,               asinh,               UNARY,   ANY,      RULE_INEXACT, LONG_SERIES) \
    X(ACOSH,               acosh,               UNARY,   ANY,      RULE_INEXACT, LONG_SERIES) \
    X(ATANH,               atanh,               UNARY,   ANY,      RULE_INEXACT, LONG_SERIES) \
    X(ERF,                 erf,                 UNARY,   ORDERED,  RULE_INEXACT, LONG_SERIES) \
    X(SIGMOID,             sigmoid,             UNARY,   ORDERED,  RULE_INEXACT, SERIES)      \
    X(RELU,                relu,                UNARY,   REALS,    RULE_SAME,    CHEAP)       \
    X(GELU,                gelu,                UNARY,   ORDERED,  RULE_INEXACT, LONG_SERIES) \
    X(GELU_TANH,           gelu_tanh,           UNARY,   ORDERED,  RULE_INEXACT, SERIES)      \
    X(ISNAN,               isnan,               UNARY,   ANY,      RULE_TEST,    CHEAP)       \
    X(ISINF,               isinf,               UNARY,   ANY,      RULE_TEST,    CHEAP)       \
    X(ISFINITE,            isfinite,            UNARY,   ANY,      RULE_TEST,    CHEAP)       \
    X(SIGNBIT,             signbit,             UNARY,   ORDERED,  RULE_TEST,    CHEAP)       \
    X(LOGICAL_NOT,         logical_not,         UNARY,   ANY,      RULE_LOGICAL, CHEAP)       \
    X(BITWISE_NOT,         bitwise_not,         UNARY,   BITS,     RULE_SAME,    CHEAP)       \
    X(ADD,                 add,                 BINARY,  ANY,      RULE_SAME,    CHEAP)       \
    X(SUB,                 sub,                 BINARY,  NUMBERS,  RULE_SAME,    CHEAP)       \
    X(MUL,                 mul,                 BINARY,  ANY,      RULE_SAME,    CHEAP)       \
    X(DIV,                 div,                 BINARY,  ANY,      RULE_INEXACT, DIVISION)    \
    X(FLOOR_DIVIDE,        floor_divide,        BINARY,  REALS,    RULE_SAME,    LONG_SERIES) \
    X(REMAINDER,           remainder,           BINARY,  REALS,    RULE_SAME,    LONG_SERIES) \
    X(POW,                 pow,                 BINARY,  NUMBERS,  RULE_SAME,    LONG_SERIES) \
    X(MAXIMUM,             maximum,             BINARY,  ORDERED,  RULE_SAME,    CHEAP)       \
    X(MINIMUM,             minimum,             BINARY,  ORDERED,  RULE_SAME,    CHEAP)       \
    X(ATAN2,               atan2,               BINARY,  ORDERED,  RULE_INEXACT, LONG_SERIES) \
    X(HYPOT,               hypot,               BINARY,  ORDERED,  RULE_INEXACT, SERIES)      \
    X(LOGADDEXP,           logaddexp,           BINARY,  ORDERED,  RULE_INEXACT, LONG_SERIES) \
    X(COPYSIGN,            copysign,            BINARY,  ORDERED,  RULE_INEXACT, CHEAP)       \
    X(NEXTAFTER,           nextafter,           BINARY,  ORDERED,  RULE_INEXACT, SERIAL)      \
    X(EQ,                  eq,                  BINARY,  ANY,      RULE_COMPARE, CHEAP)       \
    X(NE,                  ne,                  BINARY,  ANY,      RULE_COMPARE, CHEAP)       \
    X(LT,                  lt,                  BINARY,  ORDERED,  RULE_COMPARE, CHEAP)       \
    X(LE,                  le,                  BINARY,  ORDERED,  RULE_COMPARE, CHEAP)       \
    X(GT,                  gt,                  BINARY,  ORDERED,  RULE_COMPARE, CHEAP)       \
    X(GE,                  ge,                  BINARY,  ORDERED,  RULE_COMPARE, CHEAP)       \
    X(LOGICAL_AND,         logical_and,         BINARY,  ANY,      RULE_LOGICAL, CHEAP)       \
    X(LOGICAL_OR,          logical_or,          BINARY,  ANY,      RULE_LOGICAL, CHEAP)       \
    X(LOGICAL_XOR,         logical_xor,         BINARY,  ANY,      RULE_LOGICAL, CHEAP)       \
    X(BITWISE_AND,         bitwise_and,         BINARY,  BITS,     RULE_SAME,    CHEAP)       \
    X(BITWISE_OR,          bitwise_or,          BINARY,  BITS,     RULE_SAME,    CHEAP)       \
    X(BITWISE_XOR,         bitwise_xor,         BINARY,  BITS,     RULE_SAME,    CHEAP)       \
    X(BITWISE_LEFT_SHIFT,  bitwise_left_shift,  BINARY,  INTEGERS, RULE_SAME,    DIVISION)    \
    X(BITWISE_RIGHT_SHIFT, bitwise_right_shift, BINARY,  INTEGERS, RULE_SAME,    DIVISION)    \
    X(WHERE,               where,               TERNARY, ANY,      RULE_SELECT,  CHEAP)       \
    X(CLIP,                clip,                TERNARY, ORDERED,  RULE_SAME,    CHEAP)       \
    X(ADD_SCALED,          add_scaled,          SCALED2, ANY,      RULE_SAME,    CHEAP)       \
    X(SUB_SCALED,          sub_scaled,          SCALED2, NUMBERS,  RULE_SAME,    CHEAP)       \
    X(ADDCMUL,             addcmul,             SCALED3, ANY,      RULE_SAME,    CHEAP)       \
    X(ADDCDIV,             addcdiv,             SCALED3, ANY,      RULE_INEXACT, DIVISION)
/* clang-format on */

/* The operands of each form. The scaled ones end in a scalar factor. */
enum { ARITY_UNARY = 1, ARITY_BINARY = 2, ARITY_TERNARY = 3, ARITY_SCALED2 = 3, ARITY_SCALED3 = 4 };

#define OP_POSITION(NAME, ...) OP_POSITION_##NAME,
enum { OP_TABLE(OP_POSITION) OP_COUNT, MAX_OPERANDS = 4 };

typedef struct {
    const char *name;
    int arity;
    unsigned takes;
    result_rule rule;
    int cost;
} op_info;

extern const op_info op_infos[OP_COUNT];

/* The dtype of the result when the operation computes in `dtype`. */
static inline tft_dtype op_result_dtype(tft_op op, tft_dtype dtype) {
    switch (op_infos[op].rule) {
    case RULE_PART: return dtype_part(dtype);
    case RULE_TEST:
    case RULE_COMPARE: return TFT_BOOL;
    default: return dtype;
    }
}
