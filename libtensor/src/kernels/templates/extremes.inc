/* max, min, argmax and argmin of `element`. The includer defines larger() and smaller(), which
 * propagate NaN, max_row() and min_row(), and element_index, an integer of an element's width. */

typedef element max_total, min_total;
ALWAYS_INLINE element max_lift(element a) { return a; }
ALWAYS_INLINE element min_lift(element a) { return a; }
ALWAYS_INLINE element max_join(element a, element b) { return larger(a, b); }
ALWAYS_INLINE element min_join(element a, element b) { return smaller(a, b); }

ALWAYS_INLINE bool same(element a, element b) { return a == b; }

/* NaN beats every number, and nothing beats NaN. */
ALWAYS_INLINE bool max_beats(element a, element best) { return !(a <= best) & same(best, best); }
ALWAYS_INLINE bool min_beats(element a, element best) { return !(a >= best) & same(best, best); }

typedef VECTOR_OF(element) element_vector;
typedef VECTOR_OF(element_index) index_vector;
enum { VECTOR_ELEMENTS = VECTOR_BYTES / sizeof(element) };

ALWAYS_INLINE index_vector differ(element_vector a, element_vector b) {
    return (index_vector)(a != b);
}
ALWAYS_INLINE index_vector max_loses(element_vector a, element_vector best) {
    return (index_vector)(a <= best);
}
ALWAYS_INLINE index_vector min_loses(element_vector a, element_vector best) {
    return (index_vector)(a >= best);
}

/* A winner of REDUCE_ROW_GROUP means that no row of the group won. */
ALWAYS_INLINE void record_winners(int64_t *positions, const element_index *winners,
                                  int64_t first_row) {
    enum { WORDS = VECTOR_BYTES / sizeof(int64_t) };
    typedef element_index narrow __attribute__((vector_size(WORDS * sizeof(element))));
    UNROLLED for (int i = 0; i < VECTOR_ELEMENTS; i += WORDS) {
        narrow some;
        memcpy(&some, winners + i, sizeof some);
        vu64 rows = __builtin_convertvector(some, vu64), none = (vu64)(rows == REDUCE_ROW_GROUP);
        store_bytes(positions + i, (vbytes)(((vu64)load_bytes(positions + i) & none) |
                                            ((rows + (uint64_t)first_row) & ~none)));
    }
}

/* VECTOR_ELEMENTS if no lane holds the value. */
ALWAYS_INLINE size_t first_lane(element_vector v, element wanted) {
    uint64_t matches = zero_bytes((vbytes)(v != wanted));
    return matches ? (size_t)__builtin_ctzll(matches) / sizeof(element) : VECTOR_ELEMENTS;
}

/* The first position of a value, NaN included, that the row is known to hold. */
ALWAYS_INLINE size_t position_of(element wanted, const element *in, size_t length) {
    enum { STEP = VECTOR_ELEMENTS };
    size_t i = 0;
    if (!same(wanted, wanted)) {
        while (i + 1 < length && same(in[i], in[i])) i++;
        return i;
    }
    if (HAS_MASKS && length < STEP)
        return first_lane((element_vector)load_first(in, length * sizeof(element), (vbytes){0}),
                          wanted);
    if (length < STEP) { /* too short to repay a mispredicted exit */
        for (size_t j = length; j-- > 0;) i = in[j] == wanted ? j : i;
        return i;
    }
    for (; i + 4 * STEP <= length; i += 4 * STEP) {
        vbytes found = {0};
        UNROLLED for (size_t j = 0; j < 4; j++) found |=
            (vbytes)((element_vector)load_bytes(in + i + j * STEP) == wanted);
        if (any_byte(found)) break;
    }
    /* From the back, so that the first match prevails without a branch. */
    size_t position = length - 1;
    for (size_t end = (size_t)min64((int64_t)length, (int64_t)i + 4 * STEP); end > i;) {
        end = end > STEP ? end - STEP : 0;
        size_t lane = first_lane((element_vector)load_bytes(in + end), wanted);
        position = lane < STEP ? end + lane : position;
    }
    return position;
}

#define REDUCTION max
#include "kernels/templates/reduce.inc"
#define REDUCTION min
#include "kernels/templates/reduce.inc"
#define REDUCTION max
#include "kernels/templates/arg_reduce.inc"
#define REDUCTION min
#include "kernels/templates/arg_reduce.inc"

static void install_extremes(dtype_kernels *k) {
    k->reductions[REDUCE_MAX] = max_kernels;
    k->reductions[REDUCE_MIN] = min_kernels;
    k->reductions[REDUCE_ARGMAX] = max_arg_kernels;
    k->reductions[REDUCE_ARGMIN] = min_arg_kernels;
}
