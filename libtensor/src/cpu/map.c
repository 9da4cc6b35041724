#include "cpu/map.h"

#include <math.h>

#include "cpu/interpreter.h"
#include "cpu/outputs.h"
#include "cpu/tiling.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    TASK_ELEMENTS = 1024,
};

typedef struct {
    bytecode bytecode;
    const view *targets;
    unsigned in_place; /* of several outputs; see outputs.h */
    axis_order order;
    int64_t size;
    bool beyond_cache, stream;
    tiling tiles;
    char *tile_memory;
} map_job;

static void run_range(interpreter *vm, const walk *target_walk, int64_t start, int64_t end) {
    cursor target = {.walk = *target_walk};
    cursor_rewind(&target);
    bool long_rows =
        target.walk.strides[0] == 1 && target.walk.dims[0] * target.walk.width >= CACHE_LINE;
    if (long_rows) interpreter_unbound_blocks(vm);
    bool copies_rows =
        long_rows && target.walk.ndims > 1 && bytecode_only_loads(vm->bytecode) && !vm->stream;
    for (int64_t next; start < end; start = next) {
        next = start +
               (copies_rows ? cursor_copy_rows(&target, &vm->inputs[0].cursor, start, end) : 0);
        if (next > start) continue;
        char *to = cursor_seek(&target, start);
        next = interpreter_block_end(vm, start, long_rows ? min64(end, target.row_end) : end);
        int64_t count = next - start;
        if (!cursor_is_contiguous(&target, next))
            cursor_scatter(&target, interpreter_run(vm, start, count, NULL), start, count);
        else
            interpreter_run(vm, start, count, to);
    }
}

static void run_targets(const map_job *job, interpreter *vm, const walk *targets, int64_t start,
                        int64_t end) {
    if (job->bytecode.program->output_count > 1)
        outputs_run(vm, targets, job->in_place, start, end);
    else
        run_range(vm, targets, start, end);
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    const map_job *job = context;
    walk inputs[MAX_INPUTS], targets[MAX_OUTPUTS];
    interpreter vm;
    interpreter_start(&vm, &job->bytecode, job->size);
    vm.stream = job->stream;
    if (job->tile_memory) {
        char *memory = job->tile_memory + thread * job->tiles.scratch_bytes;
        for (int64_t tile = first; tile < last; tile++) {
            int64_t count = tiling_load(&job->tiles, tile, memory, inputs, targets);
            interpreter_bind(&vm, inputs);
            run_targets(job, &vm, targets, 0, count);
        }
    } else {
        for (int i = 0; i < job->bytecode.program->output_count; i++)
            walk_view(&targets[i], &job->targets[i], job->order);
        interpreter_bind_in_order(&vm, job->order);
        run_targets(job, &vm, targets, first * TASK_ELEMENTS,
                    min64(last * TASK_ELEMENTS, job->size));
    }
    if (job->stream) kernels.stream_fence();
}

static void copy_tiles(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    for (int64_t tile = first; tile < last; tile++) tiling_copy(context, tile);
}

static int64_t output_bytes(const program *p, const view *targets) {
    int64_t bytes = 0;
    for (int i = 0; i < p->output_count; i++) bytes += (int64_t)view_bytes(&targets[i]);
    return bytes;
}

/* Streaming pays when little of the result could stay in the cache anyway, unless the target is
 * read too. For tiles it pays sooner, since their short rows defeat the prefetching of stores. */
static void choose_memory_strategy(map_job *job, const program *p, bool tiled) {
    bool in_place = false;
    for (int i = 0; i < p->input_count; i++)
        for (int j = 0; j < p->output_count; j++)
            in_place |= view_data(&p->inputs[i]) == view_data(&job->targets[j]);
    int64_t read = program_input_bytes(p), cache = processor_shared_cache();
    int64_t bytes = read + (in_place ? 0 : output_bytes(p, job->targets));
    job->beyond_cache = !tiled && bytes > cache;
    job->stream = !in_place && (read > cache || bytes > (tiled ? 1 : 2) * cache);
}

/* Cheap work on more than a core's own cache holds goes at the pace of the shared one. */
static double nanoseconds_for(const program *p, const view *targets) {
    double computing = (double)view_size(targets) * program_cost(p);
    int64_t bytes = program_input_bytes(p) + output_bytes(p, targets);
    return bytes > processor_private_cache() ? fmax(computing, (double)bytes * 0.015) : computing;
}

