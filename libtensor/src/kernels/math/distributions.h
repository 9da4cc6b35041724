/* Random bits to random values, in place. Values are defined on whole groups, so they do not depend
 * on the vector width. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/math/logarithm.h"
#include "kernels/math/trigonometric.h"

enum { GROUP_VALUES = RANDOM_GROUP_BYTES / sizeof(real) };

/* The top bits as the mantissa of a number in [1, 2). */
ALWAYS_INLINE vreal from_one_to_two(vbits bits) {
    return (vreal)(bits >> (REAL_BITS - MANTISSA) | (vbits)splat(1));
}

/* In [0, 1), on a grid of half that spacing: one more bit goes below the mantissa. */
ALWAYS_INLINE vreal unit_interval(vbits bits) {
    vmask extra = is_odd(bits >> (REAL_BITS - MANTISSA - 1));
    return (from_one_to_two(bits) - 1) + only(extra, splat(HALF / TWO_TO_MANTISSA));
}

static void uniform(void *groups, size_t count) {
    for (real *at = groups, *end = at + count * GROUP_VALUES; at < end; at += LANES)
        store(at, unit_interval((vbits)load(at)));
}

/* Box and Muller's method: a group's first half gives the radii and its second half the angles. */
static void normal(void *groups, size_t count, double deviation) {
    for (real *group = groups; count > 0; count--, group += GROUP_VALUES) {
        for (real *at = group; at < group + GROUP_VALUES / 2; at += LANES) {
            vreal u = 1 - unit_interval((vbits)load(at));
            vreal logarithm = log_assemble(log_reduce_normal(u), splat(0));
            vreal radius = root(magnitude(2 * logarithm)) * (real)deviation;
            vbits turn = (vbits)load(at + GROUP_VALUES / 2); /* its low bits are the quadrant */
            vpair angle = {(from_one_to_two(turn) - 3 * HALF) * HALF_PI_HI, splat(-(real)0)};
            store(at, radius * sine_in_quadrant(turn + 1, angle));
            store(at + GROUP_VALUES / 2, radius * sine_in_quadrant(turn, angle));
        }
    }
}
