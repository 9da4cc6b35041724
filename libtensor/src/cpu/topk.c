/* One pass keeps the elements that beat a bound. Whenever their room is full, a quickselect leaves
 * the best k and tightens the bound. So a row takes linear time, and only the k are sorted. */
#include "cpu/topk.h"

#include <string.h>

#include "cpu/sort.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    SHORT_ROW = 64,   /* up to here, sorting rows in batches is quicker */
    LEAST_SPARE = 32, /* room beyond k */
    RUN = 256,        /* keys that are passed over together if none beats the bound */
};

typedef struct {
    const char *in;
    const key_code *code;
    int64_t length, k, room;
    int64_t *scratch;          /* three times the room for each thread */
    int64_t *positions, *keys; /* k of each for a row; without keys, the kth position alone */
} topk_job;

/* In the order of their positions. */
typedef struct {
    int64_t *keys, *positions, *spare;
    int64_t count;
} candidates;

/* Rearranges the keys. */
static int64_t kth_key(int64_t *keys, int64_t count, int64_t k) {
    key_range range = {keys, (size_t)count, INT64_MIN, INT64_MAX, 2 * bit_length((uint64_t)count)};
    while (range.count > 0) {
        key_range upper = kernels.sort64.split(&range);
        if (keys + k - 1 >= (int64_t *)upper.keys) range = upper;
    }
    return keys[k - 1];
}

/* Of equal keys the earliest stay. Returns the largest key that does. */
static int64_t keep_best(candidates *c, int64_t k) {
    memcpy(c->spare, c->keys, (size_t)c->count * sizeof *c->keys);
    int64_t bound = kth_key(c->spare, c->count, k), ties = 0, kept = 0;
    for (int64_t i = 0; i < k; i++) ties += c->spare[i] == bound;
    for (int64_t i = 0; i < c->count; i++) {
        int64_t key = c->keys[i];
        c->keys[kept] = key;
        c->positions[kept] = c->positions[i];
        ties -= key == bound;
        kept += (key < bound) | ((key == bound) & (ties >= 0));
    }
    c->count = k;
    return bound;
}

static int64_t best_of_row(candidates *c, const topk_job *job, const char *row) {
    keyer(job->code)->encode_wide(c->keys, row, (size_t)job->room, job->code);
    for (c->count = 0; c->count < job->room; c->count++) c->positions[c->count] = c->count;
    int64_t bound = keep_best(c, job->k), encoded[RUN];
    for (int64_t at = job->room; at < job->length; at += RUN) {
        int64_t count = min64(RUN, job->length - at);
        const int64_t *keys = wide_keys_of(encoded, row, at, (size_t)count, job->code);
        if (kernels.wide_keys.survey(keys, (size_t)count).low >= bound) continue;
        for (int64_t i = 0; i < count; i++) {
            if (LIKELY(keys[i] >= bound)) continue;
            c->keys[c->count] = keys[i];
            c->positions[c->count++] = at + i;
            if (c->count == job->room) bound = keep_best(c, job->k);
        }
    }
    return c->count > job->k ? keep_best(c, job->k) : bound;
}

static void select_rows(void *context, int thread, int64_t first, int64_t last) {
    const topk_job *job = context;
    int64_t *own = job->scratch + thread * 3 * job->room, k = job->k;
    candidates c = {own, own + job->room, own + 2 * job->room};
    for (int64_t row = first; row < last; row++) {
        int64_t bound = best_of_row(&c, job, job->in + row * job->length * job->code->width);
        if (job->keys) {
            memcpy(job->keys + row * k, c.keys, (size_t)k * sizeof *c.keys);
            memcpy(job->positions + row * k, c.positions, (size_t)k * sizeof *c.positions);
            continue;
        }
        int64_t kth = k - 1;
        while (c.keys[kth] != bound) kth--;
        job->positions[row] = c.positions[kth];
    }
}

static tft_status allocate_words(int64_t **out, int64_t count) {
    void *memory;
    TRY(buffer_allocate(&memory, (size_t)count * sizeof **out, NULL));
    *out = memory;
    return TFT_OK;
}

static tft_status select_all(topk_job *job, int64_t rows) {
    int threads = (int)min64(rows, pool_threads_for((double)(rows * job->length)));
    job->room = min64(job->length, job->k + max64(job->k, LEAST_SPARE));
    TRY(allocate_words(&job->scratch, threads * 3 * job->room));
    pool_run(threads, rows, select_rows, job);
    buffer_free(job->scratch);
    return TFT_OK;
}

static tft_status select_and_sort(int64_t *out, topk_job *job, int64_t rows) {
    int64_t k = job->k;
    key_code plain = key_code_of(TFT_I64, false);
    TRY(allocate_words(&job->keys, 2 * rows * k));
    job->positions = job->keys + rows * k;
    tft_status status = select_all(job, rows);
    if (status == TFT_OK) status = cpu_argsort(out, job->keys, rows, k, &plain);
    for (int64_t start = 0; start < rows * k && status == TFT_OK; start += k)
        for (int64_t i = start; i < start + k; i++) out[i] = job->positions[start + out[i]];
    buffer_free(job->keys);
    return status;
}

static tft_status sort_and_cut(int64_t *out, const topk_job *job, int64_t rows, int64_t count) {
    int64_t *order;
    TRY(allocate_words(&order, rows * job->length));
    tft_status status = cpu_argsort(order, job->in, rows, job->length, job->code);
    for (int64_t row = 0; row < rows && status == TFT_OK; row++)
        memcpy(out + row * count, order + row * job->length + job->k - count,
               (size_t)count * sizeof *out);
    buffer_free(order);
    return status;
}

tft_status cpu_topk(int64_t *out, const void *in, int64_t rows, int64_t length,
                    const key_code *code, int64_t k, bool only_last) {
    topk_job job = {in, code, length, k, .positions = out};
    if (length <= SHORT_ROW || (!only_last && k > length / 8))
        return sort_and_cut(out, &job, rows, only_last ? 1 : k);
    return only_last ? select_all(&job, rows) : select_and_sort(out, &job, rows);
}