tft_status cpu_map(const program *p, const view *targets) {
    map_job job;
    job.size = view_size(targets);
    if (job.size == 0) return TFT_OK;
    job.targets = targets;
    if (p->output_count > 1) job.in_place = outputs_in_place(p, targets);
    job.order = view_order(targets);
    job.tile_memory = NULL;
    job.beyond_cache = job.stream = false;
    int threads = 1;
    int64_t tasks = ceil_div(job.size, TASK_ELEMENTS);
    if (job.size > MAX_TINY_SIZE) {
        threads = pool_threads_for(nanoseconds_for(p, targets));
        bool tiled = tiling_plan(&job.tiles, p, targets, job.order, threads);
        choose_memory_strategy(&job, p, tiled);
        if (tiled && p->length == 1 && p->output_count == 1 && !job.stream) {
            pool_run(threads, job.tiles.count, copy_tiles, &job.tiles);
            return TFT_OK;
        }
        if (tiled) {
            tasks = job.tiles.count;
            TRY(buffer_allocate((void **)&job.tile_memory,
                                (size_t)(threads * job.tiles.scratch_bytes), NULL));
        }
    }
    bytecode_prepare(&job.bytecode, p, job.beyond_cache);
    pool_run(threads, tasks, run_tasks, &job);
    buffer_free(job.tile_memory);
    return TFT_OK;
}

void cpu_map_rows(const bytecode *r, const view *target, axis_order order, int64_t first,
                  int64_t rows, int64_t columns, int64_t pitch) {
    interpreter vm;
    walk to;
    interpreter_start(&vm, r, columns);
    interpreter_bind_in_order(&vm, order);
    walk_view(&to, target, order);
    for (int64_t row = 0; row < rows; row++)
        run_range(&vm, &to, first + row * pitch, first + row * pitch + columns);
}

/* ---- Tiny maps ---- */

static bool has_gaps_between_rows(const view *v) {
    return v && v->shape.ndims == 2 && !view_is_dense(v, ROW_MAJOR);
}

/* Of an operand that is seen as rows of so many columns. */
static steps steps_through(const view *v, int64_t columns) {
    if (!v || view_size(v) == 1) return (steps){0, columns == 1};
    return (steps){v->shape.ndims == 2 ? v->strides[0] : 0,
                   v->shape.ndims == 1 ? v->strides[0] : 1};
}

/* What is not contiguous passes through a buffer, a block at a time. */
void cpu_map_tiny(const view *out, const view *const *inputs, const tiny_map_parameters *p) {
    if (view_size(out) == 0) return;
    cell buffers[3][MAX_TINY_SIZE];
    int last = op_infos[p->op].arity - 1;
    int width = dtype_width(p->dtype), out_width = dtype_width(out->dtype);
    bool by_rows = has_gaps_between_rows(out) || has_gaps_between_rows(inputs[0]) ||
                   has_gaps_between_rows(inputs[last]);
    int64_t rows = by_rows ? out->shape.dims[0] : 1,
            columns = by_rows ? out->shape.dims[1] : view_size(out);
    const char *from[2];
    steps in_steps[2], out_steps = steps_through(out, columns);
    int64_t buffered = min64(columns, (int64_t)sizeof buffers[0] / max64(width, out_width));
    int64_t block = out_steps.column == 1 ? columns : buffered;
    for (int i = 0; i <= last; i++) {
        from[i] = inputs[i] ? view_data(inputs[i]) : (const char *)&p->constants[i];
        in_steps[i] = steps_through(inputs[i], columns);
        if (in_steps[i].column != 1) block = buffered;
        if (in_steps[i].column == 0) mover(width)->fill(buffers[i], from[i], (size_t)buffered);
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t start = 0; start < columns; start += block) {
            size_t count = (size_t)min64(block, columns - start);
            const void *in[2];
            for (int i = 0; i <= last; i++) {
                steps s = in_steps[i];
                const char *first = from[i] + (row * s.row + start * s.column) * width;
                in[i] = s.column == 1 ? first : (const char *)buffers[i];
                if (s.column != 0 && s.column != 1)
                    mover(width)->copy(buffers[i], (steps){0, 1}, first, s, 1, count);
            }
            char *to =
                view_data(out) + (row * out_steps.row + start * out_steps.column) * out_width;
            kernels.of[p->dtype].map[p->op](out_steps.column == 1 ? to : (char *)buffers[2], in[0],
                                            in[last], in[last], count);
            if (out_steps.column != 1)
                mover(out_width)->copy(to, out_steps, buffers[2], (steps){0, 1}, 1, count);
        }
    }
}
