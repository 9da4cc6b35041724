#include "core/view.h"

#include <string.h>

#include "runtime/status.h"

void view_dense(view *out, const shape *s, tft_dtype dtype, axis_order order) {
    out->storage = NULL;
    out->offset = 0;
    out->dtype = dtype;
    out->read_only = false;
    out->shape = *s;
    tft_dim_t stride = 1;
    for (int i = s->ndims - 1; i >= 0; i--) {
        out->strides[order.axes[i]] = stride;
        stride *= max64(s->dims[order.axes[i]], 1);
    }
}

tft_status view_allocate_on(view *out, const shape *s, tft_dtype dtype, axis_order order,
                            device *d) {
    view_dense(out, s, dtype, order);
    if (d) TRY(dtype_check_on(dtype, d));
    return storage_allocate(&out->storage, view_bytes(out), d);
}

tft_status view_check_on(const view *v, const device *d) {
    if (view_device(v) == d) return TFT_OK;
    return FAIL(TFT_ERR_DEVICE,
                "the operands are on different devices, %s and %s; move one to the other",
                device_name(d), device_name(view_device(v)));
}

tft_status view_check_beside(const view *v, const device *d) {
    return v->shape.ndims == 0 && !view_device(v) ? TFT_OK : view_check_on(v, d);
}

void view_of_memory(view *out, storage *record, const void *data, const shape *s, tft_dtype dtype) {
    *record =
        (storage){.references = 1, .data = (char *)data, .borrowed = true, .is_transient = true};
    view_dense(out, s, dtype, ROW_MAJOR);
    out->storage = record;
}

tft_status view_set_strides(view *v, const tft_dim_t *strides, int64_t *span) {
    int64_t reach = 0;
    for (int axis = 0; axis < v->shape.ndims; axis++) {
        int64_t most = (MAX_ELEMENTS - reach) / max64(v->shape.dims[axis] - 1, 1);
        if (strides[axis] > most || strides[axis] < -most)
            return FAIL(TFT_ERR_SHAPE, "the strides of shape %s span more than 2**54 elements",
                        SHAPE_TEXT(&v->shape));
        v->strides[axis] = strides[axis];
        reach += abs64(strides[axis]) * max64(v->shape.dims[axis] - 1, 0);
    }
    *span = view_size(v) > 0 ? reach + 1 : 0;
    return TFT_OK;
}

axis_order view_order(const view *v) {
    axis_order order = ROW_MAJOR;
    for (int i = 0; i < v->shape.ndims; i++) {
        for (int j = i + 1; j < v->shape.ndims; j++) {
            int8_t slow = order.axes[i], fast = order.axes[j];
            bool telling = v->shape.dims[slow] > 1 && v->shape.dims[fast] > 1 && v->strides[slow];
            if (telling && abs64(v->strides[slow]) < abs64(v->strides[fast])) {
                order.axes[i] = fast;
                order.axes[j] = slow;
            }
        }
    }
    return order;
}

int64_t view_distinct_bytes(const view *v) {
    int64_t bytes = dtype_width(v->dtype);
    for (int axis = 0; axis < v->shape.ndims; axis++)
        if (v->strides[axis] != 0) bytes *= v->shape.dims[axis];
    return bytes;
}

bool view_is_dense(const view *v, axis_order order) {
    tft_dim_t stride = 1;
    for (int i = v->shape.ndims - 1; i >= 0; i--) {
        int axis = order.axes[i];
        if (v->shape.dims[axis] > 1 && v->strides[axis] != stride) return view_size(v) == 0;
        stride *= v->shape.dims[axis];
    }
    return true;
}

void view_broadcast(view *out, const view *v, const shape *s) {
    int added = s->ndims - v->shape.ndims;
    *out = *v;
    if (shape_equal(&v->shape, s)) return;
    out->shape = *s;
    for (int axis = 0; axis < s->ndims; axis++) {
        bool kept = axis >= added && v->shape.dims[axis - added] == s->dims[axis];
        out->strides[axis] = kept ? v->strides[axis - added] : 0;
    }
}

