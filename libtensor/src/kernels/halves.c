/* The kernels of float16 and bfloat16 that are built once: nextafter, and the casts that pass
 * through a float dtype. */
#include <stdalign.h>

#include "core/half.h"
#include "kernels/templates/map.h"

enum { BLOCK = 512 };

/* Into a dtype that loses nothing which a later rounding would need. */
MAP1(odd_of_i64, double, int64_t, odd_signed_double(a))
MAP1(odd_of_u64, double, uint64_t, odd_double(a))

static void cast_in_two_steps(char *out, const char *in, size_t count, tft_dtype from,
                              tft_dtype to) {
    alignas(CACHE_LINE) double block[BLOCK];
    tft_dtype via = dtype_width(from) > 2 ? TFT_F64 : TFT_F32;
    map_kernel first = from == TFT_I64   ? odd_of_i64_kernel
                       : from == TFT_U64 ? odd_of_u64_kernel
                                         : kernels.of[from].cast_to[via];
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t length = count - done < BLOCK ? count - done : BLOCK;
        const char *source = in + done * dtype_width(from);
        first(block, source, source, source, length);
        kernels.of[via].cast_to[to](out + done * dtype_width(to), block, block, block, length);
    }
}

/* clang-format off */
#define BOTH_WAYS(X, half, other) X(half, other) X(other, half)
#define PAIRS_OF(X, half) \
    BOTH_WAYS(X, half, BOOL) BOTH_WAYS(X, half, U8) BOTH_WAYS(X, half, U16) \
    BOTH_WAYS(X, half, U32) BOTH_WAYS(X, half, U64) BOTH_WAYS(X, half, I8) BOTH_WAYS(X, half, I16) \
    BOTH_WAYS(X, half, I32) BOTH_WAYS(X, half, I64) X(half, C64) X(half, C128)
#define PAIRS(X) PAIRS_OF(X, F16) PAIRS_OF(X, BF16) BOTH_WAYS(X, F16, BF16)

#define DEFINE(from, to) \
    KERNEL(from##_to_##to) { cast_in_two_steps(out, first, count, TFT_##from, TFT_##to); }
#define INSTALL(from, to) kernels.of[TFT_##from].cast_to[TFT_##to] = from##_to_##to##_kernel;
/* clang-format on */

PAIRS(DEFINE)

static uint16_t step_towards(uint16_t from, uint16_t to, int infinity) {
    int from_size = from & 0x7fff, to_size = to & 0x7fff;
    if (from_size > infinity) return from;
    if (to_size > infinity || from == to || from_size + to_size == 0) return to;
    if (from_size == 0) return (uint16_t)((to & 0x8000) | 1);
    bool outwards = !((from ^ to) & 0x8000) && to_size > from_size;
    return (uint16_t)(outwards ? from + 1 : from - 1);
}

MAP2(nextafter_f16, uint16_t, uint16_t, step_towards(a, b, F16_INFINITY))
MAP2(nextafter_bf16, uint16_t, uint16_t, step_towards(a, b, BF16_INFINITY))

ON_LOAD void install_halves(void) {
    PAIRS(INSTALL)
    kernels.of[TFT_F16].map[TFT_OP_NEXTAFTER] = nextafter_f16_kernel;
    kernels.of[TFT_BF16].map[TFT_OP_NEXTAFTER] = nextafter_bf16_kernel;
}
