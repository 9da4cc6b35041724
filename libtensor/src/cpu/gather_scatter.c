#include "cpu/gather_scatter.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "kernels/kernels.h"
#include "program/plan.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { BASE, OTHER, FIRST_ARRAY, BLOCK = 256, SHORT_AXIS = 16 };

/* A slab is a run along the fastest axis in which no index changes; it may be one element. */
typedef struct {
    const selection *selection;
    char *base, *other;
    indexing_op kind;
    int width;
    map_kernel add;
    joint_walk slabs;
    int64_t slab_length, base_step, other_step;
    /* A short fastest axis of a gather is taken out of the walk. Each run makes a pass for each
     * of its positions. */
    int64_t passes, pass_strides[FIRST_ARRAY + TFT_MAX_RANK];
} indexing_job;

/* The indices were checked, but another thread may have changed one since; that reads as 0. Of a
 * position and its sum with the extent, the one in range is the lesser as an unsigned number. */
static inline int64_t from_start(const int64_t *position, int64_t extent) {
    uint64_t given = (uint64_t)read_once(position), wrapped = given + (uint64_t)extent;
    uint64_t lesser = given < wrapped ? given : wrapped;
    return LIKELY(lesser < (uint64_t)extent) ? (int64_t)lesser : 0;
}

static void find_offsets(int64_t *offsets, const indexing_job *job, const int64_t *at, int count) {
    int64_t along = job->slabs.strides[BASE][0] * job->width;
    for (int k = 0; k < job->selection->count; k++) {
        const index_array *array = &job->selection->arrays[k];
        const int64_t *position = (int64_t *)view_data(&array->positions) + at[FIRST_ARRAY + k];
        int64_t step = job->slabs.strides[FIRST_ARRAY + k][0], extent = array->extent;
        int64_t stride = array->stride * job->width, start = 0;
        for (int i = 0; i < count && k == 0; i++, start += along)
            offsets[i] = start + from_start(position + i * step, extent) * stride;
        for (int i = 0; i < count && k > 0; i++)
            offsets[i] += from_start(position + i * step, extent) * stride;
    }
}

ALWAYS_INLINE void move_pieces(char *base, const int64_t *offsets, char *other, int64_t step,
                               int count, size_t bytes, bool gather) {
    if (gather) {
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) memcpy(other + i * step, base + offsets[i], bytes);
    } else {
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) memcpy(base + offsets[i], other + i * step, bytes);
    }
}

/* A copy of a size that the compiler knows is one instruction. */
static void move_scattered(char *base, const int64_t *offsets, char *other, int64_t step, int count,
                           size_t bytes, bool gather) {
    switch (bytes) {
    case 1: move_pieces(base, offsets, other, step, count, 1, gather); break;
    case 2: move_pieces(base, offsets, other, step, count, 2, gather); break;
    case 4: move_pieces(base, offsets, other, step, count, 4, gather); break;
    case 8: move_pieces(base, offsets, other, step, count, 8, gather); break;
    case 12: move_pieces(base, offsets, other, step, count, 12, gather); break;
    case 16: move_pieces(base, offsets, other, step, count, 16, gather); break;
    default: move_pieces(base, offsets, other, step, count, bytes, gather);
    }
}

/* The commonest case, one array of indices and single elements, in one loop: finding the next
 * address then overlaps with waiting for the last. */
ALWAYS_INLINE void move_singly(const indexing_job *job, const int64_t *at, int count, int width,
                               bool gather) {
    const index_array *array = job->selection->arrays;
    const int64_t *position = (int64_t *)view_data(&array->positions) + at[FIRST_ARRAY];
    char *base = job->base + at[BASE] * width, *other = job->other + at[OTHER] * width;
    int64_t step = job->slabs.strides[FIRST_ARRAY][0], extent = array->extent,
            stride = array->stride * width;
    int64_t base_step = job->slabs.strides[BASE][0] * width,
            other_step = job->slabs.strides[OTHER][0] * width;
    /* The fewer instructions an element takes, the more cache misses overlap. */
    if (step == 1 && stride == width && base_step == 0 && other_step == width) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++) {
            move_either_way(base + from_start(position + i, extent) * width, other + i * width,
                            width, gather);
        }
        return;
    }
    for (; count > 0; count--, position += step, base += base_step, other += other_step)
        move_either_way(base + from_start(position, extent) * stride, other, width, gather);
}

