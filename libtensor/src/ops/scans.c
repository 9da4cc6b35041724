/* Running sums and products along an axis. */
#include "core/handle.h"
#include "executor/submit.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "runtime/status.h"

/* Integers wrap alike in 64 bits and in fewer, so they all run in 64. */
static tft_dtype running_dtype(tft_dtype dtype) {
    return kind_of(dtype) < KIND_FLOAT ? dtype_widest(dtype) : dtype_working(dtype);
}

static tft_status scan(const view *totals, const view *terms, int axis, reduce_op kind) {
    if (view_size(terms) == 0) return TFT_OK;
    TRY(acquire(terms, READ));
    return submit(&(command){COMMAND_SCAN, view_device(totals), VIEWS(totals), VIEWS(terms),
                             &(scan_parameters){kind, axis}});
}

static tft_status accumulate(view *out, const view *terms, int axis, reduce_op kind,
                             tft_dtype dtype, bool include_initial) {
    shape s = terms->shape;
    s.dims[axis] += include_initial;
    TRY(shape_check(&s));
    TRY(view_allocate_on(out, &s, running_dtype(dtype), ROW_MAJOR, view_device(terms)));
    view part = *out;
    if (include_initial && view_size(out) > 0) {
        part.shape.dims[axis] = 1;
        TRY(view_keep_if(out, fill(&part, tft_int(kind == REDUCE_PROD))));
        part.offset += part.strides[axis] * dtype_width(part.dtype);
    }
    part.shape = terms->shape;
    return view_keep_if(out, scan(&part, terms, axis, kind));
}

static tft_status cumulative(tft_array *out, const view *a, int axis, reduce_op kind,
                             const tft_dtype *given, bool include_initial) {
    view rounded = {0}, totals, result;
    REQUIRE(out);
    REQUIRE(a);
    TRY(axis_resolve(&axis, axis, a->shape.ndims));
    tft_dtype dtype = given                            ? *given
                      : kind_of(a->dtype) < KIND_FLOAT ? dtype_widest(a->dtype)
                                                       : a->dtype;
    TRY(dtype_check(dtype));
    TRY(dtype_check_cast(a->dtype, dtype));
    /* The terms take the result's dtype first, even if the totals run in a wider one. */
    if (dtype != a->dtype && dtype != running_dtype(dtype))
        TRY(copy_as(&rounded, a, dtype, ROW_MAJOR));
    tft_status status =
        accumulate(&totals, rounded.storage ? &rounded : a, axis, kind, dtype, include_initial);
    storage_release(rounded.storage);
    TRY(status);
    if (totals.dtype == dtype) return handle_publish(out, &totals);
    status = copy_now(&result, &totals, dtype, ROW_MAJOR);
    storage_release(totals.storage);
    TRY(status);
    return handle_publish(out, &result);
}

tft_status tft_cumulative_sum(tft_array *out, tft_array a, int axis, bool include_initial) {
    return named("cumulative_sum", cumulative(out, a, axis, REDUCE_SUM, NULL, include_initial));
}

tft_status tft_cumulative_prod(tft_array *out, tft_array a, int axis, bool include_initial) {
    return named("cumulative_prod", cumulative(out, a, axis, REDUCE_PROD, NULL, include_initial));
}

tft_status tft_cumulative_sum_as(tft_array *out, tft_array a, int axis, bool include_initial,
                                 tft_dtype dtype) {
    return named("cumulative_sum", cumulative(out, a, axis, REDUCE_SUM, &dtype, include_initial));
}

tft_status tft_cumulative_prod_as(tft_array *out, tft_array a, int axis, bool include_initial,
                                  tft_dtype dtype) {
    return named("cumulative_prod", cumulative(out, a, axis, REDUCE_PROD, &dtype, include_initial));
}
