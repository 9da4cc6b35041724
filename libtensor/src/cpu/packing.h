/* Brings blocks of a matrix into the layout and dtype that the product kernels read. */
#pragma once

#include "cpu/gemm.h"

static inline char *matrix_at(const matrix *m, int64_t row, int64_t column) {
    return m->data + (row * m->steps.row + column * m->steps.column) * dtype_width(m->dtype);
}

/* Copies the block that starts at `from`, an element of m, into rows `pitch` elements apart. */
void pack_rows(char *to, ptrdiff_t pitch, tft_dtype dtype, const matrix *m, const char *from,
               int64_t rows, int64_t columns);

/* Copies the block into panels of the kernel's tile width. A complex row becomes two real rows,
 * alpha times it and i alpha times it, which turns a complex product into a real one. */
void pack_panels(char *to, tft_dtype dtype, const matrix *m, const char *from, int64_t rows,
                 int64_t columns, const cell *alpha);
