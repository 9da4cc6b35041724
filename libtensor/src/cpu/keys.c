#include "cpu/keys.h"

#include "runtime/pool.h"

key_code key_code_of(tft_dtype dtype, bool descending) {
    static const int fraction_bits[DTYPE_SLOTS] = {
        [TFT_F16] = 10, [TFT_BF16] = 7, [TFT_F32] = 23, [TFT_F64] = 52};
    key_code code = {.width = dtype_width(dtype), .is_bool = dtype == TFT_BOOL};
    int64_t magnitude = INT64_MAX >> (64 - 8 * code.width), unit = 1LL << fraction_bits[dtype];
    if (kind_of(dtype) == KIND_FLOAT) {
        code.infinity = magnitude & -unit;
        code.nan = code.infinity | unit / 2;
    }
    code.flip = (dtypes[dtype].is_unsigned ? ~magnitude : 0) ^ (descending ? -1 : 0);
    return code;
}

/* ---- Encoding ---- */

typedef struct {
    int64_t *keys;
    const char *elements;
    const key_code *code;
    key_survey found[MAX_THREADS];
} encoding;

static const key_survey NOTHING_SEEN = {INT64_MAX, INT64_MIN, false};

static key_survey combined(key_survey a, key_survey b) {
    return (key_survey){min64(a.low, b.low), max64(a.high, b.high), a.falls || b.falls};
}

static void encode_part(void *context, int thread, int64_t first, int64_t last) {
    encoding *job = context;
    const key_code *code = job->code;
    key_survey found = job->found[thread];
    for (int64_t at = first; at < last; at += KEY_BLOCK) {
        size_t count = (size_t)min64(KEY_BLOCK, last - at), before = at > first;
        keyer(code)->encode_wide(job->keys + at, job->elements + at * code->width, count, code);
        found = combined(found, kernels.wide_keys.survey(job->keys + at - before, count + before));
    }
    if (first > 0 && job->keys[first] < key_at(job->elements, first - 1, code)) found.falls = true;
    job->found[thread] = found;
}

key_survey keys_encode(int64_t *keys, const void *elements, int64_t count, const key_code *code,
                       int threads) {
    encoding job;
    job.keys = keys;
    job.elements = elements;
    job.code = code;
    for (int i = 0; i < threads; i++) job.found[i] = NOTHING_SEEN;
    pool_run(threads, count, encode_part, &job);
    for (int i = 1; i < threads; i++) job.found[0] = combined(job.found[0], job.found[i]);
    return job.found[0];
}

/* ---- Sorting ---- */

enum { MAX_PARTS = 256, PARTS_PER_THREAD = 8 };

typedef struct {
    const sort_kernels *sorter;
    int count;
    key_range parts[MAX_PARTS];
} shared_sort;

static void split_parts(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    shared_sort *job = context;
    for (int64_t i = first; i < last; i++)
        job->parts[job->count + i] = job->sorter->split(&job->parts[i]);
}

static void sort_parts(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const shared_sort *job = context;
    for (int64_t i = first; i < last; i++) job->sorter->sort(job->parts[i]);
}

static NEVER_INLINE void sort_together(const sort_kernels *sorter, key_range all, int threads) {
    shared_sort job = {sorter, 1, {all}};
    for (; job.count < min64(threads * PARTS_PER_THREAD, MAX_PARTS); job.count *= 2)
        pool_run(threads, job.count, split_parts, &job);
    pool_run(threads, job.count, sort_parts, &job);
}

void keys_sort(void *keys, int64_t count, int width, int threads) {
    const sort_kernels *sorter = width == 4 ? &kernels.sort32 : &kernels.sort64;
    if (sorter->sort_if_easy(keys, (size_t)count)) return;
    int64_t high = width == 4 ? INT32_MAX : INT64_MAX;
    key_range all = {keys, (size_t)count, -high - 1, high, 2 * bit_length((uint64_t)count)};
    if (threads > 1)
        sort_together(sorter, all, threads);
    else
        sorter->sort(all);
}

/* ---- Gathering ---- */

typedef struct {
    char *out;
    const void *elements;
    const int64_t *positions;
    int width;
} gathering;

static void gather_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const gathering *job = context;
    kernels.keys[__builtin_ctz((unsigned)job->width)].gather(job->out + first * job->width,
                                                             job->elements, job->positions + first,
                                                             (size_t)(last - first));
}

void cpu_gather(void *out, const void *elements, int width, const int64_t *positions,
                int64_t count) {
    gathering job = {out, elements, positions, width};
    pool_run(pool_threads_for((double)count * 0.5), count, gather_part, &job);
}
