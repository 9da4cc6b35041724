/* Brings blocks of a matrix into the layout and dtype that the product kernels read. */
#pragma once

#include "cpu/gemm.h"

static inline char *matrix_at(const matrix *m, int64_t row, int64_t column) {
    return m->data + (row * m->steps.row + column * m->steps.column) * dtype_width(m->dtype);
}

/* The kernels that compute in `dtype` and stream a matrix as it is stored, or NULL. */
static inline const gemm_kernels *kernels_streaming(const matrix *m, tft_dtype dtype) {
    bool is_readable = m->dtype == dtype || (is_half(m->dtype) && dtype == TFT_F32);
    return is_readable && m->steps.column == 1 && kind_of(dtype) != KIND_COMPLEX
               ? &kernels.of[m->dtype].gemm
               : NULL;
}

/* Copies the block that starts at `from`, an element of m, into rows `pitch` elements apart. */
void pack_rows(char *to, ptrdiff_t pitch, tft_dtype dtype, const matrix *m, const char *from,
               int64_t rows, int64_t columns);

/* Copies some columns of m, from its first row on, into one panel of that width, padded with zeros.
 */
void pack_panel(char *to, int64_t width, tft_dtype dtype, const matrix *m, int64_t column,
                int64_t rows, int64_t columns);

/* Copies the block into panels of the kernel's tile width. A complex row becomes two real rows,
 * alpha times it and i alpha times it, which turns a complex product into a real one. */
void pack_panels(char *to, tft_dtype dtype, const matrix *m, const char *from, int64_t rows,
                 int64_t columns, const cell *alpha);
