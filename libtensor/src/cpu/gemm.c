/* Chooses how to do a product. The choice depends on shapes and strides, never on the threads. */
#include "cpu/gemm_methods.h"
#include "cpu/packing.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    MAX_DOT_COLUMNS = 4,
    MAX_TRANSPOSED_DOT_COLUMNS = 8, /* more, because the other way must transpose all of b */
    MIN_DOT_DEPTH = 32,
    SLICES = 16,
    MIN_SLICE_DEPTH = 512,
    MAX_SLICED_RESULT = 64 * 64,
};

/* The same product, as c' = b' a'. */
static gemm_problem mirrored(const gemm_problem *p) {
    gemm_problem mirror = *p;
    mirror.rows = p->columns;
    mirror.columns = p->rows;
    mirror.a = transposed(p->b);
    mirror.b = transposed(p->a);
    mirror.c = transposed(p->c);
    mirror.addend = transposed(p->addend);
    return mirror;
}

static bool suits_dots(const gemm_problem *p, int64_t most_columns) {
    bool can_read_a = kernels_streaming(&p->a, p->c.dtype) || p->rows * p->columns == 1;
    return p->columns <= most_columns && p->depth >= MIN_DOT_DEPTH && can_read_a &&
           kind_of(p->c.dtype) != KIND_COMPLEX;
}

/* One thread's rough time: the multiplications, in whole vectors, and one pass over the operands.
 */
static double nanoseconds_for(const gemm_problem *p) {
    double rows = (double)p->rows, columns = (double)p->columns, depth = (double)p->depth;
    double bytes = dtype_width(p->c.dtype),
           count = (double)(p->batch[0] * p->batch[1]) * (double)p->terms;
    return count * (30 + bytes * (rows * columns * depth / 200 + (rows + columns) * depth / 40 +
                                  rows * columns / 40));
}

static tft_status run(const gemm_problem *p) {
    int threads = pool_threads_for(nanoseconds_for(p));
    if (suits_packed(p)) return product_by_packed(p, threads);
    if (is_batch_of_tiny(p)) {
        product_of_tiny(p, threads);
        return TFT_OK;
    }
    if (suits_dots(p, MAX_DOT_COLUMNS)) return product_by_dots(p, threads);
    if (p->rows > MAX_TRANSPOSED_DOT_COLUMNS && p->columns > 1)
        return suits_linear(p) ? product_by_linear(p, threads) : product_by_tiles(p, threads);
    gemm_problem mirror = mirrored(p);
    if (suits_dots(&mirror, MAX_TRANSPOSED_DOT_COLUMNS)) return product_by_dots(&mirror, threads);
    /* A column result lies in memory as a row does, and a row is what tiles are good at. */
    bool as_row = p->columns == 1 && p->a.steps.row == 1 && p->c.steps.row == 1 &&
                  (!p->addend.data || p->addend.steps.row == 1);
    return product_by_tiles(as_row ? &mirror : p, threads);
}

/* A small result of a long sum gives threads nothing to share, so the sum itself is cut into
 * slices. They are a batch of products; a product with a row of ones then adds them up. */
static tft_status run_in_slices(const gemm_problem *p) {
    bool by_terms = p->terms > 1;
    int64_t length = by_terms ? p->terms : p->depth, each = length / SLICES;
    int64_t size = p->rows * p->columns;
    tft_dtype dtype = p->c.dtype;
    void *partial;
    TRY(buffer_allocate(&partial, (size_t)(SLICES * size * dtype_width(dtype)), NULL));

    gemm_problem slices = *p;
    *(by_terms ? &slices.terms : &slices.depth) = each;
    slices.batch[1] = SLICES;
    slices.a.batch[1] = each * (by_terms ? p->a.term : p->a.steps.column);
    slices.b.batch[1] = each * (by_terms ? p->b.term : p->b.steps.row);
    slices.c = (matrix){partial, dtype, {p->columns, 1}, {0, size}, 0};
    slices.addend.data = NULL;
    slices.epilogue = NULL;
    slices.memo = NULL;
    tft_status status = run(&slices);

    cell one = cell_of(1, dtype);
    if (status == TFT_OK && length % SLICES != 0) {
        gemm_problem rest = slices;
        *(by_terms ? &rest.terms : &rest.depth) = length % SLICES;
        rest.batch[1] = 1;
        rest.a.data += SLICES * slices.a.batch[1] * dtype_width(p->a.dtype);
        rest.b.data += SLICES * slices.b.batch[1] * dtype_width(p->b.dtype);
        rest.addend = rest.c;
        rest.beta = one;
        status = run(&rest);
    }
    gemm_problem total = {1,
                          p->columns,
                          SLICES,
                          1,
                          {1, p->rows},
                          .a = {(char *)&one, dtype, {0, 0}, {0, 0}, 0},
                          .b = {partial, dtype, {size, 1}, {0, p->columns}, 0},
                          .c = p->c,
                          .addend = p->addend,
                          .alpha = one,
                          .beta = p->beta};
    total.c.batch[1] = p->c.steps.row;
    total.addend.batch[1] = p->addend.steps.row;
    if (status == TFT_OK) status = run(&total);
    buffer_free(partial);
    return status;
}

/* A batch that shares one b, and whose matrices follow on from each other, is one tall product. */
static void stack_batch(gemm_problem *p) {
    for (int axis = BATCH_AXES - 1; axis >= 0; axis--) {
        if (p->batch[axis] == 1 || p->b.batch[axis] != 0) continue;
        if (p->addend.data && (p->addend.steps.row != 0 || p->addend.batch[axis] != 0)) continue;
        if (p->rows == 1) {
            p->a.steps.row = p->a.batch[axis];
            p->c.steps.row = p->c.batch[axis];
        } else if (p->a.batch[axis] != p->rows * p->a.steps.row ||
                   p->c.batch[axis] != p->rows * p->c.steps.row) {
            continue;
        }
        p->rows *= p->batch[axis];
        p->batch[axis] = 1;
    }
}

static bool is_short_inner_product(const gemm_problem *p) {
    return p->rows * p->columns * p->batch[0] * p->batch[1] * p->terms == 1 &&
           p->depth < SLICES * MIN_SLICE_DEPTH && kind_of(p->c.dtype) != KIND_COMPLEX;
}

tft_status cpu_gemm(const gemm_problem *given) {
    /* A short inner product, or a small layer, has no time for the rest. */
    if (is_short_inner_product(given)) return product_by_dots(given, 1);
    if (given->memo && given->depth < SLICES * MIN_SLICE_DEPTH && suits_packed(given))
        return product_by_packed(given, pool_threads_for(nanoseconds_for(given)));
    gemm_problem p = *given;
    stack_batch(&p);
    if (kind_of(p.c.dtype) == KIND_COMPLEX && min64(p.rows, p.columns) == 1) {
        p.epilogue = NULL;
        p.memo = NULL;
        gemm_problem sides[] = {p, mirrored(&p)};
        for (const gemm_problem *side = sides; side < sides + COUNT_OF(sides); side++) {
            if (is_complex_matrix_by_column(side)) return complex_matrix_by_column(side);
            if (is_complex_row_by_matrix(side)) return complex_row_by_matrix(side);
        }
    }
    bool long_sum = p.terms > 1 ? p.terms >= SLICES && p.terms * p.depth >= SLICES * MIN_SLICE_DEPTH
                                : p.depth >= SLICES * MIN_SLICE_DEPTH;
    bool small_result = p.batch[0] * p.batch[1] == 1 && p.rows * p.columns <= MAX_SLICED_RESULT;
    return long_sum && small_result ? run_in_slices(&p) : run(&p);
}
