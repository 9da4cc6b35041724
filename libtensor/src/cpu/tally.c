#include "cpu/tally.h"

#include <string.h>

enum {
    MOST_COUNTERS = 1 << 16, /* beyond this they miss the caches too often */
    LEAST_HASHED_LENGTH = 512,
    MOST_SLOT_BITS = 14,
    SLOTS_PER_VALUE = 16, /* so sparse that a key's first slot is nearly always its own */
    MOST_PROBES = 8,
};

static int64_t counters_for(int64_t length) { return min64(2 * length, MOST_COUNTERS); }

int64_t tally_room(int64_t length) { return counters_for(length); }

/* For keys in a narrow span, each of which has a counter. */
static void order_directly(int64_t *restrict out, const int64_t *restrict keys, int64_t length,
                           int64_t low, int64_t span, int64_t *restrict next) {
    memset(next, 0, (size_t)span * sizeof *next);
    for (int64_t i = 0; i < length; i++) next[keys[i] - low]++;
    for (int64_t value = 0, start = 0; value < span; value++) {
        int64_t count = next[value];
        next[value] = start;
        start += count;
    }
    for (int64_t i = 0; i < length; i++) out[next[keys[i] - low]++] = i;
}

typedef struct {
    int64_t key, next; /* next is first the count, and 0 in an empty slot */
} slot;

static inline slot *home_of(slot *slots, int bits, int64_t key) {
    uint64_t folded = (uint64_t)key ^ (uint64_t)key >> 32;
    return slots + (folded * 0x9e3779b97f4a7c15 >> (64 - bits));
}

static inline slot *find(slot *slots, int bits, int64_t key) {
    slot *s = home_of(slots, bits, key);
    while (UNLIKELY(s->key != key)) s++;
    return s;
}

/* For a few values that lie far apart. A long search for a slot gives up, so none is slow. */
static bool order_by_hashing(int64_t *restrict out, const int64_t *restrict keys, int64_t length,
                             int64_t *scratch) {
    int bits = (int)min64(bit_length((uint64_t)length) - 2, MOST_SLOT_BITS);
    int64_t slot_count = (1 << bits) + MOST_PROBES, distinct = 0;
    slot *slots = (slot *)scratch;
    int64_t *values = (int64_t *)(slots + slot_count);
    memset(slots, 0, (size_t)slot_count * sizeof *slots);
    for (int64_t i = 0; i < length; i++) {
        slot *s = home_of(slots, bits, keys[i]), *last = s + MOST_PROBES;
        for (; UNLIKELY(s->key != keys[i] && s->next); s++)
            if (s + 1 == last) return false;
        if (UNLIKELY(s->next++ == 0)) {
            if (distinct == (1 << bits) / SLOTS_PER_VALUE) return false;
            values[distinct++] = s->key = keys[i];
        }
    }
    keys_sort(values, distinct, sizeof *values, 1);
    for (int64_t i = 0, start = 0; i < distinct; i++) {
        slot *s = find(slots, bits, values[i]);
        int64_t count = s->next;
        s->next = start;
        start += count;
    }
    for (int64_t i = 0; i < length; i++) out[find(slots, bits, keys[i])->next++] = i;
    return true;
}

bool tally_order(int64_t *out, const int64_t *keys, int64_t length, key_survey survey,
                 int64_t *scratch) {
    uint64_t reach = (uint64_t)survey.high - (uint64_t)survey.low;
    if (reach >= (uint64_t)counters_for(length))
        return length >= LEAST_HASHED_LENGTH && order_by_hashing(out, keys, length, scratch);
    order_directly(out, keys, length, survey.low, (int64_t)reach + 1, scratch);
    return true;
}
