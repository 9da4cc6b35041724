/* The method depends on shapes alone, and threads never share a sum, so they change no result. */
#include "cpu/quantized.h"

#include "cpu/gemm.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    MAX_STREAMED_ROWS = 8, /* of the activations; libtensor.h promises this number */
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

/* A task's part of the weight is as long as can be, since each starts new streams from memory. But
 * it stays in cache for every row of activations, and the threads get equally many. */
static int64_t columns_of_a_task(const view *w, int threads) {
    int64_t tasks = threads * (view_size(w) / (threads * processor_private_cache() / 2) + 1);
    return ((w->shape.dims[0] - 1) / (tasks * WEIGHT_ROWS) + 1) * WEIGHT_ROWS;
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
    p.task_columns = columns_of_a_task(w, threads);
    pool_run(threads, (p.columns + p.task_columns - 1) / p.task_columns, stream_rows, &p);
    buffer_free(rounded);
    return TFT_OK;
}

/* ---- Many rows: the ordinary product, on some dequantised rows of the weight at a time ---- */

/* If `transposed`, a panel gives some columns of c. Otherwise it gives a term of all of c. */
static tft_status product_by_panels(const view *c, const view *a, const view *w,
                                    const block_traits *format, bool transposed) {
    int64_t height = w->shape.dims[0], row_bytes = w->shape.dims[1];
    int64_t width = row_bytes / format->bytes * format->values;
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
                          .columns = transposed ? count : width,
                          .depth = transposed ? width : count,
                          .terms = 1,
                          .batch = {1, 1},
                          .a = {view_data(a), TFT_F32, {a->shape.dims[1], 1}},
                          .b = {(char *)panel, TFT_F32, {width, 1}},
                          .c = {view_data(c), TFT_F32, {c->shape.dims[1], 1}},
                          .alpha = cell_of(1, TFT_F32)};
        if (transposed) {
            p.b.steps = (steps){1, width};
            p.c.data += at * (int64_t)sizeof(float);
        } else if (at > 0) {
            p.a.data += at * (int64_t)sizeof(float);
            p.addend = p.c;
            p.beta = p.alpha;
        }
        status = cpu_gemm(&p);
    }
    buffer_free(panel);
    return status;
}

tft_status cpu_block_linear(const view *c, const view *a, const view *w,
                            const block_traits *format) {
    if (a->shape.dims[0] <= MAX_STREAMED_ROWS) return product_by_streaming(c, a, w, format);
    return product_by_panels(c, a, w, format, true);
}

tft_status cpu_block_matmul(const view *c, const view *a, const view *w,
                            const block_traits *format) {
    return product_by_panels(c, a, w, format, false);
}
