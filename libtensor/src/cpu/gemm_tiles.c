/* A block of b is packed to stay in the level 2 cache, and strips of a few rows of a pass over it.
 * A strip is read where it lies, unless its dtype or its strides forbid that. */
#include <math.h>
#include <stdalign.h>

#include "cpu/epilogue.h"
#include "cpu/gemm_methods.h"
#include "cpu/packing.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/processor.h"
#include "runtime/status.h"

enum {
    MAX_DEPTH = 384,
    STREAMED_DEPTH = 32,       /* rows of b that the prefetchers can follow at once */
    STREAMED_BYTES = 16 << 10, /* of each such row */
    SMALL_BYTES = 16 << 10,    /* a matrix that the level 1 cache holds with any strides */
    PACKED_STRIPS = 8,         /* of a, packed together so that whole cache lines are read */
    STACK_BYTES = 24 << 10,
    LEAST_GRAM_SIDE = 48,
    MIRRORED_ROWS = 32,
};

typedef struct {
    const gemm_problem *p;
    const gemm_kernels *kernels;
    tft_dtype dtype;
    int parts, width; /* real numbers in an element, and the bytes of each */
    cell alpha, one;  /* as real numbers */
    bool pack_a, pack_b;
    bool is_gram; /* then passes do the lower triangle, which is mirrored afterwards */
    int64_t depth, rows, columns; /* of a block */
    int64_t row_blocks, column_blocks;
    int64_t b_bytes, worker_bytes;
    char *memory;
} tile_job;

/* One pass of the depth over one block of the result. */
typedef struct {
    matrix a, b, c, addend;
    int64_t row, rows, column, columns, k, depth;
    const cell *beta;
    const epilogue *epilogue; /* in the last pass */
    char *a_scratch, *b_scratch;
} pass;

static void prefetch_strip(const char *a, ptrdiff_t row_bytes, int64_t rows) {
    for (int64_t row = 0; row < rows; row++) {
        __builtin_prefetch(a + row * row_bytes);
        __builtin_prefetch(a + row * row_bytes + CACHE_LINE);
    }
}

/* Runs every strip of the pass over the columns that `strip` describes, which begin at `column`. */
static void run_strips(const tile_job *job, const pass *s, const gemm_kernels *g, gemm_strip *strip,
                       int64_t column) {
    int64_t tile_rows = job->kernels->tile_rows, packed_rows = PACKED_STRIPS * tile_rows;
    const char *a = matrix_at(&s->a, s->row, s->k);
    strip->a_row = (job->pack_a ? s->depth : s->a.steps.row) * job->parts;
    strip->a_step = job->pack_a ? 1 : s->a.steps.column;
    bool repeats = s->addend.data && s->addend.steps.column == 0 && job->parts == 1;
    strip->addend_row = (repeats ? s->c : s->addend).steps.row * job->parts;
    int64_t columns = (int64_t)strip->columns;
    for (int64_t done = 0, finished = 0, rows; done < s->rows; done += rows) {
        int64_t left = s->rows - done;
        if (job->pack_a && done % packed_rows == 0) {
            pack_rows(s->a_scratch, s->depth, job->dtype, &s->a,
                      matrix_at(&s->a, s->row + done, s->k), min64(packed_rows, left), s->depth);
            a = s->a_scratch;
        }
        rows = strip_rows(g, job->pack_a ? min64(left, packed_rows - done % packed_rows) : left);
        strip->rows = (size_t)rows;
        if (job->is_gram)
            strip->columns =
                (size_t)min64(columns, round_up(s->row + done + rows - column, g->lanes));
        strip->a = a;
        strip->c = matrix_at(&s->c, s->row + done, column);
        strip->addend = s->addend.data ? matrix_at(&s->addend, s->row + done, column) : NULL;
        if (repeats) {
            mover(job->width)
                ->copy(strip->c, s->c.steps, strip->addend, s->addend.steps, strip->rows,
                       strip->columns);
            strip->addend = strip->c;
        }
        a += rows * strip->a_row * job->width;
        if (!job->pack_a)
            prefetch_strip(a, strip->a_row * job->width, min64(left - rows, tile_rows));
        g->strip(strip);
        if (s->epilogue && (rows == left || done + rows - finished >= packed_rows)) {
            epilogue_run(s->epilogue, WHOLE_EPILOGUE, matrix_at(&s->c, s->row + finished, column),
                         done + rows - finished, columns / job->parts, s->c.steps.row);
            finished = done + rows;
        }
    }
}

