/* Blocks of a matrix, and what the blocked factorisations do with them. How work is cut depends on
 * shapes alone, so the number of threads cannot change a result. */
#pragma once

#include <stdatomic.h>

#include "core/scalar.h"
#include "kernels/linalg.h"

/* Any strides, in elements. A block that is written has contiguous rows. It may be empty. */
typedef struct {
    char *data;
    tft_dtype dtype;
    int64_t rows, columns;
    steps steps;
} block;

static inline const panel_kernels *panels_for(tft_dtype dtype) {
    return &linalg_kernels_of[dtype].panels;
}

static inline char *block_at(block b, int64_t row, int64_t column) {
    return b.data + (row * b.steps.row + column * b.steps.column) * dtype_width(b.dtype);
}

static inline block block_part(block b, int64_t row, int64_t column, int64_t rows,
                               int64_t columns) {
    return (block){block_at(b, row, column), b.dtype, rows, columns, b.steps};
}

static inline block block_from(block b, int64_t row, int64_t column) {
    return block_part(b, row, column, b.rows - row, b.columns - column);
}

static inline block block_rows(block b, int64_t first, int64_t count) {
    return block_part(b, first, 0, count, b.columns);
}

static inline block block_transposed(block b) {
    return (block){b.data, b.dtype, b.columns, b.rows, {b.steps.column, b.steps.row}};
}

/* A block's rows as the columns of a panel. */
static inline panel panel_of(block b) { return (panel){b.data, b.steps.row, b.columns, b.rows}; }

/* Scratch space, whose rows are aligned and have room for the padding of a panel. The caller frees
 * its data, which is NULL after a failure. */
tft_status block_allocate(block *out, tft_dtype dtype, int64_t rows, int64_t columns);

/* Row i comes from row order[i], unless that is NULL. */
void block_copy_rows(block to, block from, const int64_t *order);
static inline void block_copy(block to, block from) { block_copy_rows(to, from, NULL); }

/* Makes a panel of the columns of `from` in scratch space, and gives the part that it takes. */
block block_as_panel(block scratch, block from);

/* Zeros, but for ones on a diagonal. A positive one lies above the main one. */
void block_identity(block b, int64_t diagonal);

void block_conjugate(block b);

/* Zeros above the diagonal, or below it. */
void block_clear_triangle(block b, bool upper);

/* An element. The imaginary part of a real one is 0. */
static inline void block_read(double parts[2], block b, int64_t row, int64_t column) {
    const void *at = block_at(b, row, column);
    bool is_single = dtype_part(b.dtype) == TFT_F32;
    parts[0] = is_single ? *(const float *)at : *(const double *)at;
    parts[1] = kind_of(b.dtype) != KIND_COMPLEX ? 0
               : is_single                      ? ((const float *)at)[1]
                                                : ((const double *)at)[1];
}

/* c = a @ b, c = -a @ b, or c -= a @ b. */
typedef enum { PRODUCT, NEGATED_PRODUCT, LESS_PRODUCT } product_mode;

tft_status block_multiply(block c, product_mode mode, block a, block b);

/* The same with the conjugate transpose of b. */
tft_status block_multiply_adjoint(block c, product_mode mode, block a, block b);

/* One thread's rough time for so many multiplications. */
double block_nanoseconds(tft_dtype dtype, double multiplications);

/* A worker's own message of that would stay on its thread. */
tft_status scratch_failure(void);

/* Runs each task on some thread. A task can fail only for want of memory. */
tft_status run_block_tasks(double nanoseconds, int64_t count,
                           tft_status (*task)(const void *context, int64_t index),
                           const void *context);
