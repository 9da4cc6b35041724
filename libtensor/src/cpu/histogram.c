/* The values are cut into pieces, whose tables are added up in order. The pieces depend on the
 * sizes alone, so sums of weights are the same with any number of threads. */
#include <math.h>
#include <string.h>

#include "cpu/keys.h"
#include "cpu/statistics.h"
#include "kernels/statistics.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    BLOCK = 512,
    MOST_PIECES = 64,
    LEAST_PIECE = 16384,
    WAYS = 4, /* tables that take turns, so that equal neighbours do not wait for each other */
    FEW_BINS = 1024, /* up to here there is room for those in the cache */
    BYTE_VALUES = 256,
};

typedef union {
    int64_t count;
    double sum;
} tally;

typedef struct {
    const view *values, *weights;
    int64_t bins, pieces, ways;
    int64_t pitch; /* of a table, whose last entry takes the values without a bin */
    tally *tables;
    double *edges; /* NULL if the values are the numbers of their bins */
    int64_t *edge_keys;
    even_bins even;    /* it has no bins unless the edges are nearly evenly spaced */
    bool counts_bytes; /* the tables are by bit pattern, and each pattern is binned once */
} histogram_job;

static const void *block_as(void *room, tft_dtype wanted, const char *data, tft_dtype dtype,
                            int count) {
    if (dtype == wanted) return data;
    kernels.of[dtype].cast_to[wanted](room, data, data, data, (size_t)count);
    return room;
}

/* The last bin includes its upper edge. */
static inline int32_t bin_after(const histogram_job *job, int64_t edge, double value) {
    edge -= edge == job->bins && value == job->edges[edge];
    return (int32_t)(edge < 0 ? job->bins : edge);
}

static void place(int32_t *places, const histogram_job *job, const char *data, int count) {
    int64_t room[BLOCK], keys[BLOCK];
    if (!job->edges) {
        const int64_t *numbers = block_as(room, TFT_I64, data, job->values->dtype, count);
        for (int i = 0; i < count; i++) {
            uint64_t number = (uint64_t)read_once(numbers + i);
            places[i] = (int32_t)(number < (uint64_t)job->bins ? (int64_t)number : job->bins);
        }
        return;
    }
    const double *values = block_as(room, TFT_F64, data, job->values->dtype, count);
    if (job->even.count) {
        if (!statistics_kernels.place_evenly(places, values, (size_t)count, job->even)) return;
        for (int i = 0; i < count; i++) {
            int64_t edge = ~places[i];
            if (edge < 0 || edge > job->bins) continue;
            places[i] = bin_after(job, edge - (values[i] < job->edges[edge]), values[i]);
        }
        return;
    }
    int64_t passed[BLOCK];
    key_code code = key_code_of(TFT_F64, false);
    keyer(&code)->encode_wide(keys, values, (size_t)count, &code);
    kernels.wide_keys.search(passed, keys, (size_t)count, job->edge_keys, (size_t)job->bins + 1,
                             true);
    for (int i = 0; i < count; i++) places[i] = bin_after(job, passed[i] - 1, values[i]);
}

#define COUNT_INTO(tables, turn, places, count)                                                    \
    do {                                                                                           \
        int i = 0;                                                                                 \
        for (; i + WAYS <= (count); i += WAYS) {                                                   \
            (tables)[(places)[i]].count++;                                                         \
            ((tables) + (turn))[(places)[i + 1]].count++;                                          \
            ((tables) + 2 * (turn))[(places)[i + 2]].count++;                                      \
            ((tables) + 3 * (turn))[(places)[i + 3]].count++;                                      \
        }                                                                                          \
        for (; i < (count); i++) (tables)[(places)[i]].count++;                                    \
    } while (0)

static void tally_block(tally *tables, const histogram_job *job, int64_t at, int count) {
    const char *data = view_data(job->values) + at * dtype_width(job->values->dtype);
    int64_t turn = job->ways > 1 ? job->pitch : 0;
    int32_t places[BLOCK];
    if (job->counts_bytes) {
        COUNT_INTO(tables, turn, (const uint8_t *)data, count);
        return;
    }
    place(places, job, data, count);
    if (!job->weights) {
        COUNT_INTO(tables, turn, places, count);
        return;
    }
    double room[BLOCK];
    tft_dtype dtype = job->weights->dtype;
    const double *weights =
        block_as(room, TFT_F64, view_data(job->weights) + at * dtype_width(dtype), dtype, count);
    for (int i = 0; i < count; i++) tables[places[i]].sum += weights[i];
}

