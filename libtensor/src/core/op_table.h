/* The table of element-wise operations. It gives their descriptions, their C entry points and the
 * kernels that every device must have. */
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

/* The last four columns say how it is computed in bool, integer, float and complex dtypes:
 *   K  by a kernel: <name>_kernel in kernels/, and OF(<name>) in gpu/kernels/
 *   V  the same, but the CPU's is made from vector_<name>() in kernels/math/
 *   L  by other operations, as program/lowering.c writes it
 *   _  not at all */
/* clang-format off */
/*    enum                 name                 form     takes     rule          cost         b i f c */
#define OP_TABLE(X) \
    X(ABS,                 abs,                 UNARY,   ANY,      RULE_PART,    CHEAP,       K,K,K,K) \
    X(NEG,                 neg,                 UNARY,   NUMBERS,  RULE_SAME,    CHEAP,       _,K,K,K) \
    X(POSITIVE,            positive,            UNARY,   ANY,      RULE_SAME,    CHEAP,       L,L,L,L) \
    X(SIGN,                sign,                UNARY,   NUMBERS,  RULE_SAME,    CHEAP,       _,K,K,K) \
    X(SQUARE,              square,              UNARY,   ANY,      RULE_SAME,    CHEAP,       L,L,L,L) \
    X(RECIPROCAL,          reciprocal,          UNARY,   ANY,      RULE_INEXACT, DIVISION,    _,_,L,L) \
    X(SQRT,                sqrt,                UNARY,   ANY,      RULE_INEXACT, DIVISION,    _,_,K,K) \
    X(RSQRT,               rsqrt,               UNARY,   ANY,      RULE_INEXACT, DIVISION,    _,_,L,L) \
    X(CONJ,                conj,                UNARY,   ANY,      RULE_SAME,    CHEAP,       L,L,L,K) \
    X(REAL,                real,                UNARY,   ANY,      RULE_PART,    CHEAP,       L,L,L,K) \
    X(IMAG,                imag,                UNARY,   ANY,      RULE_PART,    CHEAP,       L,L,L,K) \
    X(FLOOR,               floor,               UNARY,   ORDERED,  RULE_SAME,    CHEAP,       L,L,K,_) \
    X(CEIL,                ceil,                UNARY,   ORDERED,  RULE_SAME,    CHEAP,       L,L,K,_) \
    X(TRUNC,               trunc,               UNARY,   ORDERED,  RULE_SAME,    CHEAP,       L,L,K,_) \
    X(ROUND,               round,               UNARY,   ANY,      RULE_SAME,    CHEAP,       L,L,K,K) \
    X(EXP,                 exp,                 UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(EXP2,                exp2,                UNARY,   ORDERED,  RULE_INEXACT, SERIES,      _,_,V,_) \
    X(EXPM1,               expm1,               UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(LOG,                 log,                 UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(LOG2,                log2,                UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(LOG10,               log10,               UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(LOG1P,               log1p,               UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(SIN,                 sin,                 UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(COS,                 cos,                 UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(TAN,                 tan,                 UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(ASIN,                asin,                UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(ACOS,                acos,                UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(ATAN,                atan,                UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(SINH,                sinh,                UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(COSH,                cosh,                UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(TANH,                tanh,                UNARY,   ANY,      RULE_INEXACT, SERIES,      _,_,V,K) \
    X(ASINH,               asinh,               UNARY,   ANY,      RULE_INEXACT, LONG_SERIES, _,_,V,K) \
    X(ACOSH,               acosh,               UNARY,   ANY,      RULE_INEXACT, LONG_SERIES, _,_,V,K) \
    X(ATANH,               atanh,               UNARY,   ANY,      RULE_INEXACT, LONG_SERIES, _,_,V,K) \
    X(ERF,                 erf,                 UNARY,   ORDERED,  RULE_INEXACT, LONG_SERIES, _,_,V,_) \
    X(ERFC,                erfc,                UNARY,   ORDERED,  RULE_INEXACT, LONG_SERIES, _,_,V,_) \
    X(LGAMMA,              lgamma,              UNARY,   ORDERED,  RULE_INEXACT, LONG_SERIES, _,_,V,_) \
    X(DIGAMMA,             digamma,             UNARY,   ORDERED,  RULE_INEXACT, SERIAL,      _,_,L,_) \
    X(SIGMOID,             sigmoid,             UNARY,   ORDERED,  RULE_INEXACT, SERIES,      _,_,V,_) \
    X(RELU,                relu,                UNARY,   REALS,    RULE_SAME,    CHEAP,       _,L,K,_) \
    X(GELU,                gelu,                UNARY,   ORDERED,  RULE_INEXACT, LONG_SERIES, _,_,V,_) \
    X(GELU_TANH,           gelu_tanh,           UNARY,   ORDERED,  RULE_INEXACT, SERIES,      _,_,V,_) \
    X(ISNAN,               isnan,               UNARY,   ANY,      RULE_TEST,    CHEAP,       L,L,K,K) \
    X(ISINF,               isinf,               UNARY,   ANY,      RULE_TEST,    CHEAP,       L,L,K,K) \
    X(ISFINITE,            isfinite,            UNARY,   ANY,      RULE_TEST,    CHEAP,       L,L,K,K) \
    X(SIGNBIT,             signbit,             UNARY,   ORDERED,  RULE_TEST,    CHEAP,       L,L,K,_) \
    X(LOGICAL_NOT,         logical_not,         UNARY,   ANY,      RULE_LOGICAL, CHEAP,       K,_,_,_) \
    X(BITWISE_NOT,         bitwise_not,         UNARY,   BITS,     RULE_SAME,    CHEAP,       K,K,_,_) \
    X(ADD,                 add,                 BINARY,  ANY,      RULE_SAME,    CHEAP,       K,K,K,K) \
    X(SUB,                 sub,                 BINARY,  NUMBERS,  RULE_SAME,    CHEAP,       _,K,K,K) \
    X(MUL,                 mul,                 BINARY,  ANY,      RULE_SAME,    CHEAP,       K,K,K,K) \
    X(DIV,                 div,                 BINARY,  ANY,      RULE_INEXACT, DIVISION,    _,_,K,K) \
    X(FLOOR_DIVIDE,        floor_divide,        BINARY,  REALS,    RULE_SAME,    LONG_SERIES, _,K,V,_) \
    X(REMAINDER,           remainder,           BINARY,  REALS,    RULE_SAME,    LONG_SERIES, _,K,V,_) \
    X(POW,                 pow,                 BINARY,  NUMBERS,  RULE_SAME,    LONG_SERIES, _,K,V,K) \
    X(MAXIMUM,             maximum,             BINARY,  ORDERED,  RULE_SAME,    CHEAP,       K,K,V,_) \
    X(MINIMUM,             minimum,             BINARY,  ORDERED,  RULE_SAME,    CHEAP,       K,K,V,_) \
    X(ATAN2,               atan2,               BINARY,  ORDERED,  RULE_INEXACT, LONG_SERIES, _,_,V,_) \
    X(HYPOT,               hypot,               BINARY,  ORDERED,  RULE_INEXACT, SERIES,      _,_,V,_) \
    X(LOGADDEXP,           logaddexp,           BINARY,  ORDERED,  RULE_INEXACT, LONG_SERIES, _,_,V,_) \
    X(POLYGAMMA,           polygamma,           BINARY,  ORDERED,  RULE_INEXACT, SERIAL,      _,_,K,_) \
    X(COPYSIGN,            copysign,            BINARY,  ORDERED,  RULE_INEXACT, CHEAP,       _,_,K,_) \
    X(NEXTAFTER,           nextafter,           BINARY,  ORDERED,  RULE_INEXACT, SERIAL,      _,_,K,_) \
    X(EQ,                  eq,                  BINARY,  ANY,      RULE_COMPARE, CHEAP,       K,K,K,K) \
    X(NE,                  ne,                  BINARY,  ANY,      RULE_COMPARE, CHEAP,       K,K,K,K) \
    X(LT,                  lt,                  BINARY,  ORDERED,  RULE_COMPARE, CHEAP,       K,K,K,_) \
    X(LE,                  le,                  BINARY,  ORDERED,  RULE_COMPARE, CHEAP,       K,K,K,_) \
    X(GT,                  gt,                  BINARY,  ORDERED,  RULE_COMPARE, CHEAP,       L,L,L,_) \
    X(GE,                  ge,                  BINARY,  ORDERED,  RULE_COMPARE, CHEAP,       L,L,L,_) \
    X(LOGICAL_AND,         logical_and,         BINARY,  ANY,      RULE_LOGICAL, CHEAP,       K,_,_,_) \
    X(LOGICAL_OR,          logical_or,          BINARY,  ANY,      RULE_LOGICAL, CHEAP,       K,_,_,_) \
    X(LOGICAL_XOR,         logical_xor,         BINARY,  ANY,      RULE_LOGICAL, CHEAP,       K,_,_,_) \
    X(BITWISE_AND,         bitwise_and,         BINARY,  BITS,     RULE_SAME,    CHEAP,       K,K,_,_) \
    X(BITWISE_OR,          bitwise_or,          BINARY,  BITS,     RULE_SAME,    CHEAP,       K,K,_,_) \
    X(BITWISE_XOR,         bitwise_xor,         BINARY,  BITS,     RULE_SAME,    CHEAP,       K,K,_,_) \
    X(BITWISE_LEFT_SHIFT,  bitwise_left_shift,  BINARY,  INTEGERS, RULE_SAME,    DIVISION,    _,K,_,_) \
    X(BITWISE_RIGHT_SHIFT, bitwise_right_shift, BINARY,  INTEGERS, RULE_SAME,    DIVISION,    _,K,_,_) \
    X(WHERE,               where,               TERNARY, ANY,      RULE_SELECT,  CHEAP,       K,K,K,K) \
    X(CLIP,                clip,                TERNARY, ORDERED,  RULE_SAME,    CHEAP,       L,L,L,_) \
    X(ADD_SCALED,          add_scaled,          SCALED2, ANY,      RULE_SAME,    CHEAP,       L,L,L,L) \
    X(SUB_SCALED,          sub_scaled,          SCALED2, NUMBERS,  RULE_SAME,    CHEAP,       _,L,L,L) \
    X(ADDCMUL,             addcmul,             SCALED3, ANY,      RULE_SAME,    CHEAP,       L,L,L,L) \
    X(ADDCDIV,             addcdiv,             SCALED3, ANY,      RULE_INEXACT, DIVISION,    _,_,L,L)
/* clang-format on */

/* OP_TABLE(FLOAT_KERNELS) expands its user's EACH_KERNEL(NAME, name) for the operations that have a
 * float kernel. So one that is missing does not compile. */
#define BOOL_KERNELS(NAME, name, form, takes, rule, cost, b, i, f, c) IF_KERNEL_##b(NAME, name)
#define INTEGER_KERNELS(NAME, name, form, takes, rule, cost, b, i, f, c) IF_KERNEL_##i(NAME, name)
#define FLOAT_KERNELS(NAME, name, form, takes, rule, cost, b, i, f, c) IF_KERNEL_##f(NAME, name)
#define COMPLEX_KERNELS(NAME, name, form, takes, rule, cost, b, i, f, c) IF_KERNEL_##c(NAME, name)
#define IF_KERNEL_K EACH_KERNEL
#define IF_KERNEL_V EACH_KERNEL
#define IF_KERNEL_L(...)
#define IF_KERNEL__(...)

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
