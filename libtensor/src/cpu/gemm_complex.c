/* A complex matrix and a vector. Tiles would expand the matrix or waste most of their lanes, so the
 * matrix is read where it lies, as a real one with rows twice as long. */
#include "cpu/gemm_methods.h"
#include "cpu/packing.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

enum { LEAST_SIDE = 16 };

static matrix as_reals(const matrix *m) {
    return (matrix){m->data, dtype_part(m->dtype), {2 * m->steps.row, 1}};
}

static bool is_one_complex_product(const gemm_problem *p) {
    return kind_of(p->c.dtype) == KIND_COMPLEX && p->batch[0] * p->batch[1] * p->terms == 1 &&
           p->depth >= LEAST_SIDE;
}

bool is_complex_matrix_by_column(const gemm_problem *p) {
    return is_one_complex_product(p) && p->columns == 1 && p->rows >= LEAST_SIDE &&
           p->a.dtype == p->c.dtype && p->a.steps.column == 1;
}

bool is_complex_row_by_matrix(const gemm_problem *p) {
    return is_one_complex_product(p) && p->rows == 1 && p->columns >= LEAST_SIDE &&
           p->b.dtype == p->c.dtype && p->b.steps.column == 1 && p->c.steps.column == 1 &&
           (!p->addend.data || p->addend.steps.column == 1);
}

/* The parts of a complex inner product with v are the real ones with conj(v) and i conj(v). */
tft_status complex_matrix_by_column(const gemm_problem *p) {
    tft_dtype dtype = p->c.dtype, part = dtype_part(dtype);
    const dtype_kernels *k = &kernels.of[dtype];
    size_t depth = (size_t)p->depth, bytes = depth * (size_t)dtype_width(dtype);
    char *columns;
    cell alpha;
    TRY(buffer_allocate((void **)&columns, 2 * bytes, NULL));
    pack_rows(columns, 1, dtype, &p->b, p->b.data, p->depth, 1);
    k->map[TFT_OP_CONJ](columns, columns, columns, columns, depth);
    k->map[TFT_OP_CONJ](&alpha, &p->alpha, &p->alpha, &p->alpha, 1);
    k->gemm.expand(columns, columns + bytes, columns, &alpha, depth);
    gemm_problem real = {p->rows,
                         2,
                         2 * p->depth,
                         1,
                         {1, 1},
                         .a = as_reals(&p->a),
                         .b = {columns, part, {1, 2 * p->depth}},
                         .c = as_reals(&p->c),
                         .addend = as_reals(&p->addend),
                         .alpha = cell_of(1, part),
                         .beta = p->beta};
    tft_status status = cpu_gemm(&real);
    buffer_free(columns);
    return status;
}

/* The row's real parts and its imaginary parts each give a complex row; 1 and i then join those. */
tft_status complex_row_by_matrix(const gemm_problem *p) {
    tft_dtype dtype = p->c.dtype, part = dtype_part(dtype);
    int64_t width = dtype_width(dtype);
    char *row;
    TRY(buffer_allocate((void **)&row, (size_t)((p->depth + 2 * p->columns) * width), NULL));
    pack_rows(row, p->depth, dtype, &p->a, p->a.data, 1, p->depth);
    matrix halves = {row + p->depth * width, dtype, {p->columns, 1}};
    gemm_problem real = {2,
                         2 * p->columns,
                         p->depth,
                         1,
                         {1, 1},
                         .a = {row, part, {1, 2}},
                         .b = as_reals(&p->b),
                         .c = as_reals(&halves),
                         .alpha = cell_of(1, part)};
    tft_status status = cpu_gemm(&real);

    cell units[2], one = cell_of(1, dtype);
    kernels.of[dtype].gemm.expand(units, (char *)units + width, &one, &one, 1);
    gemm_problem joined = *p;
    joined.depth = 2;
    joined.a = (matrix){(char *)units, dtype, {2, 1}};
    joined.b = halves;
    if (status == TFT_OK) status = cpu_gemm(&joined);
    buffer_free(row);
    return status;
}
