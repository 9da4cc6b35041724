/* Writes to the positions that an array of indices gives along one axis. */
#include <inttypes.h>

#include "core/handle.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "ops/factories.h"
#include "ops/reduction_steps.h"
#include "ops/selections.h"
#include "core/recorder.h"
#include "ops/requirements.h"
#include "runtime/status.h"

/* Where values go. The indices broadcast to the shape, which fits the target beside the axis. */
typedef struct {
    view indices;
    shape shape;
    int axis;
} destinations;

static tft_status send(const view *target, const destinations *to, const view *values,
                       command_kind kind, tft_op combine) {
    selection s;
    selection_begin(&s, target);
    s.combine = combine;
    tft_status status = selection_add(&s, target, to->axis, &to->indices, true);
    if (status == TFT_OK) {
        view positions = s.arrays[0].positions;
        view_broadcast(&s.arrays[0].positions, &positions, &to->shape);
        s.base = *target;
        s.base.shape = to->shape;
        s.base.strides[to->axis] = 0;
        status = selection_write(&s, values, kind);
    }
    selection_release(&s);
    return status;
}

static tft_status replace(const view *target, const destinations *to, const view *values) {
    return send(target, to, values, COMMAND_SCATTER, TFT_OP_ADD);
}

/* Not for 16-bit floats. A GPU has atomic additions from 32 bits up. */
static tft_status combine(const view *target, const destinations *to, const view *values,
                          tft_op op) {
    bool is_too_narrow = view_device(target) && dtype_width(target->dtype) < 4;
    bool adds = op == TFT_OP_ADD && !is_too_narrow;
    return send(target, to, values, adds ? COMMAND_SCATTER_ADD : COMMAND_SCATTER_REDUCE, op);
}

/* An int8 of rank 0 on the CPU, which casts to any dtype. `record` must outlive it. */
static view small_number(storage *record, const int8_t *value) {
    view number;
    view_of_memory(&number, record, value, &RANK_ZERO, TFT_I8);
    return number;
}

static const int8_t zero = 0, one = 1;

/* ---- Reductions ---- */

static const tft_op steps_of[] = {[TFT_SCATTER_SUM] = TFT_OP_ADD,
                                  [TFT_SCATTER_PROD] = TFT_OP_MUL,
                                  [TFT_SCATTER_MEAN] = TFT_OP_ADD,
                                  [TFT_SCATTER_MAX] = TFT_OP_MAXIMUM,
                                  [TFT_SCATTER_MIN] = TFT_OP_MINIMUM};

static tft_status divide_by_counts(const view *sums, const destinations *to, bool include_self) {
    storage record;
    view counts, unit = small_number(&record, &one);
    tft_dtype dtype = dtypes[sums->dtype].is_unsigned ? TFT_U64 : TFT_I64;
    tft_op divide = kind_of(sums->dtype) == KIND_INTEGER ? TFT_OP_FLOOR_DIVIDE : TFT_OP_DIV;
    TRY(view_allocate_on(&counts, &sums->shape, dtype, ROW_MAJOR, view_device(sums)));
    tft_status status = fill(&counts, tft_int(include_self));
    if (status == TFT_OK) status = combine(&counts, to, &unit, TFT_OP_ADD);
    if (status == TFT_OK && !include_self)
        status = apply_into(&counts, TFT_OP_MAXIMUM, 2,
                            (tft_operand[]){array_operand(&counts), scalar_operand(tft_int(1))});
    if (status == TFT_OK)
        status = apply_into(sums, divide, 2,
                            (tft_operand[]){array_operand(sums), array_operand(&counts)});
    storage_release(counts.storage);
    return status;
}

static tft_status reduce_in_steps(const view *totals, const destinations *to, const view *values,
                                  tft_scatter_reduction how, bool include_self) {
    storage record;
    tft_op op = steps_of[how];
    view identity = small_number(&record, op == TFT_OP_MUL ? &one : &zero);
    /* An extreme can start from any one of its values. */
    const view *start = op == TFT_OP_ADD || op == TFT_OP_MUL ? &identity : values;
    if (!include_self) TRY(replace(totals, to, start));
    TRY(combine(totals, to, values, op));
    return how == TFT_SCATTER_MEAN ? divide_by_counts(totals, to, include_self) : TFT_OK;
}

/* Several steps work on a copy, so that a failure leaves the target as it was. So do 16-bit floats,
 * which are then rounded once. */
