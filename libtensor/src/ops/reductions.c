/* Sums, products, means, variances, extremes and truth tests along axes. */
#include <math.h>

#include "core/default_dtype.h"
#include "executor/submit.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "ops/reduction_steps.h"
#include "core/recorder.h"
#include "runtime/status.h"

enum { FIRST_PIECE = 4096 };

typedef struct {
    tft_array *out;
    const view *a;
    int naxes;
    const int *axes;
    bool keepdims;
} arguments;

static tft_status begin(reduction *r, arguments given, const tft_dtype *dtype) {
    TRY(reduction_begin(r, given.out, given.a, given.naxes, given.axes, given.keepdims));
    if (!dtype) return TFT_OK;
    TRY(dtype_check(*dtype));
    return dtype_check_cast(given.a->dtype, *dtype);
}

/* Whether it reduces all of a long array that lies in one run of the CPU's memory. */
static bool takes_one_run(const reduction *r) {
    const view *a = r->source;
    return r->count == view_size(a) && r->count > 16 * FIRST_PIECE && !view_device(a) &&
           !a->storage->pending && view_is_dense(a, view_order(a));
}

static tft_status filled_result(view *out, const reduction *r, tft_dtype dtype, tft_scalar value) {
    TRY(view_allocate_on(out, &r->kept, dtype, ROW_MAJOR, view_device(r->source)));
    return view_keep_if(out, fill(out, value));
}

static tft_status count_true(view *out, const reduction *r) {
    if (r->source->dtype != TFT_BOOL || !takes_one_run(r))
        return reduction_run(out, r, REDUCE_SUM, TFT_BOOL, NULL, NULL);
    TRY(acquire(r->source, READ));
    TRY(view_allocate(out, &r->kept, TFT_I64, ROW_MAJOR));
    return view_keep_if(out,
                        submit(&(command){COMMAND_COUNT_TRUE, NULL, VIEWS(out), VIEWS(r->source)}));
}

static tft_status accumulate(arguments given, reduce_op kind, const tft_dtype *dtype) {
    reduction r;
    view totals;
    TRY(begin(&r, given, dtype));
    tft_dtype reduced = dtype ? *dtype : given.a->dtype;
    TRY(kind == REDUCE_SUM && reduced == TFT_BOOL
            ? count_true(&totals, &r)
            : reduction_run(&totals, &r, kind, reduced, NULL, NULL));
    if (dtype || is_half(reduced)) TRY(reduction_adjust(&totals, reduced, NULL, NULL));
    return reduction_publish(given.out, &r, &totals);
}

static int as_bool(program *p, int value, const void *unused) {
    (void)unused;
    return program_cast(p, value, TFT_BOOL);
}

/* Looks at ever longer pieces of one run, and stops at the first that holds a true element, or a
 * false one. The piece is empty if there is none. */
static tft_status find_piece(view *piece, const view *a, bool wanted) {
    view flat = *a;
    flat.shape = (shape){1, {view_size(a)}};
    flat.strides[0] = 1;
    /* The extremes of bools' own bytes say as much, which spares a pass to make them 0 or 1. */
    if (a->dtype == TFT_BOOL) flat.dtype = TFT_U8;
    for (int64_t start = 0, length = FIRST_PIECE; start < view_size(a);
         start += length, length *= 16) {
        tft_scalar found;
        *piece = view_narrowed(&flat, 0, start, min64(length, view_size(a) - start));
        TRY(reduce_to_scalar(&found, piece, wanted ? REDUCE_MAX : REDUCE_MIN,
                             flat.dtype == TFT_U8 ? NULL : as_bool));
        if (scalar_equals(&found, 0) != wanted) return TFT_OK;
    }
    *piece = view_narrowed(&flat, 0, 0, 0);
    return TFT_OK;
}

/* Where it stops depends on the values, so a capture cannot. */
static bool can_stop_early(const reduction *r) { return takes_one_run(r) && !active_recorder(); }

/* The largest or the smallest truth value, or for a row-major bool array its first position. */
static tft_status search_run(view *out, const reduction *r, reduce_op kind) {
    bool wanted = kind == REDUCE_MAX || kind == REDUCE_ARGMAX;
    view piece;
    TRY(find_piece(&piece, r->source, wanted));
    if (kind == REDUCE_MAX || kind == REDUCE_MIN)
        return filled_result(out, r, TFT_BOOL, tft_bool((view_size(&piece) > 0) == wanted));
    tft_scalar position = tft_int(0);
    if (view_size(&piece) > 0) TRY(reduce_to_scalar(&position, &piece, kind, as_bool));
    position.as.i += piece.offset - r->source->offset;
    return filled_result(out, r, TFT_I64, position);
}

