/* q8_0 and q4_0 with AVX-512 VNNI. Each 16 bytes of a vector hold half of a block of their own, so
 * that four blocks share the work on scales, which otherwise outweighs the products. */
#pragma once

#include "kernels/templates/block_layouts.h"

enum { WIDE_BLOCKS = 4 };

typedef struct {
    __m512i low, high; /* the first and the last 16 codes of each group */
    __m512i start;     /* their products with the weight's zero, negated */
    __m512 scales;
} wide_groups;

ALWAYS_INLINE __m512i codes_of_two(const rounded_group *x) {
    return _mm512_inserti64x4(_mm512_castsi256_si512((__m256i)load_piece(x[0].codes, 0)),
                              (__m256i)load_piece(x[1].codes, 0), 1);
}

/* The first `skipped` get the scale 0. */
ALWAYS_INLINE wide_groups read_wide_groups(block_layout layout, const rounded_group *x,
                                           int skipped) {
    __m512i first = codes_of_two(x), last = codes_of_two(x + 2), none = _mm512_setzero_si512();
    wide_groups out = {_mm512_shuffle_i32x4(first, last, 0x88),
                       _mm512_shuffle_i32x4(first, last, 0xdd)};
    __m512i zero = _mm512_set1_epi8((char)layout.zero);
    __m512i products =
        _mm512_dpbusd_epi32(_mm512_dpbusd_epi32(none, zero, out.low), zero, out.high);
    out.start = _mm512_sub_epi32(none, products);
    UNROLLED for (int i = 0; i < WIDE_BLOCKS; i++) {
        out.scales =
            _mm512_mask_mov_ps(out.scales, (__mmask16)(15 << 4 * i), _mm512_set1_ps(x[i].scale));
    }
    out.scales = _mm512_maskz_mov_ps((__mmask16)(0xffff << 4 * skipped), out.scales);
    return out;
}

typedef struct {
    __m512i low, high, scales; /* codes as in wide_groups, and float16 for each lane of sums */
} wide_weights;

/* Of 64 words in two vectors: the 8 from `first` on, of each block. */
ALWAYS_INLINE __m512i eight_of_each(block_layout layout, __m512i head, __m512i tail, int first) {
    typedef uint16_t words __attribute__((vector_size(64)));
    words own = {0};
    UNROLLED for (int i = 0; i < 32; i++) own[i] =
        (uint16_t)(i / 8 * layout.bytes / 2 + i % 8 + first);
    return _mm512_permutex2var_epi16(head, (__m512i)own, tail);
}

/* A block is 17 words. No load passes the last block's end. */
ALWAYS_INLINE wide_weights unpack_wide_q8_0(const uint8_t *blocks) {
    static const uint16_t scales[32] = {0, 0, 0, 0, 17, 17, 17, 17, 34, 34, 34, 34, 51, 51, 51, 51};
    __m512i head = _mm512_loadu_si512(blocks), tail = _mm512_loadu_si512(blocks + 64);
    __m512i later_head = _mm512_loadu_si512(blocks + 8),
            later_tail = _mm512_loadu_si512(blocks + 72);
    __m512i sign = _mm512_set1_epi8(INT8_MIN);
    return (wide_weights){eight_of_each(q8_0, head, tail, 1) ^ sign,
                          eight_of_each(q8_0, later_head, later_tail, 9 - 4) ^ sign,
                          _mm512_permutex2var_epi16(head, _mm512_loadu_si512(scales), tail)};
}

/* A block is 9 words, so the tail is the 4 words that the head lacks. */
ALWAYS_INLINE wide_weights unpack_wide_q4_0(const uint8_t *blocks) {
    static const uint16_t scales[32] = {0, 0, 0, 0, 9, 9, 9, 9, 18, 18, 18, 18, 27, 27, 27, 27};
    __m512i head = _mm512_loadu_si512(blocks), mask = _mm512_set1_epi8(15);
    __m512i tail = _mm512_castsi128_si512(_mm_loadl_epi64((const void *)(blocks + 64)));
    __m512i both = eight_of_each(q4_0, head, tail, 1);
    return (wide_weights){both & mask, _mm512_srli_epi16(both, 4) & mask,
                          _mm512_permutexvar_epi16(_mm512_loadu_si512(scales), head)};
}

ALWAYS_INLINE __m512 add_wide_blocks(block_layout layout, __m512 sums, const uint8_t *blocks,
                                     const wide_groups *x) {
    wide_weights w =
        layout.format == TFT_Q8_0 ? unpack_wide_q8_0(blocks) : unpack_wide_q4_0(blocks);
    __m512i products = _mm512_dpbusd_epi32(x->start, w.low, x->low);
    products = _mm512_dpbusd_epi32(products, w.high, x->high);
    __m512 scales = _mm512_cvtph_ps(_mm512_castsi512_si256(w.scales)) * x->scales;
    return _mm512_fmadd_ps(_mm512_cvtepi32_ps(products), scales, sums);
}

/* The sum of each vector's lanes. They share their shuffles. */
ALWAYS_INLINE __m128 totals_of_four(const __m512 v[4]) {
    __m512 a = _mm512_unpacklo_ps(v[0], v[1]) + _mm512_unpackhi_ps(v[0], v[1]);
    __m512 b = _mm512_unpacklo_ps(v[2], v[3]) + _mm512_unpackhi_ps(v[2], v[3]);
    __m512 all = _mm512_shuffle_ps(a, b, 0x44) + _mm512_shuffle_ps(a, b, 0xee);
    __m256 half = _mm512_castps512_ps256(all) + _mm512_extractf32x8_ps(all, 1);
    return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
}
