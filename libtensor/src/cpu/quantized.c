/* The method depends on shapes alone, and threads never share a sum, so they change no result. */
#include "cpu/quantized.h"

#include <stdatomic.h>

#include "cpu/gemm.h"
#include "kernels/block_tiles.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    MAX_STREAMED_ROWS = 4, /* of the activations; more repay unpacking the weight */
    BAND_ROWS = 256,       /* those that pass over a panel each time that it is unpacked */
    PANEL_GROUPS = 20,     /* the most, so that a panel stays in the level 1 cache */
    PANEL_BYTES = 1 << 20,
    PANEL_ROW_STEP = 64, /* a multiple of the product's tile */
};

/* ---- Conversions ---- */

typedef struct {
    const block_traits *format;
    uint8_t *blocks;
    float *values;
} conversion;

static void quantize_blocks(void *context, int thread, int64_t first, int64_t last) {
    const conversion *job = context;
    (void)thread;
    job->format->from_float(job->blocks + first * job->format->bytes,
                            job->values + first * job->format->values, (size_t)(last - first));
}

static void dequantize_blocks(void *context, int thread, int64_t first, int64_t last) {
    const conversion *job = context;
    (void)thread;
    job->format->to_float(job->values + first * job->format->values,
                          job->blocks + first * job->format->bytes, (size_t)(last - first));
}

static void dequantize(conversion job, int64_t values) {
    int threads = pool_threads_for((double)values * 0.2);
    pool_run(threads, values / job.format->values, dequantize_blocks, &job);
}

void cpu_quantize(const view *blocks, const view *values, const block_traits *format) {
    conversion job = {format, (uint8_t *)view_data(blocks), (float *)view_data(values)};
    int64_t size = view_size(values);
    pool_run(pool_threads_for((double)size * 0.7), size / format->values, quantize_blocks, &job);
}

void cpu_dequantize(const view *values, const view *blocks, const block_traits *format) {
    dequantize((conversion){format, (uint8_t *)view_data(blocks), (float *)view_data(values)},
               view_size(values));
}

/* ---- Few rows: the weight is read once, where it lies ---- */

typedef struct {
    const block_traits *format;
    const uint8_t *weight;
    const rounded_group *activations;
    float *out;
    int64_t rows, columns, depth, task_columns;
} streamed_product;

static void stream_rows(void *context, int thread, int64_t first, int64_t last) {
    const streamed_product *p = context;
    int64_t blocks = p->depth / p->format->values, groups = p->depth / GROUP_LENGTH;
    (void)thread;
    for (int64_t at = first * p->task_columns; at < last * p->task_columns; at += p->task_columns)
        for (int64_t row = 0; row < p->rows; row++)
            p->format->dots(p->out + row * p->columns + at,
                            p->weight + at * blocks * p->format->bytes,
                            (size_t)min64(p->task_columns, p->columns - at), (size_t)blocks,
                            p->activations + row * groups);
}

static tft_status product_by_streaming(const view *c, const view *a, const view *w,
                                       const block_traits *format) {
    size_t groups = (size_t)view_size(a) / GROUP_LENGTH;
    rounded_group *rounded;
    TRY(buffer_allocate((void **)&rounded, groups * sizeof *rounded, NULL));
    kernels.round_groups(rounded, (const float *)view_data(a), groups);
    streamed_product p = {format,
                          (const uint8_t *)view_data(w),
                          rounded,
                          (float *)view_data(c),
                          .rows = c->shape.dims[0],
                          .columns = c->shape.dims[1],
                          .depth = a->shape.dims[1]};
    int threads = pool_threads_for((double)groups * (double)p.columns * 1.5);
    p.task_columns = rows_of_streaming_task(p.columns, w->shape.dims[1], threads, WEIGHT_ROWS);
    pool_run(threads, (p.columns + p.task_columns - 1) / p.task_columns, stream_rows, &p);
    buffer_free(rounded);
    return TFT_OK;
}

/* ---- Many rows: a panel of the weight is unpacked, and strips of activations pass over it ---- */

typedef struct {
    const block_traits *format;
    const block_tile_kernels *kernels;
    const uint8_t *weight;
    const float *activations;
    float *out;
    int64_t rows, columns, groups, row_bytes;
    int64_t band, panels, tasks; /* a task is a band of rows against one panel's columns */
    int64_t panel_groups, panel_bytes;
    strip_group *strips;
    char *memory; /* a panel for each thread */
    _Atomic int64_t next_task;
} tiled_product;

static void round_strips(void *context, int thread, int64_t first, int64_t last) {
    const tiled_product *p = context;
    (void)thread;
    for (int64_t row = first * STRIP_ROWS; row < last * STRIP_ROWS; row += STRIP_ROWS)
        p->kernels->round(p->strips + row / STRIP_ROWS * p->groups,
                          p->activations + row * p->groups * GROUP_LENGTH,
                          (size_t)min64(STRIP_ROWS, p->rows - row), (size_t)p->groups);
}

static int64_t column_of(const tiled_product *p, int64_t task) {
    return task % p->panels * p->kernels->panel_rows;
}

