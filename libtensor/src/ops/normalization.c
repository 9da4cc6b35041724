/* softmax, log_softmax, logsumexp and layer_norm. Along the fastest axis they are row kernels;
 * along another they are reductions and a pass of arithmetic, which run across many rows at once.
 */
#include "ops/normalization.h"

#include <math.h>

#include "core/handle.h"
#include "executor/submit.h"
#include "ops/copy.h"
#include "ops/reduction_steps.h"
#include "program/plan.h"
#include "runtime/status.h"

enum { LONGEST_ROW = 1 << 16 }; /* a longer one is worth threads of its own, and needs no buffer */

static tft_status check_real(const view *a) {
    if (kind_of(a->dtype) != KIND_COMPLEX) return TFT_OK;
    return FAIL(TFT_ERR_TYPE, "is not defined for %s", dtype_name(a->dtype));
}

/* weight and bias are dense rows of the working dtype, or NULL. */
typedef struct {
    const view *weight, *bias;
    double epsilon;
} row_options;

/* Fills `out`, which is released on failure. */
static tft_status by_rows(view *out, const reduction *r, axis_order order, row_function function,
                          row_options given) {
    if (view_size(out) == 0) return TFT_OK;
    expression e;
    int value;
    prepare_to_reduce(r->source, 1);
    expression_begin(&e, &r->source->shape, view_device(out));
    tft_status status = expression_operand(&e, r->source, &value);
    if (status == TFT_OK) {
        const program *p = expression_finish(&e, program_cast(&e.program, value, out->dtype));
        status =
            submit(&(command){COMMAND_ROWS, e.device, VIEWS(out), VIEWS(given.weight, given.bias),
                              &(rows_parameters){function, order, r->count, given.epsilon}, p});
    }
    expression_end(&e);
    return view_keep_if(out, status);
}

static int less(program *p, int value, const void *other) {
    return program_binary(p, TFT_OP_SUB, value, program_load(p, other));
}

static int exp_of_less(program *p, int value, const void *other) {
    return program_unary(p, TFT_OP_EXP, less(p, value, other));
}

static int times(program *p, int value, const void *other) {
    return program_binary(p, TFT_OP_MUL, value, program_load(p, other));
}

static int inverse(program *p, int value, const void *unused) {
    (void)unused;
    return program_binary(p, TFT_OP_DIV, program_number(p, 1, value_dtype(p, value)), value);
}

static int logarithm(program *p, int value, const void *unused) {
    (void)unused;
    return program_unary(p, TFT_OP_LOG, value);
}

static int log_plus(program *p, int value, const void *other) {
    return program_binary(p, TFT_OP_ADD, logarithm(p, value, NULL), program_load(p, other));
}

static int finite_or_zero(program *p, int value, const void *unused) {
    (void)unused;
    int finite = program_unary(p, TFT_OP_ISFINITE, value);
    return program_ternary(p, TFT_OP_WHERE, finite, value,
                           program_number(p, 0, value_dtype(p, value)));
}

/* Fills `out` with term(source, top). */
static tft_status shift_by(const view *out, const view *source, reduction_term term,
                           const view *top) {
    expression e;
    int value;
    expression_begin(&e, &source->shape, view_device(out));
    tft_status status = expression_operand(&e, source, &value);
    if (status == TFT_OK)
        status = expression_store(
            out, &e, term(&e.program, program_cast(&e.program, value, out->dtype), top));
    expression_end(&e);
    return status;
}

/* Fills `out`, which is released on failure. */
static tft_status softmax_by_columns(view *out, const reduction *r, bool take_log) {
    view top, sums = {0};
    reduction of_out = *r;
    of_out.source = out;
    prepare_to_reduce(r->source, 2);
    TRY(view_keep_if(out, reduction_run(&top, r, REDUCE_MAX, out->dtype, NULL, NULL)));
    tft_status status = shift_by(out, r->source, take_log ? less : exp_of_less, &top);
    if (status == TFT_OK)
        status = reduction_run(&sums, take_log ? r : &of_out, REDUCE_SUM, out->dtype,
                               take_log ? exp_of_less : NULL, &top);
    if (status == TFT_OK)
        status = reduction_adjust(&sums, out->dtype, take_log ? logarithm : inverse, NULL);
    status = status == TFT_OK ? reduction_adjust(out, out->dtype, take_log ? less : times, &sums)
                              : view_keep_if(out, status);
    storage_release(top.storage);
    storage_release(sums.storage);
    return status;
}

static tft_status softmax(tft_array *out, const view *a, int axis, bool take_log) {
    reduction r;
    view result;
    TRY(reduction_begin(&r, out, a, 1, &axis, true));
    TRY(check_real(a));
    reduction_plan plan = plan_reduction(a, r.axes, false);
    bool rows =
        (plan.inner == 1 && !(view_device(a) && r.count > LONGEST_ROW)) || view_size(a) == 0;
    tft_dtype dtype = dtype_inexact(a->dtype);
    TRY(view_allocate_on(&result, &a->shape, dtype_working(dtype),
                         rows ? plan.order : view_order(a), view_device(a)));
    TRY(rows ? by_rows(&result, &r, plan.order, take_log ? ROW_LOG_SOFTMAX : ROW_SOFTMAX,
                       (row_options){0})
             : softmax_by_columns(&result, &r, take_log));
    TRY(reduction_adjust(&result, dtype, NULL, NULL));
    return handle_publish(out, &result);
}

