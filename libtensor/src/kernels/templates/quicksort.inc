/* A quicksort in place, on vectors, of signed integers of KEY_BITS bits. */

#define OWN(name) JOIN(name, KEY_BITS)
#define LANES (VECTOR_BYTES * 8 / KEY_BITS)
#define NETWORK_VECTORS (VECTOR_BYTES > 16 ? 16 : 8)
#define BLOCK_VECTORS (NETWORK_VECTORS / 4) /* what a partition reads from one end at a time */
#define RUN_STEP (4 * LANES)                /* what is compared, or merged, at a time */
#if KEY_BITS == 32
#define KEY int32_t
#define KEYS vkeys32
#define KEY_MAX INT32_MAX
#else
#define KEY int64_t
#define KEYS vkeys64
#define KEY_MAX INT64_MAX
#endif

#include "kernels/templates/network.inc"
#include "kernels/templates/runs.inc"

/* Moves the keys up to the pivot to the front, and counts them. Keys from both ends are set aside
 * to make room, and each block is then read from the end that has less of it. */
static size_t OWN(partition)(KEY *keys, size_t count, KEY pivot_key) {
    enum { BLOCK = BLOCK_VECTORS * VECTOR_BYTES };
    vbytes pivot = (vbytes)((KEYS){0} + pivot_key), held[3 * BLOCK_VECTORS];
    char *low = (char *)keys, *high = (char *)(keys + count);
    size_t odd = count * sizeof(KEY) % BLOCK;
    char *unread = low + BLOCK + odd, *unread_end = high - BLOCK;
    UNROLLED for (int i = 0; i < 3 * BLOCK_VECTORS; i++) held[i] =
        load_bytes((i < BLOCK_VECTORS ? unread_end : low - BLOCK) + i * VECTOR_BYTES);

#define SPLIT(v, bytes)                                                                            \
    do {                                                                                           \
        size_t above = split_keys(low, high, v, pivot, sizeof(KEY));                               \
        low += (bytes) - above;                                                                    \
        high -= above;                                                                             \
    } while (0)

    while (unread < unread_end) {
        size_t from_front = unread - low <= high - unread_end ? BLOCK : 0;
        unread_end -= BLOCK - from_front;
        const char *block = from_front ? unread : unread_end;
        unread += from_front;
        vbytes v[BLOCK_VECTORS];
        UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) v[i] =
            load_bytes(block + i * VECTOR_BYTES);
        UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) SPLIT(v[i], VECTOR_BYTES);
    }
    /* Lanes past the last key become the pivot, which lands where later keys overwrite it. */
    size_t whole = 2 * BLOCK_VECTORS + odd / VECTOR_BYTES, rest = odd % VECTOR_BYTES;
    vbytes is_key = (vbytes)(OWN(lane_numbers)() < (KEY)(rest / sizeof(KEY)));
    SPLIT((held[whole] & is_key) | (pivot & ~is_key), rest);
    for (size_t i = 0; i < whole; i++) SPLIT(held[i], VECTOR_BYTES);
#undef SPLIT
    return (size_t)((KEY *)low - keys);
}

static bool OWN(sort_if_easy)(void *data, size_t count) {
    KEY *keys = data;
    if (count > RUN_STEP && OWN(run_length)(keys, count, false, false) == count) return true;
    if (count <= NETWORK_VECTORS * LANES) {
        OWN(sort_few)(keys, count);
        return true;
    }
    if (OWN(run_length)(keys, count, true, false) < count) return false;
    OWN(reverse)(keys, count);
    return true;
}

ALWAYS_INLINE KEY OWN(median)(KEY a, KEY b, KEY c) {
    KEY low = a < b ? a : b, high = a < b ? b : a, capped = c < high ? c : high;
    return capped < low ? low : capped;
}

/* A large sample is taken at uneven steps, so that no period in the data can mislead it. */
static KEY OWN(sampled_pivot)(const KEY *keys, size_t count, bool *looks_constant) {
    enum { SAMPLE = NETWORK_VECTORS * LANES / 2 };
    if (count < 64 * SAMPLE) {
        size_t step = count / 9;
        KEY medians[3];
        UNROLLED for (int i = 0; i < 3; i++) {
            const KEY *at = keys + step / 2 + i * step;
            medians[i] = OWN(median)(at[0], at[3 * step], at[6 * step]);
        }
        *looks_constant = medians[0] == medians[1] && medians[1] == medians[2];
        return OWN(median)(medians[0], medians[1], medians[2]);
    }
    KEY sample[SAMPLE];
    size_t step = count / SAMPLE, jitter = ((size_t)1 << (63 - __builtin_clzll(step))) - 1;
    for (size_t i = 0; i < SAMPLE; i++)
        sample[i] = keys[i * step + ((count + i) * 0x9e3779b97f4a7c15 >> 32 & jitter)];
    OWN(sort_few)(sample, SAMPLE);
    *looks_constant = sample[0] == sample[SAMPLE - 1];
    return sample[SAMPLE / 2];
}

/* Once samples have had their chances, the pivot halves the span of values instead. That can happen
 * only KEY_BITS times, so no input takes quadratic time. A part that is finished has no count. */
static key_range OWN(split)(key_range *range) {
    KEY *keys = range->keys;
    bool looks_constant = false;
    int64_t pivot = range->low + (int64_t)(((uint64_t)range->high - (uint64_t)range->low) / 2);
    if (range->samples_left-- > 0 && range->count > NETWORK_VECTORS * LANES)
        pivot = OWN(sampled_pivot)(keys, range->count, &looks_constant);
    bool may_be_easy = looks_constant || range->count <= NETWORK_VECTORS * LANES;
    if (range->low == range->high || (may_be_easy && OWN(sort_if_easy)(keys, range->count))) {
        range->count = 0;
        return *range;
    }
    if (pivot == range->high) pivot--; /* this sets its equals apart for good */
    size_t lower = OWN(partition)(keys, range->count, (KEY)pivot);
    key_range upper = {keys + lower, range->count - lower, pivot + 1, range->high,
                       range->samples_left};
    range->count = lower;
    range->high = pivot;
    return upper;
}

static void OWN(sort)(key_range range) {
    while (range.count > NETWORK_VECTORS * LANES) OWN(sort)(OWN(split)(&range));
    OWN(sort_few)(range.keys, range.count);
}

static const sort_kernels OWN(kernels) = {OWN(sort_if_easy), OWN(sort),  OWN(split),
                                          OWN(measure_ends), OWN(merge), OWN(insert)};

#undef OWN
#undef LANES
#undef NETWORK_VECTORS
#undef BLOCK_VECTORS
#undef RUN_STEP
#undef KEY
#undef KEYS
#undef KEY_MAX
#undef KEY_BITS
