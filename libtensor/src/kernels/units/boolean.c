/* The kernels of bool. Its reductions are those of uint8, after a cast. */
#include "kernels/templates/map.h"

typedef flag element;

#define VALUE(a) (a != 0)
#include "kernels/templates/casts.inc"

MAP1(logical_not, flag, flag, a == 0)
MAP2(logical_and, flag, flag, (a != 0) & (b != 0))
MAP2(logical_or, flag, flag, (a | b) != 0)
MAP2(logical_xor, flag, flag, (a != 0) ^ (b != 0))
MAP2(eq, flag, flag, (a != 0) == (b != 0))
MAP2(lt, flag, flag, (a == 0) & (b != 0))
MAP2(le, flag, flag, (a == 0) | (b != 0))
MAP3(where, flag, flag, a ? b : c)
SAME_KERNEL(abs, to_bool)
SAME_KERNEL(bitwise_not, logical_not)
SAME_KERNEL(bitwise_and, logical_and)
SAME_KERNEL(mul, logical_and)
SAME_KERNEL(minimum, logical_and)
SAME_KERNEL(bitwise_or, logical_or)
SAME_KERNEL(add, logical_or)
SAME_KERNEL(maximum, logical_or)
SAME_KERNEL(bitwise_xor, logical_xor)
SAME_KERNEL(ne, logical_xor)

/* In a product of bools, times is "and" and plus is "or". */
typedef vbytes vector;
ALWAYS_INLINE flag plus(flag a, flag b) { return a | b; }
ALWAYS_INLINE flag times(flag a, flag b) { return (a != 0) & (b != 0); }
ALWAYS_INLINE vector multiply(vector a, vector b) { return ~(vector)((a == 0) | (b == 0)) & 1; }
ALWAYS_INLINE vector multiply_add(vector a, vector b, vector c) { return multiply(a, b) | c; }
#include "kernels/templates/gemm.inc"

INSTALLER(boolean) {
    dtype_kernels *k = &table->of[TFT_BOOL];
    OP_TABLE(BOOL_KERNELS)
    install_inexact_casts(k);
    install_integer_casts(k);
    k->gemm = own_gemm;
}
