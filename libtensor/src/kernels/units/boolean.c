/* The kernels of bool. Its reductions are those of uint8, after a cast. */
#include "kernels/templates/map.h"

typedef flag element;

#define VALUE(a) (a != 0)
#include "kernels/templates/casts.inc"

MAP1(not, flag, flag, a == 0)
MAP2(and, flag, flag, (a != 0) & (b != 0))
MAP2(or, flag, flag, (a | b) != 0)
MAP2(xor, flag, flag, (a != 0) ^ (b != 0))
MAP2(eq, flag, flag, (a != 0) == (b != 0))
MAP2(lt, flag, flag, (a == 0) & (b != 0))
MAP2(le, flag, flag, (a == 0) | (b != 0))
MAP3(where, flag, flag, a ? b : c)

/* In a product of bools, times is "and" and plus is "or". */
typedef vbytes vector;
ALWAYS_INLINE flag plus(flag a, flag b) { return a | b; }
ALWAYS_INLINE flag times(flag a, flag b) { return (a != 0) & (b != 0); }
ALWAYS_INLINE vector multiply(vector a, vector b) { return ~(vector)((a == 0) | (b == 0)) & 1; }
ALWAYS_INLINE vector multiply_add(vector a, vector b, vector c) { return multiply(a, b) | c; }
#include "kernels/templates/gemm.inc"

INSTALLER(boolean) {
    dtype_kernels *k = &table->of[TFT_BOOL];
    k->map[TFT_OP_LOGICAL_NOT] = k->map[TFT_OP_BITWISE_NOT] = not_kernel;
    k->map[TFT_OP_LOGICAL_AND] = k->map[TFT_OP_BITWISE_AND] = and_kernel;
    k->map[TFT_OP_MUL] = k->map[TFT_OP_MINIMUM] = and_kernel;
    k->map[TFT_OP_LOGICAL_OR] = k->map[TFT_OP_BITWISE_OR] = or_kernel;
    k->map[TFT_OP_ADD] = k->map[TFT_OP_MAXIMUM] = or_kernel;
    k->map[TFT_OP_LOGICAL_XOR] = k->map[TFT_OP_BITWISE_XOR] = k->map[TFT_OP_NE] = xor_kernel;
    k->map[TFT_OP_ABS] = to_bool_kernel;
    k->map[TFT_OP_EQ] = eq_kernel;
    k->map[TFT_OP_LT] = lt_kernel;
    k->map[TFT_OP_LE] = le_kernel;
    k->map[TFT_OP_WHERE] = where_kernel;
    install_inexact_casts(k);
    install_integer_casts(k);
    k->gemm = own_gemm;
}
