#include "ops/copy.h"

#include "core/handle.h"
#include "core/overlap.h"
#include "executor/submit.h"
#include "fusion/acquire.h"
#include "fusion/expression.h"
#include "runtime/status.h"

tft_status copy_as(view *out, const view *source, tft_dtype dtype, axis_order order) {
    expression e;
    int value;
    expression_begin(&e, &source->shape, view_device(source));
    tft_status status = expression_operand(&e, source, &value);
    if (status == TFT_OK)
        status = expression_result(out, &e, program_cast(&e.program, value, dtype), order);
    expression_end(&e);
    return status;
}

tft_status copy_now(view *out, const view *source, tft_dtype dtype, axis_order order) {
    TRY(copy_as(out, source, dtype, order));
    return view_keep_if(out, acquire(out, READ));
}

tft_status dense_view(view *out, const view *source, tft_dtype dtype) {
    if (source->dtype != dtype || !view_is_dense(source, ROW_MAJOR))
        return copy_now(out, source, dtype, ROW_MAJOR);
    TRY(acquire(source, READ));
    *out = *source;
    storage_retain(out->storage);
    return TFT_OK;
}

tft_status reshaped_view(view *out, const view *source, const shape *s) {
    view v = *source;
    if (view_reshape(&v, s)) {
        storage_retain(v.storage);
    } else {
        TRY(copy_as(&v, source, source->dtype, ROW_MAJOR));
        view_reshape(&v, s);
    }
    *out = v;
    return TFT_OK;
}

tft_status send_bytes(const view *to, const view *from) {
    device *gpu = view_device(to) ? view_device(to) : view_device(from);
    return submit(&(command){COMMAND_MEMCPY, gpu, VIEWS(to), VIEWS(from)});
}

static tft_status view_via_host(view *out, const view *source, device *d) {
    view on_host;
    TRY(view_on(&on_host, source, NULL));
    tft_status status = view_on(out, &on_host, d);
    storage_release(on_host.storage);
    return status;
}

tft_status view_on(view *out, const view *source, device *d) {
    if (view_device(source) == d) {
        *out = *source;
        storage_retain(out->storage);
        return TFT_OK;
    }
    if (d && view_device(source)) return view_via_host(out, source, d);
    axis_order order = view_order(source);
    view packed = {0}, moved;
    TRY(view_allocate_on(&moved, &source->shape, source->dtype, order, d));
    tft_status status = view_is_dense(source, order)
                            ? acquire(source, READ)
                            : copy_now(&packed, source, source->dtype, order);
    if (status == TFT_OK) status = send_bytes(&moved, packed.storage ? &packed : source);
    storage_release(packed.storage);
    TRY(view_keep_if(&moved, status));
    *out = moved;
    return TFT_OK;
}

static tft_status assign_across_devices(const view *target, const view *source) {
    bool is_direct = !(view_device(target) && view_device(source)) &&
                     source->dtype == target->dtype &&
                     shape_equal(&source->shape, &target->shape) &&
                     view_same_strides(source, target) && view_is_dense(target, view_order(target));
    if (is_direct) {
        TRY(acquire(source, READ));
        return send_bytes(target, source);
    }
    view narrow = view_without_repeats(source), converted = {0}, moved;
    /* The target's device may lack the source's dtype. */
    if (dtype_width(source->dtype) > dtype_width(target->dtype) ||
        dtype_part(source->dtype) == TFT_F64)
        TRY(copy_as(&converted, &narrow, target->dtype, view_order(&narrow)));
    tft_status status =
        view_on(&moved, converted.storage ? &converted : &narrow, view_device(target));
    storage_release(converted.storage);
    TRY(status);
    status = assign(target, &moved);
    storage_release(moved.storage);
    return status;
}

void drop_leading_ones(view *v, int ndims) {
    while (v->shape.ndims > ndims && v->shape.dims[0] == 1) view_drop_axes(v, 1);
}

tft_status fit_source(view *source, const view *target) {
    drop_leading_ones(source, target->shape.ndims);
    TRY(shape_check_broadcasts_to(&source->shape, &target->shape));
    return dtype_check_cast(source->dtype, target->dtype);
}

