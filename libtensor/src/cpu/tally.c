/* Each thread takes one piece of the row, and gives each element the number of a counter: its key's
 * distance from the lowest where all lie close, or else its key's slot in a hash table. */
#include "cpu/tally.h"

#include <stdatomic.h>
#include <string.h>

#include "runtime/pool.h"

enum {
    MOST_PIECES = 16,
    MOST_COUNTERS = 1 << 16,
    MOST_SLOT_BITS = 14,
    SLOTS_PER_VALUE = 16, /* so sparse that a key's first slot is nearly always its own */
    MOST_PROBES = 8,      /* a longer search gives up, so that none is slow */
    GROUP = 8,
};

typedef struct {
    int64_t *out;
    const char *elements;
    const key_code *code;
    int64_t length, pieces, low;
    int64_t counters, table_room; /* of a piece: how many it uses, and the int64s set aside */
    int slot_bits;                /* 0 without hashing */
    int64_t *tables;              /* for each piece its counters, and then the slots' keys */
    uint16_t *numbers;
    atomic_bool gave_up; /* relaxed: the end of pool_run() orders it */
} tally;

static int64_t table_room(int64_t length) { return round_up(min64(2 * length, MOST_COUNTERS), 8); }
static int64_t *counters_of(const tally *t, int64_t piece) {
    return t->tables + piece * t->table_room;
}
static int64_t *slots_of(const tally *t, int64_t piece) {
    return counters_of(t, piece) + t->counters;
}
static int64_t start_of(const tally *t, int64_t piece) { return t->length * piece / t->pieces; }

int64_t tally_room(int64_t length, int threads) {
    int64_t tables = min64(threads, MOST_PIECES) * table_room(length);
    return round_up(tables * (int64_t)sizeof(int64_t) + length * (int64_t)sizeof(uint16_t),
                    CACHE_LINE);
}

static inline int64_t home_of(int64_t key, int bits) {
    return (int64_t)((((uint64_t)key ^ (uint64_t)key >> 32) * 0x9e3779b97f4a7c15) >> (64 - bits));
}

/* The slot that holds a key, or else a free one, or else -1. The lowest key fills every free slot,
 * and counts only in its home. */
static int64_t find_slot(const tally *t, const int64_t *slots, int64_t key) {
    int64_t home = home_of(key, t->slot_bits), taken = home_of(t->low, t->slot_bits);
    for (int64_t i = home; i < home + MOST_PROBES; i++)
        if (slots[i] == key || (slots[i] == t->low && i != taken)) return i;
    return -1;
}

static bool number_by_hashing(uint16_t *numbers, const int64_t *keys, int64_t count, const tally *t,
                              int64_t *slots, int64_t *values_left) {
    int bits = t->slot_bits;
    for (int64_t i = 0; i < count; i++) {
        int64_t key = read_once(keys + i), slot = home_of(key, bits);
        if (UNLIKELY(slots[slot] != key)) {
            slot = find_slot(t, slots, key);
            if (slot < 0 || (slots[slot] != key && --*values_left == 0)) return false;
            slots[slot] = key;
        }
        numbers[i] = (uint16_t)slot;
    }
    return true;
}

/* A key that has changed since the survey may lie anywhere, and takes the last counter. */
static void number_by_distance(uint16_t *numbers, const int64_t *keys, int64_t count,
                               const tally *t) {
    uint16_t low = (uint16_t)t->low, last = (uint16_t)(t->counters - 1);
    for (int64_t i = 0; i < count; i++) numbers[i] = (uint16_t)((uint64_t)keys[i] - low);
    for (int64_t i = 0; i < count; i++) numbers[i] = numbers[i] < last ? numbers[i] : last;
}

/* Here and in placing, a group's loads all come before its stores. Some processors will not start
 * a load until they know the address of every store before it. */
static void count_numbers(int64_t *counters, const uint16_t *numbers, int64_t count) {
    int64_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        size_t at[GROUP];
#pragma GCC unroll 8
        for (int j = 0; j < GROUP; j++) at[j] = numbers[i + j];
#pragma GCC unroll 8
        for (int j = 0; j < GROUP; j++) counters[at[j]]++;
    }
    for (; i < count; i++) counters[numbers[i]]++;
}

