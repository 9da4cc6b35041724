#include "cpu/window_walk.h"

#include <math.h>
#include <string.h>

#include "cpu/borders.h"
#include "cpu/keys.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    LONG_STEP = 64, /* from so many elements up, the axes after the window are a row of their own */
    WIDEST_STRIP = 8192,
    NARROWEST_STRIP = 512,
    WIDEST_ELEMENT = 8,
};

window_walk plan_walk(const view *out, const view *in, const filter_window *window,
                      tft_dtype staged, bool is_keyed) {
    window_walk w = {out,         in,        window,           staged,
                     is_keyed,    .rows = 1, .window_rows = 1, .height = 1,
                     .length = 1, .step = 1, .size = 1};
    const tft_dim_t *dims = in->shape.dims;
    for (w.naxes = in->shape.ndims; w.naxes > 0 && window->sizes[w.naxes - 1] == 1;)
        w.step *= dims[--w.naxes];
    if (w.naxes > 0 && w.step < LONG_STEP) {
        w.length = dims[--w.naxes];
        w.size = window->sizes[w.naxes];
        w.before = window->before[w.naxes];
    }
    for (int axis = 0; axis < w.naxes; axis++) {
        w.rows *= dims[axis];
        w.window_rows *= window->sizes[axis];
    }
    int64_t width = dtype_width(staged), margin = (w.size - 1) * w.step * width;
    int64_t in_cache = min64(processor_private_cache() / 2 / w.window_rows, WIDEST_STRIP);
    int64_t widest = round_up(max64(max64(in_cache, NARROWEST_STRIP), 4 * margin), TAP_OVERREAD);
    w.strip = even_piece(w.length * w.step, widest / width, TAP_OVERREAD / width);
    w.strips = ceil_div(w.length * w.step, w.strip);
    w.step_bytes = w.step * width;
    /* An odd number of cache lines spreads the rows over the cache's sets. */
    w.pitch = round_up(w.strip * width + margin + TAP_OVERREAD, 2 * CACHE_LINE) + CACHE_LINE;
    return w;
}

typedef struct {
    const window_walk *walk;
    strip_function function;
    const void *context;
    key_code code;
    cell filler;     /* staged */
    int64_t *border; /* which element each stands for: those before a row, then those after it */
    char *memory;
    int64_t depth, plane; /* the window's rows along the axis before the row, and the array's */
    int64_t plane_bands, bands;
    int64_t room, ring_at, spare_at, result_at, scratch_at; /* each thread's bytes, and its parts */
} walk_job;

/* The start of a thread's memory. */
typedef struct {
    int64_t next_task;
    char *sources[];
} walker;

static void cast_run(void *to, tft_dtype wanted, const void *from, tft_dtype dtype, int64_t count) {
    kernels.of[dtype].cast_to[wanted](to, from, from, from, (size_t)count);
}

static void convert(const walk_job *job, void *to, const void *from, int64_t count) {
    const window_walk *w = job->walk;
    if (w->is_keyed)
        keyer(&job->code)->encode(to, from, (size_t)count, &job->code);
    else if (w->in->dtype == w->staged)
        memcpy(to, from, (size_t)(count * job->code.width));
    else
        cast_run(to, w->staged, from, w->in->dtype, count);
}

static void fill_run(const walk_job *job, char *to, int64_t count) {
    mover(dtype_width(job->walk->staged))->fill(to, &job->filler, (size_t)count);
}

static void stage_border(const walk_job *job, char *to, const char *row, int64_t first,
                         int64_t count, char *spare) {
    if (count <= 0) return;
    if (is_filled(job->walk->window->mode)) {
        fill_run(job, to, count);
        return;
    }
    bool is_as_staged = job->walk->in->dtype == job->walk->staged;
    keyer(&job->code)->gather(is_as_staged ? to : spare, row, job->border + first, (size_t)count);
    if (!is_as_staged) convert(job, to, spare, count);
}

/* What the elements of a result from `start` on need of one row, or of the filler for -1. */
static void stage(const walk_job *job, char *to, int64_t row, int64_t start, int64_t count,
                  char *spare) {
    const window_walk *w = job->walk;
    int64_t all = w->length * w->step, lead = w->before * w->step, width = dtype_width(w->staged);
    int64_t first = start - lead, end = first + count + (w->size - 1) * w->step;
    if (row < 0) {
        fill_run(job, to, end - first);
        return;
    }
    const char *from = view_data(w->in) + row * all * job->code.width;
    int64_t low = max64(first, 0), high = min64(end, all);
    stage_border(job, to, from, start, low - first, spare);
    convert(job, to + (low - first) * width, from + low * job->code.width, high - low);
    stage_border(job, to + (high - first) * width, from, lead, end - high, spare);
}

