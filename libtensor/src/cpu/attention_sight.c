#include "cpu/attention_sight.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/scalar.h"
#include "kernels/kernels.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { LONGEST_PIECE = 256 }; /* of a row, which is compared at once */

/* False and -inf have one pattern of bits each, so memcmp finds runs of them in any dtype. */
typedef struct {
    const sight_table *table;
    int64_t width, step; /* of an element, and from one to the next, in bytes */
    char hidden[LONGEST_PIECE * sizeof(double)];
} mask_scan;

/* How many elements at one end of the row are hidden. */
static int64_t count_hidden(const mask_scan *s, const char *row, int64_t length, bool from_end) {
    int64_t count = 0;
    if (length == 0 || memcmp(row + (from_end ? length - 1 : 0) * s->step, s->hidden, s->width))
        return 0;
    for (int64_t piece = s->step == s->width ? LONGEST_PIECE : 1; piece > 0; piece /= 4)
        while (count + piece <= length &&
               !memcmp(row + (from_end ? length - count - piece : count) * s->step, s->hidden,
                       (size_t)(piece * s->width)))
            count += piece;
    return count;
}

/* It may miss a row that is, which only costs time. */
static bool is_clear(const mask_scan *s, const char *from, int64_t count) {
    if (s->step != s->width) return false;
    if (s->table->mask->dtype == TFT_BOOL) return !memchr(from, 0, (size_t)count);
    return from[0] == 0 && !memcmp(from, from + 1, (size_t)(count * s->width - 1));
}

static void scan_rows(void *context, int thread, int64_t first, int64_t last) {
    const mask_scan *s = context;
    const sight_table *t = s->table;
    (void)thread;
    for (int64_t index = first; index < last; index++) {
        const char *row = view_data(t->mask);
        for (int64_t axis = 0, rest = index; rest > 0; axis++) {
            if (t->strides[axis] == 0) continue;
            row += rest / t->strides[axis] * t->mask->strides[axis] * s->width;
            rest %= t->strides[axis];
        }
        int64_t end = t->keys - count_hidden(s, row, t->keys, true);
        int64_t start = count_hidden(s, row, end, false);
        t->rows[index] = (mask_row){{start, end},
                                    start < end && is_clear(s, row + start * s->step, end - start)};
    }
}

tft_status sight_table_make(sight_table *out, const view *mask, int64_t queries, int64_t keys,
                            bool is_causal) {
    *out =
        (sight_table){mask, keys, is_causal, .all = {0, is_causal ? min64(keys, queries) : keys}};
    if (!mask) return TFT_OK;
    int last = mask->shape.ndims - 1, width = dtype_width(mask->dtype);
    int64_t count = 1;
    for (int axis = last - 1; axis >= 0; axis--) {
        if (mask->strides[axis] == 0) continue;
        out->strides[axis] = count;
        count *= mask->shape.dims[axis];
    }
    TRY(record_allocate((void **)&out->rows, (size_t)count * sizeof(mask_row)));
    mask_scan scan = {out, width, mask->strides[last] * width};
    if (mask->dtype != TFT_BOOL) {
        cell lowest = cell_of(-INFINITY, mask->dtype);
        mover(width)->fill(scan.hidden, &lowest, LONGEST_PIECE);
    }
    double nanoseconds = (double)count * (20 + 0.01 * (double)keys * width);
    pool_run(pool_threads_for(nanoseconds), count, scan_rows, &scan);
    sight any = {0};
    for (int64_t i = 0; i < count; i++) any = sight_of_either(any, out->rows[i].keys);
    out->all = sight_within(out->all, any);
    return TFT_OK;
}

void sight_table_free(sight_table *t) { free(t->rows); }

head_sights sights_of_head(const sight_table *t, int64_t head) {
    if (!t->mask) return (head_sights){t};
    int rows = t->mask->shape.ndims - 2;
    head_sights h = {t, t->rows, t->strides[rows]};
    for (int axis = rows - 1; axis >= 0; axis--) {
        h.rows += head % t->mask->shape.dims[axis] * t->strides[axis];
        head /= t->mask->shape.dims[axis];
    }
    return h;
}
