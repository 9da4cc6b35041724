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

enum { SMALL_SLAB_BYTES = 512, SLABS_BYTES = 16 << 10 };

typedef struct {
    char *buffer;
    bool gather;
} direction;

static void move_rectangle(direction d, ptrdiff_t pitch, char *at, steps strided, int width,
                           int64_t rows, int64_t columns) {
    steps dense = {pitch, 1};
    if (d.gather)
        mover(width)->copy(d.buffer, dense, at, strided, (size_t)rows, (size_t)columns);
    else
        mover(width)->copy(at, strided, d.buffer, dense, (size_t)rows, (size_t)columns);
}

/* Of a row from the first, where rows are counted through the axes from 1 on. */
static int64_t row_offset(const walk *w, int64_t row) {
    int64_t offset = 0;
    for (int axis = 1; row > 0; row /= w->dims[axis++])
        offset += row % w->dims[axis] * w->strides[axis];
    return offset;
}

/* A slab is all that lies within one index of an outer axis. Where slabs are small, a rectangle is
 * the same row of many of them. Returns how many elements it moved, which may be none. */
static int64_t move_slabs(const walk *w, direction d, char *at, int64_t start, int64_t end) {
    for (int axis = w->ndims - 1; axis >= 2; axis--) {
        int64_t rows = w->dims[1];
        for (int inner = 2; inner < axis; inner++) rows *= w->dims[inner];
        int64_t size = rows * w->dims[0];
        if (size * w->width > SMALL_SLAB_BYTES || start % size != 0) continue;
        int64_t slabs = min64(min64(end - start, SLABS_BYTES / w->width) / size,
                              w->dims[axis] - start / size % w->dims[axis]);
        if (slabs <= rows) continue;
        for (int64_t row = 0; row < rows; row++, d.buffer += w->dims[0] * w->width)
            move_rectangle(d, size, at + row_offset(w, row) * w->width,
                           (steps){w->strides[axis], w->strides[0]}, w->width, slabs, w->dims[0]);
        return slabs * size;
    }
    return 0;
}

/* Moves the run as rectangles: the rest of a row, then whole rows, then the start of one. */
static void gather_scatter(cursor *c, direction d, int64_t start, int64_t count) {
    const walk *w = &c->walk;
    for (int64_t end = start + count, moved; start < end;
         start += moved, d.buffer += moved * w->width) {
        char *at = cursor_seek(c, start);
        if ((moved = move_slabs(w, d, at, start, end)) > 0) continue;
        int64_t columns = min64(c->row_end, end) - start, rows = 1;
        if (columns == w->dims[0]) rows = min64((end - start) / columns, c->rows_left);
        move_rectangle(d, w->dims[0], at, (steps){w->strides[1], w->strides[0]}, w->width, rows,
                       columns);
        moved = rows * columns;
    }
}

void cursor_gather(cursor *c, void *to, int64_t start, int64_t count) {
    gather_scatter(c, (direction){to, true}, start, count);
}

void cursor_scatter(cursor *c, const void *from, int64_t start, int64_t count) {
    gather_scatter(c, (direction){(char *)from, false}, start, count);
}

int64_t cursor_copy_rows(cursor *target, cursor *source, int64_t start, int64_t end) {
    char *to = cursor_seek(target, start);
    const char *from = cursor_seek(source, start);
    const walk *t = &target->walk, *s = &source->walk;
    if (start != target->row_start) return 0;
    int64_t columns = t->dims[0];
    bool same_rows = s->dims[0] == columns;
    int64_t rows = min64(min64((end - start) / columns, target->rows_left),
                         same_rows ? source->rows_left : (source->row_end - start) / columns);
    if (rows < 2) return 0;
    steps from_steps = {same_rows ? s->strides[1] : columns * s->strides[0], s->strides[0]};
    mover(t->width)->copy(to, (steps){t->strides[1], t->strides[0]}, from, from_steps, (size_t)rows,
                          (size_t)columns);
    return rows * columns;
}
