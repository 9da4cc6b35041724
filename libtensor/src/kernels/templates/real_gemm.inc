/* gemm.inc for one float dtype. */
#include "kernels/kernels.h"
#include "kernels/math/real.h"

typedef real element;
typedef vreal vector;

ALWAYS_INLINE real plus(real a, real b) { return a + b; }
ALWAYS_INLINE real times(real a, real b) { return a * b; }
ALWAYS_INLINE vector multiply(vector a, vector b) { return a * b; }
ALWAYS_INLINE vector multiply_add(vector a, vector b, vector c) { return fused(a, b, c); }

#include "kernels/templates/gemm.inc"
