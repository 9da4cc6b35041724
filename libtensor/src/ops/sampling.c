/* Random integers, permutations, and draws with given probabilities. */
#include <inttypes.h>

#include "core/handle.h"
#include "executor/submit.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "ops/factories.h"
#include "ops/random.h"
#include "ops/reduction_steps.h"
#include "core/recorder.h"
#include "ops/requirements.h"
#include "runtime/status.h"

static bool holds_all_up_to(tft_dtype dtype, int64_t value) {
    static const int digits[DTYPE_SLOTS] = {
        [TFT_F16] = 11, [TFT_BF16] = 8, [TFT_F32] = 24, [TFT_F64] = 53};
    tft_scalar scalar = tft_int(value);
    if (dtype == TFT_BOOL) return value == 0 || value == 1;
    if (kind_of(dtype) == KIND_INTEGER) return scalar_fits(&scalar, dtype);
    int64_t limit = (int64_t)1 << digits[dtype];
    return -limit <= value && value <= limit;
}

static tft_status check_holds(tft_dtype dtype, int64_t lowest, int64_t highest) {
    TRY(dtype_check(dtype));
    if (kind_of(dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "is not defined for %s", dtype_name(dtype));
    if (holds_all_up_to(dtype, lowest) && holds_all_up_to(dtype, highest)) return TFT_OK;
    return FAIL(TFT_ERR_OVERFLOW, "%s does not hold every integer from %" PRId64 " to %" PRId64,
                dtype_name(dtype), lowest, highest);
}

/* Takes the view's reference over. */
static tft_status publish_as(tft_array *out, view *v, tft_dtype dtype) {
    view cast;
    if (v->dtype == dtype) return handle_publish(out, v);
    tft_status status = copy_now(&cast, v, dtype, ROW_MAJOR);
    storage_release(v->storage);
    TRY(status);
    return handle_publish(out, &cast);
}

/* After a failure, `made` has been released. */
static tft_status draw_integers(view *made, int64_t low, int64_t high, const uint64_t *seed) {
    randint_parameters p = {next_stream(seed), low, (uint64_t)high - (uint64_t)low};
    return view_keep_if(
        made, submit(&(command){COMMAND_RANDINT, view_device(made), VIEWS(made), NO_VIEWS, &p}));
}

static tft_status randint(tft_array *out, int64_t low, int64_t high, int ndims,
                          const tft_dim_t *dims, const uint64_t *seed, tft_dtype dtype,
                          tft_device id) {
    view made;
    if (low >= high)
        return FAIL(TFT_ERR_ARGUMENT,
                    "low must be below high, but they are %" PRId64 " and %" PRId64, low, high);
    TRY(check_holds(dtype, low, high - 1));
    TRY(factory_allocate(&made, out, ndims, dims, TFT_I64, id));
    TRY(draw_integers(&made, low, high, seed));
    return publish_as(out, &made, dtype);
}

/* The order of random 64-bit keys, which threads can share where a shuffle is serial. */
static tft_status randperm(tft_array *out, tft_dim_t count, const uint64_t *seed, tft_dtype dtype,
                           tft_device id) {
    view keys;
    tft_array order;
    TRY(check_holds(dtype, 0, max64(count, 1) - 1));
    TRY(factory_allocate(&keys, out, 1, &count, TFT_I64, id));
    TRY(draw_integers(&keys, INT64_MIN, INT64_MAX, seed));
    tft_status status = tft_argsort(&order, &keys, 0, false, true);
    storage_release(keys.storage);
    TRY(status);
    view positions = *order;
    storage_retain(positions.storage);
    tft_release(order);
    return publish_as(out, &positions, dtype);
}

static tft_status check_floats(const view *v, const char *meaning) {
    if (kind_of(v->dtype) == KIND_FLOAT) return TFT_OK;
    return FAIL(TFT_ERR_TYPE, "the %s must be floats, not %s", meaning, dtype_name(v->dtype));
}

static tft_status check_probabilities(const view *p) {
    tft_scalar lowest, highest;
    if (view_size(p) == 0) return TFT_OK;
    if (active_recorder())
        return require_between(p, tft_int(0), tft_int(1), TFT_ERR_ARGUMENT,
                               "a probability must be from 0 to 1");
    TRY(reduce_to_scalar(&lowest, p, REDUCE_MIN, NULL));
    TRY(reduce_to_scalar(&highest, p, REDUCE_MAX, NULL));
    double low = scalar_real(&lowest), high = scalar_real(&highest);
    if (low >= 0 && high <= 1) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT, "a probability must be from 0 to 1, not %.9g",
                low < 0 ? low : high);
}

