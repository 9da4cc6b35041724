/* tile and repeat. */
#include <inttypes.h>

#include "core/handle.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "ops/selections.h"
#include "runtime/status.h"

static tft_status multiply_dim(shape *s, int axis, tft_dim_t times) {
    if (times < 0) return FAIL(TFT_ERR_ARGUMENT, "a count of repeats is %" PRId64, times);
    if (__builtin_mul_overflow(s->dims[axis], times, &s->dims[axis]))
        return FAIL(TFT_ERR_SHAPE, "the result would have more than 2**54 elements");
    return shape_check(s);
}

/* Seen as rows of all the axes from `first_inner` on, each row of a comes so many times. Merging
 * the axes keeps the rank at 3, whatever a's own. */
static tft_status repeat_rows(view *out, const view *a, int first_inner, tft_dim_t times,
                              const shape *result) {
    if (shape_size(result) == 0)
        return view_allocate_on(out, result, a->dtype, ROW_MAJOR, view_device(a));
    shape rows = {3, {1, 1, 1}};
    for (int axis = 0; axis < a->shape.ndims; axis++)
        rows.dims[axis < first_inner ? 0 : 2] *= a->shape.dims[axis];
    view merged, wide;
    TRY(reshaped_view(&merged, a, &rows));
    rows.dims[1] = times;
    view_broadcast(&wide, &merged, &rows);
    tft_status status = copy_as(out, &wide, a->dtype, ROW_MAJOR);
    storage_release(merged.storage);
    if (status == TFT_OK) view_reshape(out, result);
    return status;
}

static tft_status tile(tft_array *out, const view *a, int count, const tft_dim_t *repeats) {
    REQUIRE(out);
    REQUIRE(a);
    shape given;
    TRY(shape_read(&given, count, repeats));
    view done = *a;
    while (done.shape.ndims < count) view_insert_axis(&done, 0);
    int skipped = done.shape.ndims - count;
    shape total = done.shape;
    for (int i = 0; i < count; i++) TRY(multiply_dim(&total, skipped + i, repeats[i]));
    if (shape_size(&total) == 0 || shape_equal(&total, &done.shape)) {
        view source = done;
        TRY(repeat_rows(&done, &source, 0, 1, &total));
        return handle_publish(out, &done);
    }
    /* Inner axes first, so that the largest copies are of the longest rows. */
    storage_retain(done.storage);
    for (int axis = total.ndims - 1; axis >= skipped; axis--) {
        if (repeats[axis - skipped] == 1) continue;
        view before = done;
        shape next = before.shape;
        next.dims[axis] = total.dims[axis];
        tft_status status = repeat_rows(&done, &before, axis, repeats[axis - skipped], &next);
        storage_release(before.storage);
        TRY(status);
    }
    return handle_publish(out, &done);
}

static tft_status sum_counts(tft_dim_t *total, const view *counts, bool was_unsigned) {
    const int64_t *each = (const int64_t *)view_data(counts);
    *total = 0;
    for (int64_t i = 0, size = view_size(counts); i < size; i++) {
        if (each[i] < 0 && !was_unsigned)
            return FAIL(TFT_ERR_ARGUMENT, "a count of repeats is %" PRId64, each[i]);
        if ((uint64_t)each[i] > (uint64_t)(MAX_ELEMENTS - *total))
            return FAIL(TFT_ERR_SHAPE, "the result would have more than 2**54 elements");
        *total += each[i];
    }
    return TFT_OK;
}

/* Each position, as often as its count says. Small counts write ahead instead of branching. */
static tft_status list_positions(view *out, const view *counts, tft_dim_t total) {
    enum { AHEAD = 4 };
    TRY(view_allocate(out, &(shape){1, {total + AHEAD}}, TFT_I64, ROW_MAJOR));
    out->shape.dims[0] = total;
    const int64_t *each = (const int64_t *)view_data(counts);
    int64_t *next = (int64_t *)view_data(out);
    for (int64_t i = 0, size = view_size(counts); i < size; next += each[i++]) {
        for (int copy = 0; copy < AHEAD; copy++) next[copy] = i;
        for (int64_t copy = AHEAD; copy < each[i]; copy++) next[copy] = i;
    }
    return TFT_OK;
}

static tft_status repeat_by_counts(view *out, const view *a, const view *counts, int axis,
                                   bool was_unsigned) {
    tft_dim_t total;
    view positions;
    shape result = a->shape;
    TRY(sum_counts(&total, counts, was_unsigned));
    if (view_size(counts) == 1) {
        TRY(multiply_dim(&result, axis, total));
        return repeat_rows(out, a, axis + 1, total, &result);
    }
    result.dims[axis] = total;
    TRY(shape_check(&result));
    if (shape_size(&result) == 0) return repeat_rows(out, a, 0, 0, &result);
    TRY(list_positions(&positions, counts, total));
    tft_status status = take(out, a, &positions, axis, false);
    storage_release(positions.storage);
    return status;
}

static tft_status repeat(tft_array *out, const view *a, const view *repeats, int axis) {
    view counts, result;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(repeats);
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    if (kind_of(repeats->dtype) != KIND_INTEGER)
        return FAIL(TFT_ERR_TYPE, "repeats must be integers, not %s", dtype_name(repeats->dtype));
    if (repeats->shape.ndims > 1 ||
        (view_size(repeats) != 1 && view_size(repeats) != a->shape.dims[axis]))
        return FAIL(TFT_ERR_SHAPE, "repeats of shape %s do not fit axis %d of shape %s",
                    SHAPE_TEXT(&repeats->shape), axis, SHAPE_TEXT(&a->shape));
    /* The counts decide the result's size, so the host reads them. */
    TRY(acquire(repeats, INSPECT));
    TRY(view_allocate(&counts, &repeats->shape, TFT_I64, ROW_MAJOR));
    TRY(view_keep_if(&counts, assign(&counts, repeats)));
    tft_status status =
        repeat_by_counts(&result, a, &counts, axis, dtypes[repeats->dtype].is_unsigned);
    storage_release(counts.storage);
    return status == TFT_OK ? handle_publish(out, &result) : status;
}

tft_status tft_tile(tft_array *out, tft_array a, int count, const tft_dim_t *repeats) {
    return named("tile", tile(out, a, count, repeats));
}

tft_status tft_repeat(tft_array *out, tft_array a, tft_array repeats, int axis) {
    return named("repeat", repeat(out, a, repeats, axis));
}