static bool is_matrix_or_dense(const view *v) {
    return v->shape.ndims <= 2 || view_is_dense(v, ROW_MAJOR);
}

/* Planning a program for these would take longer than moving them. */
static bool is_short_copy(const view *target, const view *source) {
    enum { MOST_BYTES = 32768 };
    return !view_device(target) && source->dtype == target->dtype && view_size(target) > 0 &&
           view_bytes(target) <= MOST_BYTES && shape_equal(&source->shape, &target->shape) &&
           is_matrix_or_dense(target) && is_matrix_or_dense(source) && !source->storage->pending;
}

tft_status assign(const view *target, const view *given) {
    REQUIRE(target);
    if (!given) return FAIL(TFT_ERR_ARGUMENT, "source is null");
    view source = *given;
    TRY(fit_source(&source, target));
    TRY(acquire(target, WRITE));
    if (UNLIKELY(view_device(&source) != view_device(target)))
        return assign_across_devices(target, &source);
    /* Python's t[i] += x ends by assigning the view to itself. */
    if (view_equal(&source, target)) return TFT_OK;
    if (is_short_copy(target, &source) && !views_may_overlap(target, &source))
        return send_bytes(target, &source);
    expression e;
    int value;
    expression_begin(&e, &target->shape, view_device(target));
    tft_status status = expression_operand(&e, &source, &value);
    if (status == TFT_OK) status = expression_store(target, &e, value);
    expression_end(&e);
    return status;
}

tft_status fill(const view *target, tft_scalar value) {
    cell constant;
    REQUIRE(target);
    TRY(scalar_check(&value));
    TRY(scalar_to_cell(&constant, &value, target->dtype));
    TRY(acquire(target, WRITE));
    expression e;
    expression_begin(&e, &target->shape, view_device(target));
    return expression_store(target, &e, program_constant(&e.program, &constant, target->dtype));
}

static tft_status order_of_format(axis_order *out, const view *a, tft_memory_format format) {
    REQUIRE(a);
    switch (format) {
    case TFT_PRESERVE_FORMAT: *out = view_order(a); return TFT_OK;
    case TFT_CONTIGUOUS_FORMAT: *out = ROW_MAJOR; return TFT_OK;
    case TFT_CHANNELS_LAST:
        if (a->shape.ndims != 4)
            return FAIL(TFT_ERR_SHAPE, "channels_last needs rank 4, not shape %s",
                        SHAPE_TEXT(&a->shape));
        *out = (axis_order){{0, 2, 3, 1}};
        return TFT_OK;
    }
    return FAIL(TFT_ERR_ARGUMENT, "%d is not a memory format", (int)format);
}

static tft_status is_contiguous(bool *out, const view *a, tft_memory_format format) {
    axis_order order = ROW_MAJOR;
    REQUIRE(out);
    REQUIRE(a);
    bool possible = format != TFT_CHANNELS_LAST || a->shape.ndims == 4;
    if (possible) TRY(order_of_format(&order, a, format));
    *out = possible && view_is_dense(a, order);
    return TFT_OK;
}

static tft_status convert(tft_array *out, const view *a, tft_dtype dtype,
                          tft_memory_format format) {
    axis_order order;
    view copy;
    REQUIRE(out);
    TRY(order_of_format(&order, a, format));
    TRY(dtype_check(dtype));
    TRY(dtype_check_cast(a->dtype, dtype));
    TRY(copy_as(&copy, a, dtype, order));
    return handle_publish(out, &copy);
}

tft_status tft_is_contiguous(bool *out, tft_array a, tft_memory_format format) {
    return named("is_contiguous", is_contiguous(out, a, format));
}

tft_status tft_clone(tft_array *out, tft_array a, tft_memory_format format) {
    return named("clone", convert(out, a, a ? a->dtype : TFT_F32, format));
}

tft_status tft_cast(tft_array *out, tft_array a, tft_dtype dtype) {
    return named("cast", convert(out, a, dtype, TFT_PRESERVE_FORMAT));
}

tft_status tft_assign(tft_array target, tft_array source) {
    return named("assign", assign(target, source));
}

tft_status tft_fill(tft_array target, tft_scalar value) {
    return named("fill", fill(target, value));
}