ALWAYS_INLINE void move_singly_by_width(const indexing_job *job, const int64_t *at, int count,
                                        bool gather) {
    switch (job->width) {
    case 1: move_singly(job, at, count, 1, gather); break;
    case 2: move_singly(job, at, count, 2, gather); break;
    case 4: move_singly(job, at, count, 4, gather); break;
    case 8: move_singly(job, at, count, 8, gather); break;
    default: move_singly(job, at, count, 16, gather);
    }
}

static bool try_singly(const indexing_job *job, const int64_t *at, int count) {
    if (job->selection->count > 1 || job->slab_length > 1 || job->kind == SCATTER_ADD) return false;
    if (job->kind == GATHER)
        move_singly_by_width(job, at, count, true);
    else
        move_singly_by_width(job, at, count, false);
    return true;
}

static void add_slab(const indexing_job *job, char *to, const char *from) {
    bool contiguous = job->base_step == 1 && job->other_step == 1;
    int64_t run = contiguous ? job->slab_length : 1;
    for (int64_t i = 0; i < job->slab_length; i += run) {
        char *total = to + i * job->base_step * job->width;
        const char *term = from + i * job->other_step * job->width;
        job->add(total, total, term, term, (size_t)run);
    }
}

/* Single floats, for which a call of the kernel would cost more than the addition. */
static bool try_adding_floats(const indexing_job *job, char *base, const int64_t *offsets,
                              const char *terms, int64_t step, int count) {
    tft_dtype dtype = job->selection->base.dtype;
    if (job->kind != SCATTER_ADD || job->selection->combine != TFT_OP_ADD || job->slab_length > 1)
        return false;
    for (int i = 0; i < count && dtype == TFT_F32; i++)
        *(float *)(base + offsets[i]) += *(const float *)(terms + i * step);
    for (int i = 0; i < count && dtype == TFT_F64; i++)
        *(double *)(base + offsets[i]) += *(const double *)(terms + i * step);
    return dtype == TFT_F32 || dtype == TFT_F64;
}

static void move_slabs(const indexing_job *job, const int64_t *at, int count) {
    int64_t offsets[BLOCK], step = job->slabs.strides[OTHER][0] * job->width;
    find_offsets(offsets, job, at, count);
    char *base = job->base + at[BASE] * job->width, *other = job->other + at[OTHER] * job->width;
    size_t length = (size_t)job->slab_length;
    if (job->kind != SCATTER_ADD && job->base_step == 1 && job->other_step == 1) {
        move_scattered(base, offsets, other, step, count, length * job->width, job->kind == GATHER);
        return;
    }
    if (try_adding_floats(job, base, offsets, other, step, count)) return;
    steps in_base = {0, job->base_step}, in_other = {0, job->other_step};
    for (int i = 0; i < count; i++, other += step) {
        if (job->kind == GATHER)
            mover(job->width)->copy(other, in_other, base + offsets[i], in_base, 1, length);
        else if (job->kind == SCATTER)
            mover(job->width)->copy(base + offsets[i], in_base, other, in_other, 1, length);
        else
            add_slab(job, base + offsets[i], other);
    }
}

static void run_slabs(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const indexing_job *job = context;
    const joint_walk *w = &job->slabs;
    int64_t index[TFT_MAX_RANK], rest = first;
    for (int axis = 0; axis < w->ndims; rest /= w->dims[axis++]) index[axis] = rest % w->dims[axis];
    while (first < last) {
        int64_t at[FIRST_ARRAY + TFT_MAX_RANK] = {0};
        for (int v = 0; v < FIRST_ARRAY + job->selection->count; v++)
            for (int axis = 0; axis < w->ndims; axis++) at[v] += index[axis] * w->strides[v][axis];
        int count = (int)min64(min64(w->dims[0] - index[0], last - first), BLOCK);
        for (int64_t pass = 0; pass < job->passes; pass++) {
            if (!try_singly(job, at, count)) move_slabs(job, at, count);
            for (int v = 0; v < FIRST_ARRAY + job->selection->count; v++)
                at[v] += job->pass_strides[v];
        }
        first += count;
        index[0] += count;
        for (int axis = 0; axis + 1 < w->ndims && index[axis] == w->dims[axis]; axis++) {
            index[axis] = 0;
            index[axis + 1]++;
        }
    }
}

