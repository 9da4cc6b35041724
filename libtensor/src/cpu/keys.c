#include "cpu/keys.h"

#include <string.h>

#include "runtime/allocator.h"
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

/* ---- Surveying ---- */

typedef struct {
    const char *elements;
    const key_code *code;
    key_survey found[MAX_THREADS];
} surveying;

static key_survey combined(key_survey a, key_survey b) {
    return (key_survey){min64(a.low, b.low), max64(a.high, b.high), a.rises || b.rises,
                        a.falls || b.falls, a.repeats || b.repeats};
}

/* Each block begins with the last element of the one before. */
static void survey_part(void *context, int thread, int64_t first, int64_t last) {
    surveying *job = context;
    const key_code *code = job->code;
    key_survey found = job->found[thread];
    for (int64_t room[1 + KEY_BLOCK]; first < last; first += KEY_BLOCK) {
        int64_t start = max64(first - 1, 0);
        size_t count = (size_t)(min64(first + KEY_BLOCK, last) - start);
        const int64_t *keys = wide_keys_of(room, job->elements, start, count, code);
        found = combined(found, kernels.wide_keys.survey(keys, count));
    }
    job->found[thread] = found;
}

key_survey keys_survey(const void *elements, int64_t count, const key_code *code, int threads) {
    surveying job;
    job.elements = elements;
    job.code = code;
    for (int i = 0; i < threads; i++) job.found[i] = (key_survey){INT64_MAX, INT64_MIN};
    pool_run(threads, count, survey_part, &job);
    for (int i = 1; i < threads; i++) job.found[0] = combined(job.found[0], job.found[i]);
    return job.found[0];
}

/* ---- Sorting ---- */

enum { MAX_PARTS = 256, PARTS_PER_THREAD = 8, LEAST_MERGED = 512 };
enum { FEW_IN = 256 }; /* up to one key in so many, a search for each costs less than a merge */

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

/* Where about half of the keys or more are in order at one end, as after appending to a sorted
 * array, it is quicker to sort the others and merge. */
static bool sort_by_merging(const sort_kernels *sorter, char *keys, int64_t count, int width,
                            int threads) {
    size_t runs[2];
    void *apart;
    sorter->measure_ends(runs, keys, (size_t)count);
    int64_t head = (int64_t)runs[0], tail = (int64_t)runs[1];
    if (max64(head, tail) < count / 16 * 7) return false;
    int64_t cut = head >= tail ? head : count - tail;
    int64_t rest = count - cut;
    bool few_follow = rest <= count / FEW_IN;
    size_t bytes = (size_t)((few_follow ? rest : cut) * width);
    if (buffer_allocate(&apart, bytes, NULL) != TFT_OK) return false;
    if (head >= tail)
        keys_sort(keys + cut * width, rest, width, threads);
    else
        keys_sort(keys, cut, width, threads);
    memcpy(apart, few_follow ? keys + cut * width : keys, bytes);
    if (few_follow)
        sorter->insert(keys, (size_t)count, apart, (size_t)rest);
    else
        sorter->merge(keys, (size_t)count, apart, (size_t)cut);
    buffer_free(apart);
    return true;
}

void keys_sort(void *keys, int64_t count, int width, int threads) {
    const sort_kernels *sorter = width == 4 ? &kernels.sort32 : &kernels.sort64;
    if (sorter->sort_if_easy(keys, (size_t)count)) return;
    if (count >= LEAST_MERGED && sort_by_merging(sorter, keys, count, width, threads)) return;
    int64_t high = width == 4 ? INT32_MAX : INT64_MAX;
    key_range all = {keys, (size_t)count, -high - 1, high, 2 * bit_length((uint64_t)count)};
    if (threads > 1 && count >= LEAST_SHARED_SORT)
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
