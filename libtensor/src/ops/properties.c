/* Questions about an array, and about the library's memory. */
#include "core/handle.h"
#include "fusion/acquire.h"
#include "fusion/batch.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

static tft_status check_query(const void *out, const view *a) {
    REQUIRE(out);
    REQUIRE(a);
    return TFT_OK;
}

tft_status tft_retain(tft_array *out, tft_array a) {
    TRY(named("retain", check_query(out, a)));
    return named("retain", handle_share(out, a));
}

tft_status tft_eval(tft_array a) {
    return named("eval", a ? acquire(a, READ) : FAIL(TFT_ERR_ARGUMENT, "a is null"));
}

static tft_status evaluate(int count, const tft_array *arrays) {
    if (count < 0) return FAIL(TFT_ERR_ARGUMENT, "the count is %d", count);
    if (count > 0) REQUIRE(arrays);
    for (int i = 0; i < count; i++)
        if (!arrays[i]) return FAIL(TFT_ERR_ARGUMENT, "array %d is null", i);
    return compute_together(arrays, count);
}

tft_status tft_evaluate(int count, const tft_array *arrays) {
    return named("evaluate", evaluate(count, arrays));
}

tft_status tft_get_ndims(int *out, tft_array a) {
    TRY(named("get_ndims", check_query(out, a)));
    *out = a->shape.ndims;
    return TFT_OK;
}

/* Copies the dims or the strides, and fills up with 1 to `padded_length`. */
static tft_status get_for_each_axis(tft_dim_t *out, int capacity, const view *a, bool strides,
                                    int padded_length) {
    if (capacity < 0) return FAIL(TFT_ERR_ARGUMENT, "the capacity is %d", capacity);
    if (capacity > 0) REQUIRE(out);
    REQUIRE(a);
    int axis = 0, ndims = a->shape.ndims;
    if (ndims > capacity)
        return FAIL(TFT_ERR_RANK, "shape %s has rank %d, but there is room for %d axes",
                    SHAPE_TEXT(&a->shape), ndims, capacity);
    for (; axis < ndims; axis++) out[axis] = strides ? a->strides[axis] : a->shape.dims[axis];
    for (; axis < padded_length; axis++) out[axis] = 1;
    return TFT_OK;
}

tft_status tft_get_dims(tft_dim_t out[TFT_MAX_DIMS], tft_array a) {
    return named("get_dims", get_for_each_axis(out, TFT_MAX_DIMS, a, false, TFT_MAX_DIMS));
}

tft_status tft_get_strides(tft_dim_t out[TFT_MAX_DIMS], tft_array a) {
    return named("get_strides", get_for_each_axis(out, TFT_MAX_DIMS, a, true, TFT_MAX_DIMS));
}

tft_status tft_get_shape(tft_dim_t *out, int capacity, tft_array a) {
    return named("get_shape", get_for_each_axis(out, capacity, a, false, 0));
}

tft_status tft_get_all_strides(tft_dim_t *out, int capacity, tft_array a) {
    return named("get_all_strides", get_for_each_axis(out, capacity, a, true, 0));
}

tft_status tft_get_size(tft_dim_t *out, tft_array a) {
    TRY(named("get_size", check_query(out, a)));
    *out = view_size(a);
    return TFT_OK;
}

tft_status tft_get_dtype(tft_dtype *out, tft_array a) {
    TRY(named("get_dtype", check_query(out, a)));
    *out = a->dtype;
    return TFT_OK;
}

tft_status tft_get_device(tft_device *out, tft_array a) {
    TRY(named("get_device", check_query(out, a)));
    *out = device_id(view_device(a));
    return TFT_OK;
}

tft_status tft_is_read_only(bool *out, tft_array a) {
    TRY(named("is_read_only", check_query(out, a)));
    *out = a->read_only;
    return TFT_OK;
}

static tft_status promote_types(tft_dtype *out, tft_dtype a, tft_dtype b) {
    REQUIRE(out);
    TRY(dtype_check(a));
    TRY(dtype_check(b));
    return dtype_promote(out, a, b);
}

tft_status tft_promote_types(tft_dtype *out, tft_dtype a, tft_dtype b) {
    return named("promote_types", promote_types(out, a, b));
}

tft_status tft_get_memory_stats(tft_memory_stats *out) {
    if (!out) return FAIL(TFT_ERR_ARGUMENT, "get_memory_stats: out is null");
    *out = (tft_memory_stats){handle_count(), storage_live_bytes(), buffer_cached_bytes()};
    return TFT_OK;
}
