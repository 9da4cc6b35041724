#include "cpu/counting_sort.h"

#include <stdatomic.h>
#include <string.h>

#include "runtime/pool.h"

enum {
    ELEMENTS_PER_KEY = 8, /* in a piece, below which clearing and reading its counters dominates */
    MOST_PIECES = 16,
    BYTE_LANES = 4, /* bytes repeat so often that neighbours would wait for the same counter */
    DECODED_AT_ONCE = 256,
};

typedef struct {
    const char *in;
    const key_code *code;
    int64_t length, pieces;
    int64_t *counters; /* by piece, then key, then lane */
    atomic_bool lossy; /* relaxed: the end of pool_run() orders it */
} counting;

static int64_t key_count(const key_code *code) { return (int64_t)1 << 8 * code->width; }
static int64_t lanes_of(const key_code *code) { return code->width == 1 ? BYTE_LANES : 1; }
static int64_t counters_per_piece(const key_code *code) { return key_count(code) * lanes_of(code); }

static int64_t pieces_for(int64_t length, const key_code *code, int threads) {
    if (code->width > 2) return 0;
    return min64(length / (ELEMENTS_PER_KEY * key_count(code)), min64(threads, MOST_PIECES));
}

int64_t counting_sort_room(int64_t length, const key_code *code, int threads) {
    int64_t pieces = pieces_for(length, code, threads);
    return pieces ? pieces * counters_per_piece(code) * (int64_t)sizeof(int64_t) : 0;
}

/* Keys are signed, so `zero` points into the middle of the counters. */
ALWAYS_INLINE void count_block(int64_t *zero, const int32_t *keys, size_t count, int64_t lanes) {
    if (memcmp(keys, keys + 1, (count - 1) * sizeof *keys) == 0) {
        zero[keys[0] * lanes] += (int64_t)count;
        return;
    }
    size_t i = 0;
    for (; i + BYTE_LANES <= count; i += BYTE_LANES) {
#pragma GCC unroll 4
        for (int j = 0; j < BYTE_LANES; j++) zero[keys[i + j] * lanes + j % lanes]++;
    }
    for (; i < count; i++) zero[keys[i] * lanes]++;
}

static void count_piece(counting *job, int64_t piece) {
    const key_code *code = job->code;
    int64_t size = counters_per_piece(code), *counters = job->counters + piece * size;
    int64_t at = job->length * piece / job->pieces, end = job->length * (piece + 1) / job->pieces;
    bool lossy = false;
    memset(counters, 0, (size_t)size * sizeof *counters);
    for (int32_t keys[KEY_BLOCK]; at < end; at += KEY_BLOCK) {
        size_t count = (size_t)min64(KEY_BLOCK, end - at);
        lossy |= keyer(code)->encode(keys, job->in + at * code->width, count, code);
        if (code->width == 1)
            count_block(counters + size / 2, keys, count, BYTE_LANES);
        else
            count_block(counters + size / 2, keys, count, 1);
    }
    if (lossy) atomic_store_explicit(&job->lossy, true, memory_order_relaxed);
}

static void count_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    for (; first < last; first++) count_piece(context, first);
}

static int64_t total_of(const counting *job, int64_t rank) {
    int64_t total = 0, lanes = lanes_of(job->code), size = counters_per_piece(job->code);
    for (int64_t piece = 0; piece < job->pieces; piece++)
        for (int64_t lane = 0; lane < lanes; lane++)
            total += job->counters[piece * size + rank * lanes + lane];
    return total;
}

static void write_runs(char *out, const counting *job) {
    const key_code *code = job->code;
    for (int64_t first = 0; first < key_count(code); first += DECODED_AT_ONCE) {
        int32_t keys[DECODED_AT_ONCE];
        int16_t elements[DECODED_AT_ONCE];
        for (int i = 0; i < DECODED_AT_ONCE; i++)
            keys[i] = (int32_t)(first + i - key_count(code) / 2);
        keyer(code)->decode(elements, keys, DECODED_AT_ONCE, code);
        for (int i = 0; i < DECODED_AT_ONCE; i++) {
            int64_t total = total_of(job, first + i);
            if (total == 0) continue;
            mover(code->width)->fill(out, (char *)elements + i * code->width, (size_t)total);
            out += total * code->width;
        }
    }
}

bool counting_sort(void *out, const void *in, int64_t length, const key_code *code, void *scratch,
                   int threads) {
    counting job = {in, code, length, pieces_for(length, code, threads), scratch, false};
    pool_run((int)job.pieces, job.pieces, count_pieces, &job);
    write_runs(out, &job);
    return job.lossy;
}
