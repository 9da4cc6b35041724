/* The reduced axis is cut into leaves, whose results merge in a binary tree that depends on the
 * shape alone. Threads take whole subtrees, so their number cannot change a result. */
#include "cpu/reduce.h"

#include <string.h>

#include "cpu/interpreter.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    ROW_LEAF_BYTES = 16 << 10,
    COLUMN_LEAF_ROWS = 8 * REDUCE_ROW_GROUP,
    COLUMN_BYTES = 8 << 10,   /* the widest band of columns */
    COMPUTED_BYTES = 2 << 10, /* the same, when its rows are computed and must stay in cache */
    NARROW_BYTES = 1 << 10,   /* narrower rows are laid side by side to about this width */
    SWEEP_BYTES = 64 << 10,   /* of neighbouring rows' leaves, which are read as one stretch */
    LEAVES_AT_ONCE = 128,
    TASKS_PER_THREAD = 8,
    STACK_BYTES = 24 << 10,
};

_Static_assert((int)ROW_LEAF_BYTES <= (int)REDUCE_MAX_LENGTH,
               "a leaf of bytes must fit the kernels");

/* The two inputs of a program that only multiplies them. */
typedef struct {
    product_sum_kernel sum; /* NULL for any other program or reduction */
    int first, second;
    bool conjugate;
} factors;

/* A task reduces one chunk of the length for one group of results. With an inner size of 1 a group
 * is several whole rows; otherwise it is a band of columns. */
typedef struct {
    bytecode bytecode;
    const reduction_plan *plan;
    const reduce_kernels *kernels;
    factors factors;
    bool positions;
    bool leaves_adjoin; /* in memory, a leaf of one row is followed by the same leaf of the next */
    int final_truth;    /* of a bool extreme, the value that no other can beat; otherwise -1 */
    int element_width, total_width;
    int64_t group, groups_per_outer; /* results in a group; groups in each outer, for columns */
    int64_t side_by_side;            /* narrow rows that count as one */
    int64_t leaf, chunk, chunks;     /* along the reduced axis */
    int64_t room;                    /* results in each of a worker's partials */
    int64_t buffer_bytes, worker_bytes;
    int levels;
    char *memory, *results;
    partials chunk_results; /* if there are several chunks */
} reduce_job;

typedef struct {
    const reduce_job *job;
    interpreter *interpreter;
    char *buffer, *levels;
    int64_t first, count; /* the group's results */
    int64_t start;        /* the number of its first element */
} worker;

static int64_t partials_bytes(const reduce_job *job, int64_t count) {
    return round_up(count * (job->total_width + (job->positions ? 8 : 0)) + 8, CACHE_LINE);
}

static partials partials_in(const reduce_job *job, char *memory, int64_t count) {
    int64_t *positions = (int64_t *)(memory + round_up(count * job->total_width, 8));
    return (partials){memory, job->positions ? positions : NULL};
}

static partials skip(const reduce_job *job, partials p, int64_t count) {
    return (partials){(char *)p.values + count * job->total_width,
                      p.positions ? p.positions + count : NULL};
}

static partials level(const worker *w, int depth) {
    return partials_in(w->job, w->levels + depth * partials_bytes(w->job, w->job->room),
                       w->job->room);
}

static void copy_partials(const reduce_job *job, partials to, partials from, int64_t count) {
    memcpy(to.values, from.values, (size_t)(count * job->total_width));
    if (job->positions) memcpy(to.positions, from.positions, (size_t)count * sizeof(int64_t));
}

/* Reduces `rows` runs of `width` elements that begin `spacing` apart. */
static void reduce_columns(worker *w, partials out, int64_t start, int64_t rows, int64_t spacing,
                           int64_t width) {
    int64_t pitch = round_up(width * w->job->element_width, CACHE_LINE);
    bool adjacent = spacing == width && width * w->job->element_width <= NARROW_BYTES / 2;
    for (int64_t row = 0; row < rows; row += REDUCE_ROW_GROUP) {
        const void *runs[REDUCE_ROW_GROUP];
        int64_t count = min64(rows - row, REDUCE_ROW_GROUP), at = start + row * spacing;
        runs[0] = interpreter_read(w->interpreter, at, adjacent ? count * width : width, w->buffer);
        for (int64_t i = 1; i < count; i++)
            runs[i] = adjacent ? (const char *)runs[0] + i * width * w->job->element_width
                               : interpreter_read(w->interpreter, at + i * spacing, width,
                                                  w->buffer + i * pitch);
        w->job->kernels->columns(out, runs, (size_t)count, (size_t)width, (size_t)row);
    }
}

