/* The kernels of one float dtype. */
#include "kernels/math/distributions.h"
#include "kernels/math/error_function.h"
#include "kernels/math/inverse_trigonometric.h"
#include "kernels/math/modulo.h"
#include "kernels/math/power.h"
#include "kernels/math/trigonometric.h"
#include "kernels/templates/map.h"

typedef real element;
typedef real_bits element_index;

#define VALUE(a) (a)
#include "kernels/templates/casts.inc"
#include "kernels/templates/half_casts.inc"

ALWAYS_INLINE real plus(real a, real b) { return a + b; }
ALWAYS_INLINE real times(real a, real b) { return a * b; }
ALWAYS_INLINE real larger(real a, real b) { return a > b || a != a ? a : b; }
ALWAYS_INLINE real smaller(real a, real b) { return a < b || a != a ? a : b; }

MAP1(abs, real, real, LIBM(fabs)(a))
MAP1(neg, real, real, -a)
MAP1(sign, real, real, a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a)
MAP1(relu, real, real, a <= 0 ? 0 : a)
MAP1(sqrt, real, real, LIBM(sqrt)(a))
MAP1(floor, real, real, LIBM(floor)(a))
MAP1(ceil, real, real, LIBM(ceil)(a))
MAP1(trunc, real, real, LIBM(trunc)(a))
MAP1(round, real, real, LIBM(rint)(a))
MAP1(isnan, flag, real, a != a)
MAP1(isinf, flag, real, LIBM(fabs)(a) == INF)
MAP1(isfinite, flag, real, LIBM(fabs)(a) < INF)
MAP1(signbit, flag, real_bits, (flag)(a >> (REAL_BITS - 1)))
MAP2(add, real, real, a + b)
MAP2(sub, real, real, a - b)
MAP2(mul, real, real, times(a, b))
MAP2(div, real, real, a / b)
MAP2(copysign, real, real, LIBM(copysign)(a, b))
COMPARISON(eq, a == b)
COMPARISON(ne, a != b)
COMPARISON(lt, a < b)
COMPARISON(le, a <= b)
MAP3(where, flag, real, a ? b : c)

