#include "cpu/search.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    ENTRIES_PER_SEARCH = 64, /* that can be encoded in the time of a search that encodes its own */
    FLAGS_PER_ELEMENT = 8,   /* what a table of flags may hold for each value and member */
};

typedef struct {
    void *out;
    const char *values;
    const key_code *code;
    const int64_t *table; /* ascending keys */
    int64_t length;
    bool right, invert;
    const uint8_t *flags; /* NULL, or one for each key from low to low + span, the last being 0 */
    uint64_t low, span;
} lookup;

static size_t encode_block(int64_t *keys, const lookup *job, int64_t first, int64_t last) {
    size_t count = (size_t)min64(KEY_BLOCK, last - first);
    keyer(job->code)->encode_wide(keys, job->values + first * job->code->width, count, job->code);
    return count;
}

static int threads_to_search(int64_t count, int64_t length) {
    return pool_threads_for((double)count * 0.5 * (1 + bit_length((uint64_t)length)));
}

/* ---- Places in a vector ---- */

/* Replaces up to KEY_BLOCK places in the vector's order with the keys that are there. */
static tft_status read_keys(int64_t *places, size_t count, const sorted_vector *v,
                            const key_code *code) {
    int64_t items[KEY_BLOCK], stride = v->stride;
    for (size_t i = 0; v->sorter && i < count; i++) {
        places[i] = read_once(v->sorter + places[i]);
        if (places[i] < 0 || places[i] >= v->length)
            return FAIL(TFT_ERR_INDEX, "the sorter holds %" PRId64 ", for a length of %" PRId64,
                        places[i], v->length);
    }
    for (size_t i = 0; stride != 1 && i < count; i++) places[i] *= stride;
    keyer(code)->gather(items, v->elements, places, count);
    keyer(code)->encode_wide(places, items, count, code);
    return TFT_OK;
}

/* For a few values, which must not cost a pass over the vector. Their searches go in step. */
static tft_status search_in_place(int64_t *out, const int64_t *keys, size_t count,
                                  const sorted_vector *v, const key_code *code, bool right) {
    memset(out, 0, count * sizeof *out);
    for (int64_t probes[KEY_BLOCK], answers = v->length + 1; answers > 1; answers -= answers / 2) {
        int64_t half = answers / 2;
        for (size_t i = 0; i < count; i++) probes[i] = out[i] + half - 1;
        TRY(read_keys(probes, count, v, code));
        kernels.wide_keys.advance(out, keys, probes, count, half, right);
    }
    return TFT_OK;
}

static tft_status encode_vector(int64_t *table, const sorted_vector *v, const key_code *code) {
    if (!v->sorter && v->stride == 1) {
        keyer(code)->encode_wide(table, v->elements, (size_t)v->length, code);
        return TFT_OK;
    }
    for (int64_t first = 0; first < v->length; first += KEY_BLOCK) {
        int64_t last = min64(first + KEY_BLOCK, v->length);
        kernels.positions.integer_range((uint64_t *)table + first, (size_t)(last - first),
                                        (uint64_t)first, 1);
        TRY(read_keys(table + first, (size_t)(last - first), v, code));
    }
    return TFT_OK;
}

/* Values that lie close together, as ordered ones do, search only the stretch between them. */
static void search_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const lookup *job = context;
    const wide_key_kernels *k = &kernels.wide_keys;
    for (int64_t keys[KEY_BLOCK], ends[2]; first < last; first += KEY_BLOCK) {
        size_t count = encode_block(keys, job, first, last);
        key_survey survey = k->survey(keys, count);
        k->search(ends, (int64_t[]){survey.low, survey.high}, 2, job->table, (size_t)job->length,
                  job->right);
        int64_t *out = (int64_t *)job->out + first, start = min64(ends[0], job->length - 1);
        k->search(out, keys, count, job->table + start, (size_t)max64(ends[1] - start, 1),
                  job->right);
        for (size_t i = 0; start > 0 && i < count; i++) out[i] += start;
    }
}

