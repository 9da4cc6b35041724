/* The reductions of one integer dtype. Totals are 64 bits wide and wrap. */

typedef uint64_t sum_total, prod_total;
ALWAYS_INLINE uint64_t sum_lift(element a) { return (uint64_t)a; }
ALWAYS_INLINE uint64_t prod_lift(element a) { return (uint64_t)a; }
ALWAYS_INLINE uint64_t sum_join(uint64_t a, uint64_t b) { return a + b; }
ALWAYS_INLINE uint64_t prod_join(uint64_t a, uint64_t b) { return a * b; }

ALWAYS_INLINE uint64_t sum_row(const element *in, size_t length) {
    size_t i = 0;
#if INTEGER_BITS <= 16
    int32_t total = 0; /* REDUCE_MAX_LENGTH elements cannot overflow it */
#else
    uint64_t total = 0;
#endif
#if INTEGER_BITS == 8
    /* Bytes add up in 16-bit lanes, with no shuffle to widen them. A bias makes them unsigned. */
    enum { BIAS = IS_SIGNED ? 128 : 0, MOST_VECTORS = 128 };
    while (i + VECTOR_BYTES <= length) {
        size_t vectors = (size_t)min64((int64_t)(length - i) / VECTOR_BYTES, MOST_VECTORS);
        vu16 lanes = {0};
        for (size_t j = 0; j < vectors; j++, i += VECTOR_BYTES) {
            vu16 pairs = (vu16)(load_bytes(in + i) ^ BIAS);
            lanes += (pairs & 255) + (pairs >> 8);
        }
        vu32 wide = ((vu32)lanes & 65535) + ((vu32)lanes >> 16);
        for (int lane = 0; lane < VECTOR_BYTES / 4; lane++) total += (int32_t)wide[lane];
        total -= (int32_t)vectors * VECTOR_BYTES * BIAS;
    }
#endif
    for (; i < length; i++) total += in[i];
    return (uint64_t)total;
}

ALWAYS_INLINE element max_row(const element *in, size_t length) {
    element best = in[0];
    for (size_t i = 0; i < length; i++) best = larger(best, in[i]);
    return best;
}

ALWAYS_INLINE element min_row(const element *in, size_t length) {
    element best = in[0];
    for (size_t i = 0; i < length; i++) best = smaller(best, in[i]);
    return best;
}

#define REDUCTION sum
#include "kernels/templates/reduce.inc"
#include "kernels/templates/extremes.inc"

#ifdef BUILD_BASELINE /* rare, so built once */
#define REDUCTION prod
#define REDUCE_PLAIN_ROW
#include "kernels/templates/reduce.inc"
#endif

static void install_integer_reductions(dtype_kernels *k) {
    k->reductions[REDUCE_SUM] = sum_kernels;
    install_extremes(k);
#ifdef BUILD_BASELINE
    k->reductions[REDUCE_PROD] = prod_kernels;
#endif
}
