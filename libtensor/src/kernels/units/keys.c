/* Keys: the signed integers that stand for elements in sorts, searches and sets. */
#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

#define ITEM int8_t
#define NARROW int32_t
#include "kernels/templates/keys.inc"
#define ITEM int16_t
#define NARROW int32_t
#include "kernels/templates/keys.inc"
#define ITEM int32_t
#define NARROW int32_t
#include "kernels/templates/keys.inc"
#define ITEM int64_t
#define NARROW int64_t
#include "kernels/templates/keys.inc"

/* Keys out of order soon show it, and only then are their extremes sought. */
static key_survey survey(const int64_t *keys, size_t count) {
    enum { STRETCH = 128 };
    int64_t first = keys[0], last = keys[count - 1], rises = 0, falls = 0;
    for (size_t at = 1; at < count && !(rises && falls); at += STRETCH) {
        for (size_t i = at; i < (size_t)min64(at + STRETCH, count); i++) {
            rises += keys[i] > keys[i - 1];
            falls += keys[i] < keys[i - 1];
        }
    }
    int64_t low = min64(first, last), high = max64(first, last);
    if (!rises || !falls)
        return (key_survey){low, high, rises, falls, rises + falls + 1 < (int64_t)count};
    for (size_t i = 0; i < count / 2; i++) {
        low = min64(low, min64(keys[i], keys[i + count / 2]));
        high = max64(high, max64(keys[i], keys[i + count / 2]));
    }
    return (key_survey){low, high, true, true};
}

static void pack(int64_t *out, const int64_t *keys, size_t count, size_t first,
                 const key_packing *packing) {
    key_packing p = *packing;
    INDEPENDENT for (size_t i = 0; i < count; i++) {
        uint64_t kept = ((uint64_t)keys[i] - (uint64_t)p.low) >> p.dropped_bits;
        out[i] = (int64_t)(kept << p.position_bits | (first + i));
    }
}

static void unpack(int64_t *packed, size_t count, int position_bits) {
    for (size_t i = 0; i < count; i++) packed[i] &= ((int64_t)1 << position_bits) - 1;
}

static bool has_ties(const int64_t *packed, size_t count, int position_bits) {
    int64_t ties = 0;
    for (size_t i = 1; i < count; i++)
        ties |= -(int64_t)((packed[i] ^ packed[i - 1]) < (int64_t)1 << position_bits);
    return ties != 0;
}

static bool flag_high(uint8_t *flags, const int64_t *keys, size_t count, int64_t low,
                      int64_t high) {
    int64_t known = -1;
    INDEPENDENT for (size_t i = 0; i < count; i++) {
        int64_t is_high = -(int64_t)(keys[i] == high);
        known &= is_high | -(int64_t)(keys[i] == low);
        flags[i] = (uint8_t)is_high;
    }
    return known != 0;
}

/* Several binary searches go in step, without a branch, so that their loads overlap. */
ALWAYS_INLINE void search_together(int64_t *out, const int64_t *keys, int count,
                                   const int64_t *table, size_t length, bool or_equal) {
    const int64_t *at[8];
    UNROLLED for (int i = 0; i < count; i++) at[i] = table;
    for (; length > 1; length -= length / 2) {
        UNROLLED for (int i = 0; i < count; i++) {
            const int64_t *middle = at[i] + length / 2;
            at[i] = (or_equal ? *middle <= keys[i] : *middle < keys[i]) ? middle : at[i];
        }
    }
    UNROLLED for (int i = 0; i < count; i++) out[i] =
        at[i] - table + (or_equal ? *at[i] <= keys[i] : *at[i] < keys[i]);
}

static void search(int64_t *out, const int64_t *keys, size_t count, const int64_t *table,
                   size_t length, bool or_equal) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        if (or_equal)
            search_together(out + i, keys + i, 8, table, length, true);
        else
            search_together(out + i, keys + i, 8, table, length, false);
    }
    for (; i < count; i++) search_together(out + i, keys + i, 1, table, length, or_equal);
}

static void advance(int64_t *places, const int64_t *keys, const int64_t *probes, size_t count,
                    int64_t step, bool or_equal) {
    INDEPENDENT for (size_t i = 0; i < count; i++) places[i] +=
        step & -(int64_t)(or_equal ? probes[i] <= keys[i] : probes[i] < keys[i]);
}

INSTALLER(keys) {
    table->keys[0] = int8_t_kernels;
    table->keys[1] = int16_t_kernels;
    table->keys[2] = int32_t_kernels;
    table->keys[3] = int64_t_kernels;
    table->wide_keys =
        (wide_key_kernels){survey, pack, unpack, has_ties, flag_high, search, advance};
}
