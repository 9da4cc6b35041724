#include "cpu/map.h"

#include "cpu/machine.h"
#include "cpu/tiling.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    CACHED_BLOCK_BYTES = 4096,
    STREAMED_BLOCK_BYTES = 512, /* short, so that loads, arithmetic and stores overlap */
    TASK_ELEMENTS = 1024,
};

typedef struct {
    routine routine;
    const view *target;
    axis_order order;
    int64_t size;
    bool beyond_cache, stream;
    tiling tiles;
    char *tile_memory;
} map_job;

/* Whether nothing passes through a slot, so that blocks can be of any length. */
static bool needs_no_slots(const machine *m, const cursor *target) {
    const program *p = m->routine->program;
    bool direct =
        p->length == p->input_count + m->routine->step_count && m->routine->step_count <= 1;
    for (int i = 0; i < p->input_count && m->routine->step_count == 1; i++)
        direct &= m->inputs[i].cursor.walk.ndims == 1 && m->inputs[i].cursor.walk.strides[0] == 1;
    return direct && target->walk.ndims == 1 && target->walk.strides[0] == 1;
}

static void run_range(const map_job *job, machine *m, const walk *target_walk, int64_t start,
                      int64_t end) {
    cursor target = {.walk = *target_walk};
    cursor_rewind(&target);
    if (!job->beyond_cache && needs_no_slots(m, &target)) {
        machine_run(m, start, end - start, cursor_seek(&target, start));
        return;
    }
    bool long_rows =
        target.walk.strides[0] == 1 && target.walk.dims[0] * target.walk.width >= CACHE_LINE;
    for (int64_t next; start < end; start = next) {
        char *to = cursor_seek(&target, start);
        next = machine_block_end(m, start, long_rows ? min64(end, target.row_end) : end);
        int64_t count = next - start;
        if (!cursor_is_contiguous(&target, next))
            cursor_scatter(&target, machine_run(m, start, count, NULL), start, count);
        else if (job->stream)
            kernels.stream(to, machine_run(m, start, count, NULL),
                           (size_t)(count * target.walk.width));
        else
            machine_run(m, start, count, to);
    }
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    const map_job *job = context;
    walk inputs[MAX_INPUTS], target;
    machine m;
    machine_start(&m, &job->routine, job->size);
    if (job->tile_memory) {
        char *memory = job->tile_memory + thread * job->tiles.scratch_bytes;
        for (int64_t tile = first; tile < last; tile++) {
            int64_t count = tiling_load(&job->tiles, tile, memory, inputs, &target);
            machine_bind(&m, inputs);
            run_range(job, &m, &target, 0, count);
        }
    } else {
        walk_view(&target, job->target, job->order);
        machine_bind_in_order(&m, job->order);
        m.prefetch = job->beyond_cache;
        run_range(job, &m, &target, first * TASK_ELEMENTS, min64(last * TASK_ELEMENTS, job->size));
    }
    if (job->stream) kernels.stream_fence();
}

/* Streaming pays when the result would only push the inputs out of the cache, unless the target
 * is read too. */
static void choose_memory_strategy(map_job *job, const program *p) {
    const view *target = job->target;
    int64_t bytes = job->size * dtype_width(target->dtype);
    job->beyond_cache = job->stream = false;
    if (job->size < 64 * TASK_ELEMENTS) return;
    bool in_place = false;
    for (int i = 0; i < p->input_count; i++) {
        if (p->inputs[i].storage == target->storage)
            in_place = true;
        else
            bytes += view_distinct_bytes(&p->inputs[i]);
    }
    job->beyond_cache = bytes > processor_shared_cache();
    job->stream = job->beyond_cache && !in_place;
}

tft_status cpu_map(const program *p, const view *target) {
    map_job job;
    job.size = view_size(target);
    if (job.size == 0) return TFT_OK;
    job.target = target;
    job.order = view_order(target);
    job.tile_memory = NULL;
    choose_memory_strategy(&job, p);
    routine_prepare(&job.routine, p, job.beyond_cache ? STREAMED_BLOCK_BYTES : CACHED_BLOCK_BYTES);
    if (job.size <= TASK_ELEMENTS / 4) {
        run_tasks(&job, 0, 0, 1);
        return TFT_OK;
    }
    int threads = pool_threads_for((double)job.size * program_cost(p));
    int64_t tasks = ceil_div(job.size, TASK_ELEMENTS);
    if (tiling_plan(&job.tiles, p, target, job.order)) {
        tasks = job.tiles.count;
        TRY(buffer_allocate((void **)&job.tile_memory, (size_t)(threads * job.tiles.scratch_bytes),
                            NULL));
    }
    pool_run(threads, tasks, run_tasks, &job);
    buffer_free(job.tile_memory);
    return TFT_OK;
}
