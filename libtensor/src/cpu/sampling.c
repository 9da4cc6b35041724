#include "cpu/sampling.h"

#include <inttypes.h>
#include <math.h>
#include <stdalign.h>

#include "cpu/fill.h"
#include "cpu/topk.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

/* ---- Uniform integers ---- */

enum { BLOCK = 256, GROUP_WORDS = RANDOM_GROUP_BYTES / sizeof(uint64_t) };

__extension__ typedef unsigned __int128 double_word;

typedef struct {
    int64_t *out;
    int64_t count;
    const randint_parameters *given;
} integer_job;

/* A random fraction times the span. The fraction has 64 bits, or 128 for a span past 2**32, so no
 * two values differ in probability by more than one part in 2**32, and none is ever rejected. */
static void draw_integers(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const integer_job *job = context;
    uint64_t span = job->given->span, low = (uint64_t)job->given->low;
    int64_t words = span > (uint64_t)1 << 32 ? 2 : 1;
    alignas(CACHE_LINE) uint64_t bits[2 * BLOCK];
    for (int64_t at = first * BLOCK; at < min64(last * BLOCK, job->count); at += BLOCK) {
        int64_t count = min64(BLOCK, job->count - at);
        kernels.random_bits(bits, job->given->stream, (uint64_t)(at * words / GROUP_WORDS),
                            (size_t)ceil_div(count * words, GROUP_WORDS));
        for (int64_t i = 0; i < count; i++) {
            double_word scaled = (double_word)bits[i * words] * span;
            if (words == 2) scaled += (double_word)bits[2 * i + 1] * span >> 64;
            job->out[at + i] = (int64_t)(low + (uint64_t)(scaled >> 64));
        }
    }
}

void cpu_randint(int64_t *out, int64_t count, const randint_parameters *p) {
    pool_run(pool_threads_for((double)count * 1.5), ceil_div(count, BLOCK), draw_integers,
             &(integer_job){out, count, p});
}

/* ---- Drawing by weight ---- */

typedef struct {
    int64_t *out;
    const view *weights;
    int64_t length, count; /* of a row of weights, and of one of results */
    double *largest;       /* weight of each row, which scales it so that no sum overflows */
    double *uniform;       /* one for each result, or without replacement for each weight */
    double *totals;        /* a row for each thread */
} weighted_job;

static inline double weight_at(const view *weights, int64_t index) {
    const void *data = view_data(weights);
    return weights->dtype == TFT_F32 ? (double)((const float *)data)[index]
                                     : ((const double *)data)[index];
}

static tft_status check_row(const weighted_job *job, int64_t row, int64_t needed) {
    double largest = 0;
    int64_t positive = 0;
    for (int64_t i = row * job->length; i < (row + 1) * job->length; i++) {
        double weight = weight_at(job->weights, i);
        if (!(weight >= 0 && isfinite(weight)))
            return FAIL(TFT_ERR_ARGUMENT, "a weight must be finite and not negative, not %g",
                        weight);
        positive += weight > 0;
        largest = weight > largest ? weight : largest;
    }
    job->largest[row] = largest;
    if (positive >= needed) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT,
                "row %" PRId64 " has %" PRId64 " positive weights, and needs at least %" PRId64,
                row, positive, needed);
}

/* Finds the first running total above a random share of the last. */
static void search_totals(void *context, int thread, int64_t first, int64_t last) {
    const weighted_job *job = context;
    double *totals = job->totals + thread * job->length;
    for (int64_t row = first; row < last; row++) {
        double total = 0, largest = job->largest[row];
        for (int64_t i = 0; i < job->length; i++)
            totals[i] = total += weight_at(job->weights, row * job->length + i) / largest;
        for (int64_t at = row * job->count; at < (row + 1) * job->count; at++) {
            double share = job->uniform[at] * total;
            int64_t found = 0;
            for (int64_t left = job->length; left > 1; left -= left / 2)
                found += totals[found + left / 2 - 1] <= share ? left / 2 : 0;
            job->out[at] = found;
        }
    }
}

/* Each position waits an exponential time at the rate of its weight. The order of arrival is that
 * of draws without replacement. Logarithms keep the time finite for the least of weights. */
static void time_arrivals(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const weighted_job *job = context;
    for (int64_t i = first; i < last; i++) {
        double weight = weight_at(job->weights, i);
        job->uniform[i] = weight > 0 ? log(-log(1 - job->uniform[i])) - log(weight) : HUGE_VAL;
    }
}

static tft_status draw_rows(weighted_job *job, int64_t rows, bool replaces, int threads,
                            random_stream stream) {
    int64_t size = rows * job->length;
    for (int64_t row = 0; row < rows; row++) TRY(check_row(job, row, replaces ? 1 : job->count));
    cpu_uniform(job->uniform, TFT_F64, replaces ? rows * job->count : size, stream);
    if (replaces) {
        pool_run(threads, rows, search_totals, job);
        return TFT_OK;
    }
    key_code code = key_code_of(TFT_F64, false);
    pool_run(pool_threads_for((double)size * 15), size, time_arrivals, job);
    return cpu_topk(job->out, job->uniform, rows, job->length, &code, job->count, false);
}

tft_status cpu_multinomial(const view *out, const view *weights, const multinomial_parameters *p) {
    int last = out->shape.ndims - 1;
    weighted_job job = {(int64_t *)view_data(out), weights, weights->shape.dims[last],
                        out->shape.dims[last]};
    int64_t rows = view_size(out) / job.count;
    bool replaces = p->replacement || job.count == 1;
    double nanoseconds = (double)view_size(weights) * 1.5 + (double)view_size(out) * 20;
    int threads = (int)min64(rows, pool_threads_for(nanoseconds));
    int64_t draws = view_size(replaces ? out : weights),
            totals = replaces ? threads * job.length : 0;
    void *scratch;
    TRY(buffer_allocate(&scratch, (size_t)(draws + totals + rows) * sizeof(double), NULL));
    job.uniform = scratch;
    job.totals = job.uniform + draws;
    job.largest = job.totals + totals;
    tft_status status = draw_rows(&job, rows, replaces, threads, p->stream);
    buffer_free(scratch);
    return status;
}
