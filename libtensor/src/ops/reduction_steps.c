#include "ops/reduction_steps.h"

#include "core/handle.h"
#include "executor/submit.h"
#include "ops/copy.h"
#include "ops/host_memory.h"
#include "runtime/status.h"

tft_status reduction_begin(reduction *r, const tft_array *out, const view *a, int naxes,
                           const int *axes, bool keepdims) {
    REQUIRE(out);
    REQUIRE(a);
    *r = (reduction){a, 0, keepdims, a->shape, 1};
    TRY(axes_resolve(&r->axes, naxes, axes, a->shape.ndims));
    for (int axis = 0; axis < a->shape.ndims; axis++) {
        if (!has_axis(r->axes, axis)) continue;
        r->count *= a->shape.dims[axis];
        r->kept.dims[axis] = 1;
    }
    return TFT_OK;
}

/* For a bool. One that comes from memory may be any byte. */
static bool is_zero_or_one(const instruction *in) {
    return in->kind == CAST || (in->kind == APPLY && op_infos[in->op].rule == RULE_COMPARE);
}

static tft_status reduce_value(view *out, const reduction *r, reduce_op kind, expression *e,
                               int value) {
    if (r->count == 0 && kind != REDUCE_SUM && kind != REDUCE_PROD)
        return FAIL(TFT_ERR_SHAPE, "there is no value over an empty axis of shape %s",
                    SHAPE_TEXT(&r->source->shape));
    tft_dtype dtype = value_dtype(&e->program, value);
    reduction_plan plan =
        plan_reduction(r->source, r->axes, kind == REDUCE_ARGMAX || kind == REDUCE_ARGMIN);
    TRY(view_allocate_on(out, &r->kept, reduced_dtype(kind, dtype), plan.order, e->device));
    if (view_size(r->source) == 0)
        return view_keep_if(out, fill(out, tft_int(kind == REDUCE_PROD)));
    bool is_ready =
        kind == REDUCE_MAX || kind == REDUCE_MIN || is_zero_or_one(&e->program.code[value]);
    if (dtype == TFT_BOOL && (e->device || !is_ready))
        value = program_cast(&e->program, value, TFT_U8);
    return view_keep_if(out, submit_reduce(out, expression_finish(e, value), kind, &plan));
}

tft_status reduction_run(view *out, const reduction *r, reduce_op kind, tft_dtype dtype,
                         reduction_term term, const void *context) {
    expression e;
    int value;
    prepare_to_reduce(r->source, 1);
    expression_begin(&e, &r->source->shape, view_device(r->source));
    tft_status status = expression_operand(&e, r->source, &value);
    if (status == TFT_OK) {
        value =
            program_cast(&e.program, program_cast(&e.program, value, dtype), dtype_working(dtype));
        status = reduce_value(out, r, kind, &e, term ? term(&e.program, value, context) : value);
    }
    expression_end(&e);
    return status;
}

tft_status reduction_adjust(view *totals, tft_dtype dtype, reduction_term term,
                            const void *context) {
    if (!term && totals->dtype == dtype) return TFT_OK;
    program p;
    program_begin(&p, &totals->shape);
    int value = program_load(&p, totals);
    program_finish(&p, program_cast(&p, term ? term(&p, value, context) : value, dtype));
    if (totals->dtype == dtype) return view_keep_if(totals, submit_map(&p, totals));
    view before = *totals;
    tft_status status =
        view_allocate_on(totals, &before.shape, dtype, view_order(&before), view_device(&before));
    if (status == TFT_OK) status = view_keep_if(totals, submit_map(&p, totals));
    storage_release(before.storage);
    return status;
}

tft_status reduce_to_scalar(tft_scalar *out, const view *a, reduce_op kind, reduction_term term) {
    reduction r;
    view result;
    TRY(reduction_begin(&r, &(tft_array){NULL}, a, -1, NULL, true));
    TRY(reduction_run(&result, &r, kind, a->dtype, term, NULL));
    tft_status status = get_item(out, &result);
    storage_release(result.storage);
    return status;
}

tft_status reduction_publish(tft_array *out, const reduction *r, view *result) {
    if (!r->keepdims) view_drop_axes(result, r->axes);
    return handle_publish(out, result);
}
