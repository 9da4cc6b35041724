/* The lesser and the greater of each pair of integer lanes, which GCC does not find by itself. */
#pragma once

#include "kernels/simd/intrinsics.h"

#define BY_MASK(type, a, b, comparison)                                                            \
    ((b) ^ ((vbytes)((VECTOR_OF(type))(a)comparison(VECTOR_OF(type))(b)) & ((a) ^ (b))))

#if defined(BUILD_AVX512)
#define LESSER(type, suffix, a, b) (vbytes) _mm512_min_##suffix((__m512i)(a), (__m512i)(b))
#define GREATER(type, suffix, a, b) (vbytes) _mm512_max_##suffix((__m512i)(a), (__m512i)(b))
#elif defined(BUILD_AVX2)
#define LESSER(type, suffix, a, b) (vbytes) _mm256_min_##suffix((__m256i)(a), (__m256i)(b))
#define GREATER(type, suffix, a, b) (vbytes) _mm256_max_##suffix((__m256i)(a), (__m256i)(b))
#else
#define LESSER(type, suffix, a, b) BY_MASK(type, a, b, <)
#define GREATER(type, suffix, a, b) BY_MASK(type, a, b, >)
#endif

#define EXTREME(type, suffix) is_greater ? GREATER(type, suffix, a, b) : LESSER(type, suffix, a, b)

/* The last two arguments must be constants. */
ALWAYS_INLINE vbytes integer_extreme(vbytes a, vbytes b, tft_dtype dtype, bool is_greater) {
    if (dtype == TFT_U8) return EXTREME(uint8_t, epu8);
    if (dtype == TFT_I16) return EXTREME(int16_t, epi16);
    if (dtype == TFT_U16) return EXTREME(uint16_t, epu16);
    if (dtype == TFT_I32) return EXTREME(int32_t, epi32);
#ifdef BUILD_AVX2
    return is_greater ? BY_MASK(int64_t, a, b, >) : BY_MASK(int64_t, a, b, <);
#else
    return EXTREME(int64_t, epi64);
#endif
}

#undef BY_MASK
#undef LESSER
#undef GREATER
#undef EXTREME
