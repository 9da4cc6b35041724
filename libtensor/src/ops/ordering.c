/* sort, argsort and searchsorted. */
#include "ops/ordering.h"

#include "core/handle.h"
#include "cpu/search.h"
#include "cpu/sort.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "ops/via_host.h"
#include "runtime/status.h"

tft_status comparison_dtype(tft_dtype *out, tft_dtype a, tft_dtype b, tft_dtype fallback) {
    *out = fallback;
    if (dtypes_clash(a, b)) return TFT_OK;
    TRY(dtype_promote(out, a, b));
    if (a != b) *out = dtype_working(*out); /* a 16-bit float would round the other's integers */
    return TFT_OK;
}

static tft_status check_ordered(const view *a) {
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
static tft_status sort_rows(const view *out, const view *a, int axis, axis_order order,
                            bool descending, bool positions) {
    view in, by_rows = view_in_order(a, order);
    if (view_size(a) == 0) return TFT_OK;
    TRY(dense_view(&in, &by_rows, a->dtype));
    key_code code = key_code_of(a->dtype, descending);
    int64_t length = a->shape.dims[axis], rows = view_size(a) / length;
    tft_status status =
        positions ? cpu_argsort((int64_t *)view_data(out), view_data(&in), rows, length, &code)
                  : cpu_sort(view_data(out), view_data(&in), rows, length, &code);
    storage_release(in.storage);
    return status;
}

static tft_status sort(tft_array *out, const view *a, int axis, bool descending, bool positions) {
    view sorted, result;
    REQUIRE(a);
    TRY(check_ordered(a));
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    axis_order own = view_order(a), by_rows = with_fastest_axis(own, axis, a->shape.ndims);
    TRY(view_allocate(&sorted, &a->shape, positions ? TFT_I64 : a->dtype, by_rows));
    TRY(view_keep_if(&sorted, sort_rows(&sorted, a, axis, by_rows, descending, positions)));
    if (view_is_dense(&sorted, own)) return handle_publish(out, &sorted);
    tft_status status = copy_now(&result, &sorted, sorted.dtype, own);
    storage_release(sorted.storage);
    TRY(status);
    return handle_publish(out, &result);
}

static tft_status sort_anywhere(tft_array *out, tft_array a, int axis, bool descending,
                                bool positions) {
    host_visit visit;
    tft_array result = NULL;
    REQUIRE(out);
    tft_status status = visit_begin(&visit, 1, &a);
    if (status == TFT_OK) status = sort(&result, a, axis, descending, positions);
    return visit_end(&visit, status, 1, &result, &out);
}

/* The fastest method is also stable, so that flag changes nothing. */
tft_status tft_sort(tft_array *out, tft_array a, int axis, bool descending, bool stable) {
    (void)stable;
    return named("sort", sort_anywhere(out, a, axis, descending, false));
}

tft_status tft_argsort(tft_array *out, tft_array a, int axis, bool descending, bool stable) {
    (void)stable;
    return named("argsort", sort_anywhere(out, a, axis, descending, true));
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

/* A value whose top bit is set lies beyond all that the vector's dtype holds. */
static void place_wrapped(int64_t *places, const view *values, int64_t place) {
    const int64_t *bits = (const int64_t *)view_data(values);
    for (int64_t i = 0, count = view_size(values); i < count; i++)
        if (bits[i] < 0) places[i] = place;
}

static tft_status searchsorted(tft_array *out, const view *sorted, const view *given, bool right,
                               const view *sorter) {
    view result, cast = {0}, values = {0}, positions = {0};
    tft_dtype dtype;
    TRY(check_search(sorted, given, sorter));
    TRY(comparison_dtype(&dtype, sorted->dtype, given->dtype, dtype_widest(sorted->dtype)));
    TRY(view_allocate(&result, &given->shape, TFT_I64, ROW_MAJOR));
    /* A strided vector is read where it lies, since a search may need only a few of its entries. */
    const view *vector = sorted->dtype == dtype ? sorted : &cast;
    tft_status status = vector == sorted ? acquire(sorted, READ) : dense_view(&cast, sorted, dtype);
    if (status == TFT_OK) status = dense_view(&values, given, dtype);
    if (status == TFT_OK && sorter) status = dense_view(&positions, sorter, TFT_I64);
    if (status == TFT_OK) {
        int64_t *places = (int64_t *)view_data(&result);
        key_code code = key_code_of(dtype, false);
        sorted_vector v = {view_data(vector), view_size(vector), vector->strides[0],
                           sorter ? (const int64_t *)view_data(&positions) : NULL};
        status = cpu_searchsorted(places, view_data(&values), view_size(given), v, &code, right);
        if (dtypes_clash(sorted->dtype, given->dtype))
            place_wrapped(places, &values, dtype == TFT_U64 ? 0 : v.length);
    }
    storage_release(cast.storage);
    storage_release(values.storage);
    storage_release(positions.storage);
    TRY(view_keep_if(&result, status));
    return handle_publish(out, &result);
}

tft_status tft_searchsorted(tft_array *out, tft_array sorted, tft_array values, bool right,
                            tft_array sorter) {
    host_visit visit;
    tft_array operands[] = {sorted, values, sorter}, result = NULL;
    if (!out) return named("searchsorted", FAIL(TFT_ERR_ARGUMENT, "out is null"));
    tft_status status = visit_begin(&visit, 3, operands);
    if (status == TFT_OK)
        status = searchsorted(&result, operands[0], operands[1], right, operands[2]);
    return named("searchsorted", visit_end(&visit, status, 1, &result, &out));
}