static void run_pass(const tile_job *job, const pass *s) {
    int64_t tile_columns = job->kernels->tile_columns;
    gemm_strip strip = {.depth = (size_t)(s->depth * job->parts),
                        .c_row = s->c.steps.row * job->parts,
                        .alpha = &job->alpha,
                        .beta = s->beta};
    /* Kernels read whole vectors, so the ragged end of a row is always packed. */
    int64_t in_place = job->pack_b ? 0 : s->columns - s->columns % job->kernels->lanes;
    if (in_place > 0) {
        strip.b = matrix_at(&s->b, s->k, s->column);
        strip.b_step = s->b.steps.row;
        strip.b_panel = tile_columns;
        strip.columns = (size_t)in_place;
        run_strips(job, s, kernels_streaming(&s->b, job->dtype), &strip, s->column);
    }
    if (in_place < s->columns) {
        pack_panels(s->b_scratch, job->dtype, &s->b, matrix_at(&s->b, s->k, s->column + in_place),
                    s->depth, s->columns - in_place, &job->p->alpha);
        strip.b = s->b_scratch;
        strip.b_step = tile_columns;
        strip.b_panel = (ptrdiff_t)strip.depth * tile_columns;
        strip.columns = (size_t)((s->columns - in_place) * job->parts);
        run_strips(job, s, job->kernels, &strip, s->column + in_place);
    }
}

/* Whole panels are dealt out as evenly as they go. */
static int64_t column_of_block(const tile_job *job, int64_t block) {
    if (block == 0 || block == job->column_blocks) return block ? job->p->columns : 0;
    int64_t unit = job->kernels->tile_columns / job->parts,
            panels = ceil_div(job->p->columns, unit);
    int64_t each = panels / job->column_blocks, extra = panels % job->column_blocks;
    return (each * block + ceil_div(extra * block, job->column_blocks)) * unit;
}

/* Sums the whole depth of the block that s describes. */
static void run_block(const tile_job *job, int thread, pass s, int64_t index) {
    const gemm_problem *p = job->p;
    s.b_scratch = job->memory + thread * job->worker_bytes;
    s.a_scratch = s.b_scratch + job->b_bytes;
    s.c = matrix_of_batch(p, &p->c, index, 0);
    s.addend = matrix_of_batch(p, &p->addend, index, 0);
    s.beta = &p->beta;
    for (int64_t term = 0; term < p->terms; term++) {
        s.a = matrix_of_batch(p, &p->a, index, term);
        s.b = matrix_of_batch(p, &p->b, index, term);
        for (s.k = 0; s.k < p->depth; s.k += job->depth) {
            s.depth = min64(job->depth, p->depth - s.k);
            bool is_last = term == p->terms - 1 && s.k + s.depth == p->depth;
            s.epilogue = is_last && !job->is_gram ? p->epilogue : NULL;
            run_pass(job, &s);
            s.addend = s.c;
            s.beta = &job->one;
        }
    }
}

/* Neighbouring tasks down one column block are done as one, so that b is packed once for them. */
static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    const tile_job *job = context;
    for (int64_t task = first, blocks; task < last; task += blocks) {
        int64_t row_block = task % job->row_blocks, rest = task / job->row_blocks;
        blocks = min64(job->row_blocks - row_block, last - task);
        pass s;
        s.row = row_block * job->rows;
        s.rows = min64(blocks * job->rows, job->p->rows - s.row);
        s.column = column_of_block(job, rest % job->column_blocks);
        s.columns = column_of_block(job, rest % job->column_blocks + 1) - s.column;
        run_block(job, thread, s, rest / job->column_blocks);
    }
}

