/* Sorts values by sorting their keys. */
#include "cpu/sort.h"

#include <stdatomic.h>

#include "cpu/counting_sort.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

sort_plan plan_sort(int64_t rows, int64_t length) {
    int threads = pool_threads_for((double)(rows * length) * 3);
    int64_t batch_rows = length >= LONG_ROW ? 1 : min64(KEY_BLOCK / length, rows);
    sort_plan plan = {rows, length, batch_rows, ceil_div(rows, batch_rows), 1, 1};
    if (rows < threads && length >= LEAST_SHARED_SORT)
        plan.within = threads;
    else
        plan.across = (int)min64(threads, plan.batches);
    return plan;
}

typedef struct {
    sort_plan plan;
    const key_code *code;
    int key_width;
    char *out;
    const char *in;
    char *buffers; /* for keys that are wider than their elements; others are sorted in `out` */
    int64_t room;  /* the bytes of those for each thread */
} sort_job;

typedef struct {
    const sort_job *job;
    char *out, *keys;
    const char *in;
    atomic_bool lossy; /* relaxed: the end of pool_run() orders it */
} batch;

static void encode_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    batch *b = context;
    const key_code *code = b->job->code;
    if (keyer(code)->encode(b->keys + first * b->job->key_width, b->in + first * code->width,
                            (size_t)(last - first), code))
        atomic_store_explicit(&b->lossy, true, memory_order_relaxed);
}

static void decode_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const batch *b = context;
    const key_code *code = b->job->code;
    keyer(code)->decode(b->out + first * code->width, b->keys + first * b->job->key_width,
                        (size_t)(last - first), code);
}

static int64_t count_below(const void *sorted, int64_t length, int64_t key, const key_code *code) {
    int64_t low = 0;
    while (low < length) {
        int64_t middle = low + (length - low) / 2;
        if (key_at(sorted, middle, code) < key)
            low = middle + 1;
        else
            length = middle;
    }
    return low;
}

/* Floats that share a key, as zeros and NaNs do, get their own bits back, in their first order. */
static void restore(char *out, const char *in, int64_t length, const key_code *code, int64_t key,
                    int64_t low_bits, int64_t high_bits) {
    int64_t first = count_below(out, length, key ^ code->flip, code);
    int64_t last = count_below(out, length, (key ^ code->flip) + 1, code);
    keyer(code)->collect(out + first * code->width, (size_t)max64(last - first, 0), in,
                         (size_t)length, low_bits, high_bits);
}

static void restore_row(char *out, const char *in, int64_t length, const key_code *code) {
    restore(out, in, length, code, 0, 0, 0);
    restore(out, in, length, code, code->nan, code->infinity + 1, INT64_MAX);
}

static void count_rows(void *context, int thread, int64_t first, int64_t last) {
    const sort_job *job = context;
    int64_t length = job->plan.length, row_bytes = length * job->code->width;
    for (int64_t at = first * row_bytes; at < last * row_bytes; at += row_bytes)
        if (counting_sort(job->out + at, job->in + at, length, job->code,
                          job->buffers + thread * job->room, job->plan.within))
            restore_row(job->out + at, job->in + at, length, job->code);
}

static void sort_batches(void *context, int thread, int64_t first, int64_t last) {
    const sort_job *job = context;
    const key_code *code = job->code;
    sort_plan p = job->plan;
    int64_t row_bytes = p.length * code->width, row_key_bytes = p.length * job->key_width;
    for (int64_t row = first * p.batch_rows; first < last; first++, row += p.batch_rows) {
        int64_t rows = min64(p.batch_rows, p.rows - row);
        char *out = job->out + row * row_bytes;
        char *keys = job->buffers ? job->buffers + thread * job->room : out;
        batch b = {job, out, keys, job->in + row * row_bytes, false};
        pool_run(p.within, rows * p.length, encode_part, &b);
        for (int64_t i = 0; i < rows; i++)
            keys_sort(keys + i * row_key_bytes, p.length, job->key_width, p.within);
        if (keys != out || code->flip || code->infinity)
            pool_run(p.within, rows * p.length, decode_part, &b);
        for (int64_t at = 0; b.lossy && at < rows * row_bytes; at += row_bytes)
            restore_row(out + at, b.in + at, p.length, code);
    }
}

tft_status cpu_sort(void *out, const void *in, int64_t rows, int64_t length, const key_code *code) {
    sort_plan plan = plan_sort(rows, length);
    sort_job job = {plan, code, code->width == 8 ? 8 : 4, out, in, NULL};
    int64_t counters = counting_sort_room(length, code, plan.within);
    job.room = counters ? counters : plan.batch_rows * length * job.key_width;
    if (job.key_width > code->width)
        TRY(buffer_allocate((void **)&job.buffers, (size_t)(plan.across * job.room), NULL));
    pool_run(plan.across, counters ? rows : plan.batches, counters ? count_rows : sort_batches,
             &job);
    buffer_free(job.buffers);
    return TFT_OK;
}
