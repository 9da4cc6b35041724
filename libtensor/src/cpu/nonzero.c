#include "cpu/nonzero.h"

#include <string.h>

#include "runtime/pool.h"
#include "runtime/status.h"

enum { MOST_CHUNKS = 256, SHORTEST_CHUNK = 16384, WORD = 8, BLOCK = 1024 };

typedef struct {
    const uint8_t *flags;
    const shape *shape;
    int64_t size, chunk, total;
    int64_t starts[MOST_CHUNKS + 1]; /* each chunk's count, and then its place in the result */
    int64_t *out;
} nonzero_job;

/* Bit 0 of each byte says whether that byte is other than zero. */
static uint64_t load_flags(const uint8_t *from, int64_t available) {
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    uint64_t word = 0;
    if (LIKELY(available >= WORD))
        memcpy(&word, from, WORD);
    else
        memcpy(&word, from, (size_t)available);
    return ((((word & low_bits) + low_bits) | word) & ~low_bits) >> 7;
}

static void count_chunks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    nonzero_job *job = context;
    for (int64_t chunk = first; chunk < last; chunk++) {
        int64_t count = 0, end = min64((chunk + 1) * job->chunk, job->size);
        for (int64_t at = chunk * job->chunk; at < end; at += WORD)
            count += (int64_t)(load_flags(job->flags + at, end - at) * 0x0101010101010101 >> 56);
        job->starts[chunk + 1] = count;
    }
}

/* Every position is written and only the true ones are kept, which leaves nothing to mispredict. */
static int64_t list_block(int64_t *found, const uint8_t *flags, int64_t start, int64_t end) {
    int64_t count = 0;
    for (int64_t at = start; at < end; at += WORD) {
        uint64_t word = load_flags(flags + at, end - at);
        if (word == 0) continue;
#pragma GCC unroll 8
        for (int i = 0; i < WORD; i++) {
            found[count] = at + i;
            count += word >> 8 * i & 1;
        }
    }
    return count;
}

static void write_positions(const nonzero_job *job, int64_t place, int64_t *found, int64_t count) {
    for (int axis = job->shape->ndims - 1; axis > 0; axis--) {
        uint64_t dim = (uint64_t)job->shape->dims[axis];
        for (int64_t i = 0; i < count; i++) {
            job->out[axis * job->total + place + i] = (int64_t)((uint64_t)found[i] % dim);
            found[i] = (int64_t)((uint64_t)found[i] / dim);
        }
    }
    memcpy(job->out + place, found, (size_t)count * sizeof *found);
}

static void list_chunks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const nonzero_job *job = context;
    int64_t found[BLOCK + 1], place = job->starts[first], end = min64(last * job->chunk, job->size);
    for (int64_t at = first * job->chunk; at < end; at += BLOCK) {
        int64_t count = list_block(found, job->flags, at, min64(at + BLOCK, end));
        count = min64(count, job->starts[last] - place); /* a shared mask may have changed */
        write_positions(job, place, found, count);
        place += count;
    }
}

tft_status cpu_nonzero(view *out, const view *mask) {
    nonzero_job job = {(const uint8_t *)view_data(mask), &mask->shape, view_size(mask)};
    job.chunk = max64(round_up(ceil_div(job.size, MOST_CHUNKS), BLOCK), SHORTEST_CHUNK);
    int64_t chunks = ceil_div(job.size, job.chunk);
    int threads = pool_threads_for((double)job.size * 0.3);
    if (chunks > 0) pool_run(threads, chunks, count_chunks, &job);
    for (int64_t chunk = 0; chunk < chunks; chunk++) job.starts[chunk + 1] += job.starts[chunk];
    job.total = job.starts[chunks];
    TRY(view_allocate(out, &(shape){2, {mask->shape.ndims, job.total, 1, 1}}, TFT_I64, ROW_MAJOR));
    job.out = (int64_t *)view_data(out);
    if (view_size(out) > 0) pool_run(threads, chunks, list_chunks, &job);
    return TFT_OK;
}