/* The plane of the input under one run of the window's rows, or -1 for the filler. */
static int64_t source_plane(const window_walk *w, int64_t plane, int64_t run) {
    int64_t found = 0, stride = 1;
    for (int axis = w->naxes - 2; axis >= 0; axis--) {
        int64_t dim = w->in->shape.dims[axis], size = w->window->sizes[axis];
        int64_t at = plane % dim + run % size - w->window->before[axis];
        if ((at = position_inside(at, dim, w->window->mode)) < 0) return -1;
        found += at * stride;
        stride *= dim;
        plane /= dim;
        run /= size;
    }
    return found;
}

/* Keeps the rows that the strip shares with the one above, and stages the others. */
static void stage_rows(const walk_job *job, char **sources, const window_strip *s, int64_t plane,
                       int64_t start, int64_t count, char *spare) {
    const window_walk *w = job->walk;
    int64_t top = s->index - (w->naxes ? w->window->before[w->naxes - 1] : 0);
    int64_t kept = s->follows ? job->depth - 1 : 0;
    for (int64_t i = 0; i < kept; i++) {
        char *vacant = sources[i];
        sources[i] = sources[i + w->height];
        sources[i + w->height] = vacant;
    }
    for (int64_t i = kept; i < job->depth + s->height - 1; i++) {
        int64_t at = position_inside(top + i, job->plane, w->window->mode);
        stage(job, sources[i], min64(plane, at) < 0 ? -1 : plane * job->plane + at, start, count,
              spare);
    }
}

/* Floats become integers by truncating and then wrapping. */
static void deliver(const walk_job *job, char *to, char *results, int64_t count, char *spare) {
    const window_walk *w = job->walk;
    tft_dtype dtype = w->out->dtype, whole = dtype_width(dtype) < 4 ? TFT_I32 : TFT_I64;
    if (w->is_keyed) {
        keyer(&job->code)->decode(to, results, (size_t)count, &job->code);
    } else if (kind_of(w->staged) < KIND_FLOAT || kind_of(dtype) == KIND_FLOAT ||
               dtype_width(dtype) == 8) {
        cast_run(to, dtype, results, w->staged, count);
    } else {
        cast_run(spare, whole, results, w->staged, count);
        cast_run(to, dtype, spare, whole, count);
    }
}

static void walk_strips(void *context, int thread, int64_t first, int64_t last) {
    const walk_job *job = context;
    const window_walk *w = job->walk;
    char *own = job->memory + thread * job->room, *spare = own + job->spare_at;
    walker *self = (walker *)own;
    int64_t all = w->length * w->step, row_bytes = all * dtype_width(w->out->dtype);
    bool is_direct = !w->is_keyed && w->out->dtype == w->staged;
    for (int64_t task = first; task < last; task++) {
        /* Down a strip where rows are used again, and otherwise in the order of memory. */
        int64_t which = job->depth > 1 ? task % job->bands : task / w->strips;
        int64_t start = (job->depth > 1 ? task / job->bands : task % w->strips) * w->strip;
        int64_t count = min64(w->strip, all - start);
        int64_t plane = which / job->plane_bands, index = which % job->plane_bands * w->height;
        char *to = view_data(w->out) + (plane * job->plane + index) * row_bytes +
                   start * dtype_width(w->out->dtype);
        window_strip s = {(const char *const *)self->sources,
                          is_direct ? to : own + job->result_at,
                          (size_t)(count * dtype_width(w->staged)),
                          min64(w->height, job->plane - index),
                          is_direct ? row_bytes : w->pitch,
                          index,
                          job->depth > 1 && index > 0 && task == self->next_task,
                          own + job->scratch_at};
        self->next_task = task + 1;
        for (int64_t run = 0; run * job->depth < w->window_rows; run++)
            stage_rows(job, self->sources + run * job->depth, &s, source_plane(w, plane, run),
                       start, count, spare);
        job->function(job->context, &s);
        for (int64_t i = 0; !is_direct && i < s.height; i++)
            deliver(job, to + i * row_bytes, s.out + i * s.out_pitch, count, spare);
    }
}

static void prepare_borders(walk_job *job) {
    const window_walk *w = job->walk;
    cell element;
    if (kind_of(w->staged) == KIND_FLOAT) {
        cast_run(&job->filler, w->staged, &w->window->filler, TFT_F64, 1);
    } else {
        cast_run(&element, w->in->dtype, &w->window->filler, TFT_F64, 1);
        convert(job, &job->filler, &element, 1);
    }
    for (int64_t i = 0; i < w->size - 1; i++) {
        int64_t at = i - w->before + (i < w->before ? 0 : w->length);
        at = position_inside(at, w->length, w->window->mode);
        for (int64_t j = 0; j < w->step; j++) job->border[i * w->step + j] = at * w->step + j;
    }
}

/* Adds a part to the room, and gives its place. */
static int64_t reserve(int64_t *room, int64_t bytes) {
    int64_t place = *room;
    *room += round_up(bytes, CACHE_LINE);
    return place;
}

