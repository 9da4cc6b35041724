/* Orders positions by sorting integers that hold a key above a position, which makes the order
 * stable. Where both do not fit, keys lose their lowest bits, and ties are settled afterwards. */
#include "cpu/sort.h"
#include "cpu/tally.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { PACKED_BITS = 63, PIECES = 64 };

typedef struct {
    int64_t *out;
    const int64_t *keys;
    key_packing packing;
    int64_t *cuts; /* where pieces of the row start; no tie crosses one */
} row_order;

static void count_up_part(void *out, int thread, int64_t first, int64_t last) {
    (void)thread;
    kernels.wide_keys.count_up(out, (size_t)first, (size_t)last);
}

static void pack_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const row_order *row = context;
    kernels.wide_keys.pack(row->out, row->keys, (size_t)first, (size_t)last, &row->packing);
}

static int64_t end_of_tie(const int64_t *packed, int64_t at, int64_t count, int position_bits) {
    int64_t end = at + 1;
    while (end < count && (packed[end] ^ packed[at]) >> position_bits == 0) end++;
    return end;
}

/* Sorts each run of equal keys again, by the next of the bits that were dropped. */
static void settle_ties(int64_t *packed, int64_t count, const int64_t *keys, key_packing p) {
    int64_t positions = ((int64_t)1 << p.position_bits) - 1;
    uint64_t unsorted_bits = ((uint64_t)1 << p.dropped_bits) - 1;
    p.dropped_bits = (int)max64(p.dropped_bits + p.position_bits - PACKED_BITS, 0);
    for (int64_t at = 0, end; at < count; at = end) {
        end = end_of_tie(packed, at, count, p.position_bits);
        if (end == at + 1) continue;
        for (int64_t i = at; i < end; i++) {
            int64_t position = packed[i] & positions;
            uint64_t rest = ((uint64_t)keys[position] - (uint64_t)p.low) & unsorted_bits;
            packed[i] = (int64_t)(rest >> p.dropped_bits << p.position_bits) | position;
        }
        keys_sort(packed + at, end - at, sizeof *packed, 1);
        if (p.dropped_bits > 0) settle_ties(packed + at, end - at, keys, p);
    }
}

static void finish(const row_order *row, int64_t first, int64_t last) {
    int bits = row->packing.position_bits;
    size_t count = (size_t)(last - first);
    if (row->packing.dropped_bits > 0 && kernels.wide_keys.has_ties(row->out + first, count, bits))
        settle_ties(row->out + first, last - first, row->keys, row->packing);
    kernels.wide_keys.unpack(row->out + first, count, bits);
}

static void finish_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const row_order *row = context;
    for (int64_t i = first; i < last; i++) finish(row, row->cuts[i], row->cuts[i + 1]);
}

static void order_together(row_order row, int64_t length, int threads) {
    int64_t cuts[PIECES + 1] = {0};
    row.cuts = cuts;
    pool_run(threads, length, pack_part, &row);
    keys_sort(row.out, length, sizeof *row.out, threads);
    for (int i = 1; i <= PIECES; i++) {
        cuts[i] = max64(length * i / PIECES, cuts[i - 1]);
        if (row.packing.dropped_bits > 0 && cuts[i] > cuts[i - 1])
            cuts[i] = end_of_tie(row.out, cuts[i] - 1, length, row.packing.position_bits);
    }
    pool_run(threads, PIECES, finish_pieces, &row);
}

typedef struct {
    sort_plan plan;
    const key_code *code;
    int64_t *out;
    const char *in;
    int64_t *buffers, room; /* for each thread: a batch's keys, and then a tally's space */
} argsort_job;

static void order_batches(void *context, int thread, int64_t first, int64_t last) {
    const argsort_job *job = context;
    sort_plan p = job->plan;
    int64_t *keys = job->buffers + thread * job->room, *scratch = keys + p.batch_rows * p.length;
    int position_bits = bit_length((uint64_t)p.length - 1);
    for (; first < last; first++) {
        int64_t start = first * p.batch_rows * p.length;
        int64_t count = min64(p.batch_rows * p.length, p.rows * p.length - start);
        key_survey survey =
            keys_encode(keys, job->in + start * job->code->width, count, job->code, p.within);
        int key_bits = bit_length((uint64_t)survey.high - (uint64_t)survey.low);
        key_packing packing = {survey.low, (int)max64(key_bits + position_bits - PACKED_BITS, 0),
                               position_bits};
        for (int64_t at = 0; at < count; at += p.length) {
            row_order row = {job->out + start + at, keys + at, packing, NULL};
            if (!survey.falls) {
                pool_run(p.within, p.length, count_up_part, row.out);
            } else if (tally_order(row.out, row.keys, p.length, survey, scratch)) {
                continue;
            } else if (p.within > 1) {
                order_together(row, p.length, p.within);
            } else {
                pack_part(&row, thread, 0, p.length);
                keys_sort(row.out, p.length, sizeof *row.out, 1);
                finish(&row, 0, p.length);
            }
        }
    }
}

tft_status cpu_argsort(int64_t *out, const void *in, int64_t rows, int64_t length,
                       const key_code *code) {
    sort_plan plan = plan_sort(rows, length);
    int64_t room = round_up(plan.batch_rows * length + tally_room(length), CACHE_LINE);
    argsort_job job = {plan, code, out, in, NULL, room};
    TRY(buffer_allocate((void **)&job.buffers, (size_t)(plan.across * room) * sizeof *out, NULL));
    pool_run(plan.across, plan.batches, order_batches, &job);
    buffer_free(job.buffers);
    return TFT_OK;
}
