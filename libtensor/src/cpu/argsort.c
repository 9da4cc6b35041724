/* Orders positions by sorting integers that hold a key above a position, which makes the order
 * stable. Where both do not fit, keys lose their lowest bits, and ties are settled afterwards. */
#include "cpu/partition.h"
#include "cpu/sort.h"
#include "cpu/tally.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { PACKED_BITS = 63, PIECES = 64 };

typedef struct {
    int64_t *out;
    const char *elements;
    int64_t length;
    const key_code *code;
    key_packing packing;
    const int64_t *cuts; /* where pieces of the row start; no tie crosses one */
} row_order;

static key_packing packing_for(key_survey survey, int64_t length) {
    int key_bits = bit_length((uint64_t)survey.high - (uint64_t)survey.low);
    int position_bits = bit_length((uint64_t)length - 1);
    return (key_packing){survey.low, (int)max64(key_bits + position_bits - PACKED_BITS, 0),
                         position_bits};
}

static void encode(int64_t *keys, const row_order *row, int64_t first, int64_t count) {
    const key_code *code = row->code;
    keyer(code)->encode_wide(keys, row->elements + first * code->width, (size_t)count, code);
}

/* ---- Rows that are already in order ---- */

static void count_up_part(void *out, int thread, int64_t first, int64_t last) {
    (void)thread;
    kernels.positions.integer_range((uint64_t *)out + first, (size_t)(last - first),
                                    (uint64_t)first, 1);
}

static void count_down_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const row_order *row = context;
    kernels.positions.integer_range((uint64_t *)row->out + first, (size_t)(last - first),
                                    (uint64_t)(row->length - 1 - first), UINT64_MAX);
}

/* In a row that never rises, the first place from `at` on whose key is below the one before it. */
static int64_t end_of_run(const row_order *row, int64_t at) {
    int64_t key = key_at(row->elements, at - 1, row->code);
    for (int64_t end = row->length; at < end;) {
        int64_t middle = at + (end - at) / 2;
        if (key_at(row->elements, middle, row->code) == key)
            at = middle + 1;
        else
            end = middle;
    }
    return at;
}

static void mirror_run(const row_order *row, int64_t start, int64_t end) {
    int64_t *out = row->out + row->length - end;
    for (int64_t i = 0; i < end - start; i++) out[i] = start + i;
}

static void mirror_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const row_order *row = context;
    int64_t keys[1 + KEY_BLOCK], start = row->cuts[first], end = row->cuts[last];
    for (int64_t at = start; at + 1 < end; at += KEY_BLOCK) {
        int64_t more = min64(KEY_BLOCK, end - 1 - at);
        encode(keys, row, at, more + 1);
        for (int64_t i = 1; i <= more; i++) {
            if (keys[i] == keys[i - 1]) continue;
            mirror_run(row, start, at + i);
            start = at + i;
        }
    }
    mirror_run(row, start, end);
}

/* The row never rises. Each run of equal keys goes to the mirror image of its place, in its own
 * order. The cuts are fixed first, so every place is written even if the row changes meanwhile. */
static void mirror(row_order row, int threads) {
    int64_t cuts[PIECES + 1], pieces = threads > 1 ? PIECES : 1;
    cuts[0] = 0;
    for (int i = 0; i < pieces; i++)
        cuts[i + 1] = end_of_run(&row, min64(cuts[i] + ceil_div(row.length, pieces), row.length));
    row.cuts = cuts;
    pool_run(threads, pieces, mirror_pieces, &row);
}

/* ---- Packed keys ---- */

static void pack_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const row_order *row = context;
    for (; first < last; first += KEY_BLOCK) {
        size_t count = (size_t)min64(KEY_BLOCK, last - first);
        int64_t *out = row->out + first;
        const int64_t *keys = wide_keys_of(out, row->elements, first, count, row->code);
        kernels.wide_keys.pack(out, keys, count, (size_t)first, &row->packing);
    }
}

static int64_t end_of_tie(const int64_t *packed, int64_t at, int64_t count, int position_bits) {
    int64_t end = at + 1;
    while (end < count && (packed[end] ^ packed[at]) >> position_bits == 0) end++;
    return end;
}

/* Sorts each run of equal keys again, by the next of the bits that were dropped. */
static void settle_ties(int64_t *packed, int64_t count, const row_order *row, key_packing p) {
    int64_t positions = ((int64_t)1 << p.position_bits) - 1;
    uint64_t unsorted_bits = ((uint64_t)1 << p.dropped_bits) - 1;
    p.dropped_bits = (int)max64(p.dropped_bits + p.position_bits - PACKED_BITS, 0);
    for (int64_t at = 0, end; at < count; at = end) {
        end = end_of_tie(packed, at, count, p.position_bits);
        if (end == at + 1) continue;
        for (int64_t keys[KEY_BLOCK], first = at; first < end; first += KEY_BLOCK) {
            int64_t *block = packed + first, items[KEY_BLOCK];
            size_t size = (size_t)min64(KEY_BLOCK, end - first);
            for (size_t i = 0; i < size; i++) block[i] &= positions;
            keyer(row->code)->gather(items, row->elements, block, size);
            keyer(row->code)->encode_wide(keys, items, size, row->code);
            for (size_t i = 0; i < size; i++) {
                uint64_t rest = ((uint64_t)keys[i] - (uint64_t)p.low) & unsorted_bits;
                block[i] |= (int64_t)(rest >> p.dropped_bits << p.position_bits);
            }
        }
        keys_sort(packed + at, end - at, sizeof *packed, 1);
        if (p.dropped_bits > 0) settle_ties(packed + at, end - at, row, p);
    }
}

