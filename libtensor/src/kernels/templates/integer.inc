/* The kernels of one integer dtype. Those whose bits do not depend on the sign are built by the
 * unsigned unit, for both. */
#include "kernels/templates/map.h"

#define GLUE_TOKENS(a, b, c) a##b##c
#define GLUE(a, b, c) GLUE_TOKENS(a, b, c)
#define SIGNED_DTYPE GLUE(TFT_I, INTEGER_BITS, )
#define UNSIGNED_DTYPE GLUE(TFT_U, INTEGER_BITS, )

typedef GLUE(uint, INTEGER_BITS, _t) element_index;
#if IS_SIGNED
typedef GLUE(int, INTEGER_BITS, _t) element;
#else
typedef element_index element;
#endif

/* Arithmetic in this type wraps; a narrower one would be promoted to a signed int. */
#if INTEGER_BITS == 64
typedef uint64_t wrapping;
#else
typedef uint32_t wrapping;
#endif

#define VALUE(a) (a)
#include "kernels/templates/casts.inc"

ALWAYS_INLINE element plus(element a, element b) { return (element)((wrapping)a + (wrapping)b); }
ALWAYS_INLINE element minus(element a, element b) { return (element)((wrapping)a - (wrapping)b); }
ALWAYS_INLINE element times(element a, element b) { return (element)((wrapping)a * (wrapping)b); }
ALWAYS_INLINE element larger(element a, element b) { return a > b ? a : b; }
ALWAYS_INLINE element smaller(element a, element b) { return a < b ? a : b; }
ALWAYS_INLINE bool negative(element a) { return IS_SIGNED && a <= 0 && a != 0; }

ALWAYS_INLINE element floor_divide(element a, element b) {
#if INTEGER_BITS < 64
    /* Vector units divide only floats. A quotient that is not whole is too far from a whole number
     * to be rounded to one. */
#if INTEGER_BITS < 32
    element quotient = (element)(int32_t)__builtin_floorf((float)a / (float)(b | (b == 0)));
#elif IS_SIGNED
    element quotient = (element)__builtin_floor((double)a / (double)(b == -1 ? 1 : b | (b == 0)));
    quotient = b == -1 ? minus(0, a) : quotient;
#else
    element quotient = (element)((double)a / (double)(b | (b == 0)));
#endif
    return b == 0 ? 0 : quotient;
#else
    if (b == 0) return 0;
    if (IS_SIGNED && b == (element)-1) return minus(0, a);
    return a / b - ((a % b != 0) & negative(a ^ b)); /* a branch would be mispredicted */
#endif
}

ALWAYS_INLINE element power(element base, element exponent) {
    if (negative(exponent) && base != 1 && base != (element)-1) return 0;
    element result = 1;
    for (element_index bits = (element_index)exponent; bits != 0; bits >>= 1) {
        if (bits & 1) result = times(result, base);
        base = times(base, base);
    }
    return result;
}

ALWAYS_INLINE element shift_right(element a, element b) {
    element_index count = (element_index)b;
    /* Vectors shift by several counts only in lanes of 32 bits or more. */
    if (INTEGER_BITS < 32)
        return (element)((int32_t)a >> ((uint32_t)count < 31 ? (uint32_t)count : 31));
    element shifted = (element)(a >> (count < INTEGER_BITS ? count : INTEGER_BITS - 1));
    return IS_SIGNED || count < INTEGER_BITS ? shifted : 0;
}

MAP1(abs, element, element, negative(a) ? minus(0, a) : a)
MAP1(sign, element, element, negative(a) ? (element)-1 : a != 0)
MAP2(floor_divide, element, element, floor_divide(a, b))
MAP2(remainder, element, element, b == 0 ? 0 : minus(a, times(floor_divide(a, b), b)))
MAP2(maximum, element, element, larger(a, b))
MAP2(minimum, element, element, smaller(a, b))
COMPARISON(lt, a < b)
COMPARISON(le, a <= b)
MAP2(bitwise_right_shift, element, element, shift_right(a, b))

KERNEL(pow) {
    for (size_t i = 0; i < count; i++)
        ((element *)out)[i] = power(((const element *)first)[i], ((const element *)second)[i]);
}

#include "kernels/templates/integer_divisor.inc"
#include "kernels/templates/integer_reductions.inc"

#if !IS_SIGNED
MAP1(neg, element, element, minus(0, a))
MAP1(bitwise_not, element, element, (element)~a)
MAP2(add, element, element, plus(a, b))
MAP2(sub, element, element, minus(a, b))
MAP2(mul, element, element, times(a, b))
COMPARISON(eq, a == b)
COMPARISON(ne, a != b)
MAP2(bitwise_and, element, element, a &b)
MAP2(bitwise_or, element, element, a | b)
MAP2(bitwise_xor, element, element, a ^ b)
MAP2(bitwise_left_shift, element, element, (element)(b < INTEGER_BITS ? (wrapping)a << b : 0))
MAP3(where, flag, element, a ? b : c)

typedef VECTOR_OF(element) vector;
ALWAYS_INLINE vector multiply(vector a, vector b) { return a * b; }
ALWAYS_INLINE vector multiply_add(vector a, vector b, vector c) { return a * b + c; }
#include "kernels/templates/gemm.inc"
#else
INHERITED(neg)
INHERITED(bitwise_not)
INHERITED(add)
INHERITED(sub)
INHERITED(mul)
INHERITED(eq)
INHERITED(ne)
INHERITED(bitwise_and)
INHERITED(bitwise_or)
INHERITED(bitwise_xor)
INHERITED(bitwise_left_shift)
INHERITED(where)
#endif

INSTALLER(UNIT) {
    dtype_kernels *k = &table->of[IS_SIGNED ? SIGNED_DTYPE : UNSIGNED_DTYPE];
    OP_TABLE(INTEGER_KERNELS)
    k->floor_divide_by_constant = floor_divide_by_constant_kernel;
    k->remainder_by_constant = remainder_by_constant_kernel;
    install_inexact_casts(k);
    install_integer_casts(k);
    install_integer_reductions(k);
#if !IS_SIGNED
    /* The signed unit comes later, and replaces the maps that depend on the sign. */
    memcpy(table->of[SIGNED_DTYPE].map, k->map, sizeof k->map);
    k->gemm = table->of[SIGNED_DTYPE].gemm = own_gemm;
#endif
}
