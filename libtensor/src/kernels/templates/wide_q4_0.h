/* q4_0 has half the bytes of q8_0 for the same arithmetic, so one block at a time is slower than
 * memory. With AVX-512 VNNI, each 16 bytes of a vector hold a block of their own instead. */
#pragma once

#include "kernels/templates/block_layouts.h"

enum { WIDE_BLOCKS = 4, WIDE_BYTES = WIDE_BLOCKS * Q4_0_BYTES };

typedef struct {
    __m512i low, high; /* the first and the last 16 codes of each group */
    __m512i start;     /* their products with the weight's zero, negated */
    __m512 scales;
} wide_groups;

ALWAYS_INLINE __m512i codes_of_two(const rounded_group *x) {
    return _mm512_inserti64x4(_mm512_castsi256_si512((__m256i)load_piece(x[0].codes, 0)),
                              (__m256i)load_piece(x[1].codes, 0), 1);
}

ALWAYS_INLINE wide_groups read_wide_groups(const rounded_group *x) {
    __m512i first = codes_of_two(x), last = codes_of_two(x + 2), none = _mm512_setzero_si512();
    wide_groups out = {_mm512_shuffle_i32x4(first, last, 0x88),
                       _mm512_shuffle_i32x4(first, last, 0xdd)};
    __m512i zero = _mm512_set1_epi8((char)q4_0.zero);
    __m512i products =
        _mm512_dpbusd_epi32(_mm512_dpbusd_epi32(none, zero, out.low), zero, out.high);
    out.start = _mm512_sub_epi32(none, products);
    UNROLLED for (int i = 0; i < WIDE_BLOCKS; i++) {
        out.scales =
            _mm512_mask_mov_ps(out.scales, (__mmask16)(15 << 4 * i), _mm512_set1_ps(x[i].scale));
    }
    return out;
}

/* A block is 9 words: its scale, and 8 of nibbles. The second load ends where the blocks do, so its
 * last 4 words, numbered 60 to 63, are those that the first lacks. */
ALWAYS_INLINE __m512 add_wide_blocks(__m512 sums, const uint8_t *blocks, const wide_groups *x) {
    static const uint16_t nibble_words[32] = {1,  2,  3,  4,  5,  6,  7,  8,  10, 11, 12,
                                              13, 14, 15, 16, 17, 19, 20, 21, 22, 23, 24,
                                              25, 26, 28, 29, 30, 31, 60, 61, 62, 63};
    static const uint16_t scale_words[32] = {0,  0,  0,  0,  9,  9,  9,  9,
                                             18, 18, 18, 18, 27, 27, 27, 27};
    __m512i head = _mm512_loadu_si512(blocks), tail = _mm512_loadu_si512(blocks + WIDE_BYTES - 64);
    __m512i both = _mm512_permutex2var_epi16(head, _mm512_loadu_si512(nibble_words), tail);
    __m512i halves = _mm512_permutexvar_epi16(_mm512_loadu_si512(scale_words), head);
    __m512i mask = _mm512_set1_epi8(15);
    __m512i products = _mm512_dpbusd_epi32(x->start, both & mask, x->low);
    products = _mm512_dpbusd_epi32(products, _mm512_srli_epi16(both, 4) & mask, x->high);
    __m512 scales = _mm512_cvtph_ps(_mm512_castsi512_si256(halves)) * x->scales;
    return _mm512_fmadd_ps(_mm512_cvtepi32_ps(products), scales, sums);
}
