/* The end of a layer, to the bit as add, maximum, minimum and relu would do it. */
#include "kernels/layers.h"
#include "kernels/math/real.h"

typedef struct {
    vreal low, high, zero;
} limits;

/* Adding +0 turns the -0 that a lower limit of 0 lets through into +0. Adding -0 changes nothing.
 */
ALWAYS_INLINE limits limits_of(const finishing *f) {
    return (limits){splat((real)f->low), splat((real)f->high), splat(f->low == 0 ? 0 : -(real)0)};
}

ALWAYS_INLINE vreal clamped(vreal v, limits l) {
    return lesser_of(l.high, greater_of(l.low, v) + l.zero);
}

/* For the results `at` elements from the first. */
ALWAYS_INLINE vreal finished(vreal v, const finishing *f, limits l, ptrdiff_t at) {
    if (f->residual) v += load((const real *)f->residual + at);
    return f->clamps ? clamped(v, l) : v;
}

ALWAYS_INLINE vreal finished_few(vreal v, const finishing *f, limits l, ptrdiff_t at,
                                 size_t count) {
    if (f->residual) v += load_few((const real *)f->residual + at, count, 0);
    return f->clamps ? clamped(v, l) : v;
}

static void finish_rows(void *out, const finishing *given, size_t rows, size_t columns,
                        ptrdiff_t pitch) {
    const finishing f = *given;
    limits l = limits_of(&f);
    real *to = out;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
        ptrdiff_t at = row * pitch;
        size_t left = columns;
        for (; left >= LANES; left -= LANES, at += LANES)
            store(to + at, finished(load(to + at), &f, l, at));
        if (left > 0)
            store_few(to + at, finished_few(load_few(to + at, left, 0), &f, l, at, left), left);
    }
}
