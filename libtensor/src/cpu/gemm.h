/* Matrix products on the CPU. */
#pragma once

#include "command/command.h"
#include "kernels/kernels.h"

typedef struct epilogue epilogue; /* see epilogue.h */

enum { BATCH_AXES = 2 };

/* Any strides, in elements. */
typedef struct {
    char *data;
    tft_dtype dtype;
    steps steps;
    ptrdiff_t batch[BATCH_AXES], term;
} matrix;

/* For each index of the batch, c = alpha * (the sum over terms of a @ b) + beta * addend.
 * a and b may have any dtype that casts to c's. The rows of c are contiguous, and so are those
 * of the addend, unless they repeat one real number. */
typedef struct {
    int64_t rows, columns, depth, terms, batch[BATCH_AXES]; /* none of them 0 */
    matrix a, b, c, addend; /* addend has c's dtype; its data may be NULL, or c's */
    cell alpha, beta;       /* for a complex dtype, beta must be real */
    bool is_paired;         /* whether a and b are as kernels.bf16_pairs takes them */
    epilogue *epilogue;     /* NULL, or one on a dense c, which the product may leave undone */
    command_memo *memo;     /* NULL, or where b may be kept packed */
} gemm_problem;

tft_status cpu_gemm(const gemm_problem *p);

/* A task's part of a weight that is read once is as long as can be, since each starts new streams
 * from memory. But it stays in cache for every row of activations, and the threads get equally
 * many. */
int64_t rows_of_streaming_task(int64_t rows, int64_t row_bytes, int threads, int64_t unit);

/* How many of the rows that are left go in the next strip. A last strip of one or two would have
 * too few sums to keep the multipliers busy. */
static inline int64_t strip_rows(const gemm_kernels *g, int64_t left) {
    return left > g->tile_rows && left < g->tile_rows + 3 ? (left + 1) / 2
                                                          : min64(left, g->tile_rows);
}