tft_status cpu_searchsorted(int64_t *out, const void *values, int64_t count, sorted_vector vector,
                            const key_code *code, bool right) {
    lookup job = {out, values, code, NULL, vector.length, right};
    if (vector.length == 0 || count < vector.length / ENTRIES_PER_SEARCH) {
        for (int64_t keys[KEY_BLOCK], first = 0; first < count; first += KEY_BLOCK)
            TRY(search_in_place(out + first, keys, encode_block(keys, &job, first, count), &vector,
                                code, right));
        return TFT_OK;
    }
    int64_t *table;
    TRY(buffer_allocate((void **)&table, (size_t)vector.length * sizeof *table, NULL));
    tft_status status = encode_vector(table, &vector, code);
    job.table = table;
    if (status == TFT_OK) pool_run(threads_to_search(count, job.length), count, search_part, &job);
    buffer_free(table);
    return status;
}

/* ---- Membership ---- */

static void isin_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const lookup job = *(const lookup *)context;
    for (int64_t keys[KEY_BLOCK], places[KEY_BLOCK]; first < last; first += KEY_BLOCK) {
        size_t count = encode_block(keys, &job, first, last);
        uint8_t *out = (uint8_t *)job.out + first;
        if (job.flags) {
            for (size_t i = 0; i < count; i++) {
                uint64_t offset = (uint64_t)keys[i] - job.low;
                out[i] = job.flags[offset < job.span ? offset : job.span];
            }
        } else {
            /* Leaving the last member out keeps every place within the table. */
            kernels.wide_keys.search(places, keys, count, job.table, (size_t)job.length - 1, false);
            for (size_t i = 0; i < count; i++) out[i] = job.table[places[i]] == keys[i];
        }
        for (size_t i = 0; job.invert && i < count; i++) out[i] ^= 1;
    }
}

static tft_status look_up_in_flags(lookup *job, int64_t count) {
    uint8_t *flags;
    TRY(buffer_allocate((void **)&flags, job->span + 1, NULL));
    memset(flags, 0, job->span + 1);
    for (int64_t i = 0; i < job->length; i++) flags[(uint64_t)job->table[i] - job->low] = 1;
    job->flags = flags;
    pool_run(pool_threads_for((double)count), count, isin_part, job);
    buffer_free(flags);
    return TFT_OK;
}

/* Returns how many are left. */
static int64_t sort_without_repeats(int64_t *keys, int64_t count) {
    int64_t kept = 1;
    keys_sort(keys, count, sizeof *keys, pool_threads_for((double)count * 5));
    for (int64_t i = 1; i < count; i++) {
        keys[kept] = keys[i];
        kept += keys[i] != keys[kept - 1];
    }
    return kept;
}

tft_status cpu_isin(uint8_t *out, const void *values, int64_t count, const void *set,
                    int64_t set_size, const key_code *code, int64_t least_key, bool invert) {
    int64_t *table, low = INT64_MAX, high = INT64_MIN, length = 0;
    TRY(buffer_allocate((void **)&table, (size_t)(set_size + 1) * sizeof *table, NULL));
    keyer(code)->encode_wide(table, set, (size_t)set_size, code);
    for (int64_t i = 0; i < set_size; i++) {
        if (table[i] < least_key || is_nan_key(table[i], code)) continue;
        low = min64(low, table[i]);
        high = max64(high, table[i]);
        table[length++] = table[i];
    }
    uint64_t reach = length > 0 ? (uint64_t)high - (uint64_t)low : 0;
    lookup job = {out,  values,        code,     table, length, .invert = invert,
                  NULL, (uint64_t)low, reach + 1};
    tft_status status = TFT_OK;
    if (reach / FLAGS_PER_ELEMENT <= (uint64_t)(count + length)) {
        status = look_up_in_flags(&job, count);
    } else {
        job.length = sort_without_repeats(table, length);
        pool_run(threads_to_search(count, job.length), count, isin_part, &job);
    }
    buffer_free(table);
    return status;
}
