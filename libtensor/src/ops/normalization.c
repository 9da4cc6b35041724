/* softmax, log_softmax, logsumexp, layer_norm and rms_norm. Along the fastest axis they are row
 * kernels; along another the first three are reductions and a pass of arithmetic, which run across
 * many rows at once. */
#include "ops/normalization.h"

#include <math.h>

#include "core/default_dtype.h"
#include "core/handle.h"
#include "executor/submit.h"
#include "ops/copy.h"
#include "ops/recipe.h"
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
    tft_dtype dtype = dtype_fractional(a->dtype);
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
    tft_dtype dtype = dtype_working(dtype_fractional(a->dtype));
    reduction_plan plan = plan_reduction(a, r.axes, false);
    if (view_size(a) > 0 && (plan.inner > 1 || r.count > LONGEST_ROW)) {
        TRY(logsumexp_by_reductions(&result, &r, dtype));
    } else {
        TRY(view_allocate_on(&result, &r.kept, dtype, plan.order, view_device(a)));
        TRY(r.count == 0 ? view_keep_if(&result, fill(&result, tft_float(-INFINITY)))
                         : by_rows(&result, &r, plan.order, ROW_LOGSUMEXP, (row_options){0}));
    }
    TRY(reduction_adjust(&result, dtype_fractional(a->dtype), NULL, NULL));
    return reduction_publish(out, &r, &result);
}

tft_status check_norm_input(const tft_array *out, const view *a, double epsilon) {
    REQUIRE(out);
    REQUIRE(a);
    TRY(check_real(a));
    if (epsilon >= 0) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT, "epsilon is %g, but must be at least 0", epsilon);
}

tft_status check_beside(const view *given, const view *a, const shape *s, const char *name) {
    if (!given) return TFT_OK;
    TRY(view_check_on(given, view_device(a)));
    if (kind_of(given->dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "is not defined for a %s of %s", name, dtype_name(given->dtype));
    if (shape_equal(&given->shape, s)) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "the %s has shape %s, not %s", name, SHAPE_TEXT(&given->shape),
                SHAPE_TEXT(s));
}

static tft_status check_ends_in(const shape *whole, const shape *row) {
    int first = whole->ndims - row->ndims;
    bool matches = first >= 0;
    for (int axis = 0; matches && axis < row->ndims; axis++)
        matches = row->dims[axis] == whole->dims[first + axis];
    if (matches) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "shape %s does not end in %s", SHAPE_TEXT(whole), SHAPE_TEXT(row));
}

/* As in PyTorch, rms_norm keeps its input's dtype and order, whatever the weight. */
static tft_status row_norm(tft_array *out, const view *a, int ndims, const tft_dim_t *dims,
                           row_function function, row_options given) {
    shape row;
    reduction rows;
    TRY(check_norm_input(out, a, given.epsilon));
    TRY(shape_make(&row, ndims, dims));
    TRY(check_ends_in(&a->shape, &row));
    TRY(reduction_begin(&rows, out, a, ndims, axes_from_last, true));
    TRY(check_beside(given.weight, a, &row, "weight"));
    TRY(check_beside(given.bias, a, &row, "bias"));
    tft_dtype dtype = dtype_fractional(a->dtype);
    bool is_layer = function == ROW_LAYER_NORM;
    if (is_layer && given.weight) TRY(dtype_promote(&dtype, dtype, given.weight->dtype));
    if (is_layer && given.bias) TRY(dtype_promote(&dtype, dtype, given.bias->dtype));

    recipe r = {0};
    view result;
    tft_dtype working = dtype_working(dtype);
    given.weight = STEP(&r, acquired_as, given.weight, working, ROW_MAJOR);
    given.bias = STEP(&r, acquired_as, given.bias, working, ROW_MAJOR);
    ACT(&r, view_allocate_on(&result, &a->shape, working, ROW_MAJOR, view_device(a)));
    ACT(&r, by_rows(&result, &rows, ROW_MAJOR, function, given));
    ACT(&r, reduction_adjust(&result, dtype, NULL, NULL));
    tft_array x = STEP(&r, handle_publish, &result);
    if (!is_layer) x = STEP(&r, laid_out_like, x, a, dtype);
    return recipe_end(out, &r, x);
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
    return named("layer_norm", row_norm(out, a, ndims, dims, ROW_LAYER_NORM,
                                        (row_options){weight, bias, epsilon}));
}

tft_status tft_rms_norm(tft_array *out, tft_array a, int ndims, const tft_dim_t *dims,
                        tft_array weight, double epsilon) {
    return named("rms_norm",
                 row_norm(out, a, ndims, dims, ROW_RMS_NORM, (row_options){weight, NULL, epsilon}));
}