/* Reduces wide rows made of several narrow ones, then the rows left over, then halves the width. */
static void reduce_narrow_columns(worker *w, partials out, int64_t start, int64_t rows) {
    const reduce_job *job = w->job;
    int64_t inner = w->count, across = min64(job->side_by_side, rows);
    int64_t wide_rows = rows / across, left_over = rows % across;
    partials wide = level(w, job->levels - 1), rest = level(w, job->levels - 2);
    reduce_columns(w, wide, start, wide_rows, across * inner, across * inner);
    if (left_over > 0)
        reduce_columns(w, rest, start + wide_rows * across * inner, 1, 0, left_over * inner);
    for (int64_t row = 0, i = 0; job->positions && row < across; row++) {
        for (int64_t column = 0; column < inner; column++, i++) {
            wide.positions[i] = wide.positions[i] * across + row;
            rest.positions[i] = wide_rows * across + row;
        }
    }
    job->kernels->merge(wide, rest, (size_t)(left_over * inner));
    for (int64_t half; across > 1; across -= half) {
        half = across / 2;
        job->kernels->merge(wide, skip(job, wide, (across - half) * inner), (size_t)(half * inner));
    }
    copy_partials(job, out, wide, inner);
}

/* Reading both factors while it sums hides the arithmetic behind the wait for memory. */
static bool sum_products_in_place(worker *w, partials out, int64_t start, int64_t length) {
    const factors *f = &w->job->factors;
    if (!f->sum || length * w->job->element_width < 2 * CACHE_LINE) return false;
    const void *a = interpreter_input_run(w->interpreter, f->first, start, w->count * length),
               *b = interpreter_input_run(w->interpreter, f->second, start, w->count * length);
    if (a && b) f->sum(out.values, a, b, (size_t)w->count, (size_t)length, f->conjugate);
    return a && b;
}

static void reduce_leaf(worker *w, partials out, int64_t from, int64_t to) {
    const reduce_job *job = w->job;
    int64_t inner = job->plan->inner, start = w->start + from * inner;
    if (inner == 1) {
        if (sum_products_in_place(w, out, start, to - from)) return;
        int64_t count = (job->leaves_adjoin ? 1 : w->count) * (to - from);
        const void *rows = interpreter_read(w->interpreter, start, count, w->buffer);
        job->kernels->rows(out, rows, (size_t)w->count, (size_t)(to - from));
    } else if (job->side_by_side > 1) {
        reduce_narrow_columns(w, out, start, to - from);
    } else {
        reduce_columns(w, out, start, to - from, inner, w->count);
    }
    for (int64_t i = 0; job->positions && from > 0 && i < w->count; i++) out.positions[i] += from;
}

/* Merges `count` neighbours of `each` results into the first, level by level, as the tree does. */
static void merge_levels(const reduce_job *job, partials all, int64_t count, int64_t each) {
    for (int64_t gap = 1; gap < count; gap *= 2)
        for (int64_t left = 0; left + gap < count; left += 2 * gap)
            job->kernels->merge(skip(job, all, left * each), skip(job, all, (left + gap) * each),
                                (size_t)each);
}

/* A subtree of whole leaves that lie in memory as they are takes one call, so that the kernel can
 * read several of them at once. */
static bool reduce_leaves_in_place(worker *w, partials out, int64_t from, int64_t to) {
    const reduce_job *job = w->job;
    int64_t leaves = (to - from) / job->leaf;
    if (job->plan->inner > 1 || job->positions || job->final_truth >= 0 ||
        leaves > LEAVES_AT_ONCE || (to - from) % job->leaf != 0)
        return false;
    const void *in = interpreter_in_place(w->interpreter, w->start + from, to - from);
    if (!in) return false;
    cell totals[LEAVES_AT_ONCE];
    job->kernels->rows((partials){totals}, in, (size_t)leaves, (size_t)job->leaf);
    merge_levels(job, (partials){totals}, leaves, 1);
    memcpy(out.values, totals, (size_t)job->total_width);
    return true;
}

static bool is_final(const worker *w, partials p) {
    return w->job->final_truth >= 0 && w->count == 1 &&
           (*(const char *)p.values != 0) == w->job->final_truth;
}

/* The left subtree is the largest power of two of leaves that leaves something for the right. */
static void reduce_tree(worker *w, partials out, int64_t from, int64_t to, int depth) {
    int64_t half = w->job->leaf;
    if (to - from <= half) {
        reduce_leaf(w, out, from, to);
        return;
    }
    if (reduce_leaves_in_place(w, out, from, to)) return;
    while (2 * half < to - from) half *= 2;
    partials right = level(w, depth + 1);
    reduce_tree(w, out, from, from + half, depth);
    if (is_final(w, out)) return;
    reduce_tree(w, right, from + half, to, depth + 1);
    w->job->kernels->merge(out, right, (size_t)w->count);
}

