/* Inner products of bytes. A group of 32 is handled in pieces of one vector each: one piece with
 * AVX2 or AVX-512, and otherwise two. A code is an unsigned byte that stands for code - zero. */
#pragma once

#include "core/half.h"
#include "kernels/simd/intrinsics.h"

#if defined(BUILD_AVX2) || defined(BUILD_AVX512)
#include <immintrin.h>
#define PIECE_BYTES 32
#else
#define PIECE_BYTES 16
#endif

#if defined(BUILD_NEON)
#include <arm_neon.h>
#endif

#define PIECE_OF(type) type __attribute__((vector_size(PIECE_BYTES)))

typedef PIECE_OF(uint8_t) piece_bytes;
typedef PIECE_OF(uint16_t) piece_words;
typedef PIECE_OF(uint64_t) piece_eights;
typedef PIECE_OF(int32_t) piece_sums;
typedef PIECE_OF(float) piece_floats; /* a lane for each 4 bytes */

ALWAYS_INLINE piece_bytes load_piece(const void *group, int piece) {
    piece_bytes v;
    memcpy(&v, (const char *)group + piece * PIECE_BYTES, sizeof v);
    return v;
}

/* A field of each byte. The shift is of wider lanes, as x86 has none for bytes. */
ALWAYS_INLINE piece_bytes fields(piece_bytes v, int shift, uint8_t mask) {
    return (piece_bytes)((piece_words)v >> shift) & mask;
}

/* The same, but moved up to bit `to`. */
ALWAYS_INLINE piece_bytes moved_fields(piece_bytes v, int shift, int to, uint8_t mask) {
    piece_words moved =
        shift > to ? (piece_words)v >> (shift - to) : (piece_words)v << (to - shift);
    return (piece_bytes)moved & (uint8_t)(mask << to);
}

ALWAYS_INLINE uint16_t load_word(const uint8_t *from) {
    uint16_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

/* The exclusive or cancels the one that made a code of a signed byte. */
ALWAYS_INLINE piece_bytes signed_codes(piece_bytes codes, uint8_t zero) {
    return zero == 128 ? codes ^ zero : codes - zero;
}

/* Each width defines:
 *
 *   spread_half(from)              a float16, in every lane
 *   by_halves(low, high, piece)    one float for the first 16 bytes of a group, one for the rest
 *   nibbles(from, piece)           of 16 bytes: all the low ones, and then all the high ones
 *   spread_bytes(from, piece)      of 4 bytes: each 8 times
 *   widen_bytes(from)              a signed byte for each lane
 *   add_scaled(sums, a, b)         sums + a * b
 *   byte_products(codes, zero, x)  lanes whose total is the exact sum of (code - zero) * x
 *
 * x is signed and never -128, so 16 bits hold the sum of two products. Codes are below 128, unless
 * `zero` is 128. */

#if PIECE_BYTES == 32

ALWAYS_INLINE piece_floats spread_half(const uint8_t *from) {
    return _mm256_cvtph_ps(_mm_set1_epi16((short)load_word(from)));
}

ALWAYS_INLINE piece_floats by_halves(float low, float high, int piece) {
    (void)piece;
    return _mm256_blend_ps(_mm256_set1_ps(low), _mm256_set1_ps(high), 0xf0);
}

ALWAYS_INLINE piece_bytes nibbles(const uint8_t *from, int piece) {
    (void)piece;
    __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from));
    return (piece_bytes)_mm256_srlv_epi64(twice, _mm256_setr_epi64x(0, 0, 4, 4)) & 15;
}

ALWAYS_INLINE piece_bytes spread_bytes(const uint8_t *from, int piece) {
    (void)piece;
    int32_t four;
    memcpy(&four, from, sizeof four);
    piece_eights order = (piece_eights){0, 1, 2, 3} * 0x0101010101010101;
    return (piece_bytes)_mm256_shuffle_epi8(_mm256_set1_epi32(four), (__m256i)order);
}

ALWAYS_INLINE piece_floats widen_bytes(const int8_t *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)from)));
}

ALWAYS_INLINE piece_floats add_scaled(piece_floats sums, piece_floats a, piece_floats b) {
    return _mm256_fmadd_ps(a, b, sums);
}

#if defined(BUILD_EXTENDED) && defined(TFT_EMULATE_AVX512)
#include <simde/x86/avx512/dpbusd.h>
#define VNNI simde_mm256_dpbusd_epi32
#elif defined(BUILD_EXTENDED) && defined(BUILD_AVX512) && defined(__AVX512VNNI__)
#define VNNI _mm256_dpbusd_epi32
#elif defined(BUILD_EXTENDED) && defined(__AVXVNNI__)
#define VNNI _mm256_dpbusd_avx_epi32
#endif