static tft_status draw_flags(view *out, const view *p, const uint64_t *seed) {
    view uniform;
    TRY(check_probabilities(p));
    TRY(view_allocate_on(&uniform, &p->shape, p->dtype, ROW_MAJOR, view_device(p)));
    tft_status status = submit(&(command){COMMAND_RANDOM, view_device(p), VIEWS(&uniform), NO_VIEWS,
                                          &(random_parameters){next_stream(seed), false}});
    if (status == TFT_OK)
        status =
            apply(out, TFT_OP_LT, 2, (tft_operand[]){array_operand(&uniform), array_operand(p)});
    storage_release(uniform.storage);
    return status;
}

static tft_status bernoulli(tft_array *out, const view *probabilities, const uint64_t *seed) {
    view wide, flags;
    REQUIRE(out);
    REQUIRE(probabilities);
    TRY(check_floats(probabilities, "probabilities"));
    TRY(dense_view(&wide, probabilities, dtype_working(probabilities->dtype)));
    tft_status status = draw_flags(&flags, &wide, seed);
    storage_release(wide.storage);
    TRY(status);
    return publish_as(out, &flags, probabilities->dtype);
}

static tft_status check_weights(const view *weights, tft_dim_t count, bool replacement) {
    REQUIRE(weights);
    TRY(check_floats(weights, "weights"));
    const shape *s = &weights->shape;
    if (s->ndims < 1 || s->ndims > 2 || s->dims[s->ndims - 1] == 0)
        return FAIL(TFT_ERR_SHAPE, "needs a vector of weights or rows of them, not the shape %s",
                    SHAPE_TEXT(s));
    if (count < 1) return FAIL(TFT_ERR_ARGUMENT, "the count of samples is %" PRId64, count);
    if (!replacement && count > s->dims[s->ndims - 1])
        return FAIL(TFT_ERR_ARGUMENT,
                    "cannot draw %" PRId64 " from weights of shape %s without replacement", count,
                    SHAPE_TEXT(s));
    return TFT_OK;
}

static tft_status multinomial(tft_array *out, const view *weights, tft_dim_t count,
                              bool replacement, const uint64_t *seed) {
    view drawn, dense = {0};
    REQUIRE(out);
    TRY(check_weights(weights, count, replacement));
    shape s = weights->shape;
    s.dims[s.ndims - 1] = count;
    TRY(shape_check(&s));
    TRY(view_allocate_on(&drawn, &s, TFT_I64, ROW_MAJOR, view_device(weights)));
    tft_status status = dense_view(&dense, weights, dtype_working(weights->dtype));
    if (status == TFT_OK && view_size(&drawn) > 0)
        status = submit(&(command){COMMAND_MULTINOMIAL, view_device(weights), VIEWS(&drawn),
                                   VIEWS(&dense),
                                   &(multinomial_parameters){next_stream(seed), replacement}});
    storage_release(dense.storage);
    TRY(view_keep_if(&drawn, status));
    return handle_publish(out, &drawn);
}

tft_status tft_randint(tft_array *out, int64_t low, int64_t high, int ndims, const tft_dim_t *dims,
                       const uint64_t *seed, tft_dtype dtype, tft_device id) {
    return named("randint", randint(out, low, high, ndims, dims, seed, dtype, id));
}

tft_status tft_randperm(tft_array *out, tft_dim_t count, const uint64_t *seed, tft_dtype dtype,
                        tft_device id) {
    return named("randperm", randperm(out, count, seed, dtype, id));
}

tft_status tft_bernoulli(tft_array *out, tft_array probabilities, const uint64_t *seed) {
    return named("bernoulli", bernoulli(out, probabilities, seed));
}

tft_status tft_multinomial(tft_array *out, tft_array weights, tft_dim_t count, bool replacement,
                           const uint64_t *seed) {
    return named("multinomial", multinomial(out, weights, count, replacement, seed));
}
