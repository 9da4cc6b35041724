/* New arrays put together from pieces of others: concat, stack and roll. */
#include "core/handle.h"
#include "ops/copy.h"
#include "runtime/status.h"

static view piece_of(const view *array, int axis, bool new_axis) {
    view piece = *array;
    if (new_axis) view_insert_axis(&piece, axis);
    return piece;
}

static tft_status measure(shape *total, tft_dtype *dtype, int count, const tft_array *arrays,
                          int axis, bool new_axis) {
    *total = piece_of(arrays[0], axis, new_axis).shape;
    total->dims[axis] = 0;
    *dtype = arrays[0]->dtype;
    for (int i = 0; i < count; i++) {
        if (!arrays[i]) return FAIL(TFT_ERR_ARGUMENT, "array %d is null", i);
        TRY(view_check_on(arrays[i], view_device(arrays[0])));
        shape own = arrays[i]->shape;
        if (!new_axis) own.dims[axis] = arrays[0]->shape.dims[axis];
        if (!shape_equal(&own, &arrays[0]->shape))
            return FAIL(TFT_ERR_SHAPE, "shapes %s and %s cannot be joined along axis %d",
                        SHAPE_TEXT(&arrays[0]->shape), SHAPE_TEXT(&arrays[i]->shape), axis);
        total->dims[axis] += new_axis ? 1 : arrays[i]->shape.dims[axis];
        TRY(shape_check(total));
        if (kind_of(arrays[i]->dtype) > kind_of(*dtype)) *dtype = arrays[i]->dtype;
    }
    /* From the highest kind, so that a float spares uint64 and int8 their clash in any order. */
    for (int i = 0; i < count; i++) TRY(dtype_promote(dtype, *dtype, arrays[i]->dtype));
    return TFT_OK;
}

static tft_status join(tft_array *out, int count, const tft_array *arrays, int axis,
                       bool new_axis) {
    shape total;
    tft_dtype dtype;
    view result;
    REQUIRE(out);
    if (count < 1) return FAIL(TFT_ERR_ARGUMENT, "needs at least one array, not %d", count);
    REQUIRE(arrays);
    REQUIRE(arrays[0]);
    TRY(rank_check(arrays[0]->shape.ndims + new_axis));
    TRY(axis_resolve(&axis, axis, arrays[0]->shape.ndims + new_axis));
    TRY(measure(&total, &dtype, count, arrays, axis, new_axis));
    TRY(view_allocate_on(&result, &total, dtype, ROW_MAJOR, view_device(arrays[0])));
    tft_dim_t start = 0;
    for (int i = 0; i < count; i++) {
        view piece = piece_of(arrays[i], axis, new_axis);
        view place = view_narrowed(&result, axis, start, piece.shape.dims[axis]);
        TRY(view_keep_if(&result, assign(&place, &piece)));
        start += piece.shape.dims[axis];
    }
    return handle_publish(out, &result);
}

/* Each shifted axis, from this one on, cuts the copy in two. */
static tft_status copy_rolled(view to, view from, const tft_dim_t *shifts, int axis) {
    while (axis < TFT_MAX_RANK && shifts[axis] == 0) axis++;
    if (axis == TFT_MAX_RANK) return assign(&to, &from);
    tft_dim_t shift = shifts[axis], rest = to.shape.dims[axis] - shift;
    TRY(copy_rolled(view_narrowed(&to, axis, shift, rest), view_narrowed(&from, axis, 0, rest),
                    shifts, axis + 1));
    return copy_rolled(view_narrowed(&to, axis, 0, shift), view_narrowed(&from, axis, rest, shift),
                       shifts, axis + 1);
}

static tft_status roll(tft_array *out, const view *a, int count, const tft_dim_t *shifts,
                       const int *axes) {
    tft_dim_t totals[TFT_MAX_RANK] = {0};
    view result;
    REQUIRE(out);
    REQUIRE(a);
    if (count < 0) return FAIL(TFT_ERR_ARGUMENT, "the count of shifts is %d", count);
    for (int i = 0, axis; i < count; i++) {
        REQUIRE(shifts);
        REQUIRE(axes);
        TRY(axis_resolve(&axis, axes[i], a->shape.ndims));
        tft_dim_t dim = max64(a->shape.dims[axis], 1);
        totals[axis] = (totals[axis] + shifts[i] % dim + dim) % dim;
    }
    TRY(view_allocate_on(&result, &a->shape, a->dtype, view_order(a), view_device(a)));
    TRY(view_keep_if(&result, copy_rolled(result, *a, totals, 0)));
    return handle_publish(out, &result);
}

tft_status tft_concat(tft_array *out, int count, const tft_array *arrays, int axis) {
    return named("concat", join(out, count, arrays, axis, false));
}

tft_status tft_stack(tft_array *out, int count, const tft_array *arrays, int axis) {
    return named("stack", join(out, count, arrays, axis, true));
}

tft_status tft_roll(tft_array *out, tft_array a, int count, const tft_dim_t *shifts,
                    const int *axes) {
    return named("roll", roll(out, a, count, shifts, axes));
}
