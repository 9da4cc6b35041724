/* Rearranging the lanes of vectors of reals. */
#pragma once

#include "kernels/math/real.h"

#define EACH_LANE UNROLLED for (int lane = 0; lane < LANES; lane++)

/* Lanes of a and then of b, by constant numbers. Each compiler finds the instruction in one form.
 */
ALWAYS_INLINE vreal shuffled(vreal a, vreal b, vbits which) {
#ifdef __clang__
    vreal picked = {0};
    EACH_LANE picked[lane] = which[lane] < LANES ? a[which[lane]] : b[which[lane] - LANES];
    return picked;
#else
    return __builtin_shuffle(a, b, which);
#endif
}

ALWAYS_INLINE vbits lane_numbers(void) {
    static const real_bits numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vbits)load_bytes(numbers);
}
