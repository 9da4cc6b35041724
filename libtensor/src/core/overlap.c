#include "core/overlap.h"

/* Whether steps along the axes from `axis` on, not all zero unless `moved`, can cancel `distance`.
 * The longest axis comes last and is solved by division, which keeps this below the view's size. */
static bool steps_cancel(const tft_dim_t *dims, const tft_dim_t *strides, int count, int axis,
                         int64_t distance, bool moved) {
    if (axis == count - 1)
        return moved && distance % strides[axis] == 0 &&
               abs64(distance / strides[axis]) < dims[axis];
    for (int64_t step = moved ? 1 - dims[axis] : 0; step < dims[axis]; step++)
        if (steps_cancel(dims, strides, count, axis + 1, distance + step * strides[axis],
                         moved || step != 0))
            return true;
    return false;
}

static bool search_for_overlap(const view *v) {
    tft_dim_t dims[TFT_MAX_RANK], strides[TFT_MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < v->shape.ndims; axis++) {
        if (v->shape.dims[axis] == 1) continue;
        int slot = count++;
        for (; slot > 0 && dims[slot - 1] > v->shape.dims[axis]; slot--) {
            dims[slot] = dims[slot - 1];
            strides[slot] = strides[slot - 1];
        }
        dims[slot] = v->shape.dims[axis];
        strides[slot] = v->strides[axis];
    }
    return count > 0 && steps_cancel(dims, strides, count, 0, 0, false);
}

bool view_overlaps_itself(const view *v) {
    if (v->shape.ndims < 2) return v->shape.ndims == 1 && v->shape.dims[0] > 1 && !v->strides[0];
    if (view_size(v) == 0) return false;
    axis_order order = view_order(v);
    int64_t reach = 0;
    bool nested = true; /* each stride clears all that the faster axes reach */
    for (int i = v->shape.ndims - 1; i >= 0; i--) {
        tft_dim_t dim = v->shape.dims[order.axes[i]], stride = abs64(v->strides[order.axes[i]]);
        if (dim == 1) continue;
        if (stride == 0) return true;
        nested &= stride > reach;
        reach += stride * (dim - 1);
    }
    if (nested) return false;
    return reach + 1 < view_size(v) || search_for_overlap(v);
}

typedef struct {
    intptr_t low, high; /* the bytes touched, high excluded */
    int64_t spacing;    /* every element starts a multiple of this past low */
} footprint;

static int64_t gcd(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

byte_range view_byte_range(const view *v) {
    int width = dtype_width(v->dtype);
    byte_range range = {v->offset, v->offset + width};
    for (int axis = 0; axis < v->shape.ndims; axis++) {
        if (v->shape.dims[axis] == 0) return (byte_range){v->offset, v->offset};
        int64_t reach = v->strides[axis] * (v->shape.dims[axis] - 1) * width;
        *(reach < 0 ? &range.low : &range.high) += reach;
    }
    return range;
}

static footprint footprint_of(const view *v) {
    byte_range range = view_byte_range(v);
    intptr_t start = (intptr_t)v->storage->data;
    footprint f = {start + range.low, start + range.high, 0};
    for (int axis = 0; axis < v->shape.ndims; axis++)
        if (v->shape.dims[axis] > 1)
            f.spacing = gcd(abs64(v->strides[axis]) * dtype_width(v->dtype), f.spacing);
    return f;
}

bool views_may_overlap(const view *a, const view *b) {
    if (a->storage != b->storage && !a->storage->borrowed && !b->storage->borrowed) return false;
    footprint first = footprint_of(a), second = footprint_of(b);
    if (first.high <= second.low || second.high <= first.low) return false;
    /* Interleaved views, such as two columns of a matrix, never meet. */
    int64_t period = gcd(first.spacing, second.spacing);
    if (period == 0) return true;
    int64_t phase = ((second.low - first.low) % period + period) % period;
    return phase < dtype_width(a->dtype) || phase + dtype_width(b->dtype) > period;
}

bool write_disturbs(const view *target, const view *source) {
    bool in_step = view_data(target) == view_data(source) &&
                   dtype_width(target->dtype) == dtype_width(source->dtype) &&
                   view_same_strides(target, source);
    return !in_step && views_may_overlap(target, source);
}
