#include "program/composing.h"

bool compose_views(view *out, const view *input, const view *result, const view *seen) {
    *out = *seen;
    out->storage = input->storage;
    out->dtype = input->dtype;
    out->offset = input->offset + (seen->offset - result->offset) / dtype_width(seen->dtype) *
                                      dtype_width(input->dtype);
    if (view_same_strides(input, result)) return true;
    axis_order from = view_order(result), to = view_order(seen);
    if (!view_is_dense(result, from) || !view_is_dense(seen, to)) return false;
    view moved = view_in_order(input, from), wanted = view_in_order(seen, to);
    if (!view_reshape(&moved, &wanted.shape)) return false;
    for (int i = 0; i < seen->shape.ndims; i++) out->strides[to.axes[i]] = moved.strides[i];
    return true;
}