bool view_reshape(view *v, const shape *s) {
    view reshaped;
    view_dense(&reshaped, s, v->dtype, ROW_MAJOR);
    bool is_empty = view_size(v) == 0;
    /* From the right, new axes use up runs of evenly spaced elements; a run grows by an old axis
     * only if that continues it. */
    int old = v->shape.ndims - 1;
    tft_dim_t run = 1, stride = 1;
    for (int axis = s->ndims - 1; axis >= 0 && !is_empty; axis--) {
        for (; run % s->dims[axis] != 0; old--) {
            if (v->shape.dims[old] == 1) continue;
            if (run == 1) stride = v->strides[old];
            if (v->strides[old] != stride * run) return false;
            run *= v->shape.dims[old];
        }
        reshaped.strides[axis] = stride;
        stride *= s->dims[axis];
        run /= s->dims[axis];
    }
    v->shape = *s;
    memcpy(v->strides, reshaped.strides, sizeof v->strides);
    return true;
}

view view_narrowed(const view *v, int axis, tft_dim_t start, tft_dim_t length) {
    view part = *v;
    part.shape.dims[axis] = length;
    if (view_size(&part) > 0) part.offset += start * v->strides[axis] * dtype_width(v->dtype);
    return part;
}

view view_permuted(const view *v, const int *axes) {
    view permuted = *v;
    for (int i = 0; i < v->shape.ndims; i++) {
        permuted.shape.dims[i] = v->shape.dims[axes[i]];
        permuted.strides[i] = v->strides[axes[i]];
    }
    return permuted;
}

view view_in_order(const view *v, axis_order order) {
    int axes[TFT_MAX_RANK];
    for (int i = 0; i < TFT_MAX_RANK; i++) axes[i] = order.axes[i];
    return view_permuted(v, axes);
}

view view_complex_part(const view *v, bool imaginary) {
    view part = *v;
    part.dtype = dtype_part(v->dtype);
    if (imaginary && view_size(v) > 0) part.offset += dtype_width(part.dtype);
    for (int axis = 0; axis < v->shape.ndims; axis++) part.strides[axis] *= 2;
    return part;
}

view view_without_repeats(const view *v) {
    view narrow = *v;
    for (int axis = 0; axis < v->shape.ndims; axis++)
        if (v->strides[axis] == 0) narrow.shape.dims[axis] = min64(v->shape.dims[axis], 1);
    return narrow;
}

tft_status view_replace_with_copy(view *v, tft_dtype dtype, device *d,
                                  tft_status (*copy)(const view *target, const view *source)) {
    shape whole = v->shape;
    view source = view_without_repeats(v), target;
    TRY(view_allocate_on(&target, &source.shape, dtype, view_order(&source), d));
    TRY(view_keep_if(&target, copy(&target, &source)));
    view_broadcast(v, &target, &whole);
    return TFT_OK;
}

void view_insert_axis(view *v, int axis) {
    tft_dim_t stride = axis < v->shape.ndims ? v->strides[axis] * max64(v->shape.dims[axis], 1) : 1;
    for (int moved = v->shape.ndims++; moved > axis; moved--) {
        v->shape.dims[moved] = v->shape.dims[moved - 1];
        v->strides[moved] = v->strides[moved - 1];
    }
    v->shape.dims[axis] = 1;
    v->strides[axis] = stride;
}

void view_drop_axes(view *v, axis_set axes) {
    int ndims = v->shape.ndims, kept = 0;
    for (int axis = 0; axis < ndims; axis++) {
        if (has_axis(axes, axis)) continue;
        v->shape.dims[kept] = v->shape.dims[axis];
        v->strides[kept++] = v->strides[axis];
    }
    v->shape.ndims = kept;
}

bool view_same_strides(const view *a, const view *b) {
    for (int axis = 0; axis < a->shape.ndims; axis++)
        if (a->shape.dims[axis] > 1 && a->strides[axis] != b->strides[axis]) return false;
    return true;
}
