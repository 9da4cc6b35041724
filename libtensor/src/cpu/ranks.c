#include "cpu/ranks.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "cpu/sort.h"
#include "kernels/statistics.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

/* A quicksort that goes on only in the parts that hold a rank. */
static void select_within(key_range range, const char *keys, int width, const int64_t *ranks,
                          int64_t count) {
    const sort_kernels *sorter = width == 4 ? &kernels.sort32 : &kernels.sort64;
    while (count > 0 && range.count > 1) {
        key_range upper = sorter->split(&range);
        int64_t cut = ((const char *)upper.keys - keys) / width, lower = count;
        while (lower > 0 && ranks[lower - 1] >= cut) lower--;
        select_within(upper, keys, width, ranks + lower, count - lower);
        count = lower;
    }
}

void keys_select(void *keys, int64_t count, int width, const int64_t *ranks, int64_t rank_count) {
    int64_t high = width == 4 ? INT32_MAX : INT64_MAX;
    key_range all = {keys, (size_t)count, -high - 1, high, 2 * bit_length((uint64_t)count)};
    select_within(all, keys, width, ranks, rank_count);
}

/* ---- Rows of keys ---- */

typedef struct {
    const view *out, *in;
    key_code code;
    int key_width, threads;
    int64_t rows, length;
    char *scratch;
    int64_t room; /* of that for each thread */
} row_job;

static row_job plan_rows(const view *out, const view *in) {
    int64_t length = in->shape.dims[in->shape.ndims - 1], rows = view_size(in) / length;
    double nanoseconds = (double)view_size(in) + 20 * (double)rows;
    return (row_job){out,
                     in,
                     key_code_of(in->dtype, false),
                     dtype_width(in->dtype) == 8 ? 8 : 4,
                     (int)min64(rows, pool_threads_for(nanoseconds)),
                     rows,
                     length};
}

/* Returns whether decoding would change any bits. */
static bool encode_row(void *keys, const row_job *job, int64_t row) {
    const char *elements = view_data(job->in) + row * job->length * job->code.width;
    return keyer(&job->code)->encode(keys, elements, (size_t)job->length, &job->code);
}

static inline int64_t narrow_key(const void *keys, int64_t index, int width) {
    return width == 4 ? ((const int32_t *)keys)[index] : ((const int64_t *)keys)[index];
}

/* ---- Partitions ---- */

typedef struct {
    row_job rows;
    int64_t *ranks, rank_count;
    atomic_bool lossy; /* relaxed: the end of pool_run() orders it */
} partition_job;

static void partition_values(void *context, int thread, int64_t first, int64_t last) {
    partition_job *job = context;
    const row_job *r = &job->rows;
    for (int64_t row = first; row < last; row++) {
        char *out = view_data(r->out) + row * r->length * r->code.width;
        char *keys = r->room ? r->scratch + thread * r->room : out;
        if (encode_row(keys, r, row))
            atomic_store_explicit(&job->lossy, true, memory_order_relaxed);
        keys_select(keys, r->length, r->key_width, job->ranks, job->rank_count);
        keyer(&r->code)->decode(out, keys, (size_t)r->length, &r->code);
    }
}

/* For one rank. Lesser keys fill the row from its start and greater ones from its end, and their
 * equals go between. */
static void partition_positions(void *context, int thread, int64_t first, int64_t last) {
    const partition_job *job = context;
    const row_job *r = &job->rows;
    int width = r->key_width;
    char *keys = r->scratch + thread * r->room, *selected = keys + r->length * width;
    for (int64_t row = first; row < last; row++) {
        int64_t *out = (int64_t *)view_data(r->out) + row * r->length;
        encode_row(keys, r, row);
        memcpy(selected, keys, (size_t)(r->length * width));
        keys_select(selected, r->length, width, job->ranks, 1);
        int64_t pivot = narrow_key(selected, job->ranks[0], width), low = 0, high = r->length - 1;
        for (int64_t i = 0; i < r->length; i++) {
            int64_t key = narrow_key(keys, i, width);
            out[low] = out[high] = i;
            low += key < pivot;
            high -= key > pivot;
        }
        for (int64_t i = 0; low <= high; i++) {
            out[low] = i;
            low += narrow_key(keys, i, width) == pivot;
        }
    }
}