static void locate_group(worker *w, int64_t group) {
    const reduction_plan *plan = w->job->plan;
    if (plan->inner == 1) {
        w->first = group * w->job->group;
        w->count = min64(w->job->group, plan->outer - w->first);
        w->start = w->first * plan->length;
    } else {
        int64_t bands = w->job->groups_per_outer, outer = bands > 1 ? group / bands : group;
        int64_t column = (group - outer * bands) * w->job->group;
        w->first = outer * plan->inner + column;
        w->count = min64(w->job->group, plan->inner - column);
        w->start = outer * plan->length * plan->inner + column;
    }
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    const reduce_job *job = context;
    const program *p = job->bytecode.program;
    const reduction_plan *plan = job->plan;
    interpreter vm;
    interpreter_start(&vm, &job->bytecode, shape_size(&p->shape));
    interpreter_bind_in_order(&vm, plan->order);
    char *memory = job->memory + thread * job->worker_bytes;
    worker w = {job, &vm, memory, memory + job->buffer_bytes, 0, 0, 0};
    int64_t group = first / job->chunks, chunk = first % job->chunks;
    for (int64_t task = first; task < last; task++, chunk++) {
        if (chunk == job->chunks) {
            chunk = 0;
            group++;
        }
        locate_group(&w, group);
        partials out = level(&w, 0);
        if (job->chunks > 1)
            out = skip(job, job->chunk_results, chunk * plan->outer * plan->inner + w.first);
        else if (job->positions)
            out.positions = (int64_t *)job->results + w.first;
        else
            out.values = job->results + w.first * job->total_width;
        reduce_tree(&w, out, chunk * job->chunk, min64((chunk + 1) * job->chunk, plan->length), 0);
    }
}

static void merge_chunks(const reduce_job *job) {
    int64_t count = job->plan->outer * job->plan->inner;
    partials all = job->chunk_results;
    merge_levels(job, all, job->chunks, count);
    if (job->positions)
        memcpy(job->results, all.positions, (size_t)count * sizeof(int64_t));
    else
        memcpy(job->results, all.values, (size_t)(count * job->total_width));
}

/* As in a sum over all of NCHW but C. */
static bool runs_of_rows_adjoin(const reduce_job *job) {
    if (!bytecode_only_loads(&job->bytecode)) return false;
    walk w;
    walk_view(&w, &job->bytecode.program->inputs[0], job->plan->order);
    return w.ndims == 3 && w.dims[0] == job->leaf && w.dims[2] == job->plan->outer &&
           w.strides[0] == 1 && w.strides[2] == job->leaf;
}

static int64_t cut_rows(reduce_job *job, int threads) {
    const reduction_plan *plan = job->plan;
    const program *p = job->bytecode.program;
    int width = job->element_width;
    job->leaf = ROW_LEAF_BYTES / width;
    /* A leaf that stays within one run of the source is read without a copy. */
    bool by_runs = plan->run <= min64(plan->length, job->leaf) && plan->run * width >= NARROW_BYTES;
    if (by_runs) job->leaf = plan->run;
    job->group = min64(max64(job->leaf / plan->length, 1), plan->outer);
    job->buffer_bytes = round_up(job->group * min64(plan->length, job->leaf) * width, CACHE_LINE);
    /* Rows that need no buffer go to the kernel in larger numbers. */
    if (plan->outer > job->group && bytecode_only_loads(&job->bytecode) && !job->positions &&
        plan->length <= job->leaf && view_is_dense(&p->inputs[0], plan->order))
        job->group = min64(job->group * LEAVES_AT_ONCE,
                           ceil_div(plan->outer, threads > 1 ? threads * TASKS_PER_THREAD : 1));
    job->leaves_adjoin = by_runs && runs_of_rows_adjoin(job);
    if (job->leaves_adjoin)
        job->group = even_piece(plan->outer, SWEEP_BYTES / width / job->leaf, REDUCE_STREAMS);
    job->room = job->positions || plan->length > job->leaf ? job->group : 0;
    return ceil_div(plan->outer, job->group);
}

/* Sets the leaf and the group, and returns the number of groups. Only the leaf and side_by_side
 * shape the tree, so the rest is free to suit the program. */
