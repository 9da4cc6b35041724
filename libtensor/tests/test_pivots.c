/* The quicksort once it stops trusting samples. Only an input built against one instruction set's
 * partition gets that far, so this test calls the kernels themselves. */
#include <string.h>

#include "check.h"
#include "kernels/kernels.h"

typedef enum { RANDOM, FEW, EXTREMES, POWERS_OF_TWO, PATTERNS } pattern;

static int64_t make_key(pattern kind, int64_t highest) {
    static uint64_t state = 3;
    uint64_t bits = next_random(&state), small = bits >> 40;
    int64_t magnitude = kind == RANDOM     ? (int64_t)(bits >> 1) & highest
                        : kind == FEW      ? (int64_t)(small % 3)
                        : kind == EXTREMES ? highest - (int64_t)(small % 2)
                                           : highest >> small % 64;
    return next_random(&state) >> 63 ? ~magnitude : magnitude;
}

static int compare(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* Sorts one split at a time, and returns how deep the splits went. */
static int sort_by_splitting(const sort_kernels *sorter, key_range range) {
    if (sorter->sort_if_easy(range.keys, range.count)) return 0;
    int upper = sort_by_splitting(sorter, sorter->split(&range));
    int lower = sort_by_splitting(sorter, range);
    return 1 + (upper > lower ? upper : lower);
}

static void test_sort(int bits, size_t count, pattern kind, int samples, bool by_splitting) {
    const sort_kernels *sorter = bits == 32 ? &kernels.sort32 : &kernels.sort64;
    int64_t highest = INT64_MAX >> (64 - bits), *expected = malloc(count * sizeof *expected);
    void *keys = malloc(count * (size_t)bits / 8);
    for (size_t i = 0; i < count; i++) {
        expected[i] = make_key(kind, highest);
        if (bits == 32) ((int32_t *)keys)[i] = (int32_t)expected[i];
    }
    if (bits == 64) memcpy(keys, expected, count * sizeof *expected);
    qsort(expected, count, sizeof *expected, compare);

    key_range all = {keys, count, ~highest, highest, samples};
    if (by_splitting) {
        int depth = sort_by_splitting(sorter, all);
        CHECK(depth <= samples + bits, "keys of %d bits were split %d deep", bits, depth);
    } else {
        sorter->sort(all);
    }
    size_t i = 0;
    while (i < count && expected[i] == (bits == 32 ? ((int32_t *)keys)[i] : ((int64_t *)keys)[i]))
        i++;
    CHECK(i == count, "key %zu of %zu is wrong: %d bits, pattern %d", i, count, bits, kind);
    free(keys);
    free(expected);
}

int main(void) {
    static const size_t counts[] = {17, 65, 257, 1000, 10007};
    for (int bits = 32; bits <= 64; bits += 32)
        for (int i = 0; i < COUNT_OF(counts); i++)
            for (pattern kind = RANDOM; kind < PATTERNS; kind++)
                for (int samples = 0; samples <= 2; samples += 2) {
                    test_sort(bits, counts[i], kind, samples, false);
                    test_sort(bits, counts[i], kind, samples, true);
                }
    return finish("pivots");
}