/* Where a stretch of about that length ends, so that it cuts no tie. */
static int64_t end_of_stretch(const row_order *row, int64_t first, int64_t length, int64_t last) {
    int64_t end = min64(first + length, last);
    if (row->packing.dropped_bits == 0 || end == last) return end;
    return end_of_tie(row->out, end - 1, last, row->packing.position_bits);
}

static void finish(const row_order *row, int64_t first, int64_t last) {
    int bits = row->packing.position_bits;
    for (int64_t end; first < last; first = end) {
        end = end_of_stretch(row, first, KEY_BLOCK, last);
        size_t count = (size_t)(end - first);
        if (row->packing.dropped_bits && kernels.wide_keys.has_ties(row->out + first, count, bits))
            settle_ties(row->out + first, end - first, row, row->packing);
        kernels.wide_keys.unpack(row->out + first, count, bits);
    }
}

static void finish_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const row_order *row = context;
    finish(row, row->cuts[first], row->cuts[last]);
}

/* ---- Rows ---- */

/* Where key and position fit 32 bits together, twice as many are sorted at a time. */
static void sort_packed(const row_order *row, key_survey survey, int32_t *scratch, int threads) {
    int bits =
        bit_length((uint64_t)survey.high - (uint64_t)survey.low) + row->packing.position_bits;
    size_t length = (size_t)row->length;
    if (bits >= 32 || length * sizeof *scratch > (size_t)tally_room(row->length, 1)) {
        keys_sort(row->out, row->length, sizeof *row->out, threads);
        return;
    }
    kernels.of[TFT_I64].cast_to[TFT_I32](scratch, row->out, row->out, row->out, length);
    keys_sort(scratch, row->length, sizeof *scratch, threads);
    kernels.of[TFT_I32].cast_to[TFT_I64](row->out, scratch, scratch, scratch, length);
}

static void order_long_row(row_order row, void *scratch, int threads) {
    key_survey survey = keys_survey(row.elements, row.length, row.code, threads);
    if (!survey.falls) {
        pool_run(threads, row.length, count_up_part, row.out);
    } else if (!survey.rises && survey.repeats) {
        mirror(row, threads);
    } else if (!survey.rises) {
        pool_run(threads, row.length, count_down_part, &row);
    } else if (!partition_order(row.out, row.elements, row.length, row.code, survey, scratch,
                                threads) &&
               !tally_order(row.out, row.elements, row.length, row.code, survey, scratch,
                            threads)) {
        int64_t cuts[PIECES + 1], pieces = threads > 1 ? PIECES : 1;
        row.packing = packing_for(survey, row.length);
        row.cuts = cuts;
        pool_run(threads, row.length, pack_part, &row);
        sort_packed(&row, survey, scratch, threads);
        cuts[0] = 0;
        for (int i = 0; i < pieces; i++)
            cuts[i + 1] = end_of_stretch(&row, cuts[i], ceil_div(row.length, pieces), row.length);
        pool_run(threads, pieces, finish_pieces, &row);
    }
}

static void order_short_rows(row_order row, int64_t rows) {
    int64_t *all = row.out;
    size_t length = (size_t)row.length, count = (size_t)rows * length;
    encode(all, &row, 0, (int64_t)count);
    row.packing = packing_for(kernels.wide_keys.survey(all, count), row.length);
    for (size_t at = 0; at < count; at += length)
        kernels.wide_keys.pack(all + at, all + at, length, 0, &row.packing);
    for (size_t at = 0; at < count; at += length) keys_sort(all + at, row.length, sizeof *all, 1);
    int bits = row.packing.position_bits;
    if (row.packing.dropped_bits && kernels.wide_keys.has_ties(all, count, bits))
        for (size_t at = 0; at < count; at += length, row.elements += length * row.code->width)
            settle_ties(all + at, row.length, &row, row.packing);
    kernels.wide_keys.unpack(all, count, bits);
}

typedef struct {
    sort_plan plan;
    row_order first_row;
    char *scratch;
    int64_t room; /* the bytes of that for each thread */
} argsort_job;

static void order_batches(void *context, int thread, int64_t first, int64_t last) {
    const argsort_job *job = context;
    sort_plan p = job->plan;
    for (int64_t number = first * p.batch_rows; first < last; first++, number += p.batch_rows) {
        row_order row = job->first_row;
        row.out += number * p.length;
        row.elements += number * p.length * row.code->width;
        if (p.length >= LONG_ROW)
            order_long_row(row, job->scratch + thread * job->room, p.within);
        else
            order_short_rows(row, min64(p.batch_rows, p.rows - number));
    }
}

tft_status cpu_argsort(int64_t *out, const void *in, int64_t rows, int64_t length,
                       const key_code *code) {
    sort_plan plan = plan_sort(rows, length);
    argsort_job job = {plan, {out, in, length, code}, NULL, tally_room(length, plan.within)};
    if (length >= LONG_ROW)
        TRY(buffer_allocate((void **)&job.scratch, (size_t)(plan.across * job.room), NULL));
    pool_run(plan.across, plan.batches, order_batches, &job);
    buffer_free(job.scratch);
    return TFT_OK;
}