static tft_status reduce(const view *target, const destinations *to, const view *values,
                         tft_scatter_reduction how, bool include_self) {
    view totals;
    if (include_self && how != TFT_SCATTER_MEAN && !is_half(target->dtype))
        return combine(target, to, values, steps_of[how]);
    TRY(acquire(target, WRITE));
    TRY(copy_now(&totals, target, dtype_working(target->dtype), view_order(target)));
    tft_status status = reduce_in_steps(&totals, to, values, how, include_self);
    if (status == TFT_OK) status = assign(target, &totals);
    storage_release(totals.storage);
    return status;
}

static tft_status check_reduction(tft_scatter_reduction how, tft_dtype dtype) {
    if ((unsigned)how >= (unsigned)COUNT_OF(steps_of))
        return FAIL(TFT_ERR_ARGUMENT, "%d is no reduction", (int)how);
    if (how == TFT_SCATTER_MEAN && dtype == TFT_BOOL)
        return FAIL(TFT_ERR_TYPE, "a mean is not defined for bool");
    if ((how == TFT_SCATTER_MAX || how == TFT_SCATTER_MIN) && kind_of(dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "is not defined for %s, which has no order", dtype_name(dtype));
    return TFT_OK;
}

/* ---- An index for each value ---- */

static tft_status check_operands(destinations *to, const view *target, const view *indices,
                                 const view *values, int axis) {
    REQUIRE(target);
    REQUIRE(indices);
    REQUIRE(values);
    if (target->shape.ndims == 0) return FAIL(TFT_ERR_AXIS, "an array of rank 0 has no axis");
    TRY(axis_resolve(&to->axis, axis, target->shape.ndims));
    to->indices = *indices;
    return dtype_check_store(values->dtype, target->dtype);
}

static bool fits_within(const shape *part, const shape *whole, axis_set ignored) {
    bool fits = part->ndims == whole->ndims;
    for (int axis = 0; fits && axis < part->ndims; axis++)
        fits = has_axis(ignored, axis) || part->dims[axis] <= whole->dims[axis];
    return fits;
}

/* `used` is the part of the values that has indices. */
static tft_status place_elements(destinations *to, view *used, const view *target,
                                 const view *indices, const view *values, int axis) {
    TRY(check_operands(to, target, indices, values, axis));
    to->shape = indices->shape;
    if (!fits_within(&to->shape, &target->shape, 1u << to->axis))
        return FAIL(TFT_ERR_SHAPE,
                    "indices of shape %s must have the rank of %s, and be no longer but on axis %d",
                    SHAPE_TEXT(&to->shape), SHAPE_TEXT(&target->shape), to->axis);
    *used = *values;
    if (values->shape.ndims == 0) return TFT_OK;
    if (!fits_within(&to->shape, &values->shape, 0))
        return FAIL(TFT_ERR_SHAPE, "values of shape %s do not cover indices of shape %s",
                    SHAPE_TEXT(&values->shape), SHAPE_TEXT(&to->shape));
    used->shape = to->shape;
    return TFT_OK;
}

static tft_status scatter(const view *target, const view *indices, const view *values, int axis) {
    destinations to;
    view used;
    TRY(place_elements(&to, &used, target, indices, values, axis));
    return replace(target, &to, &used);
}

static tft_status scatter_reduce(const view *target, const view *indices, const view *values,
                                 int axis, tft_scatter_reduction how, bool include_self) {
    destinations to;
    view used;
    TRY(place_elements(&to, &used, target, indices, values, axis));
    TRY(check_reduction(how, target->dtype));
    return reduce(target, &to, &used, how, include_self);
}

/* ---- An index for each slice ---- */

static tft_status place_slices(destinations *to, const view *target, const view *indices,
                               const view *values, int axis) {
    TRY(check_operands(to, target, indices, values, axis));
    if (indices->shape.ndims > 1)
        return FAIL(TFT_ERR_SHAPE, "the indices must be a vector, not of shape %s",
                    SHAPE_TEXT(&indices->shape));
    to->shape = target->shape;
    to->shape.dims[to->axis] = view_size(indices);
    if (!shape_equal(&to->shape, &values->shape))
        return FAIL(TFT_ERR_SHAPE, "the values must have shape %s, not %s", SHAPE_TEXT(&to->shape),
                    SHAPE_TEXT(&values->shape));
    while (to->indices.shape.ndims < to->shape.ndims - to->axis)
        view_insert_axis(&to->indices, to->indices.shape.ndims);
    return TFT_OK;
}

static tft_status index_copy(const view *target, const view *indices, const view *values,
                             int axis) {
    destinations to;
    TRY(place_slices(&to, target, indices, values, axis));
    return replace(target, &to, values);
}

static tft_status index_add(const view *target, const view *indices, const view *values, int axis,
                            tft_scalar alpha) {
    destinations to;
    view cast, scaled;
    TRY(place_slices(&to, target, indices, values, axis));
    TRY(scalar_check(&alpha));
    if (scalar_equals(&alpha, 1)) return reduce(target, &to, values, TFT_SCATTER_SUM, true);
    TRY(dtype_check_store(dtype_beside_scalar(target->dtype, scalar_kind(&alpha)), target->dtype));
    TRY(copy_as(&cast, values, dtype_working(target->dtype), ROW_MAJOR));
    tft_status status =
        apply(&scaled, TFT_OP_MUL, 2, (tft_operand[]){array_operand(&cast), scalar_operand(alpha)});
    storage_release(cast.storage);
    TRY(status);
    status = reduce(target, &to, &scaled, TFT_SCATTER_SUM, true);
    storage_release(scaled.storage);
    return status;
}

/* ---- One-hot rows ---- */

static tft_status count_classes(tft_dim_t *classes, const view *indices) {
    tft_scalar lowest, highest;
    if (*classes < -1) return FAIL(TFT_ERR_ARGUMENT, "the count of classes is %" PRId64, *classes);
    if (view_size(indices) == 0 && *classes == -1)
        return FAIL(TFT_ERR_SHAPE, "cannot count the classes of an empty array");
    if (view_size(indices) == 0) return TFT_OK;
    if (*classes != -1 && active_recorder())
        return require_between(indices, tft_int(0), tft_int(*classes - 1), TFT_ERR_INDEX,
                               "a class is out of range");
    TRY(reduce_to_scalar(&lowest, indices, REDUCE_MIN, NULL));
    if (scalar_real(&lowest) < 0)
        return FAIL(TFT_ERR_INDEX, "the class %" PRId64 " is negative", lowest.as.i);
    TRY(reduce_to_scalar(&highest, indices, REDUCE_MAX, NULL));
    tft_dim_t limit = *classes == -1 ? MAX_ELEMENTS : *classes;
    if (highest.as.u >= (uint64_t)limit)
        return FAIL(TFT_ERR_INDEX, "%" PRIu64 " is out of range for %" PRId64 " classes",
                    highest.as.u, limit);
    if (*classes == -1) *classes = highest.as.i + 1;
    return TFT_OK;
}

static tft_status one_hot(tft_array *out, const view *indices, tft_dim_t classes) {
    storage record;
    view rows, unit = small_number(&record, &one);
    REQUIRE(out);
    REQUIRE(indices);
    if (kind_of(indices->dtype) != KIND_INTEGER)
        return FAIL(TFT_ERR_INDEX, "indices must be integers, not %s", dtype_name(indices->dtype));
    TRY(rank_check(indices->shape.ndims + 1));
    TRY(count_classes(&classes, indices));
    destinations to = {*indices, .axis = indices->shape.ndims};
    view_insert_axis(&to.indices, to.axis);
    shape whole = to.shape = to.indices.shape;
    whole.dims[to.axis] = classes;
    TRY(shape_check(&whole));
    TRY(view_allocate_on(&rows, &whole, TFT_I64, ROW_MAJOR, view_device(indices)));
    TRY(view_keep_if(&rows, factory_clear(&rows)));
    TRY(view_keep_if(&rows, replace(&rows, &to, &unit)));
    return handle_publish(out, &rows);
}

tft_status tft_scatter_along_axis(tft_array target, tft_array indices, tft_array values, int axis) {
    return named("scatter", scatter(target, indices, values, axis));
}

tft_status tft_scatter_add_along_axis(tft_array target, tft_array indices, tft_array values,
                                      int axis) {
    return named("scatter_add",
                 scatter_reduce(target, indices, values, axis, TFT_SCATTER_SUM, true));
}

tft_status tft_scatter_reduce_along_axis(tft_array target, tft_array indices, tft_array values,
                                         int axis, tft_scatter_reduction how, bool include_self) {
    return named("scatter_reduce",
                 scatter_reduce(target, indices, values, axis, how, include_self));
}

tft_status tft_index_copy(tft_array target, tft_array indices, tft_array values, int axis) {
    return named("index_copy", index_copy(target, indices, values, axis));
}

tft_status tft_index_add(tft_array target, tft_array indices, tft_array values, int axis,
                         tft_scalar alpha) {
    return named("index_add", index_add(target, indices, values, axis, alpha));
}

tft_status tft_one_hot(tft_array *out, tft_array indices, tft_dim_t classes) {
    return named("one_hot", one_hot(out, indices, classes));
}
