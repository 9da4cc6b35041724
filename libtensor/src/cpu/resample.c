/* One pass for each axis, from the slowest in memory, with a few slabs going through all the passes
 * while they are in cache. A slab is what one result of the first axis covers.
 *
 * The kernel needs each tap to be a run of a vector at least. Before the first pass whose runs are
 * shorter, the blocks in hand are transposed, so that they lie along the vectors instead. */
#include "cpu/resample.h"

#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    BUFFER_BYTES = 16 << 10,  /* of each of the two that passes take turns to fill */
    SMALL_PLANE_BYTES = 2048, /* these are transposed at the start, which saves many short runs */
};

typedef struct {
    tap_pass taps;
    int64_t repeats, length;
    int64_t first_copied, copied; /* results that are a stretch of the input, if worth a copy */
} axis_pass;

typedef struct {
    axis_pass passes[MAX_SAMPLED_AXES];
    int naxes;
    int turn; /* the pass before which blocks are transposed, or naxes */
    int bytes;
    bool gives_places;
    const dtype_kernels *kernels;
    const char *in;
    char *out, *memory;
    /* A unit is a slab, or if the first pass is transposed, all those of one outer index. */
    int64_t units, group, unit_results;
    int64_t buffer_bytes; /* places lie twice this after their values */
} resample_job;

/* The work of one task, between passes. */
typedef struct {
    const resample_job *job;
    const char *in;
    char *buffers[2];
    int64_t blocks, lanes; /* lanes is the number of blocks that have been transposed */
    bool has_places;
} stage;

static char *places_of(const stage *s, const char *values) {
    return (char *)values + 2 * s->job->buffer_bytes;
}

static char *free_buffer(const stage *s) { return s->buffers[s->in == s->buffers[0]]; }

static void transpose(stage *s, char *to, int64_t rows, int64_t columns) {
    const move_kernels *m = mover(s->job->bytes);
    steps to_steps = {rows, 1}, from_steps = {1, columns};
    m->copy(to, to_steps, s->in, from_steps, (size_t)columns, (size_t)rows);
    if (s->has_places)
        m->copy(places_of(s, to), to_steps, places_of(s, s->in), from_steps, (size_t)columns,
                (size_t)rows);
    s->in = to;
}

/* Results from `first` on, of every block. */
static void combine(const stage *s, const axis_pass *pass, char *to, int64_t first, int64_t count) {
    tap_pass t = pass->taps;
    t.width *= s->lanes;
    t.in = s->in;
    t.out = to;
    t.blocks = s->blocks;
    t.in_block = pass->length * t.width;
    t.out_block = t.count * t.width;
    t.starts += first;
    t.count = count;
    if (s->has_places) t.in_places = places_of(s, s->in);
    if (s->job->gives_places) t.out_places = places_of(s, to);
    s->job->kernels->combine_taps(&t);
}

/* The same, by a copy where that will do. */
static void make_results(const stage *s, const axis_pass *pass, char *to, int64_t first,
                         int64_t count) {
    const tap_pass *t = &pass->taps;
    int64_t start = max64(first, pass->first_copied);
    int64_t end = min64(first + count, pass->first_copied + pass->copied);
    if (start >= end) {
        combine(s, pass, to, first, count);
        return;
    }
    int64_t width = t->width * s->lanes, run_bytes = width * s->job->bytes;
    mover(s->job->bytes)
        ->copy(to + (start - first) * run_bytes, (steps){t->count * width, 1},
               s->in + t->positions[t->starts[start]] * run_bytes, (steps){pass->length * width, 1},
               (size_t)s->blocks, (size_t)((end - start) * width));
    combine(s, pass, to, first, start - first);
    combine(s, pass, to + (end - first) * run_bytes, end, first + count - end);
}

