#include "core/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/status.h"

const int axes_from_last[TFT_MAX_RANK] = {-1, -2, -3, -4, -5, -6, -7, -8};

tft_status rank_check(int ndims) {
    if (ndims < 0) return FAIL(TFT_ERR_ARGUMENT, "the rank %d is negative", ndims);
    if (ndims > TFT_MAX_RANK)
        return FAIL(TFT_ERR_RANK, "rank %d is above the limit of %d", ndims, TFT_MAX_RANK);
    return TFT_OK;
}

tft_status shape_read(shape *out, int ndims, const tft_dim_t *dims) {
    TRY(rank_check(ndims));
    if (ndims > 0) REQUIRE(dims);
    out->ndims = ndims;
    for (int axis = 0; axis < ndims; axis++) out->dims[axis] = dims[axis];
    return TFT_OK;
}

tft_status shape_check(const shape *s) {
    int64_t size = 1;
    for (int axis = 0; axis < s->ndims; axis++) {
        if (s->dims[axis] < 0)
            return FAIL(TFT_ERR_SHAPE, "shape %s has a negative dim", SHAPE_TEXT(s));
        /* An empty array is held to the limit too, since its strides are these products. */
        if (__builtin_mul_overflow(size, max64(s->dims[axis], 1), &size) || size > MAX_ELEMENTS)
            return FAIL(TFT_ERR_SHAPE, "shape %s is too large: the limit is 2**54 elements",
                        SHAPE_TEXT(s));
    }
    return TFT_OK;
}

tft_status shape_make(shape *out, int ndims, const tft_dim_t *dims) {
    TRY(shape_read(out, ndims, dims));
    return shape_check(out);
}

/* The dim that lines up with `axis` of a shape of rank ndims, counting from the right. */
static tft_dim_t aligned_dim(const shape *s, int axis, int ndims) {
    int own = axis - (ndims - s->ndims);
    return own < 0 ? 1 : s->dims[own];
}

tft_status shape_broadcast(shape *into, const shape *other) {
    if (shape_equal(into, other)) return TFT_OK;
    shape wide = RANK_ZERO;
    wide.ndims = into->ndims > other->ndims ? into->ndims : other->ndims;
    for (int axis = 0; axis < wide.ndims; axis++) {
        tft_dim_t a = aligned_dim(into, axis, wide.ndims), b = aligned_dim(other, axis, wide.ndims);
        if (a != b && a != 1 && b != 1)
            return FAIL(TFT_ERR_SHAPE, "shapes %s and %s do not broadcast", SHAPE_TEXT(into),
                        SHAPE_TEXT(other));
        wide.dims[axis] = a == 1 ? b : a;
    }
    *into = wide;
    return shape_check(into);
}

tft_status shape_check_broadcasts_to(const shape *from, const shape *to) {
    bool fits = from->ndims <= to->ndims;
    for (int axis = 0; fits && axis < to->ndims; axis++) {
        tft_dim_t dim = aligned_dim(from, axis, to->ndims);
        fits = dim == 1 || dim == to->dims[axis];
    }
    if (fits) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "shape %s does not broadcast to %s", SHAPE_TEXT(from),
                SHAPE_TEXT(to));
}

tft_status axis_resolve(int *out, int axis, int ndims) {
    if (axis < -ndims || axis >= ndims)
        return FAIL(TFT_ERR_AXIS, "axis %d is out of range for rank %d", axis, ndims);
    *out = axis < 0 ? axis + ndims : axis;
    return TFT_OK;
}

tft_status axes_resolve(axis_set *out, int naxes, const int *axes, int ndims) {
    if (naxes < -1) return FAIL(TFT_ERR_ARGUMENT, "the count of axes is %d", naxes);
    if (naxes > 0) REQUIRE(axes);
    axis_set set = naxes == -1 ? (1u << ndims) - 1 : 0;
    for (int i = 0, axis; i < naxes; i++) {
        TRY(axis_resolve(&axis, axes[i], ndims));
        if (has_axis(set, axis)) return FAIL(TFT_ERR_AXIS, "axis %d is named twice", axis);
        set |= 1u << axis;
    }
    *out = set;
    return TFT_OK;
}

shape_text shape_to_text(const shape *s) {
    shape_text out = {"("};
    size_t used = 1;
    for (int axis = 0; axis < s->ndims; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 axis ? ", " : "", s->dims[axis]);
    snprintf(out.text + used, sizeof out.text - used, "%s", s->ndims == 1 ? ",)" : ")");
    return out;
}