static void tally_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const histogram_job *job = context;
    int64_t size = view_size(job->values), each = round_up(ceil_div(size, job->pieces), BLOCK);
    for (int64_t piece = first; piece < last; piece++) {
        tally *tables = job->tables + piece * job->ways * job->pitch;
        memset(tables, 0, (size_t)(job->ways * job->pitch) * sizeof *tables);
        for (int64_t at = piece * each; at < min64((piece + 1) * each, size); at += BLOCK)
            tally_block(tables, job, at, (int)min64(BLOCK, size - at));
    }
}

/* Rounding keeps the order of the values, so one whose place is further from a whole number than
 * any edge's is on the same side of that edge as it seems. */
static tft_status read_edges(histogram_job *job, const view *given) {
    double *edges = memcpy(job->edges, view_data(given), view_bytes(given));
    even_bins even = {edges[0], (double)job->bins / (edges[job->bins] - edges[0]), 0,
                      (int32_t)job->bins};
    bool is_even = isfinite(even.scale) && even.scale > 0;
    for (int64_t i = 1; i <= job->bins; i++) {
        if (!(edges[i - 1] <= edges[i]))
            return FAIL(TFT_ERR_ARGUMENT, "%s",
                        isnan(edges[i - 1]) || isnan(edges[i])
                            ? "the bins have no finite range, or an edge is NaN"
                            : "the edges of the bins must ascend");
        double error = fabs((edges[i] - even.low) * even.scale - (double)i);
        even.margin = error > even.margin ? error : even.margin;
    }
    even.margin += 0x1p-40;
    if (is_even && even.margin < 0.25) job->even = even;
    key_code code = key_code_of(TFT_F64, false);
    keyer(&code)->encode_wide(job->edge_keys, edges, (size_t)job->bins + 1, &code);
    return TFT_OK;
}

static void add_up(tally *out, const histogram_job *job) {
    int32_t places[BYTE_VALUES];
    uint8_t patterns[BYTE_VALUES];
    memset(out, 0, (size_t)job->bins * sizeof *out);
    if (job->counts_bytes) {
        for (int i = 0; i < BYTE_VALUES; i++) patterns[i] = (uint8_t)i;
        place(places, job, (const char *)patterns, BYTE_VALUES);
    }
    for (int64_t table = 0; table < job->pieces * job->ways; table++) {
        const tally *part = job->tables + table * job->pitch;
        if (job->counts_bytes) {
            for (int i = 0; i < BYTE_VALUES; i++)
                if (places[i] < job->bins) out[places[i]].count += part[i].count;
        } else if (job->weights) {
            for (int64_t i = 0; i < job->bins; i++) out[i].sum += part[i].sum;
        } else {
            for (int64_t i = 0; i < job->bins; i++) out[i].count += part[i].count;
        }
    }
}

tft_status cpu_histogram(const view *out, const view *values, const view *edges,
                         const view *weights) {
    histogram_job job = {values, weights, view_size(out)};
    int64_t size = view_size(values);
    job.counts_bytes = dtype_width(values->dtype) == 1 && !weights;
    job.pitch = round_up(job.counts_bytes ? BYTE_VALUES : job.bins + 1, 16) + 8;
    job.ways = !weights && job.pitch < FEW_BINS && size > LEAST_PIECE ? WAYS : 1;
    int64_t worth = size / max64(LEAST_PIECE, (job.ways > 1 ? 32 : 4) * job.pitch);
    job.pieces = min64(max64(worth, 1), job.pitch > LEAST_PIECE ? MOST_PIECES / 8 : MOST_PIECES);
    int64_t entries = job.pieces * job.ways * job.pitch, edge_count = edges ? job.bins + 1 : 0;
    TRY(buffer_allocate((void **)&job.tables, (size_t)(entries + 2 * edge_count) * sizeof(tally),
                        NULL));
    job.edges = edges ? &job.tables[entries].sum : NULL;
    job.edge_keys = (int64_t *)job.tables + entries + edge_count;
    tft_status status = edges ? read_edges(&job, edges) : TFT_OK;
    if (status == TFT_OK) {
        pool_run(pool_threads_for((double)size), job.pieces, tally_pieces, &job);
        add_up((tally *)view_data(out), &job);
    }
    buffer_free(job.tables);
    return status;
}
