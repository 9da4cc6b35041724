/* Measures the math functions against libm in long double. */
#pragma once

#include <float.h>
#include <math.h>
#include <string.h>

#include "check.h"

static long double sigmoidl(long double x) { return 1 / (1 + expl(-x)); }

/* MinGW's acoshl loses its digits near 1, and musl's takes some negative numbers. */
static long double careful_acoshl(long double x) {
    if (x < 1) return NAN;
    return x < 2 ? log1pl((x - 1) + sqrtl((x - 1) * (x + 1))) : acoshl(x);
}

/* musl's powl loses the sign when it overflows. */
static long double careful_powl(long double x, long double y) {
    return x < 0 && fabsl(fmodl(y, 2)) == 1 ? -powl(-x, y) : powl(x, y);
}

/* On Arm, Apple's long double is a double, and musl's functions of one compute in double. */
static inline bool can_judge_float64(void) {
    volatile long double one = 1;
    return expl(one) != (double)expl(one);
}

typedef struct {
    const char *name;
    tft_op op;
    long double (*unary)(long double);
    long double (*binary)(long double, long double);
    double low, high; /* where it is most used, and its branches meet */
    double bound;     /* in ULP, as documented */
} math_function;

static const math_function math_functions[] = {
    {"sqrt", TFT_OP_SQRT, sqrtl, NULL, 0, 4, 0.501},
    {"exp", TFT_OP_EXP, expl, NULL, -110, 110, 2},
    {"exp2", TFT_OP_EXP2, exp2l, NULL, -160, 160, 2},
    {"expm1", TFT_OP_EXPM1, expm1l, NULL, -3, 3, 2},
    {"log", TFT_OP_LOG, logl, NULL, 0, 4, 2},
    {"log2", TFT_OP_LOG2, log2l, NULL, 0, 4, 2},
    {"log10", TFT_OP_LOG10, log10l, NULL, 0, 4, 2},
    {"log1p", TFT_OP_LOG1P, log1pl, NULL, -1, 3, 2},
    {"sin", TFT_OP_SIN, sinl, NULL, -100, 100, 2},
    {"cos", TFT_OP_COS, cosl, NULL, -100, 100, 2},
    {"tan", TFT_OP_TAN, tanl, NULL, -100, 100, 2},
    {"asin", TFT_OP_ASIN, asinl, NULL, -1, 1, 2},
    {"acos", TFT_OP_ACOS, acosl, NULL, -1, 1, 2},
    {"atan", TFT_OP_ATAN, atanl, NULL, -4, 4, 2},
    {"sinh", TFT_OP_SINH, sinhl, NULL, -4, 4, 2},
    {"cosh", TFT_OP_COSH, coshl, NULL, -4, 4, 2},
    {"tanh", TFT_OP_TANH, tanhl, NULL, -2, 2, 2},
    {"asinh", TFT_OP_ASINH, asinhl, NULL, -3, 3, 2},
    {"acosh", TFT_OP_ACOSH, careful_acoshl, NULL, 1, 2, 2},
    {"atanh", TFT_OP_ATANH, atanhl, NULL, -1, 1, 2},
    {"erf", TFT_OP_ERF, erfl, NULL, -3, 3, 2},
    {"erfc", TFT_OP_ERFC, erfcl, NULL, -3, 28, 2},
    {"lgamma", TFT_OP_LGAMMA, lgammal, NULL, -20, 20, 2},
    {"sigmoid", TFT_OP_SIGMOID, sigmoidl, NULL, -20, 20, 3.5},
    {"pow", TFT_OP_POW, NULL, careful_powl, -30, 30, 2},
    {"atan2", TFT_OP_ATAN2, NULL, atan2l, -4, 4, 2},
    {"hypot", TFT_OP_HYPOT, NULL, hypotl, -4, 4, 2},
};

typedef struct {
    double ulps, x, y;
} worst_case;