/* The products of `zero` are the same for every row of a weight, so rows side by side share them.
 * Each lane is the same with VNNI and without. */
ALWAYS_INLINE piece_sums byte_products(piece_bytes codes, uint8_t zero, piece_bytes bytes) {
    __m256i w = (__m256i)codes, x = (__m256i)bytes, zeros = _mm256_set1_epi8((char)zero);
#if defined(VNNI)
    piece_sums start = {0};
    if (zero != 0) start = -(piece_sums)VNNI((__m256i)start, zeros, x);
    return (piece_sums)VNNI((__m256i)start, w, x);
#else
    __m256i pairs = _mm256_maddubs_epi16(w, x);
    if (zero == 128) { /* those would saturate, so w's signs move to x */
        w = (__m256i)signed_codes(codes, zero);
        pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(w), _mm256_sign_epi8(x, w));
    } else if (zero != 0) {
        pairs = _mm256_sub_epi16(pairs, _mm256_maddubs_epi16(zeros, x));
    }
    return (piece_sums)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
#endif
}

#else

ALWAYS_INLINE piece_floats by_halves(float low, float high, int piece) {
    float own = piece == 0 ? low : high;
    return (piece_floats){own, own, own, own};
}

ALWAYS_INLINE piece_bytes nibbles(const uint8_t *from, int piece) {
    return fields(load_piece(from, 0), 4 * piece, 15);
}

ALWAYS_INLINE piece_bytes spread_bytes(const uint8_t *from, int piece) {
    const uint64_t every_byte = 0x0101010101010101;
    return (piece_bytes)(piece_eights){from[2 * piece] * every_byte,
                                       from[2 * piece + 1] * every_byte};
}

ALWAYS_INLINE piece_floats widen_bytes(const int8_t *from) {
    return __builtin_convertvector((piece_sums){from[0], from[1], from[2], from[3]}, piece_floats);
}

#if defined(BUILD_NEON)

ALWAYS_INLINE piece_floats spread_half(const uint8_t *from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vdup_n_u16(load_word(from))));
}

ALWAYS_INLINE piece_floats add_scaled(piece_floats sums, piece_floats a, piece_floats b) {
    return vfmaq_f32(sums, a, b);
}

ALWAYS_INLINE piece_sums byte_products(piece_bytes codes, uint8_t zero, piece_bytes bytes) {
    int8x16_t w = (int8x16_t)signed_codes(codes, zero), x = (int8x16_t)bytes;
#if defined(BUILD_EXTENDED) && defined(__ARM_FEATURE_DOTPROD)
    return vdotq_s32(vdupq_n_s32(0), w, x);
#else
    return vpaddlq_s16(vmlal_high_s8(vmull_s8(vget_low_s8(w), vget_low_s8(x)), w, x));
#endif
}

#else

ALWAYS_INLINE piece_floats spread_half(const uint8_t *from) {
    return by_halves(widen_f16(load_word(from)), 0, 0);
}

ALWAYS_INLINE piece_floats add_scaled(piece_floats sums, piece_floats a, piece_floats b) {
    return sums + a * b;
}

ALWAYS_INLINE piece_sums byte_products(piece_bytes codes, uint8_t zero, piece_bytes bytes) {
    typedef PIECE_OF(int16_t) shorts;
    typedef PIECE_OF(uint32_t) fours;
    piece_words w = (piece_words)signed_codes(codes, zero), x = (piece_words)bytes;
    shorts even = ((shorts)(w << 8) >> 8) * ((shorts)(x << 8) >> 8);
    fours pairs = (fours)(even + ((shorts)w >> 8) * ((shorts)x >> 8));
    return ((piece_sums)(pairs << 16) >> 16) + ((piece_sums)pairs >> 16);
}

#endif
#endif

/* `count` signed bytes, times a scale that is in every lane. */
ALWAYS_INLINE void scale_bytes(float *out, const void *from, int count, piece_floats scale) {
    UNROLLED for (int at = 0; at < count; at += PIECE_BYTES / 4) {
        piece_floats scaled = widen_bytes((const int8_t *)from + at) * scale;
        memcpy(out + at, &scaled, sizeof scaled);
    }
}

ALWAYS_INLINE float total_of(piece_floats sums) {
    typedef float four_floats __attribute__((vector_size(16)));
    four_floats parts[PIECE_BYTES / 16];
    memcpy(parts, &sums, sizeof sums);
    for (int i = 1; i < PIECE_BYTES / 16; i++) parts[0] += parts[i];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}
