/* Reads and writes numbered runs of a walk, whatever its strides. */
#pragma once

#include "program/plan.h"

/* A row is one pass along the walk's fastest axis. The current one is remembered, so that runs
 * within it cost no division. */
typedef struct {
    walk walk;
    int64_t row_start, row_end;
    int64_t rows_left; /* including this one, before the second axis starts over */
    char *row;
} cursor;

/* Call after setting the walk. */
static inline void cursor_rewind(cursor *c) {
    c->row_start = 0;
    c->row_end = c->walk.dims[0];
    c->rows_left = c->walk.dims[1];
    c->row = c->walk.data;
}

void cursor_change_row(cursor *c, int64_t position);

/* Moves to the row that holds an element, and returns the element's address. */
static inline char *cursor_seek(cursor *c, int64_t position) {
    if (position < c->row_start || position >= c->row_end) cursor_change_row(c, position);
    return c->row + (position - c->row_start) * c->walk.strides[0] * c->walk.width;
}

/* Whether the elements up to `end` follow the one just sought, contiguously. */
static inline bool cursor_is_contiguous(const cursor *c, int64_t end) {
    return c->walk.strides[0] == 1 && end <= c->row_end;
}

void cursor_gather(cursor *c, void *to, int64_t start, int64_t count);
void cursor_scatter(cursor *c, const void *from, int64_t start, int64_t count);

/* Copies the whole rows of the target that come next, as far as both walks are one rectangle.
 * Returns how many elements that was, which may be none. */
int64_t cursor_copy_rows(cursor *target, cursor *source, int64_t start, int64_t end);
