/* Many products of tiny matrices. Pieces of the batch are transposed so that each lane of a vector
 * holds one matrix, and the depthwise kernel of convolutions then does the sums. */
#include <stdalign.h>
#include <string.h>

#include "cpu/boxes.h"
#include "cpu/gemm_methods.h"
#include "runtime/pool.h"

enum { MAX_SIDE = 8, MOST_ELEMENTS = 80, LEAST_BATCH = 16, PIECE_BYTES = 256 };

bool is_batch_of_tiny(const gemm_problem *p) {
    tft_dtype dtype = p->c.dtype;
    cell one = cell_of(1, dtype);
    return p->batch[1] >= LEAST_BATCH && max64(max64(p->rows, p->columns), p->depth) <= MAX_SIDE &&
           (p->rows + p->columns) * p->depth + p->rows * p->columns <= MOST_ELEMENTS &&
           kind_of(dtype) == KIND_FLOAT && p->a.dtype == dtype && p->b.dtype == dtype &&
           p->terms == 1 && !p->is_paired && !p->addend.data &&
           !memcmp(&p->alpha, &one, (size_t)dtype_width(dtype));
}

/* The matrices of one operand where they lie, and side by side in a buffer. */
typedef struct {
    images stored, in_lanes;
    extents count;
} operand;

/* The buffer keeps the order of a matrix's elements, so that one transpose moves them all. */
static operand operand_in(char **buffer, const matrix *m, int64_t rows, int64_t columns) {
    int width = dtype_width(m->dtype);
    ptrdiff_t piece = PIECE_BYTES / width;
    bool by_columns = abs64(m->steps.row) < abs64(m->steps.column);
    operand o = {{NULL, width, {m->batch[1], 0, 0, m->steps.row, m->steps.column}},
                 {*buffer,
                  width,
                  {1, 0, 0, piece * (by_columns ? 1 : columns), piece * (by_columns ? rows : 1)}},
                 {{0, 1, 1, rows, columns}}};
    *buffer += rows * columns * PIECE_BYTES;
    return o;
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const gemm_problem *p = context;
    alignas(CACHE_LINE) char memory[MOST_ELEMENTS * PIECE_BYTES] = {0};
    char *next = memory;
    operand a = operand_in(&next, &p->a, p->rows, p->depth);
    operand b = operand_in(&next, &p->b, p->depth, p->columns);
    operand c = operand_in(&next, &p->c, p->rows, p->columns);
    ptrdiff_t starts[MAX_SIDE], offsets[MAX_SIDE], places[MAX_SIDE];
    for (int i = 0; i < MAX_SIDE; i++) {
        starts[i] = i * a.in_lanes.steps[HEIGHT_AXIS];
        offsets[i] = i * a.in_lanes.steps[WIDTH_AXIS];
        places[i] = i * c.in_lanes.steps[HEIGHT_AXIS];
    }
    int64_t piece = PIECE_BYTES / c.stored.width, pieces = ceil_div(p->batch[1], piece);
    tap_sums s = {(size_t)p->rows, (size_t)p->depth,
                  (size_t)piece,   starts,
                  offsets,         places,
                  a.in_lanes.data, .w_step = b.in_lanes.steps[HEIGHT_AXIS]};
    for (int64_t task = first; task < last; task++) {
        int64_t done = task % pieces * piece, count = min64(piece, p->batch[1] - done);
        int64_t index = task / pieces * p->batch[1] + done;
        a.stored.data = matrix_of_batch(p, &p->a, index, 0).data;
        b.stored.data = matrix_of_batch(p, &p->b, index, 0).data;
        c.stored.data = matrix_of_batch(p, &p->c, index, 0).data;
        copy_box(a.in_lanes, a.stored, with_extent(a.count, BATCH_AXIS, count));
        copy_box(b.in_lanes, b.stored, with_extent(b.count, BATCH_AXIS, count));
        for (int64_t column = 0; column < p->columns; column++) {
            s.w = images_from(b.in_lanes, WIDTH_AXIS, column).data;
            s.out = images_from(c.in_lanes, WIDTH_AXIS, column).data;
            kernels.of[p->c.dtype].convolution.sum_taps[BOTH_IN_LANES](&s);
        }
        copy_box(c.stored, c.in_lanes, with_extent(c.count, BATCH_AXIS, count));
    }
}

void product_of_tiny(const gemm_problem *p, int threads) {
    int64_t pieces = ceil_div(p->batch[1], PIECE_BYTES / dtype_width(p->c.dtype));
    pool_run(threads, p->batch[0] * pieces, run_tasks, (void *)p);
}