static inline double error_in_ulps(double actual, long double exact, tft_dtype dtype) {
    double rounded = dtype == TFT_F32 ? (double)(float)exact : (double)exact;
    if (isnan(rounded) || isnan(actual)) return isnan(rounded) && isnan(actual) ? 0 : INFINITY;
    /* The largest float is judged by its distance, also from a value that just rounds to infinity.
     */
    if (isinf(exact) || isinf(actual) || exact == 0)
        return actual == rounded && !signbit(actual) == !signbit(rounded) ? 0 : INFINITY;
    int lowest = dtype == TFT_F32 ? FLT_MIN_EXP : DBL_MIN_EXP, exponent;
    frexpl(exact, &exponent);
    int digits = dtype == TFT_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return (double)ldexpl(fabsl(actual - exact), digits - (exponent > lowest ? exponent : lowest));
}

/* In turn: from the usual range, from there scaled towards its low end, any bits, and an edge. */
static inline double sample(const math_function *f, tft_dtype dtype, uint64_t *state, int turn) {
    static const double edges[] = {
        0,       1,       2,       3,       0.5,          INFINITY,     NAN,
        FLT_MAX, DBL_MAX, FLT_MIN, DBL_MIN, FLT_TRUE_MIN, DBL_TRUE_MIN, 88.7,
        89.4,    103,     709.7,   710.4,   745};
    uint64_t bits = next_random(state);
    double unit = (double)(bits >> 11) * 0x1p-53, x;
    float narrow;
    memcpy(&x, &bits, sizeof x);
    memcpy(&narrow, (char *)&bits + 4, sizeof narrow);
    if (turn % 4 == 0) x = f->low + unit * (f->high - f->low);
    if (turn % 4 == 1)
        x = (f->low == 1) +
            ldexp(f->low == 1 ? unit : 2 * unit - 1, (int)(next_random(state) >> 58) - 40);
    if (turn % 4 == 2 && dtype == TFT_F32) x = narrow;
    if (turn % 4 == 3) x = edges[(bits >> 40) % COUNT_OF(edges)] * (bits >> 63 ? -1 : 1);
    /* A signalling NaN is left out, since libm treats it apart. */
    return isnan(x) ? NAN : dtype == TFT_F32 ? (float)x : x;
}

static inline tft_array array_of(const double *values, tft_dim_t count, tft_dtype dtype) {
    tft_array wide, made;
    MUST(tft_create_array(&wide, values, 1, &count, TFT_F64));
    MUST(tft_cast(&made, wide, dtype));
    tft_release(wide);
    return made;
}

static inline void measure_samples(worst_case *worst, const math_function *f, tft_dtype dtype,
                                   int rounds) {
    enum { COUNT = 4099 };
    static double x[COUNT], y[COUNT];
    uint64_t state = 1;
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < COUNT; i++) {
            /* Odd rounds mix the kinds within a vector; even ones let the fast paths run. */
            x[i] = sample(f, dtype, &state, round % 2 ? i : i / 1024);
            y[i] = sample(f, dtype, &state, round % 2 ? i / 4 : i / 256);
            if (f->op == TFT_OP_POW && round % 4 == 0 && x[i] != 0) { /* towards overflow */
                x[i] = fabs(x[i]);
                y[i] = (dtype == TFT_F32 ? 3 : 24) * sample(f, dtype, &state, 0) / log(x[i]);
                if (dtype == TFT_F32) y[i] = (float)y[i];
            }
        }
        tft_operand operands[] = {{array_of(x, COUNT, dtype)}, {array_of(y, COUNT, dtype)}};
        tft_array result;
        MUST(tft_apply(&result, f->op, f->unary ? 1 : 2, operands));
        double *actual = values_of(result);
        for (int i = 0; i < COUNT; i++) {
            double ulps =
                error_in_ulps(actual[i], f->unary ? f->unary(x[i]) : f->binary(x[i], y[i]), dtype);
            if (ulps > worst->ulps) *worst = (worst_case){ulps, x[i], y[i]};
        }
        free(actual);
        tft_release(result);
        tft_release(operands[0].array);
        tft_release(operands[1].array);
    }
}