static void drop_fastest_axis(joint_walk *w, int views) {
    for (int axis = 0; axis < w->ndims; axis++) {
        bool last = axis == w->ndims - 1;
        w->dims[axis] = last ? 1 : w->dims[axis + 1];
        for (int v = 0; v < views; v++) w->strides[v][axis] = last ? 0 : w->strides[v][axis + 1];
    }
    w->ndims -= w->ndims > 1;
}

/* A scatter must keep its order. */
static void split_off_passes(indexing_job *job) {
    joint_walk *w = &job->slabs;
    int views = FIRST_ARRAY + job->selection->count;
    job->passes = 1;
    memset(job->pass_strides, 0, sizeof job->pass_strides);
    if (job->kind != GATHER || w->dims[0] >= SHORT_AXIS || w->dims[1] <= w->dims[0]) return;
    job->passes = w->dims[0];
    for (int v = 0; v < views; v++) job->pass_strides[v] = w->strides[v][0];
    drop_fastest_axis(w, views);
}

static void split_off_slabs(indexing_job *job) {
    joint_walk *w = &job->slabs;
    int views = FIRST_ARRAY + job->selection->count;
    job->slab_length = job->base_step = job->other_step = 1;
    for (int v = FIRST_ARRAY; v < views; v++)
        if (w->strides[v][0] != 0) return;
    job->slab_length = w->dims[0];
    job->base_step = w->strides[BASE][0];
    job->other_step = w->strides[OTHER][0];
    drop_fastest_axis(w, views);
}

void cpu_gather_scatter(const selection *s, const view *other, indexing_op kind) {
    int64_t size = view_size(other);
    if (size == 0) return;
    const view *views[FIRST_ARRAY + TFT_MAX_RANK] = {&s->base, other};
    for (int k = 0; k < s->count; k++) views[FIRST_ARRAY + k] = &s->arrays[k].positions;
    indexing_job job; /* not cleared, since that would take longer than a small gather */
    job.selection = s;
    job.base = view_data(&s->base);
    job.other = view_data(other);
    job.kind = kind;
    job.width = dtype_width(other->dtype);
    job.add = kernels.of[other->dtype].map[s->combine];
    walk_jointly(&job.slabs, &other->shape, views, FIRST_ARRAY + s->count, ROW_MAJOR);
    split_off_slabs(&job);
    split_off_passes(&job);
    int64_t count = size / job.slab_length;
    double nanoseconds = (double)count * 1.5 + (double)view_bytes(other) * 0.05;
    /* Two indices of a scatter may be equal, so one thread keeps their order. */
    pool_run(kind == GATHER ? pool_threads_for(nanoseconds) : 1, count / job.passes, run_slabs,
             &job);
}

typedef struct {
    const int64_t *indices;
    int64_t extent;
    atomic_bool failed; /* relaxed: the end of pool_run() orders it */
} range_check;

static void check_part(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    range_check *job = context;
    if (!kernels.positions.are_within(job->indices + first, (size_t)(last - first), job->extent))
        atomic_store_explicit(&job->failed, true, memory_order_relaxed);
}

tft_status cpu_check_indices(const view *indices, int64_t extent) {
    range_check job = {(const int64_t *)view_data(indices), extent};
    int64_t count = view_size(indices), least = indices->dtype == TFT_U64 ? 0 : -extent;
    const int64_t *each = (const int64_t *)view_data(indices);
    pool_run(pool_threads_for((double)count * 0.12), count, check_part, &job);
    for (int64_t i = 0; (job.failed || least == 0) && i < count; i++)
        if (each[i] < least || each[i] >= extent)
            return FAIL(TFT_ERR_INDEX, "%" PRId64 " is out of range for an axis of size %" PRId64,
                        each[i], extent);
    return job.failed ? FAIL(TFT_ERR_INDEX, "an index is out of range") : TFT_OK;
}
