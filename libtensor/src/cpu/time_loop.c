/* Threads take rows through all the turns without meeting, or else share the columns of each stage.
 * Either way an element is summed in one order. A short loop does not repay packing, and leaves
 * each product whole to cpu_gemm(). */
#include "cpu/time_loop.h"

#include <string.h>

#include "cpu/memo.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    BLOCK_COLUMNS = 64, /* a multiple of every width of a panel */
    BLOCK_DEPTH = 384,
    MANY_ROWS = 48, /* enough to hide the fetching of weights that are not in a core's cache */
    FEW_TURNS = 3,
    FEW_ROWS = 32,           /* of all the turns together */
    ELEMENT_NANOSECONDS = 1, /* the work on each element of a product, besides the product */
};

static const gemm_kernels *kernels_of(const time_loop *loop) {
    return &kernels.of[loop->dtype].gemm;
}

/* A single row needs more columns side by side to keep the multipliers busy. */
static int64_t panel_columns(const time_loop *loop) {
    return loop->batch == 1 ? BLOCK_COLUMNS : kernels_of(loop)->tile_columns;
}

static int64_t packed_bytes(const time_loop *loop, const loop_stage *s, int64_t columns) {
    return round_up(columns, panel_columns(loop)) * s->depth * dtype_width(loop->dtype);
}

static char *panel_at(const time_loop *loop, const loop_stage *s, int64_t part, int64_t column) {
    return s->panels + part * packed_bytes(loop, s, s->width) + packed_bytes(loop, s, column);
}

/* ---- What a stage calls ---- */

static void multiply_whole(const loop_block *b, batch_rows c, batch_rows a, const char *bias) {
    time_loop *loop = b->loop;
    const loop_stage *s = &loop->stages[b->stage];
    tft_dtype dtype = loop->dtype;
    int bytes = dtype_width(dtype);
    if (loop->status != TFT_OK) return;
    loop->status = cpu_gemm(&(gemm_problem){
        .rows = b->end - b->row,
        .columns = s->parts * s->width,
        .depth = s->depth,
        .terms = 1,
        .batch = {1, 1},
        .a = {.data = a.data + b->row * a.pitch, .dtype = dtype, .steps = {a.pitch / bytes, 1}},
        .b = s->weights,
        .c = {.data = c.data + b->row * c.pitch, .dtype = dtype, .steps = {c.pitch / bytes, 1}},
        .addend = {.data = (char *)bias, .dtype = dtype, .steps = {0, 1}},
        .alpha = cell_of(1, dtype),
        .beta = cell_of(bias != NULL, dtype)});
}

static void multiply_part(const loop_block *b, batch_rows c, batch_rows a, const char *bias,
                          int64_t part) {
    const time_loop *loop = b->loop;
    const loop_stage *s = &loop->stages[b->stage];
    const gemm_kernels *g = kernels_of(loop);
    int64_t bytes = dtype_width(loop->dtype), skipped = (part * s->width + b->column) * bytes;
    int64_t piece = even_piece(s->depth, BLOCK_DEPTH, 1);
    cell one = cell_of(1, loop->dtype);
    gemm_strip strip = {.columns = (size_t)b->columns,
                        .a_row = a.pitch / bytes,
                        .a_step = 1,
                        .b_panel = (loop->batch == 1 ? 1 : s->depth) * g->tile_columns,
                        .b_step = panel_columns(loop),
                        .c_row = c.pitch / bytes,
                        .alpha = &one,
                        .beta = &one};
    for (int64_t k = 0; k < s->depth; k += piece) {
        strip.depth = (size_t)min64(piece, s->depth - k);
        strip.b = panel_at(loop, s, part, b->column) + k * strip.b_step * bytes;
        strip.addend_row = k > 0 ? strip.c_row : 0;
        for (int64_t row = b->row; row < b->end; row += (int64_t)strip.rows) {
            strip.rows = (size_t)even_piece(b->end - row, g->tile_rows, 1);
            strip.a = a.data + row * a.pitch + k * bytes;
            strip.c = c.data + row * c.pitch + skipped;
            strip.addend = k > 0 ? strip.c : bias ? bias + skipped : NULL;
            g->strip(&strip);
        }
    }
}

void multiply_block(const loop_block *b, batch_rows c, batch_rows a, const char *bias) {
    const loop_stage *s = &b->loop->stages[b->stage];
    if (b->row >= b->end) return;
    if (!s->panels) multiply_whole(b, c, a, bias);
    for (int64_t part = 0; s->panels && part < s->parts; part++) multiply_part(b, c, a, bias, part);
}

typedef struct {
    const loop_block *block;
    row_action action;
    const void *context;
} row_job;

static void run_actions(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const row_job *job = context;
    for (int64_t i = first; i < last; i++)
        job->action(job->block, job->context, job->block->row + i);
}

void for_each_row(const loop_block *b, row_action action, const void *context) {
    const loop_stage *s = &b->loop->stages[b->stage];
    int64_t rows = b->end - b->row;
    double nanoseconds = (double)(rows * s->parts * s->width) * ELEMENT_NANOSECONDS;
    int threads = s->panels ? 1 : pool_threads_for(nanoseconds);
    pool_run(threads, rows, run_actions, &(row_job){b, action, context});
}

