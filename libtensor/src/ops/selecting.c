#include "ops/selecting.h"

#include <inttypes.h>

#include "core/overlap.h"
#include "cpu/masks.h"
#include "cpu/transfer.h"
#include "fusion/acquire.h"
#include "gpu/gpu.h"
#include "ops/copy.h"
#include "ops/folding.h"
#include "runtime/status.h"

/* Maps -n .. n - 1 onto 0 .. n - 1, so that one maximum checks both ends. */
static int distance_from_end(program *p, int index, const void *unused) {
    (void)unused;
    if (dtypes[value_dtype(p, index)].is_unsigned) return index;
    return program_binary(p, TFT_OP_MAXIMUM, index, program_unary(p, TFT_OP_BITWISE_NOT, index));
}

static tft_status check_range(const view *a, int axis, const view *indices) {
    tft_scalar farthest, highest;
    view distinct = view_without_repeats(indices);
    if (view_size(indices) == 0) return TFT_OK;
    bool is_plain = indices->dtype == TFT_I64 && !view_device(indices) &&
                    view_is_dense(indices, view_order(indices));
    if (is_plain && cpu_indices_are_within(indices, a->shape.dims[axis])) return TFT_OK;
    TRY(fold_to_scalar(&farthest, &distinct, FOLD_MAX, distance_from_end));
    if (farthest.as.u < (uint64_t)a->shape.dims[axis]) return TFT_OK;
    TRY(fold_to_scalar(&highest, &distinct, FOLD_MAX, NULL));
    bool negative = highest.as.u != farthest.as.u;
    return FAIL(TFT_ERR_INDEX, "%s%" PRIu64 " is out of range for axis %d of shape %s",
                negative ? "-" : "", farthest.as.u + negative, axis, SHAPE_TEXT(&a->shape));
}

/* For a view that holds a reference, and still does after a failure. */
static tft_status convert(view *v, tft_dtype dtype, device *d) {
    storage *before = v->storage;
    TRY(view_replace_with_copy(v, dtype, d, assign));
    storage_release(before);
    return TFT_OK;
}

static tft_status run_transfer(const selection *s, const view *other, transfer_kind kind) {
    if (view_device(other)) return gpu_transfer(s, other, kind);
    cpu_transfer(s, other, kind);
    return TFT_OK;
}

tft_status selection_add(selection *s, const view *a, int axis, const view *indices, bool verify) {
    if (kind_of(indices->dtype) != KIND_INTEGER)
        return FAIL(TFT_ERR_INDEX, "indices must be integers, not %s", dtype_name(indices->dtype));
    if (view_device(indices)) TRY(view_check_on(indices, view_device(a)));
    TRY(acquire(indices, READ));
    if (verify) TRY(check_range(a, axis, indices));
    index_array *added = &s->arrays[s->count];
    *added = (index_array){*indices, a->shape.dims[axis], a->strides[axis]};
    storage_retain(indices->storage);
    s->may_repeat |= verify;
    s->count++;
    bool is_ready = indices->dtype == TFT_I64 && view_device(indices) == view_device(a);
    return is_ready ? TFT_OK : convert(&added->positions, TFT_I64, view_device(a));
}

void selection_release(selection *s) {
    while (s->count > 0) storage_release(s->arrays[--s->count].positions.storage);
}

/* Puts `before` axes of stride 0 in front of the view's own, and fills up to the shape likewise. */
static void spread_over(view *v, const shape *s, int before) {
    view own = *v;
    v->shape = *s;
    for (int axis = 0; axis < s->ndims; axis++) {
        int index = axis - before;
        bool moves = index >= 0 && index < own.shape.ndims && own.shape.dims[index] > 1;
        v->strides[axis] = moves ? own.strides[index] : 0;
    }
}

tft_status selection_arrange(selection *s, const view *kept, int place) {
    shape common = RANK_ZERO;
    for (int k = 0; k < s->count; k++) {
        const shape *own = &s->arrays[k].positions.shape;
        if (shape_broadcast(&common, own) != TFT_OK)
            return FAIL(TFT_ERR_INDEX, "index arrays of shapes %s and %s do not broadcast",
                        SHAPE_TEXT(&common), SHAPE_TEXT(own));
    }
    TRY(rank_check(kept->shape.ndims + common.ndims));
    s->base = *kept;
    for (int axis = 0; axis < common.ndims; axis++) {
        view_insert_axis(&s->base, place + axis);
        s->base.shape.dims[place + axis] = common.dims[axis];
        s->base.strides[place + axis] = 0;
    }
    TRY(shape_check(&s->base.shape));
    for (int k = 0; k < s->count; k++) {
        view *positions = &s->arrays[k].positions;
        spread_over(positions, &s->base.shape, place + common.ndims - positions->shape.ndims);
    }
    return TFT_OK;
}

