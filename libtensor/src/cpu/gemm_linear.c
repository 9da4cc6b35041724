/* A few dozen rows times the transpose of a large matrix, as in a linear layer. Packing that matrix
 * would mean transposing it, so the product is done as c' = b' a', in which its rows are the strips
 * and are read where they lie. Only a and the result are transposed. A task is a block of those
 * rows, and prefetches the next. */
#include <string.h>

#include "cpu/epilogue.h"
#include "cpu/gemm_methods.h"
#include "cpu/packing.h"
#include "cpu/panels.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    MOST_ROWS = 256,
    TASK_COLUMNS = 48,   /* whole strips, and whole cache lines of c */
    WIDENED_DEPTH = 768, /* of halves, at a time */
    TRANSPOSE_COST = 12, /* of an element, in multiplications */
};

typedef struct {
    const gemm_problem *p;
    int64_t pitch, panel; /* in rows of a: all with their padding, and those of a panel */
    float *panels, *memory;
    int64_t worker_floats;
} linear_job;

bool suits_linear(const gemm_problem *p) {
    if (p->c.dtype != TFT_F32 || p->b.steps.row != 1 || p->b.steps.column == 1 || p->terms > 1 ||
        p->batch[0] * p->batch[1] > 1 || p->rows > MOST_ROWS || p->alpha.f32[0] != 1 ||
        (p->addend.data && p->beta.f32[0] != 1))
        return false;
    /* In rows of a. A lone vector of them has too few sums to keep the multipliers busy. */
    int64_t lanes = kernels.of[TFT_F32].gemm.lanes;
    int64_t idle =
        max64(round_up(p->rows, lanes), p->is_paired ? 2 * lanes : lanes * 4 / 3) - p->rows;
    return idle * p->depth * p->columns + TRANSPOSE_COST * p->rows * (p->depth + p->columns) <
           TRANSPOSE_COST * p->depth * p->columns;
}

static void pack_tasks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const linear_job *job = context;
    const gemm_problem *p = job->p;
    matrix a = transposed(p->a);
    for (int64_t row = first * job->panel; row < last * job->panel; row += job->panel)
        pack_panel((char *)(job->panels + row * p->depth), job->panel, TFT_F32, &a, row, p->depth,
                   min64(job->panel, p->rows - row));
}

/* Adds the block's columns of the product to `sums`, as rows. */
static void sum_block(const linear_job *job, float *sums, int64_t column, int64_t columns) {
    const gemm_problem *p = job->p;
    matrix weights = transposed(p->b);
    bool widens = weights.dtype != TFT_F32;
    int64_t piece = widens ? even_piece(p->depth, WIDENED_DEPTH, 16) : p->depth;
    int64_t part = 0, parts = ceil_div(p->depth, piece) * ceil_div(p->rows, job->panel);
    lookahead next = {(uintptr_t)matrix_at(&weights, column + columns, 0)};
    if (weights.steps.row == p->depth)
        next.bytes = (size_t)(min64(columns, p->columns - column - columns) * p->depth *
                              dtype_width(weights.dtype));
    bool is_large = job->pitch * p->depth * (int64_t)sizeof(float) > processor_private_cache() / 2;
    ptrdiff_t starts[TASK_COLUMNS], places[TASK_COLUMNS];
    list_rows(starts, columns, widens ? piece : weights.steps.row);
    list_rows(places, columns, job->pitch);
    tap_sums s = {(size_t)columns, .starts = starts, .places = places, .w_step = job->panel};
    for (int64_t k = 0; k < p->depth; k += piece) {
        s.taps = (size_t)min64(piece, p->depth - k);
        s.x = matrix_at(&weights, column, k);
        s.accumulate = k > 0 || p->addend.data;
        if (widens) {
            char *wide = (char *)(sums + TASK_COLUMNS * job->pitch);
            pack_rows(wide, piece, TFT_F32, &weights, s.x, columns, (int64_t)s.taps);
            s.x = wide;
        }
        for (int64_t row = 0; row < p->rows; row += job->panel) {
            s.length = (size_t)min64(job->panel, job->pitch - row);
            s.w = job->panels + row * p->depth + k * job->panel;
            s.out = sums + row;
            sum_panel(&(panel_call){s, TFT_F32, p->is_paired ? PAIRS_IN_LANES : W_IN_LANES,
                                    .is_followed = is_large,
                                    .inputs = part_of(next, part++, parts)});
        }
    }
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    const linear_job *job = context;
    const gemm_problem *p = job->p;
    const move_kernels *move = mover(sizeof(float));
    float *sums = job->memory + thread * job->worker_floats;
    for (int64_t column = first * TASK_COLUMNS; first++ < last; column += TASK_COLUMNS) {
        int64_t columns = min64(TASK_COLUMNS, p->columns - column);
        if (p->addend.data) {
            if (job->pitch > p->rows)
                memset(sums, 0, (size_t)(columns * job->pitch) * sizeof *sums);
            move->copy(sums, (steps){job->pitch, 1}, matrix_at(&p->addend, 0, column),
                       transposed(p->addend).steps, (size_t)columns, (size_t)p->rows);
        }
        sum_block(job, sums, column, columns);
        char *c = matrix_at(&p->c, 0, column);
        move->copy(c, p->c.steps, sums, (steps){1, job->pitch}, (size_t)p->rows, (size_t)columns);
        epilogue_run(p->epilogue, WHOLE_EPILOGUE, c, p->rows, columns, p->c.steps.row);
    }
}

tft_status product_by_linear(const gemm_problem *p, int threads) {
    linear_job job = {p, round_up(p->rows, kernels.of[TFT_F32].gemm.lanes),
                      panel_width(TFT_F32, p->rows, p->depth)};
    job.worker_floats = TASK_COLUMNS * (job.pitch + (p->b.dtype == TFT_F32 ? 0 : WIDENED_DEPTH));
    int64_t panels = ceil_div(p->rows, job.panel);
    int64_t floats = threads * job.worker_floats + panels * job.panel * p->depth;
    TRY(buffer_allocate((void **)&job.memory, (size_t)floats * sizeof(float), NULL));
    job.panels = job.memory + threads * job.worker_floats;
    pool_run(threads, panels, pack_tasks, &job);
    pool_run_forwards(threads, ceil_div(p->columns, TASK_COLUMNS), run_tasks, &job);
    buffer_free(job.memory);
    if (p->epilogue) p->epilogue->is_done = true;
    return TFT_OK;
}
