/* A task owns all the sums of one outer index. It clears them just ahead of the places that it has
 * met, so that the additions find them in cache. */
#include "cpu/unpool.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "runtime/pool.h"
#include "runtime/status.h"

enum { CLEARED_BYTES = 8 << 10 };

typedef struct {
    unpool_parameters p;
    char *sums;
    const char *values;
    const int64_t *places;
    int bytes;
    atomic_bool is_outside;
} unpool_job;

ALWAYS_INLINE bool add_block(const unpool_job *job, int64_t outer, int64_t inner, int bytes) {
    int64_t length = job->p.length, size = job->p.count * inner, row_bytes = inner * bytes;
    int64_t cleared = 0, ahead = ceil_div(CLEARED_BYTES, row_bytes);
    char *sums = job->sums + outer * length * row_bytes;
    const char *values = job->values + outer * size * bytes;
    const int64_t *places = job->places + outer * size;
    for (int64_t row = 0; row < size; row += inner) {
        for (int64_t j = 0; j < inner; j++) {
            int64_t place = read_once(places + row + j);
            if (UNLIKELY((uint64_t)place >= (uint64_t)cleared)) {
                if (place < 0 || place >= length) return false;
                int64_t end = min64(place + ahead, length);
                memset(sums + cleared * row_bytes, 0, (size_t)((end - cleared) * row_bytes));
                cleared = end;
            }
            if (bytes == 4)
                ((float *)sums)[place * inner + j] += ((const float *)values)[row + j];
            else
                ((double *)sums)[place * inner + j] += ((const double *)values)[row + j];
        }
    }
    memset(sums + cleared * row_bytes, 0, (size_t)((length - cleared) * row_bytes));
    return true;
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    unpool_job *job = context;
    for (int64_t outer = first, inner = job->p.inner; outer < last; outer++) {
        bool is_inside = job->bytes == 8 ? add_block(job, outer, inner, 8)
                         : inner == 1    ? add_block(job, outer, 1, 4)
                                         : add_block(job, outer, inner, 4);
        if (!is_inside) atomic_store(&job->is_outside, true);
    }
}

tft_status cpu_unpool(const view *sums, const view *values, const view *places,
                      const unpool_parameters *p) {
    unpool_job job = {*p,
                      view_data(sums),
                      view_data(values),
                      (const int64_t *)view_data(places),
                      dtype_width(sums->dtype),
                      false};
    double nanoseconds = (double)view_size(values) + (double)view_bytes(sums) * 0.03;
    pool_run(pool_threads_for(nanoseconds), p->outer, run_tasks, &job);
    if (!atomic_load(&job.is_outside)) return TFT_OK;
    return FAIL(TFT_ERR_INDEX, "a position is not from 0 to %" PRId64, p->length - 1);
}