tft_status run_walk(const window_walk *w, strip_function function, const void *context,
                    int64_t scratch_bytes, double passes) {
    walk_job job = {w, function, context, key_code_of(w->in->dtype, false)};
    job.depth = w->naxes ? w->window->sizes[w->naxes - 1] : 1;
    job.plane = w->naxes ? w->in->shape.dims[w->naxes - 1] : 1;
    job.plane_bands = ceil_div(job.plane, w->height);
    job.bands = w->rows / job.plane * job.plane_bands;
    int64_t tasks = job.bands * w->strips, margin = (w->size - 1) * w->step;
    int64_t ring = w->window_rows + w->height - 1;
    double bytes = (double)view_size(w->in) * dtype_width(w->staged);
    int threads = (int)min64(tasks, pool_threads_for(bytes * (passes + 4) * 0.008));
    reserve(&job.room, (1 + ring) * (int64_t)sizeof(int64_t));
    job.ring_at = reserve(&job.room, ring * w->pitch);
    job.spare_at = reserve(&job.room, max64(w->strip, margin) * WIDEST_ELEMENT);
    job.result_at = reserve(&job.room, w->height * w->pitch);
    job.scratch_at = reserve(&job.room, scratch_bytes);
    TRY(buffer_allocate((void **)&job.memory,
                        (size_t)(threads * job.room + margin * (int64_t)sizeof *job.border), NULL));
    job.border = (int64_t *)(job.memory + threads * job.room);
    prepare_borders(&job);
    for (char *own = job.memory; own < (char *)job.border; own += job.room) {
        walker *each = (walker *)own;
        each->next_task = -1;
        for (int64_t i = 0; i < ring; i++) each->sources[i] = own + job.ring_at + i * w->pitch;
    }
    pool_run(threads, tasks, walk_strips, &job);
    buffer_free(job.memory);
    return TFT_OK;
}

/* ---- Whole windows ----
 * The rows are folded, and then the result along itself. Neighbours share most of their windows, so
 * in each direction a group's common part is folded once, and n elements cost about 2 sqrt(n). */

enum { LEAST_GROUPED = 10, BOX_ROWS = 3 };

typedef struct {
    const window_walk *walk;
    fold_kernel fold;
    void (*finish)(char *, double, size_t);
    int64_t down, along; /* the sizes of the groups */
} box;

static int64_t group_for(int64_t size) {
    return size < LEAST_GROUPED ? 1 : (int64_t)sqrt((double)size);
}

static void fold_down(char *out, const box *b, const window_strip *s, size_t bytes,
                      const char **taps) {
    int64_t rows = b->walk->window_rows, count = 0;
    if (b->down == 1) {
        b->fold(out, s->sources, (size_t)rows, bytes);
        return;
    }
    int64_t place = s->index % b->down, first = b->down - 1 - place, end = rows - place;
    if (place == 0 || !s->follows)
        b->fold(s->scratch, s->sources + first, (size_t)(end - first), bytes);
    taps[count++] = s->scratch;
    for (int64_t i = 0; i < first; i++) taps[count++] = s->sources[i];
    for (int64_t i = end; i < rows; i++) taps[count++] = s->sources[i];
    b->fold(out, taps, (size_t)count, bytes);
}

static void fold_along(const box *b, const window_strip *s, const char *row, char *groups,
                       const char **taps) {
    int64_t size = b->walk->size, step = b->walk->step_bytes, count = 0, at = 0;
    if (b->along > 1) {
        for (int64_t i = 0; i < b->along; i++) taps[i] = row + i * step;
        b->fold(groups, taps, (size_t)b->along, s->bytes + (size_t)((size - b->along) * step));
        for (; at + b->along <= size; at += b->along) taps[count++] = groups + at * step;
    }
    for (; at < size; at++) taps[count++] = row + at * step;
    b->fold(s->out, taps, (size_t)count, s->bytes);
}

static void fold_strip(const void *context, const window_strip *s) {
    const box *b = context;
    const window_walk *w = b->walk;
    char *folded = w->size > 1 ? s->scratch + w->pitch : s->out;
    const char **taps = (const char **)(s->scratch + BOX_ROWS * w->pitch);
    bool is_one_row = w->window_rows == 1 && w->size > 1;
    if (!is_one_row)
        fold_down(folded, b, s, s->bytes + (size_t)((w->size - 1) * w->step_bytes), taps);
    if (w->size > 1)
        fold_along(b, s, is_one_row ? s->sources[0] : folded, s->scratch + 2 * w->pitch, taps);
    if (b->finish) b->finish(s->out, (double)(w->window_rows * w->size), s->bytes);
}

tft_status fold_windows(const window_walk *w, fold_kernel fold,
                        void (*finish)(char *, double, size_t)) {
    box b = {w, fold, finish, slides(w) ? group_for(w->window_rows) : 1, group_for(w->size)};
    int64_t taps = b.down + w->size / b.along + b.along;
    return run_walk(w, fold_strip, &b, BOX_ROWS * w->pitch + taps * (int64_t)sizeof(char *),
                    (double)(taps + w->window_rows / b.down));
}
