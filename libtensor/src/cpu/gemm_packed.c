/* Products with a weight that a memo keeps in panels. A task is one panel for one block of rows. */
#include "cpu/epilogue.h"
#include "cpu/gemm_methods.h"
#include "cpu/memo.h"
#include "cpu/packing.h"
#include "cpu/panels.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    MOST_ROWS = 384, /* of a block */
    LEAST_STRIPS = 4,
    FEW_ROWS = 4, /* which stream a large weight as fast from where it lies */
    CACHED_BYTES = 256 << 10,
    FEW_INPUTS = 256,
    BAND_BYTES = 256 << 10, /* of results, which wait for the rest of their epilogue */
    SHORT_DEPTH = 256,
    TASKS_PER_THREAD = 8,
};

typedef struct {
    const gemm_problem *p;
    int width;
    int64_t rows, panel, panels;
    char *packed;
} packed_job;

bool suits_packed(const gemm_problem *p) {
    tft_dtype dtype = p->c.dtype;
    bool is_layer = p->memo && (dtype == TFT_F32 || dtype == TFT_F64) && p->a.dtype == dtype &&
                    p->b.dtype == dtype && !p->is_paired && p->terms == 1 &&
                    p->batch[0] * p->batch[1] == 1 && p->a.steps.column == 1 &&
                    cell_is_one(&p->alpha, dtype);
    bool has_bias_at_most =
        !p->addend.data || ((p->addend.steps.row == 0 || p->rows == 1) &&
                            p->addend.steps.column == 1 && cell_is_one(&p->beta, dtype));
    return is_layer && has_bias_at_most &&
           (p->rows > FEW_ROWS || p->depth * p->columns * dtype_width(dtype) <= CACHED_BYTES) &&
           (2 * p->columns >= kernels.of[dtype].gemm.lanes || p->rows * p->depth <= FEW_INPUTS);
}

static void pack_tasks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const packed_job *job = context;
    const gemm_problem *p = job->p;
    for (int64_t column = first * job->panel; column < last * job->panel; column += job->panel)
        pack_panel(job->packed + column * p->depth * job->width, job->panel, p->c.dtype, &p->b,
                   column, p->depth, min64(job->panel, p->columns - column));
}

static void run_block(const packed_job *job, int64_t row, int64_t first, int64_t last) {
    const gemm_problem *p = job->p;
    ptrdiff_t starts[MOST_ROWS], places[MOST_ROWS];
    int64_t rows = min64(job->rows, p->rows - row), end = min64(last * job->panel, p->columns);
    list_rows(starts, rows, p->a.steps.row);
    list_rows(places, rows, p->c.steps.row);
    tap_sums s = {(size_t)rows,     (size_t)p->depth,         .starts = starts,
                  .places = places, matrix_at(&p->a, row, 0), .w_step = job->panel};
    lookahead next = {(uintptr_t)s.x + (size_t)(rows * p->depth * job->width)};
    if (p->a.steps.row == p->depth && p->rows * p->depth * job->width > processor_private_cache())
        next.bytes = (size_t)(min64(rows, p->rows - row - rows) * p->depth * job->width);
    for (int64_t panel = first, column = first * job->panel, band = column; column < end;) {
        s.length = (size_t)min64(job->panel, end - column);
        s.w = job->packed + column * p->depth * job->width;
        padded_bias bias;
        s.bias =
            pad_bias(&bias, p->addend.data, column * job->width, (int64_t)s.length * job->width);
        s.out = matrix_at(&p->c, row, column);
        sum_panel(&(panel_call){s, p->c.dtype, W_IN_LANES, epilogue_in_stores(p->epilogue, s.out),
                                job->panels > 1 || row == 0, part_of(next, panel++, job->panels)});
        column += (int64_t)s.length;
        if (column < end && rows * (column - band) * job->width < BAND_BYTES) continue;
        epilogue_run(p->epilogue, REST_OF_EPILOGUE, matrix_at(&p->c, row, band), rows,
                     column - band, p->c.steps.row);
        band = column;
    }
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const packed_job *job = context;
    for (int64_t block = first / job->panels; block * job->panels < last; block++)
        run_block(job, block * job->rows, max64(first - block * job->panels, 0),
                  min64(last - block * job->panels, job->panels));
}

static void run_whole_blocks(void *context, int thread, int64_t first, int64_t last) {
    const packed_job *job = context;
    run_tasks(context, thread, first * job->panels, last * job->panels);
}

/* The interpreter is slow to start each row of a band, unless the rows are whole. */
static bool wants_whole_rows(const gemm_problem *p) {
    return p->epilogue && !p->epilogue->is_usual && p->depth <= SHORT_DEPTH;
}

/* A block's inputs stay in the level 2 cache while the panels pass. Threads share out the rows
 * unless the weight is most of the data, so that each goes on with what it made in the last layer.
 */
static int64_t rows_of_block(const packed_job *job, int threads) {
    const gemm_problem *p = job->p;
    int64_t strip = kernels.of[p->c.dtype].convolution.tile_rows, least = LEAST_STRIPS * strip;
    if (p->rows <= strip) return p->rows;
    bool is_whole = wants_whole_rows(p);
    int64_t fitting = is_whole ? BAND_BYTES / ((p->depth + p->columns) * job->width)
                               : processor_private_cache() / 4 / (p->depth * job->width);
    int64_t blocks = ceil_div(p->rows, min64(max64(fitting, 2 * least), MOST_ROWS) / strip * strip);
    if (threads > 1 &&
        (p->rows * (p->depth + p->columns) >= p->depth * p->columns / 2 || job->panels < threads)) {
        int64_t wanted = ceil_div(TASKS_PER_THREAD * threads, is_whole ? 1 : job->panels);
        blocks = round_up(max64(blocks, min64(wanted, p->rows / least)), threads);
    }
    return round_up(ceil_div(p->rows, blocks), strip);
}

tft_status product_by_packed(const gemm_problem *p, int threads) {
    packed_job job = {p, dtype_width(p->c.dtype),
                      .panel = panel_width(p->c.dtype, p->columns, p->depth),
                      .packed = memo_content(p->memo)};
    job.panels = ceil_div(p->columns, job.panel);
    job.rows = rows_of_block(&job, threads);
    if (!job.packed) {
        TRY(buffer_allocate((void **)&job.packed,
                            (size_t)(job.panels * job.panel * p->depth * job.width), NULL));
        pool_run(threads, job.panels, pack_tasks, &job);
        job.packed = memo_publish(p->memo, job.packed);
    }
    int64_t blocks = ceil_div(p->rows, job.rows);
    if (threads == 1 && blocks == 1)
        run_block(&job, 0, 0, job.panels);
    else if (wants_whole_rows(p) && blocks >= 3 * threads)
        pool_run_forwards(threads, blocks, run_whole_blocks, &job);
    else
        pool_run_forwards(threads, blocks * job.panels, run_tasks, &job);
    if (p->epilogue) p->epilogue->is_done = true;
    return TFT_OK;
}
