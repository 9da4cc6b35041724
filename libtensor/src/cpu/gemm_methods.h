/* The ways to do a product. A task owns a block of the result and sums its whole depth in an
 * order that depends on the shape alone, so the number of threads cannot change a result. */
#pragma once

#include "cpu/gemm.h"

/* Register tiles of outer products, for any operands. Of a matrix times its own transpose, they
 * compute one triangle. */
tft_status product_by_tiles(const gemm_problem *p, int threads);

/* For a layer whose weight has a memo, and whose addend is a bias. */
bool suits_packed(const gemm_problem *p);
tft_status product_by_packed(const gemm_problem *p, int threads);

/* For a b that is the transpose of a large matrix, and an a of few rows. */
bool suits_linear(const gemm_problem *p);
tft_status product_by_linear(const gemm_problem *p, int threads);

bool is_batch_of_tiny(const gemm_problem *p);
void product_of_tiny(const gemm_problem *p, int threads);

/* Inner products, for a result of few columns. Unless that is one number, kernels must be able to
 * stream a. c is not complex, and may have any strides. */
tft_status product_by_dots(const gemm_problem *p, int threads);

/* For the products that the first two accept, by way of a real product. */
bool is_complex_matrix_by_column(const gemm_problem *p);
bool is_complex_row_by_matrix(const gemm_problem *p);
tft_status complex_matrix_by_column(const gemm_problem *p);
tft_status complex_row_by_matrix(const gemm_problem *p);

static inline matrix transposed(matrix m) {
    m.steps = (steps){m.steps.column, m.steps.row};
    return m;
}

/* The matrix at one index of the batch, counted row-major, and one term. */
static inline matrix matrix_of_batch(const gemm_problem *p, const matrix *m, int64_t index,
                                     int64_t term) {
    matrix one = *m;
    int64_t offset = term * m->term;
    if (index > 0) offset += index / p->batch[1] * m->batch[0] + index % p->batch[1] * m->batch[1];
    if (one.data) one.data += offset * dtype_width(m->dtype);
    return one;
}