/* The first pass, for slabs that may begin and end within an outer index. */
static void make_slabs(stage *s, char *to, int64_t first, int64_t count) {
    const resample_job *job = s->job;
    const axis_pass *pass = &job->passes[0];
    int64_t slab_bytes = pass->taps.width * job->bytes, each = pass->taps.count;
    for (int64_t slab = first, end = first + count; slab < end;) {
        int64_t some = min64(each - slab % each, end - slab);
        s->blocks = some == each ? (end - slab) / each : 1;
        s->in = job->in + slab / each * pass->length * slab_bytes;
        make_results(s, pass, to + (slab - first) * slab_bytes, slab % each, some);
        slab += s->blocks * some;
    }
    s->blocks = count;
}

/* Where those slabs lie in the input, if the first pass would only copy them. */
static const char *unchanged_slabs(const resample_job *job, int64_t first, int64_t count) {
    const axis_pass *pass = &job->passes[0];
    const tap_pass *t = &pass->taps;
    int64_t result = first % t->count, into_copied = result - pass->first_copied;
    bool are_copied = count == 1 ? t->starts[result + 1] == t->starts[result] + 1
                                 : into_copied >= 0 && into_copied + count <= pass->copied;
    if (t->combination != TAPS_SUM || !are_copied) return NULL;
    int64_t slab = first / t->count * pass->length + t->positions[t->starts[result]];
    return job->in + slab * t->width * job->bytes;
}

static void run_units(const resample_job *job, char *memory, int64_t first, int64_t count) {
    const axis_pass *passes = job->passes;
    int64_t out_bytes = job->gives_places ? 8 : job->bytes;
    char *out = job->out + first * job->unit_results * out_bytes;
    stage s = {job, job->in, {memory, memory + job->buffer_bytes}, count, 1};
    if (job->turn == 0) s.in += first * passes[0].length * passes[0].taps.width * job->bytes;
    const char *slabs = job->turn > 0 && job->naxes > 1 ? unchanged_slabs(job, first, count) : NULL;
    if (slabs) s.in = slabs;
    for (int i = slabs != NULL; i < job->naxes; i++) {
        s.blocks *= passes[i].repeats;
        if (i == job->turn) {
            int64_t block = passes[i].length * passes[i].taps.width;
            if (block > 1) transpose(&s, free_buffer(&s), s.blocks, block);
            s.lanes = s.blocks;
            s.blocks = 1;
        }
        bool is_final = i == job->naxes - 1 && i < job->turn && !job->gives_places;
        char *to = is_final ? out : free_buffer(&s);
        if (i == 0 && job->turn > 0) {
            make_slabs(&s, to, first, count);
        } else {
            make_results(&s, &passes[i], to, 0, passes[i].taps.count);
            s.blocks *= passes[i].taps.count;
        }
        s.in = to;
        s.has_places = job->gives_places;
    }
    int64_t results = count * job->unit_results;
    if (job->gives_places) s.in = places_of(&s, s.in);
    s.has_places = false;
    if (job->turn < job->naxes)
        transpose(&s, job->gives_places ? memory : out, results / s.lanes, s.lanes);
    if (!job->gives_places) return;
    if (job->bytes == 4)
        kernels.of[TFT_I32].cast_to[TFT_I64](out, s.in, s.in, s.in, (size_t)results);
    else
        mover(8)->copy(out, (steps){0, 1}, s.in, (steps){0, 1}, 1, (size_t)results);
}

static int64_t thread_bytes(const resample_job *job) {
    return (job->gives_places ? 4 : 2) * job->buffer_bytes;
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    const resample_job *job = context;
    for (int64_t unit = first * job->group; unit < last * job->group; unit += job->group)
        run_units(job, job->memory + thread * thread_bytes(job), unit,
                  min64(job->group, job->units - unit));
}

