#include "cpu/partition.h"

#include <stdatomic.h>

#include "runtime/pool.h"

enum { MOST_PIECES = 64, FIRST_LOOK = 32 };

typedef struct {
    int64_t *out;
    const void *elements;
    const key_code *code;
    key_survey survey;
    int64_t length, pieces;
    uint8_t *is_high;
    int64_t highs_before[MOST_PIECES + 1];
    atomic_bool has_third; /* relaxed: the end of pool_run() orders it */
} partition;

static int64_t start_of(const partition *p, int64_t piece) { return p->length * piece / p->pieces; }

static bool flag_run(const partition *p, int64_t at, int64_t end) {
    for (int64_t room[KEY_BLOCK]; at < end; at += KEY_BLOCK) {
        size_t count = (size_t)min64(KEY_BLOCK, end - at);
        const int64_t *keys = wide_keys_of(room, p->elements, at, count, p->code);
        if (!kernels.wide_keys.flag_high(p->is_high + at, keys, count, p->survey.low,
                                         p->survey.high))
            return false;
    }
    return true;
}

static void flag_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    partition *p = context;
    for (; first < last; first++) {
        int64_t at = start_of(p, first), end = start_of(p, first + 1);
        if (flag_run(p, at, end))
            p->highs_before[first + 1] =
                kernels.positions.count_flags(p->is_high + at, (size_t)(end - at));
        else
            atomic_store_explicit(&p->has_third, true, memory_order_relaxed);
    }
}

static void place_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const partition *p = context;
    int64_t at = start_of(p, first), end = start_of(p, last), highs = p->highs_before[first];
    int64_t *next[2] = {p->out + at - highs,
                        p->out + p->length - p->highs_before[p->pieces] + highs};
    for (uint16_t places[FLAG_BLOCK]; at < end; at += FLAG_BLOCK) {
        for (int high = 0; high < 2; high++) {
            size_t count = kernels.positions.list_flags(places, p->is_high + at,
                                                        (size_t)min64(FLAG_BLOCK, end - at), high);
            kernels.positions.widen_places(next[high], places, count, at);
            next[high] += count;
        }
    }
}

bool partition_order(int64_t *out, const void *elements, int64_t length, const key_code *code,
                     key_survey survey, void *scratch, int threads) {
    partition p = {out, elements, code, survey, length, threads > 1 ? MOST_PIECES : 1, scratch};
    if (!flag_run(&p, 0, min64(length, FIRST_LOOK))) return false;
    pool_run(threads, p.pieces, flag_pieces, &p);
    if (p.has_third) return false;
    for (int64_t piece = 0; piece < p.pieces; piece++)
        p.highs_before[piece + 1] += p.highs_before[piece];
    pool_run(threads, p.pieces, place_pieces, &p);
    return true;
}
