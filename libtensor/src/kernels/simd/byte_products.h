/* Inner products of 32 signed bytes, which come as two halves with a scale each. */
#pragma once

#include "core/half.h"
#include "kernels/simd/vector.h"

typedef int8_t i8x16 __attribute__((vector_size(16)));
typedef uint8_t u8x16 __attribute__((vector_size(16)));

ALWAYS_INLINE u8x16 load_16(const void *from) {
    u8x16 v;
    memcpy(&v, from, sizeof v);
    return v;
}

ALWAYS_INLINE uint16_t load_word(const uint8_t *from) { return (uint16_t)(from[0] | from[1] << 8); }

/* add_products() adds to the lanes of `sums`, whose total is the result. No x may be -128, so the
 * sum of two products is at most 2 * 128 * 127 in size, which 16 bits hold. */

#if defined(BUILD_AVX2) || (defined(BUILD_AVX512) && !defined(TFT_EMULATE_AVX512))
#include <immintrin.h>

typedef float product_sums __attribute__((vector_size(32)));

ALWAYS_INLINE float load_half(const uint8_t *from) { return _cvtsh_ss(load_word(from)); }

ALWAYS_INLINE product_sums add_products(product_sums sums, const i8x16 w[2], const float scales[2],
                                        const int8_t *x, float x_scale) {
    __m256i both = _mm256_set_m128i((__m128i)w[1], (__m128i)w[0]);
    /* The instruction takes one side as unsigned, so w's signs move to x. */
    __m256i signed_x = _mm256_sign_epi8(_mm256_loadu_si256((const void *)x), both);
    __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(both), signed_x);
    __m256 fours = _mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    float low = scales[0], high = scales[1];
    product_sums factors = {low, low, low, low, high, high, high, high};
    return _mm256_fmadd_ps(fours, factors * x_scale, sums);
}

#else

typedef float product_sums __attribute__((vector_size(16)));

ALWAYS_INLINE float load_half(const uint8_t *from) { return widen_f16(load_word(from)); }

ALWAYS_INLINE product_sums add_products(product_sums sums, const i8x16 w[2], const float scales[2],
                                        const int8_t *x, float x_scale) {
    typedef int16_t i16x8 __attribute__((vector_size(16)));
    typedef uint16_t u16x8 __attribute__((vector_size(16)));
    typedef int32_t i32x4 __attribute__((vector_size(16)));
    typedef uint32_t u32x4 __attribute__((vector_size(16)));
    UNROLLED for (int half = 0; half < 2; half++) {
        u16x8 a = (u16x8)w[half], b = (u16x8)load_16(x + 16 * half);
        i16x8 even = ((i16x8)(a << 8) >> 8) * ((i16x8)(b << 8) >> 8);
        u32x4 pairs = (u32x4)(even + ((i16x8)a >> 8) * ((i16x8)b >> 8));
        i32x4 fours = ((i32x4)(pairs << 16) >> 16) + ((i32x4)pairs >> 16);
        sums += __builtin_convertvector(fours, product_sums) * (scales[half] * x_scale);
    }
    return sums;
}

#endif

ALWAYS_INLINE float total_of(product_sums sums) {
    float total = 0;
    UNROLLED for (size_t lane = 0; lane < sizeof sums / sizeof total; lane++) total += sums[lane];
    return total;
}