static tft_status partition_rows(partition_job *job, const int64_t *ranks, bool gives_positions) {
    row_job *r = &job->rows;
    for (int64_t i = 0; i < job->rank_count; i++) {
        int64_t rank = read_once(ranks + i);
        if (rank < -r->length || rank >= r->length)
            return FAIL(TFT_ERR_INDEX, "kth is %" PRId64 ", but the axis has size %" PRId64, rank,
                        r->length);
        job->ranks[i] = rank < 0 ? rank + r->length : rank;
    }
    keys_sort(job->ranks, job->rank_count, sizeof *ranks, 1);
    void *out = view_data(r->out), *in = view_data(r->in);
    if (gives_positions && job->rank_count != 1)
        return cpu_argsort(out, in, r->rows, r->length, &r->code);
    pool_run(r->threads, r->rows, gives_positions ? partition_positions : partition_values, job);
    /* A sort is a partition too, and keeps the signs of zeros and the bits of NaNs. */
    return job->lossy ? cpu_sort(out, in, r->rows, r->length, &r->code) : TFT_OK;
}

tft_status cpu_partition(const view *out, const view *in, const view *ranks, bool gives_positions) {
    partition_job job = {plan_rows(out, in), .rank_count = view_size(ranks)};
    row_job *r = &job.rows;
    int copies = gives_positions ? 2 : r->key_width > r->code.width;
    r->room = round_up(copies * r->length * r->key_width, CACHE_LINE);
    TRY(buffer_allocate((void **)&r->scratch, (size_t)(r->threads * r->room) + view_bytes(ranks),
                        NULL));
    job.ranks = (int64_t *)(r->scratch + r->threads * r->room);
    tft_status status = partition_rows(&job, (const int64_t *)view_data(ranks), gives_positions);
    buffer_free(r->scratch);
    return status;
}

/* ---- Quantiles ---- */

/* Where a quantile lies among `count` sorted elements. The methods from TFT_INVERTED_CDF on are the
 * first six, the eighth and the ninth of Hyndman and Fan (1996). */
static double place_of(double share, int64_t count, tft_quantile_method method) {
    double last = (double)(count - 1), plain = last * share, edge = (double)count * share;
    switch (method) {
    case TFT_QUANTILE_LOWER: return floor(plain);
    case TFT_QUANTILE_HIGHER: return ceil(plain);
    case TFT_QUANTILE_NEAREST: return nearbyint(plain);
    case TFT_QUANTILE_MIDPOINT: return (floor(plain) + ceil(plain)) / 2;
    case TFT_QUANTILE_INVERTED_CDF: return ceil(edge) - 1;
    case TFT_QUANTILE_AVERAGED_INVERTED_CDF: return (floor(edge) + ceil(edge) - 1) / 2;
    case TFT_QUANTILE_CLOSEST_OBSERVATION: return nearbyint(edge) - 1;
    case TFT_QUANTILE_INTERPOLATED_INVERTED_CDF: return edge - 1;
    case TFT_QUANTILE_HAZEN: return edge - 0.5;
    case TFT_QUANTILE_WEIBULL: return edge + share - 1;
    case TFT_QUANTILE_MEDIAN_UNBIASED: return edge + (share + 1) / 3 - 1;
    case TFT_QUANTILE_NORMAL_UNBIASED: return edge + share / 4 - 0.625;
    default: return plain;
    }
}

/* It is exact at both ends and between equals, infinite ones too. */
static double between(double low, double high, double fraction) {
    double gap = high - low;
    if (low == high) return low;
    if (fraction == 0.5 || !isfinite(gap)) return low * (1 - fraction) + high * fraction;
    return fraction < 0.5 ? low + gap * fraction : high - gap * (1 - fraction);
}

typedef struct {
    row_job rows;
    const quantile_parameters *given;
    double *shares;
    int64_t count; /* of those */
} quantile_job;

/* What a row with so many numbers needs. It is kept for the next row. */
typedef struct {
    int64_t numbers, rank_count;
    double *places;
    int64_t *ranks;
} wanted_ranks;

