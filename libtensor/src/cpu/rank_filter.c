/* The element of one rank in each window. Elements are compared as integers. */
#include <inttypes.h>
#include <string.h>

#include "cpu/filters.h"
#include "cpu/rank_network.h"
#include "cpu/ranks.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum {
    LARGEST_NETWORK = 4096, /* in elements of the window */
    WIDEST_NETWORK = 8192,  /* in bytes of its rows */
    LONG_LINE = 512,        /* in bytes; from here a sorted window beats a network */
    MEDIAN_HEIGHT = 8,
};

typedef struct {
    window_walk *walk;
    const rank_filter_kernels *kernels;
    const window_tap *taps;
    int64_t count, rank;
    rank_network network;
} ranking;

static void by_folding(const void *context, const window_strip *s) {
    const ranking *job = context;
    const char **taps = (const char **)s->scratch;
    point_at_taps(taps, job->taps, job->count, s);
    (job->rank ? job->kernels->greatest : job->kernels->least)(s->out, taps, (size_t)job->count,
                                                               s->bytes);
}

static void of_small_square(const void *context, const window_strip *s) {
    const ranking *job = context;
    band b = band_of(job->walk, s);
    (b.size == 3 ? job->kernels->median_of_3x3 : job->kernels->median_of_5x5)(&b);
}

static void by_network(const void *context, const window_strip *s) {
    const ranking *job = context;
    const rank_network *n = &job->network;
    for (int64_t at = 0; at < (int64_t)s->bytes; at += n->run) {
        size_t bytes = (size_t)min64(n->run, (int64_t)s->bytes - at);
        for (int64_t row = 0; row < job->walk->window_rows; row++)
            memcpy(s->scratch + row * n->pitch, s->sources[row] + at, bytes + (size_t)n->margin);
        job->kernels->compare(s->scratch, n->comparators, (size_t)n->count, bytes);
        memcpy(s->out + at, s->scratch + n->result, bytes);
    }
}

static inline int64_t key_of(const char *at, tft_dtype dtype) {
    switch (dtype) {
    case TFT_U8: return *(const uint8_t *)at;
    case TFT_I16: return *(const int16_t *)at;
    case TFT_U16: return *(const uint16_t *)at;
    case TFT_I32: return *(const int32_t *)at;
    default: return *(const int64_t *)at;
    }
}

static void by_selecting(const void *context, const window_strip *s) {
    const ranking *job = context;
    tft_dtype dtype = job->walk->staged;
    size_t width = (size_t)dtype_width(dtype);
    int64_t *keys = (int64_t *)s->scratch;
    const char **taps = (const char **)(keys + job->count);
    point_at_taps(taps, job->taps, job->count, s);
    for (size_t at = 0; at < s->bytes; at += width) {
        for (int64_t t = 0; t < job->count; t++) keys[t] = key_of(taps[t] + at, dtype);
        keys_select(keys, job->count, sizeof *keys, &job->rank, 1);
        memcpy(s->out + at, keys + job->rank, width);
    }
}

/* Keeps the window sorted. Each step moves only the keys between the one that leaves and the one
 * that comes. */
static void by_sliding(const void *context, const window_strip *s) {
    const ranking *job = context;
    tft_dtype dtype = job->walk->staged;
    int64_t width = dtype_width(dtype), step = job->walk->step_bytes, count = job->count;
    int64_t *keys = (int64_t *)s->scratch, bytes = (int64_t)s->bytes;
    const char *row = s->sources[0];
    for (int64_t start = 0; start < min64(step, bytes); start += width) {
        for (int64_t t = 0; t < count; t++) keys[t] = key_of(row + start + t * step, dtype);
        keys_sort(keys, count, sizeof *keys, 1);
        for (int64_t at = start;; at += step) {
            memcpy(s->out + at, keys + job->rank, (size_t)width);
            if (at + step >= bytes) break;
            int64_t leaving = key_of(row + at, dtype), gap = 0;
            int64_t coming = key_of(row + at + count * step, dtype), place = 0;
            for (int64_t left = count; left > 1; left -= left / 2) {
                gap += keys[gap + left / 2 - 1] < leaving ? left / 2 : 0;
                place += keys[place + left / 2 - 1] < coming ? left / 2 : 0;
            }
            place += keys[place] < coming;
            place -= place > gap;
            memmove(keys + min64(gap, place + 1), keys + min64(gap + 1, place),
                    (size_t)abs64(place - gap) * sizeof *keys);
            keys[place] = coming;
        }
    }
}

static tft_status rank_windows(ranking *job) {
    window_walk *w = job->walk;
    int64_t count = job->count, list_bytes = count * (int64_t)sizeof(int64_t);
    bool is_whole = count == w->window_rows * w->size;
    if (job->rank == 0 || job->rank == count - 1) {
        fold_kernel fold = job->rank ? job->kernels->greatest : job->kernels->least;
        return is_whole ? fold_windows(w, fold, NULL)
                        : run_walk(w, by_folding, job, list_bytes, (double)count);
    }
    bool is_square = is_whole && w->window_rows == w->size && slides(w);
    if (is_square && (w->size == 3 || w->size == 5) && job->rank == count / 2) {
        w->height = MEDIAN_HEIGHT;
        return run_walk(w, of_small_square, job, 0, (double)count);
    }
    if (is_whole && w->window_rows == 1 && count * dtype_width(w->staged) >= LONG_LINE)
        return run_walk(w, by_sliding, job, list_bytes, 1000);
    if (max64(count, w->window_rows) > LARGEST_NETWORK || w->size * w->step_bytes > WIDEST_NETWORK)
        return run_walk(w, by_selecting, job, 2 * list_bytes, 30 * (double)count);
    rank_network *n = &job->network;
    TRY(build_rank_network(n, w, is_whole ? NULL : job->taps, count, job->rank));
    tft_status status =
        run_walk(w, by_network, job, (n->slots + 1) * n->pitch, 2 * (double)n->count);
    buffer_free(n->comparators);
    return status;
}

/* Narrow integers stay narrow, since more of them fit a vector. */
static window_walk plan_ranking(const view *out, const view *in, const filter_window *window) {
    tft_dtype dtype = in->dtype, staged = dtype_width(dtype) == 8 ? TFT_I64 : TFT_I32;
    if (dtype_width(dtype) > 2) return plan_walk(out, in, window, staged, dtype != staged);
    staged = dtype == TFT_BOOL ? TFT_U8 : dtype == TFT_I8 ? TFT_I16 : dtype;
    return plan_walk(out, in, window, staged, false);
}

tft_status cpu_rank_filter(const view *out, const view *in, const view *footprint,
                           const ranking_parameters *p) {
    window_walk w = plan_ranking(out, in, &p->window);
    int64_t size = w.window_rows * w.size, count = 0;
    window_tap *taps;
    TRY(buffer_allocate((void **)&taps, (size_t)size * sizeof *taps, NULL));
    for (int64_t i = 0; i < size; i++)
        if (!footprint || view_data(footprint)[i]) taps[count++] = tap_at(&w, i);
    int64_t rank = p->is_median ? count / 2 : p->rank < 0 ? p->rank + count : p->rank;
    tft_status status =
        count == 0 ? FAIL(TFT_ERR_ARGUMENT, "the footprint has no true element")
        : rank < 0 || rank >= count
            ? FAIL(TFT_ERR_ARGUMENT, "a window of %" PRId64 " elements has no rank %" PRId64, count,
                   p->rank)
            : rank_windows(&(ranking){&w, &filter_kernels.rank[w.staged], taps, count, rank});
    buffer_free(taps);
    return status;
}
