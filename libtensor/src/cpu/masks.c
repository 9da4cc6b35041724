#include "cpu/masks.h"

#include <string.h>

#include "cpu/transfer.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { SHORTEST_CHUNK = 16384, WORD = 8, BLOCK = 1024 };

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* Bit 0 of each byte says whether that byte is other than zero. */
static inline uint64_t load_flags(const char *from, int64_t available) {
    const uint64_t low_bits = 0x7f * EACH_BYTE;
    uint64_t word = 0;
    if (LIKELY(available >= WORD))
        memcpy(&word, from, WORD);
    else
        for (int i = 0; i < available; i++) word |= (uint64_t)(uint8_t)from[i] << 8 * i;
    return (((word & low_bits) + low_bits) | word) >> 7 & EACH_BYTE;
}

static void count_chunks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    mask_count *counted = context;
    const char *flags = view_data(counted->mask);
    for (int64_t chunk = first; chunk < last; chunk++) {
        int64_t count = 0,
                end = min64((chunk + 1) * counted->chunk_length, view_size(counted->mask));
        for (int64_t at = chunk * counted->chunk_length; at < end; at += WORD)
            count += (int64_t)(load_flags(flags + at, end - at) * EACH_BYTE >> 56);
        counted->starts[chunk + 1] = count;
    }
}

static void run_chunks(const mask_count *counted, pool_function function, void *context) {
    if (counted->chunks > 0)
        pool_run(pool_threads_for((double)view_size(counted->mask) * 0.3), counted->chunks,
                 function, context);
}

void cpu_count_mask(mask_count *out, const view *mask) {
    out->mask = mask;
    out->chunk_length =
        max64(round_up(ceil_div(view_size(mask), MOST_MASK_CHUNKS), BLOCK), SHORTEST_CHUNK);
    out->chunks = ceil_div(view_size(mask), out->chunk_length);
    out->starts[0] = 0;
    run_chunks(out, count_chunks, out);
    for (int64_t chunk = 0; chunk < out->chunks; chunk++)
        out->starts[chunk + 1] += out->starts[chunk];
    out->total = out->starts[out->chunks];
}

/* Lists position * step for each true flag. Every position is written and only the true ones are
 * kept, which leaves nothing to mispredict. */
static int list_block(int64_t *found, const char *flags, int64_t start, int64_t end, int64_t step) {
    size_t count = 0;
    for (int64_t at = start; at < end; at += WORD) {
        uint64_t word = load_flags(flags + at, end - at);
        if (word == 0) continue;
        int64_t next = at * step;
#pragma GCC unroll 8
        for (int i = 0; i < WORD; i++, word >>= 8, next += step) {
            found[count] = next;
            count += word & 1;
        }
    }
    return (int)count;
}

/* `use` takes each block's list, and its place among all the true elements. */
typedef struct listing {
    const mask_count *counted;
    int64_t step;
    void (*use)(const struct listing *, int64_t *found, int count, int64_t place);
    const view *whole, *other;
    transfer_kind kind;
} listing;

static void list_chunks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const listing *job = context;
    const mask_count *counted = job->counted;
    int64_t found[BLOCK + 1], place = counted->starts[first];
    int64_t end = min64(last * counted->chunk_length, view_size(counted->mask));
    for (int64_t at = first * counted->chunk_length; at < end; at += BLOCK) {
        int count =
            list_block(found, view_data(counted->mask), at, min64(at + BLOCK, end), job->step);
        count =
            (int)min64(count, counted->starts[last] - place); /* a shared mask may have changed */
        job->use(job, found, count, place);
        place += count;
    }
}

static void write_positions(const listing *job, int64_t *found, int count, int64_t place) {
    const shape *s = &job->counted->mask->shape;
    int64_t *out = (int64_t *)view_data(job->other) + place, total = job->counted->total;
    for (int axis = s->ndims - 1; axis > 0; axis--) {
        uint64_t dim = (uint64_t)s->dims[axis];
        for (int i = 0; i < count; i++) {
            uint64_t position = (uint64_t)found[i];
            found[i] = (int64_t)(position / dim);
            out[axis * total + i] = (int64_t)(position % dim);
        }
    }
    memcpy(out, found, (size_t)count * sizeof *found);
}

tft_status cpu_nonzero(view *out, const view *mask) {
    mask_count counted;
    cpu_count_mask(&counted, mask);
    TRY(view_allocate(out, &(shape){2, {mask->shape.ndims, counted.total, 1, 1}}, TFT_I64,
                      ROW_MAJOR));
    if (view_size(out) > 0)
        run_chunks(&counted, list_chunks, &(listing){&counted, 1, write_positions, NULL, out});
    return TFT_OK;
}

static void move_elements(const listing *job, int64_t *found, int count, int64_t place) {
    int width = dtype_width(job->other->dtype);
    int64_t step = job->other->strides[0] * width;
    move_scattered(view_data(job->whole), found, view_data(job->other) + place * step, step, count,
                   (size_t)width, job->kind == GATHER);
}

void cpu_masked_transfer(const mask_count *counted, const view *whole, const view *other,
                         transfer_kind kind) {
    int64_t step = whole->strides[0] * dtype_width(whole->dtype);
    if (counted->total > 0)
        run_chunks(counted, list_chunks,
                   &(listing){counted, step, move_elements, whole, other, kind});
}