static void find_ranks(wanted_ranks *w, const quantile_job *job, int64_t numbers) {
    if (w->numbers == numbers) return;
    w->numbers = numbers;
    w->rank_count = 0;
    for (int64_t i = 0; i < job->count; i++) {
        double place = place_of(job->shares[i], numbers, job->given->method);
        place = w->places[i] = fmin(fmax(place, 0), (double)(numbers - 1));
        w->ranks[w->rank_count++] = (int64_t)place;
        if (place > floor(place)) w->ranks[w->rank_count++] = (int64_t)place + 1;
    }
    keys_sort(w->ranks, w->rank_count, sizeof *w->ranks, 1);
}

static double value_at(const row_job *r, const char *keys, int64_t rank) {
    cell element;
    double value;
    tft_dtype dtype = r->in->dtype;
    keyer(&r->code)->decode(&element, keys + rank * r->key_width, 1, &r->code);
    if (kind_of(dtype) == KIND_FLOAT)
        return dtype == TFT_F32 ? (double)element.f32[0] : element.f64[0];
    kernels.of[dtype].cast_to[TFT_F64](&value, &element, &element, &element, 1);
    return value;
}

static void store_float(char *to, double value, tft_dtype dtype) {
    if (dtype == TFT_F32)
        *(float *)to = (float)value;
    else
        *(double *)to = value;
}

static int64_t count_numbers(const row_job *r, const char *keys) {
    if (!r->code.nan) return r->length;
    return r->length -
           statistics_kernels.count_equal[r->key_width == 8](keys, (size_t)r->length, r->code.nan);
}

static void quantiles_of_rows(void *context, int thread, int64_t first, int64_t last) {
    const quantile_job *job = context;
    const row_job *r = &job->rows;
    tft_dtype dtype = r->out->dtype;
    double *places = (double *)(r->scratch + thread * r->room);
    wanted_ranks wanted = {0, 0, places, (int64_t *)places + job->count};
    char *keys = (char *)places + round_up(3 * job->count * (int64_t)sizeof *places, CACHE_LINE);
    for (int64_t row = first; row < last; row++) {
        encode_row(keys, r, row);
        int64_t numbers = count_numbers(r, keys); /* they sort before the NaNs */
        bool is_nan = job->given->skips_nan ? numbers == 0 : numbers < r->length;
        if (!is_nan) {
            find_ranks(&wanted, job, numbers);
            keys_select(keys, r->length, r->key_width, wanted.ranks, wanted.rank_count);
        }
        for (int64_t i = 0; i < job->count; i++) {
            char *to = view_data(r->out) + (i * r->rows + row) * dtype_width(dtype);
            int64_t rank = is_nan ? 0 : (int64_t)places[i];
            if (is_nan)
                store_float(to, NAN, dtype);
            else if (places[i] > (double)rank)
                store_float(to,
                            between(value_at(r, keys, rank), value_at(r, keys, rank + 1),
                                    places[i] - (double)rank),
                            dtype);
            else if (dtype == r->in->dtype)
                keyer(&r->code)->decode(to, keys + rank * r->key_width, 1, &r->code);
            else
                store_float(to, value_at(r, keys, rank), dtype);
        }
    }
}

tft_status cpu_quantile(const view *out, const view *in, const view *shares,
                        const quantile_parameters *p) {
    quantile_job job = {plan_rows(out, in), p, NULL, shares ? view_size(shares) : 1};
    row_job *r = &job.rows;
    int64_t list_bytes = job.count * (int64_t)sizeof(double);
    r->room = round_up(3 * list_bytes, CACHE_LINE) + round_up(r->length * r->key_width, CACHE_LINE);
    TRY(buffer_allocate((void **)&r->scratch, (size_t)(r->threads * r->room + list_bytes), NULL));
    job.shares = (double *)(r->scratch + r->threads * r->room);
    memcpy(job.shares, shares ? (void *)view_data(shares) : &(double){0.5}, (size_t)list_bytes);
    tft_status status = TFT_OK;
    for (int64_t i = 0; i < job.count && status == TFT_OK; i++)
        if (!(job.shares[i] >= 0 && job.shares[i] <= 1))
            status = FAIL(TFT_ERR_ARGUMENT, "q must be from 0 to 1, not %g", job.shares[i]);
    if (status == TFT_OK) pool_run(r->threads, r->rows, quantiles_of_rows, &job);
    buffer_free(r->scratch);
    return status;
}
