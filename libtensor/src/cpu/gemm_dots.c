/* Matrix times vector, or times a few: a is read once, along its rows, with no packing. */
#include <stdalign.h>

#include "cpu/gemm_methods.h"
#include "cpu/packing.h"
#include "runtime/pool.h"
#include "runtime/processor.h"

enum { VECTORS_BYTES = 32 << 10, ROW_UNIT = 8 };

typedef struct {
    const gemm_problem *p;
    int64_t block_rows, row_blocks;
} dot_job;

/* c = beta * addend, or zero. */
static void start_results(const gemm_problem *p, const matrix *c, const matrix *addend, int64_t row,
                          int64_t rows) {
    enum { PIECE = 64 };
    cell values[PIECE], betas[PIECE];
    const move_kernels *move = mover(dtype_width(c->dtype));
    move->fill(values, &(cell){{0, 0}}, (size_t)min64(rows, PIECE));
    if (addend->data) move->fill(betas, &p->beta, (size_t)min64(rows, PIECE));
    for (int64_t column = 0; column < p->columns; column++) {
        for (int64_t done = 0; done < rows; done += PIECE) {
            size_t count = (size_t)min64(PIECE, rows - done);
            if (addend->data) {
                move->copy(values, (steps){0, 1}, matrix_at(addend, row + done, column),
                           (steps){0, addend->steps.row}, 1, count);
                kernels.of[c->dtype].map[TFT_OP_MUL](values, values, betas, betas, count);
            }
            move->copy(matrix_at(c, row + done, column), (steps){0, c->steps.row}, values,
                       (steps){0, 1}, 1, count);
        }
    }
}

static void add_dots(const gemm_problem *p, const matrix *a, const matrix *b, const matrix *c,
                     int64_t row, int64_t rows) {
    alignas(CACHE_LINE) char packed[VECTORS_BYTES];
    const gemm_kernels *streaming = kernels_streaming(a, c->dtype);
    bool pack_a = !streaming; /* then it has one row */
    int64_t most =
        VECTORS_BYTES / dtype_width(c->dtype) / (p->columns + pack_a) / CACHE_LINE * CACHE_LINE;
    int64_t piece = even_piece(p->depth, most, CACHE_LINE);
    matrix vectors = *b;
    vectors.steps = (steps){b->steps.column, b->steps.row};
    for (int64_t k = 0; k < p->depth; k += piece) {
        int64_t depth = min64(piece, p->depth - k);
        gemm_dots dots = {(size_t)rows,         (size_t)p->columns, (size_t)depth,
                          matrix_at(a, row, k), matrix_at(b, k, 0), matrix_at(c, row, 0),
                          a->steps.row,         b->steps.column,    c->steps.row,
                          c->steps.column,      &p->alpha};
        if (b->dtype != c->dtype || b->steps.row != 1) {
            pack_rows(packed, depth, c->dtype, &vectors, dots.b, p->columns, depth);
            dots.b = packed;
            dots.b_row = depth;
        }
        if (pack_a) {
            pack_rows(packed + VECTORS_BYTES / 2, depth, c->dtype, a, dots.a, 1, depth);
            dots.a = packed + VECTORS_BYTES / 2;
        }
        (p->is_paired ? &kernels.bf16_pairs
         : pack_a     ? &kernels.of[c->dtype].gemm
                      : streaming)
            ->dots(&dots);
    }
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const dot_job *job = context;
    const gemm_problem *p = job->p;
    for (int64_t task = first, blocks; task < last; task += blocks) {
        int64_t index = task / job->row_blocks, block = task % job->row_blocks;
        blocks = min64(job->row_blocks - block, last - task);
        int64_t row = block * job->block_rows,
                rows = min64(blocks * job->block_rows, p->rows - row);
        matrix c = matrix_of_batch(p, &p->c, index, 0),
               addend = matrix_of_batch(p, &p->addend, index, 0);
        start_results(p, &c, &addend, row, rows);
        for (int64_t term = 0; term < p->terms; term++) {
            matrix a = matrix_of_batch(p, &p->a, index, term),
                   b = matrix_of_batch(p, &p->b, index, term);
            add_dots(p, &a, &b, &c, row, rows);
        }
    }
}

int64_t rows_of_streaming_task(int64_t rows, int64_t row_bytes, int threads, int64_t unit) {
    int64_t tasks = threads * (rows * row_bytes / (threads * processor_private_cache() / 2) + 1);
    return round_up(ceil_div(rows, tasks), unit);
}

tft_status product_by_dots(const gemm_problem *p, int threads) {
    dot_job job = {p, ROW_UNIT};
    if (p->is_paired || is_half(p->a.dtype))
        job.block_rows =
            rows_of_streaming_task(p->rows, p->depth * dtype_width(p->a.dtype), threads, ROW_UNIT);
    job.row_blocks = ceil_div(p->rows, job.block_rows);
    pool_run(threads, p->batch[0] * p->batch[1] * job.row_blocks, run_tasks, &job);
    return TFT_OK;
}
