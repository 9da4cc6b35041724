#include "cpu/masks.h"

#include "core/scalar.h"
#include "cpu/gather_scatter.h"
#include "kernels/kernels.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { SHORTEST_CHUNK = 16384, GROUP = 8 };

static const uint8_t *flags_of(const mask_count *counted) {
    return (const uint8_t *)view_data(counted->mask);
}

static int64_t chunk_start(const mask_count *counted, int64_t chunk) {
    return min64(chunk * counted->chunk_length, view_size(counted->mask));
}

static void count_chunks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    mask_count *counted = context;
    for (int64_t chunk = first; chunk < last; chunk++) {
        int64_t at = chunk_start(counted, chunk), end = chunk_start(counted, chunk + 1);
        counted->starts[chunk + 1] =
            kernels.positions.count_flags(flags_of(counted) + at, (size_t)(end - at));
    }
}

void cpu_count_mask(mask_count *out, const view *mask) {
    out->mask = mask;
    out->chunk_length =
        max64(round_up(ceil_div(view_size(mask), MOST_MASK_CHUNKS), FLAG_BLOCK), SHORTEST_CHUNK);
    out->chunks = ceil_div(view_size(mask), out->chunk_length);
    out->starts[0] = 0;
    pool_run(pool_threads_for((double)view_size(mask) * 0.015), out->chunks, count_chunks, out);
    for (int64_t chunk = 0; chunk < out->chunks; chunk++)
        out->starts[chunk + 1] += out->starts[chunk];
    out->total = out->starts[out->chunks];
}

/* The true flags of one block. */
typedef struct {
    int64_t start; /* of the block in the mask */
    int64_t rank;  /* how many true flags come before it */
    size_t count;
    uint16_t places[FLAG_BLOCK];
} block;

typedef struct listing {
    const mask_count *counted;
    void (*use)(const struct listing *, const block *);
    const view *whole, *other;
} listing;

static void list_chunks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const listing *job = context;
    const mask_count *counted = job->counted;
    int64_t end = chunk_start(counted, last);
    block b;
    b.rank = counted->starts[first];
    for (b.start = chunk_start(counted, first); b.start < end; b.start += FLAG_BLOCK) {
        size_t found = kernels.positions.list_flags(b.places, flags_of(counted) + b.start,
                                                    (size_t)min64(FLAG_BLOCK, end - b.start), true);
        /* A mask that outside code shares may have changed since it was counted. */
        b.count = (size_t)min64((int64_t)found, counted->starts[last] - b.rank);
        job->use(job, &b);
        b.rank += (int64_t)b.count;
    }
}

static void run_listing(listing job) {
    double nanoseconds =
        (double)view_size(job.counted->mask) * 0.1 + (double)job.counted->total * 0.3;
    if (job.counted->total > 0)
        pool_run(pool_threads_for(nanoseconds), job.counted->chunks, list_chunks, &job);
}

static void write_positions(const listing *job, const block *b) {
    const shape *s = &job->counted->mask->shape;
    int64_t *out = (int64_t *)view_data(job->other) + b->rank, total = job->counted->total;
    kernels.positions.widen_places(out, b->places, b->count, b->start);
    for (int axis = s->ndims - 1; axis > 0; axis--) {
        uint64_t dim = (uint64_t)s->dims[axis];
        int64_t *along = out + axis * total;
        for (size_t i = 0, count = b->count; i < count; i++) {
            uint64_t position = (uint64_t)out[i];
            out[i] = (int64_t)(position / dim);
            along[i] = (int64_t)(position % dim);
        }
    }
}

tft_status cpu_nonzero(view *out, const view *mask) {
    mask_count counted;
    cpu_count_mask(&counted, mask);
    TRY(view_allocate(out, &(shape){2, {mask->shape.ndims, counted.total}}, TFT_I64, ROW_MAJOR));
    if (view_size(out) > 0) run_listing((listing){&counted, write_positions, NULL, out});
    return TFT_OK;
}

/* Most of a dense mask's true flags come in runs, which move whole. Otherwise a group's addresses
 * come first, since some processors start no load until they know those of all earlier stores. */
ALWAYS_INLINE void move_of_width(const listing *job, const block *b, int width, bool gather) {
    int64_t spacing = job->whole->strides[0] * width, step = job->other->strides[0] * width;
    char *whole = view_data(job->whole) + b->start * spacing;
    char *other = view_data(job->other) + b->rank * step;
    const uint16_t *place = b->places, *end = place + b->count;
    bool is_dense =
        spacing == width && (step == width || step == 0) && b->count > FLAG_BLOCK / 16 * 15;
    cell repeated[GROUP];
    if (is_dense && step == 0) {
        mover(width)->fill(repeated, other, GROUP);
        other = (char *)repeated;
    }
    for (; end - place >= GROUP; place += GROUP, other += GROUP * step) {
        if (is_dense && place[GROUP - 1] - place[0] == GROUP - 1) {
            move_either_way(whole + place[0] * width, other, GROUP * width, gather);
            continue;
        }
        char *selected[GROUP];
#pragma GCC unroll 8
        for (int i = 0; i < GROUP; i++) selected[i] = whole + place[i] * spacing;
#pragma GCC unroll 8
        for (int i = 0; i < GROUP; i++)
            move_either_way(selected[i], other + i * step, width, gather);
    }
    for (; place < end; place++, other += step)
        move_either_way(whole + *place * spacing, other, width, gather);
}

ALWAYS_INLINE void move_one_way(const listing *job, const block *b, bool gather) {
    switch (dtype_width(job->other->dtype)) {
    case 1: move_of_width(job, b, 1, gather); break;
    case 2: move_of_width(job, b, 2, gather); break;
    case 4: move_of_width(job, b, 4, gather); break;
    case 8: move_of_width(job, b, 8, gather); break;
    default: move_of_width(job, b, 16, gather);
    }
}

static void gather_block(const listing *job, const block *b) { move_one_way(job, b, true); }
static void scatter_block(const listing *job, const block *b) { move_one_way(job, b, false); }

void cpu_masked_gather_scatter(const mask_count *counted, const view *whole, const view *other,
                               indexing_op kind) {
    run_listing((listing){counted, kind == GATHER ? gather_block : scatter_block, whole, other});
}
