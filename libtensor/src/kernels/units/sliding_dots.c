#include "kernels/sliding_dots.h"
#include "kernels/kernels.h"
#include "kernels/simd/intrinsics.h"

enum {
    VECTORS = 8, /* of results at a time, which hides the wait for each sum */
    RUN = 128,   /* terms that are summed apart, so that rounding errors grow slowly */
};

#define ELEMENT float
#define MULTIPLY_ADD fma_f32
#include "kernels/templates/sliding_dots.inc"

#define ELEMENT double
#define MULTIPLY_ADD fma_f64
#include "kernels/templates/sliding_dots.inc"

#define ELEMENT uint32_t
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#include "kernels/templates/sliding_dots.inc"

#define ELEMENT uint64_t
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#include "kernels/templates/sliding_dots.inc"

INSTALLER(sliding_dots) {
    (void)table;
    sliding_dot_kernels[false][false] = slide_uint32_t;
    sliding_dot_kernels[false][true] = slide_uint64_t;
    sliding_dot_kernels[true][false] = slide_float;
    sliding_dot_kernels[true][true] = slide_double;
}