static tft_status extreme(arguments given, reduce_op kind) {
    reduction r;
    view result;
    TRY(begin(&r, given, NULL));
    if (kind_of(given.a->dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "is not defined for %s, which has no order",
                    dtype_name(given.a->dtype));
    if (given.a->dtype == TFT_BOOL && can_stop_early(&r) && view_is_dense(given.a, ROW_MAJOR))
        TRY(search_run(&result, &r, kind));
    else
        TRY(reduction_run(&result, &r, kind, given.a->dtype, NULL, NULL));
    if (result.dtype == TFT_F32) TRY(reduction_adjust(&result, given.a->dtype, NULL, NULL));
    return reduction_publish(given.out, &r, &result);
}

static tft_status truth(arguments given, bool every) {
    reduction r;
    view result;
    TRY(begin(&r, given, NULL));
    reduce_op kind = every ? REDUCE_MIN : REDUCE_MAX;
    if (can_stop_early(&r))
        TRY(search_run(&result, &r, kind));
    else if (r.count > 0)
        TRY(reduction_run(&result, &r, kind, TFT_BOOL, NULL, NULL));
    else
        TRY(filled_result(&result, &r, TFT_BOOL, tft_bool(every)));
    return reduction_publish(given.out, &r, &result);
}

static tft_status count_nonzero(arguments given) {
    reduction r;
    view counts;
    TRY(begin(&r, given, NULL));
    TRY(count_true(&counts, &r));
    return reduction_publish(given.out, &r, &counts);
}

static int divided(program *p, int total, const void *divisor) {
    if (kind_of(value_dtype(p, total)) == KIND_INTEGER)
        total = program_cast(p, total, dtype_widest_on(TFT_F32, view_device(&p->inputs[0])));
    return program_binary(p, TFT_OP_DIV, total,
                          program_number(p, *(const double *)divisor, value_dtype(p, total)));
}

static int root_of_divided(program *p, int total, const void *divisor) {
    return program_unary(p, TFT_OP_SQRT, divided(p, total, divisor));
}

static tft_status mean_of(view *out, const reduction *r, tft_dtype summed, tft_dtype result) {
    double count = (double)r->count;
    TRY(reduction_run(out, r, REDUCE_SUM, summed, NULL, NULL));
    return reduction_adjust(out, result, divided, &count);
}

static tft_status mean(arguments given, const tft_dtype *dtype) {
    reduction r;
    view result;
    TRY(begin(&r, given, dtype));
    if (dtype && kind_of(*dtype) < KIND_FLOAT)
        return FAIL(TFT_ERR_TYPE, "the dtype must be float or complex, not %s", dtype_name(*dtype));
    tft_dtype own = given.a->dtype;
    bool may_wrap = own == TFT_I64 || own == TFT_U64;
    TRY(mean_of(&result, &r,
                dtype      ? *dtype
                : may_wrap ? dtype_widest_on(TFT_F32, view_device(given.a))
                           : own,
                dtype ? *dtype : dtype_fractional(own)));
    return reduction_publish(given.out, &r, &result);
}

static int squared_deviation(program *p, int value, const void *mean) {
    int deviation = program_binary(p, TFT_OP_SUB, value, program_load(p, mean));
    if (kind_of(value_dtype(p, value)) != KIND_COMPLEX)
        return program_binary(p, TFT_OP_MUL, deviation, deviation);
    int re = program_unary(p, TFT_OP_REAL, deviation),
        im = program_unary(p, TFT_OP_IMAG, deviation);
    re = program_binary(p, TFT_OP_MUL, re, re);
    return program_binary(p, TFT_OP_ADD, re, program_binary(p, TFT_OP_MUL, im, im));
}

/* Two passes in double precision, so that a large mean cancels nothing. */
static tft_status variance(arguments given, double correction, bool take_root) {
    reduction r;
    view centre, result;
    TRY(begin(&r, given, NULL));
    if (!isfinite(correction)) return FAIL(TFT_ERR_ARGUMENT, "the correction is %g", correction);
    tft_dtype dtype = dtype_fractional(given.a->dtype),
              wide = dtype_widest_on(dtype, view_device(given.a));
    prepare_to_reduce(given.a, 2);
    TRY(mean_of(&centre, &r, wide, wide));
    tft_status status = reduction_run(&result, &r, REDUCE_SUM, wide, squared_deviation, &centre);
    storage_release(centre.storage);
    TRY(status);
    double divisor = fmax((double)r.count - correction, 0);
    TRY(reduction_adjust(&result, dtype_part(dtype), take_root ? root_of_divided : divided,
                         &divisor));
    return reduction_publish(given.out, &r, &result);
}

#define PARAMETERS tft_array *out, tft_array a, int naxes, const int *axes, bool keepdims
#define GIVEN ((arguments){out, a, naxes, axes, keepdims})

tft_status tft_sum(PARAMETERS) { return named("sum", accumulate(GIVEN, REDUCE_SUM, NULL)); }
tft_status tft_prod(PARAMETERS) { return named("prod", accumulate(GIVEN, REDUCE_PROD, NULL)); }
tft_status tft_mean(PARAMETERS) { return named("mean", mean(GIVEN, NULL)); }
tft_status tft_max(PARAMETERS) { return named("max", extreme(GIVEN, REDUCE_MAX)); }
tft_status tft_min(PARAMETERS) { return named("min", extreme(GIVEN, REDUCE_MIN)); }
tft_status tft_argmax(PARAMETERS) { return named("argmax", extreme(GIVEN, REDUCE_ARGMAX)); }
tft_status tft_argmin(PARAMETERS) { return named("argmin", extreme(GIVEN, REDUCE_ARGMIN)); }
tft_status tft_any(PARAMETERS) { return named("any", truth(GIVEN, false)); }
tft_status tft_all(PARAMETERS) { return named("all", truth(GIVEN, true)); }
tft_status tft_count_nonzero(PARAMETERS) { return named("count_nonzero", count_nonzero(GIVEN)); }

tft_status tft_sum_as(PARAMETERS, tft_dtype dtype) {
    return named("sum", accumulate(GIVEN, REDUCE_SUM, &dtype));
}
tft_status tft_prod_as(PARAMETERS, tft_dtype dtype) {
    return named("prod", accumulate(GIVEN, REDUCE_PROD, &dtype));
}
tft_status tft_mean_as(PARAMETERS, tft_dtype dtype) { return named("mean", mean(GIVEN, &dtype)); }
tft_status tft_var(PARAMETERS, double correction) {
    return named("var", variance(GIVEN, correction, false));
}
tft_status tft_std(PARAMETERS, double correction) {
    return named("std", variance(GIVEN, correction, true));
}