static bool count_piece(tally *t, int64_t piece) {
    int64_t room[KEY_BLOCK], *counters = counters_of(t, piece), *slots = slots_of(t, piece);
    int64_t values_left = t->counters / SLOTS_PER_VALUE, end = start_of(t, piece + 1), low = t->low;
    memset(counters, 0, (size_t)t->counters * sizeof *counters);
    if (t->slot_bits) mover(sizeof low)->fill(slots, &low, (size_t)t->counters);
    for (int64_t at = start_of(t, piece); at < end; at += KEY_BLOCK) {
        int64_t count = min64(KEY_BLOCK, end - at);
        uint16_t *numbers = t->numbers + at;
        const int64_t *keys = wide_keys_of(room, t->elements, at, (size_t)count, t->code);
        if (!t->slot_bits)
            number_by_distance(numbers, keys, count, t);
        else if (!number_by_hashing(numbers, keys, count, t, slots, &values_left))
            return false;
        count_numbers(counters, numbers, count);
    }
    return true;
}

static void count_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    tally *t = context;
    for (; first < last; first++)
        if (!count_piece(t, first)) atomic_store_explicit(&t->gave_up, true, memory_order_relaxed);
}

/* Turns a count into the place where its elements start, and returns where they end. */
static inline int64_t reserve(int64_t *counter, int64_t start) {
    int64_t end = start + *counter;
    *counter = start;
    return end;
}

/* The result, still unwritten, has room for the list of the keys. */
static void reserve_by_key(const tally *t) {
    int64_t *keys = t->out, count = 0, start = 0;
    for (int64_t piece = 0; piece < t->pieces; piece++)
        for (int64_t slot = 0; slot < t->counters; slot++)
            if (counters_of(t, piece)[slot] > 0) keys[count++] = slots_of(t, piece)[slot];
    keys_sort(keys, count, sizeof *keys, 1);
    for (int64_t i = 0; i < count; i++) {
        if (i > 0 && keys[i] == keys[i - 1]) continue;
        for (int64_t piece = 0; piece < t->pieces; piece++) {
            int64_t *slots = slots_of(t, piece), slot = find_slot(t, slots, keys[i]);
            if (slot >= 0 && slots[slot] == keys[i])
                start = reserve(counters_of(t, piece) + slot, start);
        }
    }
}

static void reserve_in_order(const tally *t) {
    for (int64_t number = 0, start = 0; number < t->counters; number++)
        for (int64_t piece = 0; piece < t->pieces; piece++)
            start = reserve(counters_of(t, piece) + number, start);
}

static void place_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const tally *t = context;
    const uint16_t *numbers = t->numbers;
    for (int64_t *out = t->out; first < last; first++) {
        int64_t *next = counters_of(t, first), i = start_of(t, first), end = start_of(t, first + 1);
        for (; i + GROUP <= end; i += GROUP) {
            int64_t at[GROUP];
#pragma GCC unroll 8
            for (int j = 0; j < GROUP; j++) at[j] = numbers[i + j];
#pragma GCC unroll 8
            for (int j = 0; j < GROUP; j++) at[j] = next[at[j]]++;
#pragma GCC unroll 8
            for (int j = 0; j < GROUP; j++) out[at[j]] = i + j;
        }
        for (; i < end; i++) out[next[numbers[i]]++] = i;
    }
}

bool tally_order(int64_t *out, const void *elements, int64_t length, const key_code *code,
                 key_survey survey, void *scratch, int threads) {
    tally t = {out, elements, code, length, min64(threads, MOST_PIECES), survey.low};
    uint64_t reach = (uint64_t)survey.high - (uint64_t)survey.low;
    t.table_room = table_room(length);
    t.tables = scratch;
    t.numbers = (uint16_t *)counters_of(&t, t.pieces);
    if (reach >= (uint64_t)t.table_room)
        t.slot_bits = (int)min64(bit_length((uint64_t)length) - 2, MOST_SLOT_BITS);
    t.counters = t.slot_bits ? (1 << t.slot_bits) + MOST_PROBES : (int64_t)reach + 1;
    pool_run(threads, t.pieces, count_pieces, &t);
    if (t.gave_up) return false;
    if (t.slot_bits)
        reserve_by_key(&t);
    else
        reserve_in_order(&t);
    pool_run(threads, t.pieces, place_pieces, &t);
    return true;
}
