/* The commands that need singular values or eigenvalues, in terms of LAPACK. */
#include <math.h>
#include <string.h>

#include "cpu/factors.h"
#include "cpu/lapack.h"
#include "cpu/linalg_methods.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

/* Scratch space is so many dense matrices of a's shape and dtype. */
enum { SPARE_MATRICES = 4 };

static block spare(char *scratch, block a, int which) {
    a.data = scratch + which * a.rows * a.columns * dtype_width(a.dtype);
    return a;
}

static tft_status eigh(block values, block vectors, block a, char *scratch) {
    block copy = spare(scratch, a, 0);
    block_copy(copy, block_transposed(a));
    TRY(lapack_eigh(values.data, copy, vectors.data));
    block_copy(vectors, block_transposed(copy));
    return TFT_OK;
}

/* Column j of a complex block, from a row of real parts and one of imaginary parts or none. */
static void join_parts(block to, int64_t j, const char *real, const char *imag, bool negated) {
    tft_dtype part = dtype_part(to.dtype);
    size_t width = (size_t)dtype_width(part);
    for (int64_t i = 0; i < to.rows; i++) {
        char *at = block_at(to, i, j);
        memcpy(at, real + i * width, width);
        if (imag)
            memcpy(at + width, imag + i * width, width);
        else
            memset(at + width, 0, width);
    }
    if (negated) block_conjugate(block_part(to, 0, j, to.rows, 1));
}

static tft_status eig(block values, block vectors, block a, char *scratch) {
    block copy = spare(scratch, a, 0), found = vectors.data ? spare(scratch, a, 1) : vectors;
    block_copy(copy, block_transposed(a));
    if (kind_of(a.dtype) == KIND_COMPLEX) {
        TRY(lapack_eig(values.data, found, copy));
        block_copy(vectors, block_transposed(found));
        return TFT_OK;
    }
    block parts = spare(scratch, a, 2);
    TRY(lapack_eig(parts.data, found, copy));
    join_parts(block_transposed(values), 0, parts.data, block_at(parts, 1, 0), false);
    for (int64_t j = 0; j < vectors.columns; j++) {
        double value[2];
        block_read(value, values, 0, j);
        int64_t first = value[1] < 0 ? j - 1 : j;
        join_parts(vectors, j, block_at(found, first, 0),
                   value[1] == 0 ? NULL : block_at(found, first + 1, 0), value[1] < 0);
    }
    return TFT_OK;
}

/* ---- Least squares ---- */

/* Frobenius's, in units of the first element, which keeps the squares in range. */
static double relative_norm(block b) {
    double parts[2], total = 0;
    block_read(parts, b, 0, 0);
    double unit = hypot(parts[0], parts[1]);
    for (int64_t i = 0; i < b.rows; i++) {
        for (int64_t j = 0; j < b.columns; j++) {
            block_read(parts, b, i, j);
            for (int k = 0; k < 2; k++) total += (parts[k] / unit) * (parts[k] / unit);
        }
    }
    return sqrt(total);
}

/* x = V (U^H b / s), over the singular values that count. */
static tft_status solve_by_svd(block x, block t, block b, double rcond, char *scratch) {
    block copy = spare(scratch, t, 0), u = spare(scratch, t, 1), vh = spare(scratch, t, 2);
    block values = spare(scratch, t, 3), shares;
    values.dtype = dtype_part(t.dtype);
    block_copy(copy, t);
    TRY(lapack_svd(u, values.data, vh, copy));
    block_conjugate(u);
    block_conjugate(vh);
    double largest[2], value[2];
    int64_t rank = 0;
    for (block_read(largest, values, 0, 0); rank < t.rows; rank++) {
        block_read(value, values, 0, rank);
        if (!(value[0] > rcond * largest[0])) break;
        cell divisor = cell_of(value[0], t.dtype);
        panels_for(t.dtype)->substitute(&divisor, (steps){0, 0}, block_at(vh, rank, 0), 0, 1,
                                        t.rows, false);
    }
    TRY(block_allocate(&shares, t.dtype, rank, b.columns));
    tft_status status =
        block_multiply(shares, PRODUCT, block_rows(block_transposed(u), 0, rank), b);
    if (status == TFT_OK)
        status = block_multiply(x, PRODUCT, block_transposed(block_rows(vh, 0, rank)), shares);
    buffer_free(shares.data);
    return status;
}

/* The norms of a triangle and its inverse bound the ratio of its singular values, so most need no
 * SVD. The first elements of the two are reciprocals, so their units cancel. */
static tft_status least_squares(block x, block t, block b, linalg_parameters options,
                                char *scratch) {
    block inverse = spare(scratch, t, 0);
    block_identity(inverse, 0);
    TRY(solve_triangular(t, inverse, options.upper, false));
    if (!(relative_norm(t) * relative_norm(inverse) * options.rcond < 1))
        return solve_by_svd(x, t, b, options.rcond, scratch);
    block_copy(x, b);
    return solve_triangular(t, x, options.upper, false);
}

static tft_status run_with(char *scratch, const linalg_problem *p, int64_t index) {
    block a = matrix_number(p->a, index), out[MAX_LINALG_OUTPUTS];
    for (int i = 0; i < MAX_LINALG_OUTPUTS; i++) out[i] = matrix_number(p->outputs[i], index);
    switch (p->kind) {
    case COMMAND_EIGH: return eigh(out[0], out[1], a, scratch);
    case COMMAND_EIG: return eig(out[0], out[1], a, scratch);
    case COMMAND_LSTSQ:
        return least_squares(out[0], a, matrix_number(p->b, index), p->options, scratch);
    default:
        block_copy(spare(scratch, a, 0), a);
        return lapack_svd(out[0], out[1].data, out[2], spare(scratch, a, 0));
    }
}

tft_status run_in_lapack(const linalg_problem *p, int64_t index) {
    block a = p->a.first;
    if (a.rows == 0 || a.columns == 0) { /* only a full SVD has anything to give */
        block_identity(matrix_number(p->outputs[a.rows ? 0 : 2], index), 0);
        return TFT_OK;
    }
    int count = p->kind == COMMAND_SVD || p->kind == COMMAND_EIGH ? 1 : SPARE_MATRICES;
    void *scratch;
    TRY(buffer_allocate(&scratch, (size_t)(count * a.rows * a.columns * dtype_width(a.dtype)),
                        NULL));
    tft_status status = run_with(scratch, p, index);
    buffer_free(scratch);
    return status;
}
