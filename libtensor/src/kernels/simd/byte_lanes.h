/* Inner products of bytes in which lanes do not mix: each 32-bit lane of a whole vector sums the
 * products of its own four bytes.
 *
 *   are_codes_signed(zero)     whether w must hold code - zero. Otherwise it holds codes, and the
 *                              caller takes out the products of the zero
 *   exact_steps(most)          how many steps a partial sum can hold, of codes up to `most`
 *   add_lane_products(partial, w, x, most)
 *   add_partial(sums, partial)
 *
 * Where exact_steps() is 0, there is no partial sum, and the products go straight to the sums.
 * x is signed and never -128. Only if `most` is 255 may w hold -128. */
#pragma once

#include "kernels/simd/byte_products.h"

typedef VECTOR_OF(int32_t) lane_sums;
typedef VECTOR_OF(int16_t) lane_pairs;

#if defined(BUILD_AVX512) && defined(TFT_EMULATE_AVX512) /* one of its aliases is broken */
#define X86(name) simde_mm512_##name
typedef __m512i x86_vector;
#elif defined(BUILD_AVX512)
#define X86(name) _mm512_##name
typedef __m512i x86_vector;
#elif defined(BUILD_AVX2)
#define X86(name) _mm256_##name
typedef __m256i x86_vector;
#endif

#if defined(BUILD_EXTENDED) && defined(BUILD_AVX512) && defined(__AVX512VNNI__)
#define LANE_VNNI "vpdpbusd"
#elif defined(BUILD_EXTENDED) && defined(BUILD_AVX2) && defined(__AVXVNNI__)
#define LANE_VNNI "%{vex%} vpdpbusd"
#endif

#if defined(LANE_VNNI)

ALWAYS_INLINE bool are_codes_signed(uint8_t zero) { return (void)zero, false; }
ALWAYS_INLINE int exact_steps(int most) { return (void)most, 0; }

/* With the intrinsic, GCC copies each sum to another register and back. */
ALWAYS_INLINE lane_sums add_lane_products(lane_sums sums, vbytes w, vbytes x, int most) {
    (void)most;
    __asm__(LANE_VNNI " %2, %1, %0" : "+v"(sums) : "v"(w), "v"(x));
    return sums;
}

#elif defined(X86)

ALWAYS_INLINE bool are_codes_signed(uint8_t zero) { return zero == 128; }
ALWAYS_INLINE int exact_steps(int most) { return INT16_MAX / (2 * 127 * most); }

ALWAYS_INLINE lane_sums widen_pairs(x86_vector pairs) {
    return (lane_sums)X86(madd_epi16)(pairs, X86(set1_epi16)(1));
}

ALWAYS_INLINE lane_sums add_lane_products(lane_sums partial, vbytes w, vbytes x, int most) {
    if (exact_steps(most) > 0)
        return (lane_sums)((lane_pairs)partial +
                           (lane_pairs)X86(maddubs_epi16)((x86_vector)w, (x86_vector)x));
    /* Whole bytes would saturate, so w's signs move to x. */
#if defined(BUILD_AVX2)
    x = (vbytes)_mm256_sign_epi8((__m256i)x, (__m256i)w);
#else
    x = (vbytes)_mm512_mask_sub_epi8((__m512i)x, _mm512_movepi8_mask((__m512i)w),
                                     _mm512_setzero_si512(), (__m512i)x);
#endif
    return partial + widen_pairs(X86(maddubs_epi16)(X86(abs_epi8)((x86_vector)w), (x86_vector)x));
}

#else

ALWAYS_INLINE bool are_codes_signed(uint8_t zero) { return (void)zero, true; }
ALWAYS_INLINE int exact_steps(int most) { return (void)most, 0; }

ALWAYS_INLINE lane_sums add_lane_products(lane_sums sums, vbytes w, vbytes x, int most) {
    (void)most;
#if defined(BUILD_NEON) && defined(BUILD_EXTENDED) && defined(__ARM_FEATURE_DOTPROD)
    return vdotq_s32(sums, (int8x16_t)w, (int8x16_t)x);
#elif defined(BUILD_NEON)
    int8x16_t a = (int8x16_t)w, b = (int8x16_t)x;
    int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b));
    return vpadalq_s16(sums, vpaddq_s16(low, vmull_high_s8(a, b)));
#else
    return sums + byte_products(w, 0, x);
#endif
}

#endif

ALWAYS_INLINE lane_sums add_partial(lane_sums sums, lane_sums partial) {
#if defined(X86) && !defined(LANE_VNNI)
    partial = widen_pairs((x86_vector)partial);
#endif
    return sums + partial;
}
