/* The kernels of factorisations and triangular solves. All steps count elements. */
#pragma once

#include "kernels/kernels.h"

enum {
    MAX_SUBSTITUTED_ROWS = 32,
    MAX_REFLECTED_COLUMNS = 8,
    PANEL_PADDING_BYTES = 256,
};

/* Some columns of a matrix, each contiguous and followed by PANEL_PADDING_BYTES of zeros. There are
 * at least as many rows. */
typedef struct {
    void *data;
    ptrdiff_t pitch;
    int64_t rows, columns;
} panel;

/* For the blocks of one large matrix. */
typedef struct {
    bool (*is_finite)(const void *elements, int64_t count);
    void (*swap)(void *first, void *second, int64_t count);
    /* b = inverse(t) @ b, where t is lower triangular. The rows of b are contiguous. */
    void (*substitute)(const void *t, steps t_steps, void *b, ptrdiff_t b_row, int64_t rows,
                       int64_t columns, bool unit_diagonal);
    void (*lu)(panel p, int64_t *pivots);
    /* Undoes a swap of every row. This panel needs no padding. */
    void (*unswap)(panel p, const int64_t *pivots);
    /* False unless the panel is positive definite. What lies above the diagonal has no effect. */
    bool (*cholesky)(panel p);
    /* Leaves R, and below it V without its unit diagonal. Q is I - V T V^H, and the lower triangle
     * of `factor` becomes the transpose of T. */
    void (*qr)(panel p, void *factor, ptrdiff_t factor_row);
} panel_kernels;

/* Bit i stands for the matrix in lane i. */
typedef unsigned lane_set;

/* For small matrices side by side, in double precision. They are dense, and each real number of one
 * is a lane of an aligned vector. b has `sides` columns. */
typedef struct {
    int lanes;
    /* Swaps the rows of b as it does those of a. The pivots are real numbers. */
    void (*lu)(void *a, int64_t rows, int64_t columns, void *pivots, void *b, int64_t sides);
    /* b = inverse(t) @ b. It gives the lanes that are singular. */
    lane_set (*substitute)(const void *t, int64_t rows, void *b, int64_t sides, bool upper,
                           bool unit_diagonal);
    /* It gives the lanes that are not positive definite. */
    lane_set (*cholesky)(void *a, int64_t rows);
    /* Turns a into R, and multiplies b, the start of an identity, by Q. `taus` is scratch space. */
    void (*qr)(void *a, int64_t rows, int64_t columns, void *taus, void *b, int64_t sides);
    void (*identity)(void *b, int64_t rows, int64_t sides);
} lane_kernels;

typedef struct {
    panel_kernels panels;
    lane_kernels lanes; /* for float64 and complex128 */
} linalg_kernels;

extern linalg_kernels linalg_kernels_of[DTYPE_SLOTS];
