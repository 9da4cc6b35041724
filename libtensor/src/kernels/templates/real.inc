/* The kernels of one float dtype. */
#include "kernels/math/distributions.h"
#include "kernels/math/error_function.h"
#include "kernels/math/gamma.h"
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

#define ARGUMENTS_UNARY a
#define ARGUMENTS_BINARY a, b
#define IF_VECTOR_V(name, form) VECTOR_MAP(name, vector_##name(ARGUMENTS_##form))
#define IF_VECTOR_K(...)
#define IF_VECTOR_L(...)
#define IF_VECTOR__(...)
#define VECTOR_KERNELS(NAME, name, form, takes, rule, cost, b, i, f, c) IF_VECTOR_##f(name, form)

OP_TABLE(VECTOR_KERNELS)

#ifdef BUILD_BASELINE /* scalar code, so built once */
#define SCALAR_MAP(name, expression)                                                               \
    KERNEL(name) {                                                                                 \
        for (size_t i = 0; i < count; i++) {                                                       \
            real a = ((const real *)first)[i], b = ((const real *)second)[i];                      \
            ((real *)out)[i] = (real)(expression);                                                 \
        }                                                                                          \
    }
#else
#define SCALAR_MAP(name, expression) INHERITED(name)
#endif

SCALAR_MAP(nextafter, LIBM(nextafter)(a, b))
SCALAR_MAP(polygamma, polygamma(a, b))

#include "kernels/templates/chain.inc"
#include "kernels/templates/gates.inc"
#include "kernels/templates/real_reductions.inc"
#include "kernels/templates/row_functions.inc"

/* After the row functions, which it uses. */
#include "kernels/templates/attention.inc"

INSTALLER(PRECISION) {
    dtype_kernels *k = &table->of[BY_PRECISION(TFT_F32, TFT_F64)];
    OP_TABLE(FLOAT_KERNELS)
    install_inexact_casts(k);
    install_integer_casts(k);
    install_half_casts(table, BY_PRECISION(TFT_F32, TFT_F64));
    install_extremes(k);
    install_row_functions(k->row_functions);
    k->reductions[REDUCE_SUM] = sum_kernels;
    k->sum_products = sum_products;
    k->reductions[REDUCE_PROD] = prod_kernels;
    k->run_chain = run_chain;
    k->attention = own_attention;
    memcpy(k->gates, own_gates, sizeof own_gates);
    k->uniform = uniform;
    k->normal = normal;
}