/* The ragged end goes through the same code as the rest, in a padded vector. */
#define VECTOR_MAP(name, expression)                                                               \
    ALWAYS_INLINE vreal name##_body(vreal a, __attribute__((unused)) vreal b) {                    \
        return expression;                                                                         \
    }                                                                                              \
    KERNEL(name) {                                                                                 \
        const real *a = first, *b = second;                                                        \
        real *to = out;                                                                            \
        for (; count >= LANES; count -= LANES, a += LANES, b += LANES, to += LANES)                \
            store(to, name##_body(load(a), load(b)));                                              \
        if (count == 0) return;                                                                    \
        store_few(to, name##_body(load_few(a, count, 1), load_few(b, count, 1)), count);           \
    }

VECTOR_MAP(maximum, vector_maximum(a, b))
VECTOR_MAP(minimum, vector_minimum(a, b))
VECTOR_MAP(exp, vector_exp(a))
VECTOR_MAP(exp2, vector_exp2(a))
VECTOR_MAP(expm1, vector_expm1(a))
VECTOR_MAP(log, vector_log(a))
VECTOR_MAP(log2, vector_log2(a))
VECTOR_MAP(log10, vector_log10(a))
VECTOR_MAP(log1p, vector_log1p(a))
VECTOR_MAP(sin, vector_sin(a))
VECTOR_MAP(cos, vector_cos(a))
VECTOR_MAP(tan, vector_tan(a))
VECTOR_MAP(asin, vector_asin(a))
VECTOR_MAP(acos, vector_acos(a))
VECTOR_MAP(atan, vector_atan(a))
VECTOR_MAP(sinh, vector_sinh(a))
VECTOR_MAP(cosh, vector_cosh(a))
VECTOR_MAP(tanh, vector_tanh(a))
VECTOR_MAP(asinh, vector_asinh(a))
VECTOR_MAP(acosh, vector_acosh(a))
VECTOR_MAP(atanh, vector_atanh(a))
VECTOR_MAP(erf, vector_erf(a))
VECTOR_MAP(sigmoid, vector_sigmoid(a))
VECTOR_MAP(gelu, vector_gelu(a))
VECTOR_MAP(gelu_tanh, vector_gelu_tanh(a))
VECTOR_MAP(pow, vector_pow(a, b))
VECTOR_MAP(atan2, vector_atan2(a, b))
VECTOR_MAP(hypot, vector_hypot(a, b))
VECTOR_MAP(logaddexp, vector_logaddexp(a, b))
VECTOR_MAP(floor_divide, vector_floor_divide(a, b))
VECTOR_MAP(remainder, vector_remainder(a, b))

#ifdef BUILD_BASELINE /* rare, so built once */
KERNEL(nextafter) {
    for (size_t i = 0; i < count; i++)
        ((real *)out)[i] = LIBM(nextafter)(((const real *)first)[i], ((const real *)second)[i]);
}
#endif

#include "kernels/templates/chain.inc"
#include "kernels/templates/real_folds.inc"
#include "kernels/templates/row_functions.inc"

typedef vreal vector;
ALWAYS_INLINE vector multiply(vector a, vector b) { return a * b; }
ALWAYS_INLINE vector multiply_add(vector a, vector b, vector c) { return fused(a, b, c); }
#include "kernels/templates/gemm.inc"

static void install_maps(map_kernel *map) {
    map[TFT_OP_ABS] = abs_kernel;
    map[TFT_OP_NEG] = neg_kernel;
    map[TFT_OP_SIGN] = sign_kernel;
    map[TFT_OP_RELU] = relu_kernel;
    map[TFT_OP_SQRT] = sqrt_kernel;
    map[TFT_OP_FLOOR] = floor_kernel;
    map[TFT_OP_CEIL] = ceil_kernel;
    map[TFT_OP_TRUNC] = trunc_kernel;
    map[TFT_OP_ROUND] = round_kernel;
    map[TFT_OP_ISNAN] = isnan_kernel;
    map[TFT_OP_ISINF] = isinf_kernel;
    map[TFT_OP_ISFINITE] = isfinite_kernel;
    map[TFT_OP_SIGNBIT] = signbit_kernel;
    map[TFT_OP_ADD] = add_kernel;
    map[TFT_OP_SUB] = sub_kernel;
    map[TFT_OP_MUL] = mul_kernel;
    map[TFT_OP_DIV] = div_kernel;
    map[TFT_OP_MAXIMUM] = maximum_kernel;
    map[TFT_OP_MINIMUM] = minimum_kernel;
    map[TFT_OP_COPYSIGN] = copysign_kernel;
    map[TFT_OP_EQ] = eq_kernel;
    map[TFT_OP_NE] = ne_kernel;
    map[TFT_OP_LT] = lt_kernel;
    map[TFT_OP_LE] = le_kernel;
    map[TFT_OP_WHERE] = where_kernel;
    map[TFT_OP_EXP] = exp_kernel;
    map[TFT_OP_EXP2] = exp2_kernel;
    map[TFT_OP_EXPM1] = expm1_kernel;
    map[TFT_OP_LOG] = log_kernel;
    map[TFT_OP_LOG2] = log2_kernel;
    map[TFT_OP_LOG10] = log10_kernel;
    map[TFT_OP_LOG1P] = log1p_kernel;
    map[TFT_OP_SIN] = sin_kernel;
    map[TFT_OP_COS] = cos_kernel;
    map[TFT_OP_TAN] = tan_kernel;
    map[TFT_OP_ASIN] = asin_kernel;
    map[TFT_OP_ACOS] = acos_kernel;
    map[TFT_OP_ATAN] = atan_kernel;
    map[TFT_OP_SINH] = sinh_kernel;
    map[TFT_OP_COSH] = cosh_kernel;
    map[TFT_OP_TANH] = tanh_kernel;
    map[TFT_OP_ASINH] = asinh_kernel;
    map[TFT_OP_ACOSH] = acosh_kernel;
    map[TFT_OP_ATANH] = atanh_kernel;
    map[TFT_OP_ERF] = erf_kernel;
    map[TFT_OP_SIGMOID] = sigmoid_kernel;
    map[TFT_OP_GELU] = gelu_kernel;
    map[TFT_OP_GELU_TANH] = gelu_tanh_kernel;
    map[TFT_OP_POW] = pow_kernel;
    map[TFT_OP_ATAN2] = atan2_kernel;
    map[TFT_OP_HYPOT] = hypot_kernel;
    map[TFT_OP_LOGADDEXP] = logaddexp_kernel;
    map[TFT_OP_FLOOR_DIVIDE] = floor_divide_kernel;
    map[TFT_OP_REMAINDER] = remainder_kernel;
#ifdef BUILD_BASELINE
    map[TFT_OP_NEXTAFTER] = nextafter_kernel;
#endif
}

INSTALLER(PRECISION) {
    dtype_kernels *k = &table->of[BY_PRECISION(TFT_F32, TFT_F64)];
    install_maps(k->map);
    install_inexact_casts(k);
    install_integer_casts(k);
    install_half_casts(table, BY_PRECISION(TFT_F32, TFT_F64));
    install_extremes(k);
    install_row_functions(k->row_functions);
    k->folds[FOLD_SUM] = sum_kernels;
    k->sum_products = sum_products;
    k->folds[FOLD_PROD] = prod_kernels;
    k->run_chain = run_chain;
    k->gemm = own_gemm;
    k->uniform = uniform;
    k->normal = normal;
}