tft_status selection_read(view *out, const selection *s) {
    if (s->count == 0) return copy_as(out, &s->base, s->base.dtype, ROW_MAJOR);
    TRY(acquire(&s->base, READ));
    TRY(view_allocate_on(out, &s->base.shape, s->base.dtype, ROW_MAJOR, view_device(&s->base)));
    return view_keep_if(out, run_transfer(s, out, GATHER));
}

/* Makes a view that holds a reference safe to read while the target is written. */
static tft_status set_apart(view *v, const view *target, tft_dtype dtype) {
    TRY(acquire(v, READ));
    bool is_ready =
        v->dtype == dtype && view_device(v) == view_device(target) && !views_may_overlap(target, v);
    return is_ready ? TFT_OK : convert(v, dtype, view_device(target));
}

tft_status selection_write(const view *target, selection *s, const view *given,
                           transfer_kind kind) {
    view values, narrow = *given;
    TRY(fit_source(&narrow, &s->base));
    TRY(acquire(target, WRITE));
    if (view_size(&s->base) == 0) return TFT_OK;
    view_broadcast(&values, &narrow, &s->base.shape);
    storage_retain(values.storage);
    tft_status status = set_apart(&values, target, target->dtype);
    for (int k = 0; k < s->count && status == TFT_OK; k++)
        status = set_apart(&s->arrays[k].positions, target, TFT_I64);
    if (status == TFT_OK) status = run_transfer(s, &values, kind);
    storage_release(values.storage);
    return status;
}

tft_status masked_read(view *out, const view *flat, const view *given) {
    view mask;
    mask_count counted;
    TRY(acquire(flat, READ));
    TRY(dense_view(&mask, given, TFT_BOOL));
    cpu_count_mask(&counted, &mask);
    tft_status status = view_allocate(out, &(shape){1, {counted.total}}, flat->dtype, ROW_MAJOR);
    if (status == TFT_OK) cpu_masked_transfer(&counted, flat, out, GATHER);
    storage_release(mask.storage);
    return status;
}

static tft_status write_counted(const view *flat, const mask_count *counted, const view *given) {
    view region = *flat, narrow = *given, values;
    region.shape.dims[0] = counted->total;
    TRY(fit_source(&narrow, &region));
    if (counted->total == 0) return TFT_OK;
    view_broadcast(&values, &narrow, &region.shape);
    storage_retain(values.storage);
    tft_status status = set_apart(&values, flat, flat->dtype);
    if (status == TFT_OK) cpu_masked_transfer(counted, flat, &values, SCATTER);
    storage_release(values.storage);
    return status;
}

tft_status masked_write(const view *flat, const view *given, const view *values) {
    view mask;
    mask_count counted;
    TRY(acquire(flat, WRITE));
    TRY(acquire(given, READ));
    TRY(views_may_overlap(flat, given) ? copy_now(&mask, given, TFT_BOOL, ROW_MAJOR)
                                       : dense_view(&mask, given, TFT_BOOL));
    cpu_count_mask(&counted, &mask);
    tft_status status = write_counted(flat, &counted, values);
    storage_release(mask.storage);
    return status;
}

tft_status find_nonzero(view *out, const view *a) {
    view mask;
    TRY(dense_view(&mask, a, TFT_BOOL));
    tft_status status = view_device(a) ? gpu_nonzero(out, &mask) : cpu_nonzero(out, &mask);
    storage_release(mask.storage);
    return status;
}

tft_status take(view *out, const view *a, const view *indices, int axis, bool verify) {
    selection s;
    selection_begin(&s);
    view kept = *a;
    view_drop_axes(&kept, 1u << axis);
    tft_status status = selection_add(&s, a, axis, indices, verify);
    if (status == TFT_OK) status = selection_arrange(&s, &kept, axis);
    if (status == TFT_OK) status = selection_read(out, &s);
    selection_release(&s);
    return status;
}