/* Cuts what a column block has on and below the diagonal into row blocks of one area. */
static int64_t row_of_share(const tile_job *job, int64_t column, int64_t columns, int64_t share) {
    if (share == job->row_blocks) return job->p->rows;
    double width = (double)columns, corner = width * width / 2;
    double area = ((double)(job->p->rows - column) * width - corner) * (double)share /
                  (double)job->row_blocks;
    return column + (int64_t)(area < corner ? sqrt(2 * area) : (area + corner) / width);
}

/* A task is one share of every column block. */
static void run_triangles(void *context, int thread, int64_t first, int64_t last) {
    const tile_job *job = context;
    for (int64_t task = first; task < last; task++) {
        for (int64_t block = 0, share = task % job->row_blocks; block < job->column_blocks;
             block++) {
            pass s;
            s.column = column_of_block(job, block);
            int64_t columns = column_of_block(job, block + 1) - s.column;
            s.row = row_of_share(job, s.column, columns, share);
            s.rows = row_of_share(job, s.column, columns, share + 1) - s.row;
            s.columns = min64(columns, s.row + s.rows - s.column);
            if (s.rows > 0) run_block(job, thread, s, task / job->row_blocks);
        }
    }
}

static void mirror_bands(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const gemm_problem *p = ((const tile_job *)context)->p;
    const move_kernels *move = mover(dtype_width(p->c.dtype));
    steps down = {p->c.steps.column, p->c.steps.row};
    int64_t bands = ceil_div(p->rows, MIRRORED_ROWS);
    for (int64_t task = first; task < last; task++) {
        matrix c = matrix_of_batch(p, &p->c, task / bands, 0);
        int64_t top = task % bands * MIRRORED_ROWS, end = min64(top + MIRRORED_ROWS, p->rows);
        for (int64_t row = top; row + 1 < end; row++)
            move->copy(matrix_at(&c, row, row + 1), c.steps, matrix_at(&c, row + 1, row), down, 1,
                       (size_t)(end - row - 1));
        if (end < p->rows)
            move->copy(matrix_at(&c, top, end), c.steps, matrix_at(&c, end, top), down,
                       MIRRORED_ROWS, (size_t)(p->rows - end));
    }
}

/* With a short sum, mirroring would cost more than it saves. */
static bool is_gram(const gemm_problem *p) {
    const matrix *a = &p->a, *b = &p->b;
    return a->data == b->data && a->dtype == b->dtype && a->steps.row == b->steps.column &&
           a->steps.column == b->steps.row && a->batch[0] == b->batch[0] &&
           a->batch[1] == b->batch[1] && a->term == b->term && p->rows == p->columns &&
           min64(p->rows, p->depth) >= LEAST_GRAM_SIDE && !p->addend.data &&
           kind_of(p->c.dtype) != KIND_COMPLEX;
}

static bool is_small(const matrix *m, int64_t rows, int64_t columns) {
    int64_t span = (rows - 1) * abs64(m->steps.row) + (columns - 1) * abs64(m->steps.column) + 1;
    return span <= SMALL_BYTES / dtype_width(m->dtype);
}

static void choose_blocks(tile_job *job) {
    const gemm_problem *p = job->p;
    const gemm_kernels *g = job->kernels;
    int element_bytes = job->parts * job->width;
    bool plain_b = kernels_streaming(&p->b, job->dtype);
    bool few_rows = p->rows <= 2 * g->tile_rows; /* b is used too few times to repay packing */
    bool small_b = p->b.dtype == job->dtype && is_small(&p->b, p->depth, p->columns);
    job->pack_b = !plain_b || !(few_rows || small_b) || (!few_rows && p->columns % g->lanes != 0);
    job->pack_b |= job->is_gram || p->is_paired;
    job->pack_a =
        p->a.dtype != job->dtype ||
        (p->a.steps.column != 1 && (job->parts == 2 || !is_small(&p->a, p->rows, p->depth)));
    int64_t unit = g->tile_columns / job->parts, most_columns;
    if (!job->pack_b && !small_b && p->columns > 4 * unit) {
        job->depth = min64(p->depth, STREAMED_DEPTH);
        most_columns = STREAMED_BYTES / element_bytes;
    } else {
        job->depth = even_piece(p->depth, MAX_DEPTH / job->parts, 1);
        int64_t column_bytes = max64(job->depth, 64) * job->parts * element_bytes;
        most_columns = max64(processor_private_cache() / 2 / column_bytes / unit, 1) * unit;
    }
    job->columns = even_piece(p->columns, most_columns, unit);
    job->rows = p->rows;
}