static int64_t cut_into_groups(reduce_job *job, int threads) {
    const reduction_plan *plan = job->plan;
    int width = job->element_width;
    job->side_by_side = 1;
    if (plan->inner == 1) return cut_rows(job, threads);
    if (plan->inner * width * 2 <= NARROW_BYTES && plan->length >= 4 * REDUCE_ROW_GROUP)
        job->side_by_side =
            min64(NARROW_BYTES / width / plan->inner, plan->length / REDUCE_ROW_GROUP);
    /* Positions need no tree for accuracy, and a new best grows rarer the longer a leaf is. */
    job->leaf = (job->positions ? 16 : 1) * COLUMN_LEAF_ROWS * job->side_by_side;
    bool in_place = job->bytecode.step_count == 0 && plan->length >= REDUCE_ROW_GROUP;
    job->group = min64(plan->inner, (in_place ? COLUMN_BYTES : COMPUTED_BYTES) / width);
    job->groups_per_outer = ceil_div(plan->inner, job->group);
    job->room = job->group * job->side_by_side;
    job->buffer_bytes =
        min64(plan->length, REDUCE_ROW_GROUP) * round_up(job->room * width, CACHE_LINE);
    return plan->outer * job->groups_per_outer;
}

static void cut_into_chunks(reduce_job *job, int64_t groups, int threads) {
    int64_t length = job->plan->length;
    job->levels = 3; /* the result, and two for narrow columns */
    for (job->chunk = job->leaf; job->chunk < length; job->chunk *= 2) job->levels++;
    while (threads > 1 && job->chunk > job->leaf &&
           groups * ceil_div(length, job->chunk) < threads * TASKS_PER_THREAD)
        job->chunk /= 2;
    job->chunks = ceil_div(length, job->chunk);
}

static factors find_factors(const program *p, reduce_op kind) {
    const instruction *last = &p->code[p->length - 1];
    if (kind != REDUCE_SUM || last->kind != APPLY || last->op != TFT_OP_MUL) return (factors){0};
    const instruction *a = &p->code[last->args[0]], *b = &p->code[last->args[1]];
    bool conjugate = a->kind == APPLY && a->op == TFT_OP_CONJ;
    if (conjugate) a = &p->code[a->args[0]];
    if (a->kind != LOAD || b->kind != LOAD) return (factors){0};
    return (factors){kernels.of[last->dtype].sum_products, a->op, b->op, conjugate};
}

tft_status cpu_reduce(void *results, const program *p, reduce_op kind, const reduction_plan *plan) {
    tft_dtype dtype = program_dtype(p) == TFT_BOOL ? TFT_U8 : program_dtype(p);
    reduce_job job;
    job.plan = plan;
    job.results = results;
    job.kernels = &kernels.of[dtype].reductions[kind];
    job.factors = find_factors(p, kind);
    job.positions = kind == REDUCE_ARGMAX || kind == REDUCE_ARGMIN;
    bool is_bool_extreme =
        program_dtype(p) == TFT_BOOL && kind != REDUCE_SUM && kind != REDUCE_PROD;
    job.final_truth = is_bool_extreme ? kind == REDUCE_MAX || kind == REDUCE_ARGMAX : -1;
    job.element_width = dtype_width(dtype);
    job.total_width = dtype_width(job.positions ? dtype : reduced_dtype(kind, dtype));
    bytecode_prepare(&job.bytecode, p, program_input_bytes(p) > processor_shared_cache());

    int threads = pool_threads_for((double)shape_size(&p->shape) * program_cost(p));
    int64_t groups = cut_into_groups(&job, threads), count = plan->outer * plan->inner;
    cut_into_chunks(&job, groups, threads);
    job.worker_bytes = job.buffer_bytes + job.levels * partials_bytes(&job, job.room);
    int64_t workers_bytes = threads * job.worker_bytes;
    int64_t bytes = workers_bytes + (job.chunks > 1 ? partials_bytes(&job, job.chunks * count) : 0);

    alignas(CACHE_LINE) char on_stack[STACK_BYTES];
    void *allocated = NULL;
    if (bytes > STACK_BYTES) TRY(buffer_allocate(&allocated, (size_t)bytes, NULL));
    job.memory = allocated ? allocated : on_stack;
    if (job.chunks > 1)
        job.chunk_results = partials_in(&job, job.memory + workers_bytes, job.chunks * count);
    pool_run(threads, groups * job.chunks, run_tasks, &job);
    if (job.chunks > 1) merge_chunks(&job);
    if (is_bool_extreme && !job.positions)
        kernels.of[TFT_U8].cast_to[TFT_BOOL](results, results, results, results, (size_t)count);
    buffer_free(allocated);
    return TFT_OK;
}
