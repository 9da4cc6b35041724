#include "cpu/cursor.h"

#include "kernels/kernels.h"

void cursor_change_row(cursor *c, int64_t position) {
    const walk *w = &c->walk;
    if (c->rows_left > 1 && position >= c->row_end && position < c->row_end + w->dims[0]) {
        c->row += w->strides[1] * w->width;
        c->rows_left--;
        c->row_start = c->row_end;
    } else {
        int64_t rest = position / w->dims[0], offset = 0;
        c->row_start = rest * w->dims[0];
        for (int axis = 1; axis < w->ndims; axis++) {
            int64_t index = rest;
            if (axis + 1 < w->ndims) {
                index = rest % w->dims[axis];
                rest /= w->dims[axis];
            }
            if (axis == 1) c->rows_left = w->dims[1] - index;
            offset += index * w->strides[axis];
        }
        c->row = w->data + offset * w->width;
    }
    c->row_end = c->row_start + w->dims[0];
}

/* Moves the run as rectangles: the rest of a row, then whole rows, then the start of one. */
static void transfer(cursor *c, char *buffer, int64_t start, int64_t count, bool gather) {
    const walk *w = &c->walk;
    steps strided = {w->strides[1], w->strides[0]}, dense = {w->dims[0], 1};
    for (int64_t end = start + count; start < end;) {
        char *at = cursor_seek(c, start);
        int64_t columns = min64(c->row_end, end) - start, rows = 1;
        if (columns == w->dims[0]) rows = min64((end - start) / columns, c->rows_left);
        if (gather)
            mover(w->width)->copy(buffer, dense, at, strided, (size_t)rows, (size_t)columns);
        else
            mover(w->width)->copy(at, strided, buffer, dense, (size_t)rows, (size_t)columns);
        start += rows * columns;
        buffer += rows * columns * w->width;
    }
}

void cursor_gather(cursor *c, void *to, int64_t start, int64_t count) {
    transfer(c, to, start, count, true);
}

void cursor_scatter(cursor *c, const void *from, int64_t start, int64_t count) {
    transfer(c, (char *)from, start, count, false);
}