/* Cuts further until every thread has a like share. Cutting rows repeats the packing of b, and
 * cutting columns the reading of a. */
static void share_out(tile_job *job, int threads) {
    const gemm_problem *p = job->p;
    int64_t batch = p->batch[0] * p->batch[1], unit = job->kernels->tile_columns / job->parts;
    int64_t blocks = job->column_blocks = ceil_div(p->columns, job->columns);
    int64_t alike = job->is_gram ? batch : batch * blocks;
    if (threads == 1 || alike % threads == 0 || alike >= 8 * threads) return;
    int64_t panels = ceil_div(p->columns, unit), more = min64(round_up(blocks, threads), panels);
    bool balanced = ceil_div(panels, threads) * threads * unit <= p->columns + p->columns / 24;
    bool wide_enough = blocks > 1 || 2 * p->columns / more >= min64(p->rows, 256);
    if (job->is_gram)
        job->rows = ceil_div(p->rows, threads);
    else if (p->rows <= 2 * job->kernels->tile_rows || (balanced && wide_enough))
        job->column_blocks = more;
    else
        job->rows = round_up(ceil_div(p->rows, p->rows > 1024 ? 4 * threads : threads),
                             job->kernels->tile_rows);
}

tft_status product_by_tiles(const gemm_problem *p, int threads) {
    tft_dtype dtype = p->c.dtype, part = dtype_part(dtype);
    tile_job job = {.p = p,
                    .kernels = p->is_paired ? &kernels.bf16_pairs : &kernels.of[part].gemm,
                    .dtype = dtype,
                    .parts = dtype == part ? 1 : 2,
                    .width = dtype_width(part),
                    .is_gram = is_gram(p)};
    job.one = cell_of(1, part);
    job.alpha = job.parts == 1 ? p->alpha : job.one; /* a complex alpha goes in with the packing */
    choose_blocks(&job);
    share_out(&job, threads);
    job.row_blocks = ceil_div(p->rows, job.rows);

    int64_t packed_columns =
        round_up(job.pack_b ? job.columns * job.parts : 1, job.kernels->tile_columns);
    int64_t packed_rows = job.pack_a ? min64(p->rows, PACKED_STRIPS * job.kernels->tile_rows) : 0;
    int64_t depth_bytes = job.depth * job.parts * job.width;
    job.b_bytes = round_up(packed_columns * depth_bytes, CACHE_LINE);
    job.worker_bytes = job.b_bytes + round_up(packed_rows * depth_bytes, CACHE_LINE);

    alignas(CACHE_LINE) char on_stack[STACK_BYTES];
    void *allocated = NULL;
    if (threads * job.worker_bytes > STACK_BYTES)
        TRY(buffer_allocate(&allocated, (size_t)(threads * job.worker_bytes), NULL));
    job.memory = allocated ? allocated : on_stack;
    int64_t batch = p->batch[0] * p->batch[1];
    if (job.is_gram) {
        pool_run(threads, batch * job.row_blocks, run_triangles, &job);
        pool_run(threads, batch * ceil_div(p->rows, MIRRORED_ROWS), mirror_bands, &job);
    } else {
        pool_run(threads, batch * job.column_blocks * job.row_blocks, run_tasks, &job);
        if (p->epilogue) p->epilogue->is_done = true;
    }
    buffer_free(allocated);
    return TFT_OK;
}