static tft_status logsumexp_by_reductions(view *out, const reduction *r, tft_dtype dtype) {
    view top;
    prepare_to_reduce(r->source, 2);
    TRY(reduction_run(&top, r, REDUCE_MAX, dtype, NULL, NULL));
    TRY(reduction_adjust(&top, dtype, finite_or_zero, NULL));
    tft_status status = reduction_run(out, r, REDUCE_SUM, dtype, exp_of_less, &top);
    if (status == TFT_OK) status = reduction_adjust(out, dtype, log_plus, &top);
    storage_release(top.storage);
    return status;
}

static tft_status logsumexp(tft_array *out, const view *a, int naxes, const int *axes,
                            bool keepdims) {
    reduction r;
    view result;
    TRY(reduction_begin(&r, out, a, naxes, axes, keepdims));
    TRY(check_real(a));
    tft_dtype dtype = dtype_working(dtype_inexact(a->dtype));
    reduction_plan plan = plan_reduction(a, r.axes, false);
    if (view_size(a) > 0 && (plan.inner > 1 || r.count > LONGEST_ROW)) {
        TRY(logsumexp_by_reductions(&result, &r, dtype));
    } else {
        TRY(view_allocate_on(&result, &r.kept, dtype, plan.order, view_device(a)));
        TRY(r.count == 0 ? view_keep_if(&result, fill(&result, tft_float(-INFINITY)))
                         : by_rows(&result, &r, plan.order, ROW_LOGSUMEXP, (row_options){0}));
    }
    TRY(reduction_adjust(&result, dtype_inexact(a->dtype), NULL, NULL));
    return reduction_publish(out, &r, &result);
}

static tft_status check_parameter(tft_dtype *dtype, const view *parameter, const shape *row,
                                  const device *d, const char *name) {
    if (!parameter) return TFT_OK;
    TRY(view_check_on(parameter, d));
    if (!shape_equal(&parameter->shape, row))
        return FAIL(TFT_ERR_SHAPE, "the %s has shape %s, not %s", name,
                    SHAPE_TEXT(&parameter->shape), SHAPE_TEXT(row));
    TRY(check_real(parameter));
    return dtype_promote(dtype, *dtype, parameter->dtype);
}

tft_status check_ends_in(const shape *whole, const shape *row) {
    int first = whole->ndims - row->ndims;
    bool matches = first >= 0;
    for (int axis = 0; matches && axis < row->ndims; axis++)
        matches = row->dims[axis] == whole->dims[first + axis];
    if (matches) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "shape %s does not end in %s", SHAPE_TEXT(whole), SHAPE_TEXT(row));
}

static tft_status layer_norm(tft_array *out, const view *a, int ndims, const tft_dim_t *dims,
                             const view *weight, const view *bias, double epsilon) {
    shape row;
    reduction r;
    REQUIRE(a);
    TRY(check_real(a));
    TRY(shape_make(&row, ndims, dims));
    TRY(check_ends_in(&a->shape, &row));
    if (!(epsilon >= 0))
        return FAIL(TFT_ERR_ARGUMENT, "epsilon is %g, but must be at least 0", epsilon);
    TRY(reduction_begin(&r, out, a, ndims, axes_from_last, true));
    tft_dtype dtype = dtype_inexact(a->dtype);
    TRY(check_parameter(&dtype, weight, &row, view_device(a), "weight"));
    TRY(check_parameter(&dtype, bias, &row, view_device(a), "bias"));

    tft_dtype working = dtype_working(dtype);
    view result, weights = {0}, biases = {0};
    tft_status status = weight ? dense_view(&weights, weight, working) : TFT_OK;
    if (status == TFT_OK && bias) status = dense_view(&biases, bias, working);
    if (status == TFT_OK)
        status = view_allocate_on(&result, &a->shape, working, ROW_MAJOR, view_device(a));
    row_options given = {weight ? &weights : NULL, bias ? &biases : NULL, epsilon};
    if (status == TFT_OK) status = by_rows(&result, &r, ROW_MAJOR, ROW_LAYER_NORM, given);
    storage_release(weights.storage);
    storage_release(biases.storage);
    TRY(status);
    TRY(reduction_adjust(&result, dtype, NULL, NULL));
    return handle_publish(out, &result);
}

tft_status tft_softmax(tft_array *out, tft_array a, int axis) {
    return named("softmax", softmax(out, a, axis, false));
}

tft_status tft_log_softmax(tft_array *out, tft_array a, int axis) {
    return named("log_softmax", softmax(out, a, axis, true));
}

tft_status tft_logsumexp(tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims) {
    return named("logsumexp", logsumexp(out, a, naxes, axes, keepdims));
}

tft_status tft_layer_norm(tft_array *out, tft_array a, int ndims, const tft_dim_t *dims,
                          tft_array weight, tft_array bias, double epsilon) {
    return named("layer_norm", layer_norm(out, a, ndims, dims, weight, bias, epsilon));
}