/* Meanwhile it prefetches the weights of the thread's next task, evenly. */
static void multiply_panel(const tiled_product *p, char *panel, int64_t task, int64_t next) {
    int64_t first = task / p->panels * p->band, end = min64(first + p->band, p->rows);
    int64_t column = column_of(p, task), block_groups = p->format->values / GROUP_LENGTH;
    block_tile t = {.panel = panel,
                    .columns = (size_t)min64(p->kernels->panel_rows, p->columns - column),
                    .c_row = (size_t)p->columns,
                    .upcoming = (uintptr_t)(p->weight + column_of(p, next) * p->row_bytes)};
    int64_t bytes = next < p->tasks ? p->kernels->panel_rows * p->row_bytes : 0;
    int64_t lines = ceil_div(bytes, ceil_div(end - first, STRIP_ROWS) * p->groups * CACHE_LINE);
    uintptr_t upcoming_end = t.upcoming + bytes;
    for (int64_t group = 0; group < p->groups; group += p->panel_groups) {
        t.groups = (size_t)min64(p->panel_groups, p->groups - group);
        t.accumulates = group > 0;
        p->kernels->pack(
            panel, p->weight + column * p->row_bytes + group / block_groups * p->format->bytes,
            (size_t)p->row_bytes, t.columns, t.groups / block_groups);
        for (int64_t row = first; row < end; row += STRIP_ROWS) {
            t.strip = p->strips + row / STRIP_ROWS * p->groups + group;
            t.c = p->out + row * p->columns + column;
            t.rows = (size_t)min64(STRIP_ROWS, end - row);
            t.upcoming_lines = t.upcoming < upcoming_end ? (size_t)lines : 0;
            p->kernels->multiply(&t);
            t.upcoming += t.upcoming_lines * t.groups * CACHE_LINE;
        }
    }
}

/* The pool does not say which task comes next, so threads draw their own, one ahead. Relaxed: the
 * counter only deals out numbers. */
static void multiply_panels(void *context, int thread, int64_t first, int64_t last) {
    tiled_product *p = context;
    for (int64_t start = first; start < last; start++) {
        int64_t column = column_of(p, start);
        int64_t end = min64(column + p->kernels->panel_rows, p->columns) * p->row_bytes;
        for (int64_t at = column * p->row_bytes; at < end; at += CACHE_LINE)
            __builtin_prefetch(p->weight + at, 0, 2);
        for (int64_t task = start, next; task < p->tasks; task = next) {
            next = atomic_fetch_add_explicit(&p->next_task, 1, memory_order_relaxed);
            multiply_panel(p, p->memory + thread * p->panel_bytes, task, next);
        }
    }
}

static tft_status product_by_tiles(const view *c, const view *a, const view *w,
                                   const block_traits *format) {
    tiled_product p = {format,
                       &block_tiles[format - kernels.blocks],
                       (const uint8_t *)view_data(w),
                       (const float *)view_data(a),
                       (float *)view_data(c),
                       .rows = c->shape.dims[0],
                       .columns = c->shape.dims[1],
                       .groups = a->shape.dims[1] / GROUP_LENGTH,
                       .row_bytes = w->shape.dims[1]};
    int64_t block_groups = format->values / GROUP_LENGTH, strips = ceil_div(p.rows, STRIP_ROWS);
    p.band = even_piece(p.rows, BAND_ROWS, STRIP_ROWS);
    p.panels = ceil_div(p.columns, p.kernels->panel_rows);
    p.tasks = ceil_div(p.rows, p.band) * p.panels;
    p.panel_groups = even_piece(p.groups, PANEL_GROUPS / block_groups * block_groups, block_groups);
    p.panel_bytes = round_up(p.panel_groups * p.kernels->group_bytes, CACHE_LINE);
    double groups = (double)p.rows * (double)p.groups;
    int threads = (int)min64(pool_threads_for(groups * (double)p.columns * 0.2), p.tasks);
    size_t bytes = (size_t)(threads * p.panel_bytes) + strips * p.groups * sizeof(strip_group);
    TRY(buffer_allocate((void **)&p.memory, bytes, NULL));
    p.strips = (strip_group *)(p.memory + threads * p.panel_bytes);
    pool_run(pool_threads_for(groups * 6), strips, round_strips, &p);
    atomic_init(&p.next_task, threads);
    pool_run(threads, threads, multiply_panels, &p);
    buffer_free(p.memory);
    return TFT_OK;
}

tft_status cpu_block_linear(const view *c, const view *a, const view *w,
                            const block_traits *format) {
    if (a->shape.dims[0] <= MAX_STREAMED_ROWS) return product_by_streaming(c, a, w, format);
    return product_by_tiles(c, a, w, format);
}

/* ---- The other way round: the ordinary product, on some dequantised rows at a time ---- */

tft_status cpu_block_matmul(const view *c, const view *a, const view *w,
                            const block_traits *format) {
    int64_t height = w->shape.dims[0], row_bytes = w->shape.dims[1], width = c->shape.dims[1];
    int64_t fitting = PANEL_BYTES / (int64_t)sizeof(float) / width;
    int64_t step = min64(max64(fitting / PANEL_ROW_STEP, 1) * PANEL_ROW_STEP, height);
    float *panel;
    TRY(buffer_allocate((void **)&panel, (size_t)(step * width) * sizeof *panel, NULL));
    tft_status status = TFT_OK;
    for (int64_t at = 0; at < height && status == TFT_OK; at += step) {
        int64_t count = min64(step, height - at);
        dequantize((conversion){format, (uint8_t *)view_data(w) + at * row_bytes, panel},
                   count * width);
        gemm_problem p = {.rows = c->shape.dims[0],
                          .columns = width,
                          .depth = count,
                          .terms = 1,
                          .batch = {1, 1},
                          .a = {view_data(a) + at * (int64_t)sizeof(float), TFT_F32, {height, 1}},
                          .b = {(char *)panel, TFT_F32, {width, 1}},
                          .c = {view_data(c), TFT_F32, {width, 1}},
                          .alpha = cell_of(1, TFT_F32)};
        if (at > 0) {
            p.addend = p.c;
            p.beta = p.alpha;
        }
        status = cpu_gemm(&p);
    }
    buffer_free(panel);
    return status;
}
