/* Other shapes and axis orders of the same storage. */
#include <inttypes.h>

#include "core/handle.h"
#include "ops/copy.h"
#include "runtime/status.h"

static tft_status infer_dim(shape *wanted, const view *a) {
    shape known = *wanted;
    int open = -1;
    for (int axis = 0; axis < wanted->ndims && open < 0; axis++)
        if (wanted->dims[axis] == -1) known.dims[open = axis] = 1;
    for (int axis = 0; axis < wanted->ndims; axis++)
        if (known.dims[axis] < 0)
            return FAIL(TFT_ERR_SHAPE, "shape %s may have one -1 and no other negative dim",
                        SHAPE_TEXT(wanted));
    TRY(shape_check(&known));
    int64_t rest = shape_size(&known);
    if (open >= 0 ? rest == 0 || view_size(a) % rest != 0 : rest != view_size(a))
        return FAIL(TFT_ERR_SHAPE, "shape %s, of %" PRId64 " elements, cannot become %s",
                    SHAPE_TEXT(&a->shape), view_size(a), SHAPE_TEXT(wanted));
    if (open >= 0) wanted->dims[open] = view_size(a) / rest;
    return TFT_OK;
}

static tft_status reshape(tft_array *out, const view *a, int ndims, const tft_dim_t *dims) {
    shape wanted;
    REQUIRE(out);
    REQUIRE(a);
    TRY(shape_read(&wanted, ndims, dims));
    TRY(infer_dim(&wanted, a));
    view v;
    TRY(reshaped_view(&v, a, &wanted));
    return handle_publish(out, &v);
}

static tft_status flatten(tft_array *out, const view *a, int first, int last) {
    REQUIRE(a);
    int ndims = a->shape.ndims > 0 ? a->shape.ndims : 1;
    TRY(axis_resolve(&first, first, ndims));
    TRY(axis_resolve(&last, last, ndims));
    if (first > last)
        return FAIL(TFT_ERR_AXIS, "the first axis, %d, comes after the last, %d", first, last);
    shape merged = RANK_ZERO;
    for (int axis = 0; axis < ndims; axis++) {
        if (axis <= first || axis > last) merged.dims[merged.ndims++] = 1;
        if (axis < a->shape.ndims) merged.dims[merged.ndims - 1] *= a->shape.dims[axis];
    }
    return reshape(out, a, merged.ndims, merged.dims);
}

static tft_status permute(tft_array *out, const view *a, int naxes, const int *axes) {
    axis_set unused;
    REQUIRE(out);
    REQUIRE(a);
    if (naxes != a->shape.ndims)
        return FAIL(TFT_ERR_SHAPE, "%d axes were given for shape %s", naxes, SHAPE_TEXT(&a->shape));
    TRY(axes_resolve(&unused, naxes, axes, naxes));
    int order[TFT_MAX_RANK];
    for (int i = 0; i < naxes; i++) order[i] = (axes[i] + naxes) % naxes;
    view v = view_permuted(a, order);
    return handle_share(out, &v);
}

static tft_status swap_axes(tft_array *out, const view *a, int first, int second) {
    int axes[TFT_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    REQUIRE(a);
    TRY(axis_resolve(&first, first, a->shape.ndims));
    TRY(axis_resolve(&second, second, a->shape.ndims));
    axes[first] = second;
    axes[second] = first;
    return permute(out, a, a->shape.ndims, axes);
}

static tft_status expand(tft_array *out, const view *a, int ndims, const tft_dim_t *dims) {
    shape wanted;
    view v;
    REQUIRE(out);
    REQUIRE(a);
    TRY(shape_read(&wanted, ndims, dims));
    for (int axis = ndims - 1, own = a->shape.ndims - 1; axis >= 0 && own >= 0; axis--, own--)
        if (wanted.dims[axis] == -1) wanted.dims[axis] = a->shape.dims[own];
    TRY(shape_check(&wanted));
    TRY(shape_check_broadcasts_to(&a->shape, &wanted));
    view_broadcast(&v, a, &wanted);
    return handle_share(out, &v);
}

static tft_status squeeze(tft_array *out, const view *a, int naxes, const int *axes) {
    axis_set chosen;
    REQUIRE(out);
    REQUIRE(a);
    TRY(axes_resolve(&chosen, naxes, axes, a->shape.ndims));
    for (int axis = 0; axis < a->shape.ndims; axis++)
        if (a->shape.dims[axis] != 1) chosen &= ~(1u << axis);
    view v = *a;
    view_drop_axes(&v, chosen);
    return handle_share(out, &v);
}

static tft_status unsqueeze(tft_array *out, const view *a, int axis) {
    REQUIRE(out);
    REQUIRE(a);
    TRY(rank_check(a->shape.ndims + 1));
    TRY(axis_resolve(&axis, axis, a->shape.ndims + 1));
    view v = *a;
    view_insert_axis(&v, axis);
    return handle_share(out, &v);
}

static tft_status flip(tft_array *out, const view *a, int naxes, const int *axes) {
    axis_set chosen;
    REQUIRE(out);
    REQUIRE(a);
    TRY(axes_resolve(&chosen, naxes, axes, a->shape.ndims));
    view v = *a;
    for (int axis = 0; axis < v.shape.ndims && view_size(a) > 0; axis++) {
        if (!has_axis(chosen, axis)) continue;
        v.offset += (v.shape.dims[axis] - 1) * v.strides[axis] * dtype_width(v.dtype);
        v.strides[axis] = -v.strides[axis];
    }
    return handle_share(out, &v);
}

static tft_status complex_part(tft_array *out, const view *a, bool imaginary) {
    REQUIRE(out);
    REQUIRE(a);
    if (kind_of(a->dtype) != KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "%s is not complex", dtype_name(a->dtype));
    view v = view_complex_part(a, imaginary);
    return handle_share(out, &v);
}

tft_status tft_complex_part(tft_array *out, tft_array a, bool imaginary) {
    return named("complex_part", complex_part(out, a, imaginary));
}

tft_status tft_flip(tft_array *out, tft_array a, int naxes, const int *axes) {
    return named("flip", flip(out, a, naxes, axes));
}

tft_status tft_reshape(tft_array *out, tft_array a, int ndims, const tft_dim_t *dims) {
    return named("reshape", reshape(out, a, ndims, dims));
}

tft_status tft_flatten(tft_array *out, tft_array a, int first, int last) {
    return named("flatten", flatten(out, a, first, last));
}

tft_status tft_permute(tft_array *out, tft_array a, int naxes, const int *axes) {
    return named("permute", permute(out, a, naxes, axes));
}

tft_status tft_swap_axes(tft_array *out, tft_array a, int first, int second) {
    return named("swap_axes", swap_axes(out, a, first, second));
}

tft_status tft_transpose(tft_array *out, tft_array a) {
    return named("transpose", permute(out, a, a ? a->shape.ndims : 0, axes_from_last));
}

tft_status tft_expand(tft_array *out, tft_array a, int ndims, const tft_dim_t *dims) {
    return named("expand", expand(out, a, ndims, dims));
}

tft_status tft_squeeze(tft_array *out, tft_array a, int naxes, const int *axes) {
    return named("squeeze", squeeze(out, a, naxes, axes));
}

tft_status tft_unsqueeze(tft_array *out, tft_array a, int axis) {
    return named("unsqueeze", unsqueeze(out, a, axis));
}
