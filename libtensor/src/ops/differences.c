/* Differences between neighbours. */
#include <inttypes.h>

#include "core/handle.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "runtime/status.h"

static tft_status diff(tft_array *out, const view *a, int axis, tft_dim_t order) {
    REQUIRE(out);
    REQUIRE(a);
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    if (order < 0) return FAIL(TFT_ERR_ARGUMENT, "the order is %" PRId64, order);
    view done = *a, rest = view_narrowed(a, axis, 0, max64(a->shape.dims[axis] - order, 0));
    if (order == 0 || view_size(&rest) == 0) {
        TRY(copy_as(&done, &rest, a->dtype, view_order(a)));
        return handle_publish(out, &done);
    }
    /* Differences of differences cancel, so 16-bit floats are rounded only at the end. */
    if (order > 1 && is_half(a->dtype))
        TRY(copy_as(&done, a, TFT_F32, view_order(a)));
    else
        storage_retain(done.storage);
    for (; order > 0; order--) {
        tft_dim_t length = done.shape.dims[axis] - 1;
        view later = view_narrowed(&done, axis, 1, length);
        view earlier = view_narrowed(&done, axis, 0, length);
        tft_status status = apply(&done, a->dtype == TFT_BOOL ? TFT_OP_NE : TFT_OP_SUB, 2,
                                  (tft_operand[]){array_operand(&later), array_operand(&earlier)});
        storage_release(later.storage);
        TRY(status);
    }
    if (done.dtype != a->dtype) {
        view wide = done;
        tft_status status = copy_as(&done, &wide, a->dtype, view_order(&wide));
        storage_release(wide.storage);
        TRY(status);
    }
    return handle_publish(out, &done);
}

tft_status tft_diff(tft_array *out, tft_array a, int axis, tft_dim_t order) {
    return named("diff", diff(out, a, axis, order));
}
