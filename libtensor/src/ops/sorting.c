/* sort, argsort and searchsorted. */
#include "ops/sorting.h"

#include "core/handle.h"
#include "executor/submit.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "runtime/status.h"

tft_status comparison_dtype(tft_dtype *out, tft_dtype a, tft_dtype b, tft_dtype fallback) {
    *out = fallback;
    if (dtypes_clash(a, b)) return TFT_OK;
    TRY(dtype_promote(out, a, b));
    if (a != b) *out = dtype_working(*out); /* a 16-bit float would round the other's integers */
    return TFT_OK;
}

tft_status common_device(device **out, view_list operands) {
    *out = NULL;
    for (int i = 0; i < operands.count && !*out; i++)
        if (operands.at[i]) *out = view_device(operands.at[i]);
    for (int i = 0; i < operands.count; i++)
        if (operands.at[i]) TRY(view_check_beside(operands.at[i], *out));
    return TFT_OK;
}

tft_status check_ordered(const view *a) {
    if (kind_of(a->dtype) != KIND_COMPLEX) return TFT_OK;
    return FAIL(TFT_ERR_TYPE, "is not defined for %s, which has no order", dtype_name(a->dtype));
}

static axis_order with_fastest_axis(axis_order order, int axis, int ndims) {
    for (int i = 0; i + 1 < ndims; i++) {
        if (order.axes[i] != axis) continue;
        order.axes[i] = order.axes[i + 1];
        order.axes[i + 1] = (int8_t)axis;
    }
    return order;
}

/* Fills `out`, which is dense with the axis fastest. */
static tft_status sort_rows(const view *out, const view *a, axis_order order, bool descending,
                            bool positions) {
    view in, by_rows = view_in_order(a, order), sorted = view_in_order(out, order);
    if (view_size(a) == 0) return TFT_OK;
    TRY(dense_view(&in, &by_rows, a->dtype));
    tft_status status =
        submit(&(command){positions ? COMMAND_ARGSORT : COMMAND_SORT, view_device(a),
                          VIEWS(&sorted), VIEWS(&in), &(sort_parameters){descending}});
    storage_release(in.storage);
    return status;
}

static tft_status sort(tft_array *out, const view *a, int axis, bool descending, bool positions) {
    view sorted, result;
    REQUIRE(out);
    REQUIRE(a);
    TRY(check_ordered(a));
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    axis_order own = view_order(a), by_rows = with_fastest_axis(own, axis, a->shape.ndims);
    TRY(view_allocate_on(&sorted, &a->shape, positions ? TFT_I64 : a->dtype, by_rows,
                         view_device(a)));
    TRY(view_keep_if(&sorted, sort_rows(&sorted, a, by_rows, descending, positions)));
    if (view_is_dense(&sorted, own)) return handle_publish(out, &sorted);
    tft_status status = copy_now(&result, &sorted, sorted.dtype, own);
    storage_release(sorted.storage);
    TRY(status);
    return handle_publish(out, &result);
}

/* The fastest method is also stable, so that flag changes nothing. */
tft_status tft_sort(tft_array *out, tft_array a, int axis, bool descending, bool stable) {
    (void)stable;
    return named("sort", sort(out, a, axis, descending, false));
}

tft_status tft_argsort(tft_array *out, tft_array a, int axis, bool descending, bool stable) {
    (void)stable;
    return named("argsort", sort(out, a, axis, descending, true));
}

static tft_status check_search(const view *sorted, const view *values, const view *sorter) {
    REQUIRE(sorted);
    REQUIRE(values);
    TRY(check_ordered(sorted));
    TRY(check_ordered(values));
    if (sorted->shape.ndims != 1)
        return FAIL(TFT_ERR_SHAPE, "the sorted array must be a vector, not of shape %s",
                    SHAPE_TEXT(&sorted->shape));
    if (sorter && kind_of(sorter->dtype) != KIND_INTEGER)
        return FAIL(TFT_ERR_TYPE, "the sorter must hold integers, not %s",
                    dtype_name(sorter->dtype));
    if (sorter && !shape_equal(&sorter->shape, &sorted->shape))
        return FAIL(TFT_ERR_SHAPE, "the sorter has shape %s, and the sorted array %s",
                    SHAPE_TEXT(&sorter->shape), SHAPE_TEXT(&sorted->shape));
    return TFT_OK;
}

static tft_status searchsorted(tft_array *out, const view *sorted, const view *given, bool right,
                               const view *sorter) {
    view result, cast = {0}, values = {0}, positions = {0};
    tft_dtype dtype;
    device *d;
    REQUIRE(out);
    TRY(check_search(sorted, given, sorter));
    TRY(common_device(&d, VIEWS(sorted, given, sorter)));
    TRY(comparison_dtype(&dtype, sorted->dtype, given->dtype, dtype_widest(sorted->dtype)));
    TRY(view_allocate_on(&result, &given->shape, TFT_I64, ROW_MAJOR, d));
    /* A strided vector is read where it lies, since a search may need only a few of its entries. */
    const view *vector = sorted->dtype == dtype ? sorted : &cast;
    tft_status status = vector == sorted ? acquire(sorted, READ) : dense_view(&cast, sorted, dtype);
    if (status == TFT_OK) status = dense_view(&values, given, dtype);
    if (status == TFT_OK && sorter) status = dense_view(&positions, sorter, TFT_I64);
    search_parameters parameters = {right, dtypes_clash(sorted->dtype, given->dtype)};
    if (status == TFT_OK)
        status =
            submit(&(command){COMMAND_SEARCHSORTED, d, VIEWS(&result),
                              VIEWS(vector, &values, sorter ? &positions : NULL), &parameters});
    storage_release(cast.storage);
    storage_release(values.storage);
    storage_release(positions.storage);
    TRY(view_keep_if(&result, status));
    return handle_publish(out, &result);
}

tft_status tft_searchsorted(tft_array *out, tft_array sorted, tft_array values, bool right,
                            tft_array sorter) {
    return named("searchsorted", searchsorted(out, sorted, values, right, sorter));
}
