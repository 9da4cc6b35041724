/* Questions about an array, and about the library's memory. */
#include "core/handle.h"
#include "fusion/acquire.h"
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

tft_status tft_get_ndims(int *out, tft_array a) {
    TRY(named("get_ndims", check_query(out, a)));
    *out = a->shape.ndims;
    return TFT_OK;
}

tft_status tft_get_dims(tft_dim_t out[TFT_MAX_DIMS], tft_array a) {
    TRY(named("get_dims", check_query(out, a)));
    for (int axis = 0; axis < TFT_MAX_DIMS; axis++) out[axis] = a->shape.dims[axis];
    return TFT_OK;
}

tft_status tft_get_strides(tft_dim_t out[TFT_MAX_DIMS], tft_array a) {
    TRY(named("get_strides", check_query(out, a)));
    for (int axis = 0; axis < TFT_MAX_DIMS; axis++)
        out[axis] = axis < a->shape.ndims ? a->strides[axis] : 1;
    return TFT_OK;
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
