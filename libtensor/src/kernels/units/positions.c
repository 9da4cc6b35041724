/* Positions: ranges of them, those of a mask's true flags, and the check of an array of indices. */
#include "kernels/kernels.h"
#include "kernels/simd/intrinsics.h"

static void integer_range(uint64_t *out, size_t count, uint64_t start, uint64_t step) {
    for (size_t i = 0; i < count; i++, start += step) out[i] = start;
}

static void float_range(double *out, int count, double start, double step, double first) {
    for (int i = 0; i < count; i++) out[i] = start + (first + i) * step;
}

static int64_t count_flags(const uint8_t *flags, size_t count) {
    enum { MOST_VECTORS = 255 }; /* which a byte can count */
    int64_t zeros = 0;
    size_t i = 0;
    while (i + VECTOR_BYTES <= count) {
        size_t vectors = (size_t)min64((int64_t)(count - i) / VECTOR_BYTES, MOST_VECTORS);
        vbytes lanes = {0};
        UNROLLED_BY_FOUR for (size_t j = 0; j < vectors; j++, i += VECTOR_BYTES) lanes -=
            (vbytes)(load_bytes(flags + i) == 0);
        vu16 pairs = ((vu16)lanes & 255) + ((vu16)lanes >> 8);
        for (int lane = 0; lane < VECTOR_BYTES / 2; lane++) zeros += pairs[lane];
    }
    for (; i < count; i++) zeros += flags[i] == 0;
    return (int64_t)count - zeros;
}

enum { OCTET = 8, WORD = 64 }; /* flags to a byte of bits, and to a word of them */

typedef uint16_t octet_places __attribute__((vector_size(2 * OCTET)));

/* By the byte of bits. */
static octet_places places_in_octet[1 << OCTET];
static uint8_t count_in_octet[1 << OCTET];

static void prepare_octets(void) {
    for (int bits = 0; bits < 1 << OCTET; bits++)
        for (int place = 0; place < OCTET; place++)
            if (bits >> place & 1) places_in_octet[bits][count_in_octet[bits]++] = (uint16_t)place;
}

/* Each octet writes eight places and keeps some, which leaves nothing to mispredict. The loads come
 * first, since some processors start none until they know the address of every earlier store. */
ALWAYS_INLINE uint16_t *list_word(uint16_t *next, uint64_t bits, uint16_t start) {
    octet_places own[WORD / OCTET], at = (octet_places){0} + start;
    size_t counts[WORD / OCTET];
    UNROLLED for (int i = 0; i < WORD / OCTET; i++, bits >>= OCTET, at += OCTET) {
        own[i] = places_in_octet[bits & 255] + at;
        counts[i] = count_in_octet[bits & 255];
    }
    UNROLLED for (int i = 0; i < WORD / OCTET; next += counts[i++])
        memcpy(next, &own[i], sizeof own[i]);
    return next;
}

static size_t list_flags(uint16_t *places, const uint8_t *flags, size_t count, bool wanted) {
    uint64_t words[FLAG_BLOCK / WORD], any = 0;
    for (size_t i = 0; i < count / WORD; i++) {
        uint64_t zeros = 0;
        UNROLLED for (size_t j = 0; j < WORD; j += VECTOR_BYTES) zeros |=
            zero_bytes(load_bytes(flags + i * WORD + j)) << j;
        any |= words[i] = wanted ? ~zeros : zeros;
    }
    uint16_t *next = places;
    for (size_t i = 0; i < count / WORD && any; i++)
        next = list_word(next, words[i], (uint16_t)(i * WORD));
    for (size_t at = count - count % WORD; at < count; at++) {
        *next = (uint16_t)at;
        next += (flags[at] != 0) == wanted;
    }
    return (size_t)(next - places);
}

static void widen_places(int64_t *positions, const uint16_t *places, size_t count, int64_t start) {
    INDEPENDENT for (size_t i = 0; i < count; i++) positions[i] = start + places[i];
}

/* Past either end, one of the two distances is negative. */
static bool are_within(const int64_t *indices, size_t count, int64_t extent) {
    uint64_t signs = 0, n = (uint64_t)extent;
    for (size_t i = 0; i < count; i++)
        signs |= ((uint64_t)indices[i] + n) | (n - 1 - (uint64_t)indices[i]);
    return signs >> 63 == 0;
}

INSTALLER(positions) {
    prepare_octets();
    table->positions = (position_kernels){integer_range, float_range,  count_flags,
                                          list_flags,    widen_places, are_within};
}
