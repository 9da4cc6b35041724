/* The two steps of a sort, for each instruction set, on signed integers of 4 or 8 bytes:
 *
 *   order_keys(&a, &b, width)
 *       puts the lesser of each pair of lanes in a, and the other in b.
 *   split_keys(low, high, v, pivot, width)
 *       stores the lanes up to the pivot from `low` on, in their order, and the others just before
 *       `high`, and returns the bytes of those others. It may overwrite a vector's room at both
 *       places. prepare_splits() must have run.
 */
#pragma once

#include "kernels/simd/intrinsics.h"

/* For a loop whose length is constant only after inlining. Clang would unroll it in part before. */
#if defined(__clang__) && !defined(TFT_INSTRUMENTED)
#define UNROLLED_LATE _Pragma("clang loop unroll(full)")
#else
#define UNROLLED_LATE UNROLLED
#endif

typedef VECTOR_OF(int32_t) vkeys32;
typedef VECTOR_OF(int64_t) vkeys64;

#if defined(BUILD_AVX512)

ALWAYS_INLINE void order_keys(vbytes *a, vbytes *b, int width) {
    __m512i x = (__m512i)*a, y = (__m512i)*b;
    *a = (vbytes)(width == 4 ? _mm512_min_epi32(x, y) : _mm512_min_epi64(x, y));
    *b = (vbytes)(width == 4 ? _mm512_max_epi32(x, y) : _mm512_max_epi64(x, y));
}

static inline void prepare_splits(void) {}

/* It compresses in registers, since some processors are very slow to compress into memory. */
ALWAYS_INLINE size_t split_keys(char *low, char *high, vbytes v, vbytes pivot, int width) {
    __m512i x = (__m512i)v, y = (__m512i)pivot, lower, upper;
    unsigned above = width == 4 ? _mm512_cmpgt_epi32_mask(x, y) : _mm512_cmpgt_epi64_mask(x, y);
    if (width == 4) {
        lower = _mm512_maskz_compress_epi32((__mmask16)~above, x);
        upper = _mm512_maskz_compress_epi32((__mmask16)above, x);
    } else {
        lower = _mm512_maskz_compress_epi64((__mmask8)~above, x);
        upper = _mm512_maskz_compress_epi64((__mmask8)above, x);
    }
    size_t bytes = (size_t)(__builtin_popcount(above) * width);
    store_bytes(low, (vbytes)lower);
#ifdef TFT_EMULATE_AVX512 /* SIMDe has no masked store */
    memcpy(high - bytes, &upper, bytes);
#else
    _mm512_mask_storeu_epi32(high - bytes, (__mmask16)((1u << bytes / 4) - 1), upper);
#endif
    return bytes;
}

#elif defined(BUILD_AVX2)

ALWAYS_INLINE void order_keys(vbytes *a, vbytes *b, int width) {
    __m256i x = (__m256i)*a, y = (__m256i)*b;
    vbytes change = (vbytes)_mm256_cmpgt_epi64(x, y) & (*a ^ *b);
    *a = width == 4 ? (vbytes)_mm256_min_epi32(x, y) : *a ^ change;
    *b = width == 4 ? (vbytes)_mm256_max_epi32(x, y) : *b ^ change;
}

/* For each mask of 32-bit lanes, the order that moves those lanes to the end. */
static uint8_t split_orders[256][8];

static inline void prepare_splits(void) {
    for (int mask = 0; mask < 256; mask++)
        for (int i = 0, filled = 0; i < 16; i++)
            if ((mask >> i % 8 & 1) == i / 8) split_orders[mask][filled++] = (uint8_t)(i % 8);
}

ALWAYS_INLINE size_t split_keys(char *low, char *high, vbytes v, vbytes pivot, int width) {
    __m256i x = (__m256i)v, y = (__m256i)pivot;
    __m256i above = width == 4 ? _mm256_cmpgt_epi32(x, y) : _mm256_cmpgt_epi64(x, y);
    unsigned mask = (unsigned)_mm256_movemask_ps((__m256)above);
    __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)split_orders[mask]));
    v = (vbytes)_mm256_permutevar8x32_epi32(x, order);
    store_bytes(low, v);
    store_bytes(high - VECTOR_BYTES, v);
    return 4 * (size_t)__builtin_popcount(mask);
}

#else

ALWAYS_INLINE void order_keys(vbytes *a, vbytes *b, int width) {
    vbytes above =
        width == 4 ? (vbytes)((vkeys32)*a > (vkeys32)*b) : (vbytes)((vkeys64)*a > (vkeys64)*b);
    vbytes change = above & (*a ^ *b);
    *a ^= change;
    *b ^= change;
}

static inline void prepare_splits(void) {}

/* Each key goes to both ends, and one end keeps it, so there is no branch to mispredict. */
ALWAYS_INLINE size_t split_keys(char *low, char *high, vbytes v, vbytes pivot, int width) {
    size_t bytes = 0;
    UNROLLED_LATE for (int lane = 0; lane < VECTOR_BYTES / width; lane++) {
        const char *key = (const char *)&v + lane * width;
        memcpy(low + lane * width - bytes, key, (size_t)width);
        memcpy(high - bytes - width, key, (size_t)width);
        bool above = width == 4 ? ((vkeys32)v)[lane] > ((vkeys32)pivot)[0]
                                : ((vkeys64)v)[lane] > ((vkeys64)pivot)[0];
        bytes += (size_t)(above * width);
    }
    return bytes;
}

#endif
