#include "cpu/blocks.h"

#include <string.h>

#include "cpu/gemm.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

linalg_kernels linalg_kernels_of[DTYPE_SLOTS];

enum { BAND = 64, BYTES_A_NANOSECOND = 16 };

static size_t row_bytes(block b, int64_t columns) {
    return (size_t)(columns * dtype_width(b.dtype));
}

static double moving_time(block b) {
    return (double)b.rows * (double)row_bytes(b, b.columns) / BYTES_A_NANOSECOND;
}

/* An odd number of cache lines keeps the rows from competing for one set of the cache. */
tft_status block_allocate(block *out, tft_dtype dtype, int64_t rows, int64_t columns) {
    int64_t width = dtype_width(dtype);
    int64_t pitch = (ceil_div(columns * width + PANEL_PADDING_BYTES, CACHE_LINE) | 1) * CACHE_LINE;
    *out = (block){NULL, dtype, rows, columns, {pitch / width, 1}};
    return buffer_allocate((void **)&out->data, (size_t)(max64(rows, 1) * pitch), NULL);
}

typedef struct {
    block to, from;
    const int64_t *order;
    bool by_columns;
} copy_job;

static void copy_part(block to, block from) {
    mover(dtype_width(to.dtype))
        ->copy(to.data, to.steps, from.data, from.steps, (size_t)to.rows, (size_t)to.columns);
}

static void copy_bands(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const copy_job *job = context;
    block to = job->to, from = job->from;
    for (int64_t start = first * BAND; start < last * BAND; start += BAND) {
        int64_t count = min64(BAND, (job->by_columns ? to.columns : to.rows) - start);
        if (job->by_columns)
            copy_part(block_part(to, 0, start, to.rows, count),
                      block_part(from, 0, start, to.rows, count));
        else if (!job->order)
            copy_part(block_rows(to, start, count), block_rows(from, start, count));
        else
            for (int64_t row = start; row < start + count; row++)
                memcpy(block_at(to, row, 0), block_at(from, job->order[row], 0),
                       row_bytes(to, to.columns));
    }
}

void block_copy_rows(block to, block from, const int64_t *order) {
    if (to.rows == 0 || to.columns == 0) return;
    copy_job job = {to, from, order, from.steps.column != 1 && to.columns > to.rows};
    pool_run(pool_threads_for(moving_time(to)),
             ceil_div(job.by_columns ? to.columns : to.rows, BAND), copy_bands, &job);
}

block block_as_panel(block scratch, block from) {
    block columns = block_part(scratch, 0, 0, from.columns, from.rows);
    block_copy(columns, block_transposed(from));
    for (int64_t i = 0; i < columns.rows; i++)
        mover(1)->fill(block_at(columns, i, columns.columns), &(char){0}, PANEL_PADDING_BYTES);
    return columns;
}

void block_identity(block b, int64_t diagonal) {
    cell one = cell_of(1, b.dtype);
    for (int64_t row = 0, column = diagonal; row < b.rows; row++, column++) {
        memset(block_at(b, row, 0), 0, row_bytes(b, b.columns));
        if (column >= 0 && column < b.columns)
            memcpy(block_at(b, row, column), &one, row_bytes(b, 1));
    }
}

void block_conjugate(block b) {
    for (int64_t i = 0; i < b.rows && kind_of(b.dtype) == KIND_COMPLEX; i++) {
        char *row = block_at(b, i, 0);
        kernels.of[b.dtype].map[TFT_OP_CONJ](row, row, row, row, (size_t)b.columns);
    }
}

void block_clear_triangle(block b, bool upper) {
    for (int64_t i = 0; i < b.rows; i++) {
        int64_t start = upper ? i + 1 : 0, end = upper ? b.columns : min64(i, b.columns);
        if (start < end) memset(block_at(b, i, start), 0, row_bytes(b, end - start));
    }
}

static matrix matrix_of(block b) {
    return (matrix){.data = b.data, .dtype = b.dtype, .steps = b.steps};
}

tft_status block_multiply(block c, product_mode mode, block a, block b) {
    if (c.rows == 0 || c.columns == 0) return TFT_OK;
    if (a.columns == 0) {
        for (int64_t i = 0; i < c.rows && mode != LESS_PRODUCT; i++)
            memset(block_at(c, i, 0), 0, row_bytes(c, c.columns));
        return TFT_OK;
    }
    gemm_problem p = {.rows = c.rows,
                      .columns = c.columns,
                      .depth = a.columns,
                      .terms = 1,
                      .batch = {1, 1},
                      .a = matrix_of(a),
                      .b = matrix_of(b),
                      .c = matrix_of(c),
                      .alpha = cell_of(mode == PRODUCT ? 1 : -1, c.dtype)};
    if (mode == LESS_PRODUCT) {
        p.addend = p.c;
        p.beta = cell_of(1, c.dtype);
    }
    return cpu_gemm(&p);
}

tft_status block_multiply_adjoint(block c, product_mode mode, block a, block b) {
    if (kind_of(b.dtype) != KIND_COMPLEX) return block_multiply(c, mode, a, block_transposed(b));
    block conjugate;
    TRY(block_allocate(&conjugate, b.dtype, b.rows, b.columns));
    block_copy(conjugate, b);
    block_conjugate(conjugate);
    tft_status status = block_multiply(c, mode, a, block_transposed(conjugate));
    buffer_free(conjugate.data);
    return status;
}

double block_nanoseconds(tft_dtype dtype, double multiplications) {
    return multiplications * dtype_width(dtype) * (kind_of(dtype) == KIND_COMPLEX ? 2 : 1) / 150;
}

typedef struct {
    tft_status (*task)(const void *context, int64_t index);
    const void *context;
    bool is_shared;
    atomic_bool is_starved;
} task_job;

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    task_job *job = context;
    bool was_alone = job->is_shared && pool_work_alone(true);
    for (int64_t index = first; index < last; index++)
        if (job->task(job->context, index) != TFT_OK) job->is_starved = true;
    if (job->is_shared) pool_work_alone(was_alone);
}

tft_status scratch_failure(void) { return FAIL(TFT_ERR_MEMORY, "out of memory for scratch space"); }

tft_status run_block_tasks(double nanoseconds, int64_t count,
                           tft_status (*task)(const void *context, int64_t index),
                           const void *context) {
    int threads = (int)min64(pool_threads_for(nanoseconds), count);
    task_job job = {task, context, threads > 1, false};
    pool_run(threads, count, run_tasks, &job);
    return job.is_starved ? scratch_failure() : TFT_OK;
}