/* As in padding, whose middle needs neither a table nor a transpose. */
static void find_copied(axis_pass *pass) {
    const tap_pass *t = &pass->taps;
    if (t->combination != TAPS_SUM || pass->length == 1) return;
    for (int64_t i = 0, run = 0; i < t->count; i++) {
        int32_t at = t->starts[i];
        bool follows =
            run > 0 && t->starts[i + 1] > at && t->positions[at] == t->positions[at - 1] + 1;
        run = t->starts[i + 1] != at + 1 ? 0 : follows ? run + 1 : 1;
        if (run <= pass->copied || 5 * run < 4 * t->count) continue;
        pass->copied = run;
        pass->first_copied = i + 1 - run;
    }
}

static int choose_turn(const resample_job *job, const resample_parameters *p) {
    int lanes = job->kernels->gemm.lanes;
    const axis_pass *first = &job->passes[0];
    for (int i = 0; i < job->naxes; i++) {
        if (job->passes[i].taps.width >= lanes || job->passes[i].copied > 0) continue;
        bool is_small = first->length * first->taps.width * job->bytes <= SMALL_PLANE_BYTES;
        return is_small && p->outer >= 2 * lanes ? 0 : i;
    }
    return job->naxes;
}

/* Returns the elements that a unit reads or writes in all. */
static double size_tasks(resample_job *job, const resample_parameters *p) {
    int64_t blocks = 1, largest = 0, blocks_at_turn = 1;
    double work = 0;
    for (int i = 0; i < job->naxes; i++) {
        const tap_pass *t = &job->passes[i].taps;
        int64_t count = i == 0 && job->turn > 0 ? 1 : t->count;
        blocks *= job->passes[i].repeats;
        if (i == job->turn) {
            blocks_at_turn = blocks;
            largest = max64(largest, blocks * job->passes[i].length * t->width);
        }
        blocks *= count;
        job->unit_results = blocks * t->width;
        largest = max64(largest, job->unit_results);
        work += (double)job->unit_results *
                (1 + (t->starts[t->count] - t->starts[0]) / (double)t->count);
    }
    job->units = p->outer * (job->turn > 0 ? p->axes[0].count : 1);
    job->group = max64(BUFFER_BYTES / job->bytes / largest, 1);
    if (job->turn < job->naxes) {
        int64_t least = ceil_div(CACHE_LINE / job->bytes, blocks_at_turn);
        job->group = job->group < 2 * least ? least : job->group - job->group % (2 * least);
    }
    job->group = min64(job->group, job->units);
    job->buffer_bytes = round_up(job->group * largest * job->bytes, CACHE_LINE);
    return work;
}

tft_status cpu_resample(const view *out, const view *const *inputs, const resample_parameters *p) {
    tft_dtype dtype = inputs[0]->dtype;
    resample_job job = {.naxes = p->naxes,
                        .bytes = dtype_width(dtype),
                        .gives_places = p->axes[0].combination == TAPS_ARGMAX,
                        .kernels = &kernels.of[dtype],
                        .in = view_data(inputs[0]),
                        .out = view_data(out)};
    const int32_t *starts = (const int32_t *)view_data(inputs[1]);
    int64_t width = view_size(inputs[0]) / p->outer;
    for (int i = 0; i < p->naxes; starts += p->axes[i++].count) {
        width /= p->axes[i].repeats * p->axes[i].length;
        job.passes[i] =
            (axis_pass){{p->axes[i].combination, starts, (const int32_t *)view_data(inputs[2]),
                         view_data(inputs[3]), .count = p->axes[i].count, .width = width,
                         .filler = p->filler, .place_step = p->axes[i].place_step},
                        p->axes[i].repeats,
                        p->axes[i].length};
        find_copied(&job.passes[i]);
    }
    job.turn = choose_turn(&job, p);
    double work = size_tasks(&job, p) * (double)job.units;
    int64_t tasks = ceil_div(job.units, job.group);
    int threads = (int)min64(pool_threads_for(work * job.bytes * 0.02), tasks);
    TRY(buffer_allocate((void **)&job.memory, (size_t)(threads * thread_bytes(&job)), NULL));
    pool_run(threads, tasks, run_tasks, &job);
    buffer_free(job.memory);
    return TFT_OK;
}