/* ---- The loop ---- */

/* Whole panels are dealt out as evenly as they go. */
static loop_block with_columns(loop_block b, int64_t block) {
    const loop_stage *s = &b.loop->stages[b.stage];
    int64_t unit = panel_columns(b.loop), panels = ceil_div(s->width, unit);
    b.column = panels * block / s->blocks * unit;
    b.columns = min64(panels * (block + 1) / s->blocks * unit, s->width) - b.column;
    return b;
}

static void pack_part(const loop_block *b, int64_t part) {
    const time_loop *loop = b->loop;
    const loop_stage *s = &loop->stages[b->stage];
    char *to = panel_at(loop, s, part, b->column);
    const char *from = matrix_at(&s->weights, 0, part * s->width + b->column);
    if (loop->batch > 1) {
        pack_panels(to, loop->dtype, &s->weights, from, s->depth, b->columns, NULL);
        return;
    }
    if (b->columns < BLOCK_COLUMNS) memset(to, 0, (size_t)packed_bytes(loop, s, b->columns));
    pack_rows(to, BLOCK_COLUMNS, loop->dtype, &s->weights, from, s->depth, b->columns);
}

static void pack_columns(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    for (int64_t block = first; block < last; block++) {
        loop_block b = with_columns(*(const loop_block *)context, block);
        for (int64_t part = 0; part < b.loop->stages[b.stage].parts; part++) pack_part(&b, part);
    }
}

static void run_columns(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    for (int64_t block = first; block < last; block++) {
        loop_block b = with_columns(*(const loop_block *)context, block);
        b.loop->stages[b.stage].run(&b);
    }
}

static void run_turns(time_loop *loop, int64_t row, int64_t end, int threads) {
    loop_block b = {.loop = loop, .row = row, .end = end};
    for (b.turn = 0; b.turn < loop->turns; b.turn++)
        for (b.stage = 0; b.stage < loop->stage_count; b.stage++)
            pool_run(threads, loop->stages[b.stage].blocks, run_columns, &b);
}

static void run_rows(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    time_loop *loop = context;
    for (int64_t row = first * loop->block_rows; first < last; first++, row += loop->block_rows)
        run_turns(loop, row, min64(row + loop->block_rows, loop->batch), 1);
}

/* One thread's rough time for a turn. Fetching a weight costs as much as two more rows do. */
static double turn_nanoseconds(const time_loop *loop, int64_t weight_bytes) {
    const loop_stage *s = &loop->stages[0];
    return (double)weight_bytes * (double)(loop->batch + 2) / 200 +
           (double)(loop->batch * s->parts * s->width) * ELEMENT_NANOSECONDS;
}

static void run_packed(time_loop *loop, int64_t weight_bytes, bool is_packed) {
    double turn = turn_nanoseconds(loop, weight_bytes);
    int threads = pool_threads_for(turn * (double)loop->turns);
    bool are_cached = weight_bytes <= processor_private_cache() * 3 / 4;
    bool by_rows = loop->batch >= threads * (are_cached ? 2 : MANY_ROWS);
    for (loop_block b = {.loop = loop}; b.stage < loop->stage_count; b.stage++) {
        loop_stage *s = &loop->stages[b.stage];
        s->blocks = min64(round_up(ceil_div(s->width, BLOCK_COLUMNS), by_rows ? 1 : threads),
                          ceil_div(s->width, panel_columns(loop)));
        if (!is_packed) pool_run(threads, s->blocks, pack_columns, &b);
    }
    if (loop->memo && !is_packed)
        loop->stages[0].panels = memo_publish(loop->memo, loop->stages[0].panels);
    if (by_rows) {
        int64_t blocks = round_up(ceil_div(loop->batch, 2 * MANY_ROWS), threads);
        loop->block_rows = ceil_div(loop->batch, blocks);
        pool_run(threads, ceil_div(loop->batch, loop->block_rows), run_rows, loop);
    } else {
        run_turns(loop, 0, loop->batch, (int)min64(threads, pool_threads_for(turn)));
    }
}

tft_status run_time_loop(time_loop *loop) {
    if (!loop->memo && (loop->turns <= FEW_TURNS || loop->turns * loop->batch <= FEW_ROWS)) {
        loop->stages[0].blocks = loop->stages[1].blocks = 1;
        run_turns(loop, 0, loop->batch, 1);
        return loop->status;
    }
    int64_t sizes[2] = {0};
    for (int i = 0; i < loop->stage_count; i++)
        sizes[i] =
            loop->stages[i].parts * packed_bytes(loop, &loop->stages[i], loop->stages[i].width);
    char **panels = &loop->stages[0].panels;
    bool is_packed = (*panels = memo_content(loop->memo));
    if (!is_packed) TRY(buffer_allocate((void **)panels, (size_t)(sizes[0] + sizes[1]), NULL));
    loop->stages[1].panels = *panels + sizes[0];
    run_packed(loop, sizes[0] + sizes[1], is_packed);
    if (!loop->memo) buffer_free(*panels);
    return TFT_OK;
}
