#include "cpu/packing.h"

#include <stdalign.h>
#include <string.h>

enum { STAGE_BYTES = 8 << 10, STAGE_ROWS = 32 };

void pack_rows(char *to, ptrdiff_t pitch, tft_dtype dtype, const matrix *m, const char *from,
               int64_t rows, int64_t columns) {
    int width = dtype_width(m->dtype), to_width = dtype_width(dtype);
    if (m->dtype == dtype) {
        mover(width)->copy(to, (steps){pitch, 1}, from, m->steps, (size_t)rows, (size_t)columns);
        return;
    }
    alignas(CACHE_LINE) char stage[STAGE_BYTES];
    map_kernel cast = kernels.of[m->dtype].cast_to[dtype];
    /* A block is first gathered as it is stored, so that a transpose moves whole vectors. */
    int64_t piece = min64(columns, STAGE_BYTES / width / min64(rows, STAGE_ROWS));
    int64_t band = STAGE_BYTES / width / piece;
    for (int64_t row = 0; row < rows; row += band) {
        for (int64_t column = 0; column < columns; column += piece) {
            const char *run = from + (row * m->steps.row + column * m->steps.column) * width;
            int64_t height = min64(band, rows - row), count = min64(piece, columns - column);
            ptrdiff_t step = m->steps.column == 1 ? m->steps.row : count;
            if (m->steps.column != 1) {
                mover(width)->copy(stage, (steps){step, 1}, run, m->steps, (size_t)height,
                                   (size_t)count);
                run = stage;
            }
            int64_t together = step == count && pitch == count ? height : 1;
            for (int64_t i = 0; i < height; i += together, run += step * width)
                cast(to + ((row + i) * pitch + column) * to_width, run, run, run,
                     (size_t)(together * count));
        }
    }
}

void pack_panel(char *to, int64_t width, tft_dtype dtype, const matrix *m, int64_t column,
                int64_t rows, int64_t columns) {
    if (columns < width) memset(to, 0, (size_t)(rows * width * dtype_width(dtype)));
    pack_rows(to, width, dtype, m, matrix_at(m, 0, column), rows, columns);
}

static void expand_panel(char *panel, int64_t row_bytes, tft_dtype dtype, const matrix *m,
                         const char *from, int64_t rows, int64_t columns, const cell *alpha) {
    pack_rows(panel, 2 * row_bytes / dtype_width(dtype), dtype, m, from, rows, columns);
    for (char *row = panel; rows > 0; rows--, row += 2 * row_bytes)
        kernels.of[dtype].gemm.expand(row, row + row_bytes, row, alpha, (size_t)columns);
}

void pack_panels(char *to, tft_dtype dtype, const matrix *m, const char *from, int64_t rows,
                 int64_t columns, const cell *alpha) {
    tft_dtype part = dtype_part(dtype);
    const gemm_kernels *g = &kernels.of[part].gemm, *streaming = kernels_streaming(m, dtype);
    if (streaming) {
        streaming->pack(to, from, m->steps.row, (size_t)rows, (size_t)columns, (size_t)rows);
        return;
    }
    int64_t parts = dtype == part ? 1 : 2, panel_columns = g->tile_columns / parts;
    int64_t row_bytes = g->tile_columns * dtype_width(part), panel_bytes = parts * rows * row_bytes;
    for (int64_t column = 0; column < columns; column += panel_columns, to += panel_bytes) {
        const char *start = from + column * m->steps.column * dtype_width(m->dtype);
        int64_t count = min64(panel_columns, columns - column);
        if (count < panel_columns) memset(to, 0, (size_t)panel_bytes);
        if (parts == 1)
            pack_rows(to, panel_columns, dtype, m, start, rows, count);
        else
            expand_panel(to, row_bytes, dtype, m, start, rows, count, alpha);
    }
}
