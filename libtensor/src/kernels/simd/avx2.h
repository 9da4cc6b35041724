#pragma once

#include <immintrin.h>

#define HAS_FMA 1

ALWAYS_INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return _mm256_fmadd_ps(a, b, c); }
ALWAYS_INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) { return _mm256_fmadd_pd(a, b, c); }
ALWAYS_INLINE vf32 sqrt_f32(vf32 a) { return _mm256_sqrt_ps(a); }
ALWAYS_INLINE vf64 sqrt_f64(vf64 a) { return _mm256_sqrt_pd(a); }
ALWAYS_INLINE vf32 max_f32(vf32 a, vf32 b) { return _mm256_max_ps(a, b); }
ALWAYS_INLINE vf64 max_f64(vf64 a, vf64 b) { return _mm256_max_pd(a, b); }
ALWAYS_INLINE vf32 min_f32(vf32 a, vf32 b) { return _mm256_min_ps(a, b); }
ALWAYS_INLINE vf64 min_f64(vf64 a, vf64 b) { return _mm256_min_pd(a, b); }

ALWAYS_INLINE vf32 blend_f32(vbytes mask, vf32 a, vf32 b) {
    return _mm256_blendv_ps(b, a, (__m256)mask);
}
ALWAYS_INLINE vf64 blend_f64(vbytes mask, vf64 a, vf64 b) {
    return _mm256_blendv_pd(b, a, (__m256d)mask);
}

ALWAYS_INLINE vbytes unordered_f32(vf32 a, vf32 b) {
    return (vbytes)_mm256_cmp_ps(a, b, _CMP_UNORD_Q);
}
ALWAYS_INLINE vbytes unordered_f64(vf64 a, vf64 b) {
    return (vbytes)_mm256_cmp_pd(a, b, _CMP_UNORD_Q);
}

ALWAYS_INLINE bool any_lane(vbytes mask) { return _mm256_movemask_ps((__m256)mask) != 0; }

ALWAYS_INLINE uint64_t zero_bytes(vbytes v) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)(v == 0));
}

ALWAYS_INLINE vu64 multiply_low(vu64 a, vu64 b) {
    return (vu64)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vbytes zip_low(vbytes a, vbytes b, int width) {
    __m256i x = (__m256i)a, y = (__m256i)b;
    if (width == 1) return (vbytes)_mm256_unpacklo_epi8(x, y);
    if (width == 2) return (vbytes)_mm256_unpacklo_epi16(x, y);
    return (vbytes)(width == 4 ? _mm256_unpacklo_epi32(x, y) : _mm256_unpacklo_epi64(x, y));
}
ALWAYS_INLINE vbytes zip_high(vbytes a, vbytes b, int width) {
    __m256i x = (__m256i)a, y = (__m256i)b;
    if (width == 1) return (vbytes)_mm256_unpackhi_epi8(x, y);
    if (width == 2) return (vbytes)_mm256_unpackhi_epi16(x, y);
    return (vbytes)(width == 4 ? _mm256_unpackhi_epi32(x, y) : _mm256_unpackhi_epi64(x, y));
}

ALWAYS_INLINE vbytes load_pieces(const char *from, ptrdiff_t step) {
    __m256i low = _mm256_castsi128_si256(_mm_loadu_si128((const void *)from));
    return (vbytes)_mm256_inserti128_si256(low, _mm_loadu_si128((const void *)(from + step)), 1);
}

#define HAS_PACK_MASKS
ALWAYS_INLINE vbytes pack_masks(const vbytes masks[8]) {
    __m256i halves[4];
    UNROLLED for (int i = 0; i < 4; i++) halves[i] =
        (__m256i)_mm256_shuffle_ps((__m256)masks[2 * i], (__m256)masks[2 * i + 1], 0x88);
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(halves[0], halves[1]),
                                       _mm256_packs_epi32(halves[2], halves[3]));
    /* Each mask's first two lanes are now in the low half, and its other two in the high. */
    __m256i pairs = _mm256_permute4x64_epi64(bytes, 0xd8);
    return zip_low((vbytes)pairs, (vbytes)_mm256_unpackhi_epi64(pairs, pairs), 2) & 1;
}

#define HAS_F16
ALWAYS_INLINE vf32 load_f16(const void *from) { return _mm256_cvtph_ps(_mm_loadu_si128(from)); }
ALWAYS_INLINE vf32 load_bf16(const void *from) {
    return (vf32)((vu32)_mm256_cvtepu16_epi32(_mm_loadu_si128(from)) << 16);
}
ALWAYS_INLINE void store_f16(void *to, vf32 v) {
    _mm_storeu_si128(to, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}

ALWAYS_INLINE void stream_bytes(void *to, vbytes v) { _mm256_stream_si256(to, (__m256i)v); }
ALWAYS_INLINE void stream_fence(void) { _mm_sfence(); }
