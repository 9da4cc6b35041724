#include "ops/recipe.h"

#include "fusion/acquire.h"
#include "ops/copy.h"

tft_status copy_in_order(tft_array *out, const view *a, tft_dtype dtype, axis_order order) {
    view copy;
    TRY(copy_as(&copy, a, dtype, order));
    return handle_publish(out, &copy);
}

tft_status as_dtype(tft_array *out, const view *a, tft_dtype dtype) {
    return a->dtype == dtype ? handle_share(out, a) : copy_in_order(out, a, dtype, view_order(a));
}

tft_status laid_out_like(tft_array *out, const view *a, const view *like, tft_dtype dtype) {
    axis_order order = view_order(like);
    bool is_ready = a->dtype == dtype && a->storage != like->storage && view_is_dense(a, order);
    return is_ready ? handle_share(out, a) : copy_in_order(out, a, dtype, order);
}

tft_status full_beside(tft_array *out, const view *like, const shape *s, tft_scalar value) {
    view made;
    TRY(shape_check(s));
    axis_order order = s->ndims == like->shape.ndims ? view_order(like) : ROW_MAJOR;
    TRY(view_allocate_on(&made, s, like->dtype, order, view_device(like)));
    TRY(view_keep_if(&made, fill(&made, value)));
    return handle_publish(out, &made);
}

tft_status empty_beside(tft_array *out, const view *like, const shape *s, tft_dtype dtype,
                        axis_order order) {
    view made;
    TRY(shape_check(s));
    TRY(view_allocate_on(&made, s, dtype, order, view_device(like)));
    return handle_publish(out, &made);
}

tft_status acquired_as(tft_array *out, const view *a, tft_dtype dtype, axis_order order) {
    if (!a) return *out = NULL, TFT_OK;
    if (a->dtype == dtype && view_is_dense(a, order)) {
        TRY(acquire(a, READ));
        return handle_share(out, a);
    }
    view copy;
    TRY(copy_now(&copy, a, dtype, order));
    return handle_publish(out, &copy);
}
