/* The distinct elements of an array, and membership. A complex number takes part as an integer
 * label, which is made from the ranks of its two parts. */
#include <string.h>

#include "core/handle.h"
#include "cpu/groups.h"
#include "cpu/search.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "ops/ordering.h"
#include "ops/via_host.h"
#include "runtime/status.h"

#define MOST_LABELS 3000000000 /* its square fits int64 */

static shape vector_shape(int64_t length) { return (shape){1, {length}}; }
static int64_t *integers_of(const view *v) { return (int64_t *)view_data(v); }

/* Fills `ranks` with each number's place among the distinct real, or imaginary, parts. */
static tft_status rank_parts(const view *ranks, const view *numbers, bool imaginary) {
    view part = view_complex_part(numbers, imaginary), copy;
    groups g;
    TRY(copy_now(&copy, &part, part.dtype, ROW_MAJOR));
    tft_status status = groups_find(&g, view_data(&copy), view_size(&copy), copy.dtype, true);
    if (status == TFT_OK) groups_inverse(integers_of(ranks), &g);
    groups_free(&g);
    storage_release(copy.storage);
    return status;
}

/* A vector of integers that are equal where the numbers are, and ascend as the pairs of parts do.
 */
static tft_status label_complex(view *labels, const view *dense) {
    view imaginary = {0};
    int64_t size = view_size(dense);
    shape flat = vector_shape(size);
    if (size > MOST_LABELS)
        return FAIL(TFT_ERR_SHAPE, "takes at most %lld complex numbers", (long long)MOST_LABELS);
    TRY(view_allocate(labels, &flat, TFT_I64, ROW_MAJOR));
    if (size == 0) return TFT_OK;
    tft_status status = view_allocate(&imaginary, &flat, TFT_I64, ROW_MAJOR);
    if (status == TFT_OK) status = rank_parts(labels, dense, false);
    if (status == TFT_OK) status = rank_parts(&imaginary, dense, true);
    if (status == TFT_OK) {
        int64_t *high = integers_of(labels), *low = integers_of(&imaginary);
        for (int64_t i = 0; i < size; i++) high[i] = high[i] * size + low[i];
    }
    storage_release(imaginary.storage);
    return view_keep_if(labels, status);
}

/* ---- Distinct elements ---- */

enum { VALUES, POSITIONS, INVERSE, COUNTS, RESULT_COUNT };

static void describe(const view *result, int which, const groups *g, const view *dense) {
    int width = dtype_width(dense->dtype);
    if (which == POSITIONS) {
        groups_positions(integers_of(result), g);
    } else if (which == INVERSE) {
        groups_inverse(integers_of(result), g);
    } else if (which == COUNTS) {
        groups_counts(integers_of(result), g);
    } else if (kind_of(dense->dtype) != KIND_COMPLEX) {
        groups_values(view_data(result), g);
    } else {
        for (int64_t i = 0; i < g->count; i++)
            memcpy(view_data(result) + i * width, view_data(dense) + g->order[g->starts[i]] * width,
                   (size_t)width);
    }
}

/* Makes the results for which there are `outs`. The caller releases them if it fails. */
static tft_status publish_groups(tft_array *made, tft_array *const *outs, const groups *g,
                                 const view *dense) {
    for (int which = 0; which < RESULT_COUNT; which++) {
        if (!outs[which]) continue;
        view result;
        shape s = which == INVERSE ? dense->shape : vector_shape(g->count);
        TRY(view_allocate(&result, &s, which == VALUES ? dense->dtype : TFT_I64, ROW_MAJOR));
        describe(&result, which, g, dense);
        TRY(handle_publish(&made[which], &result));
    }
    return TFT_OK;
}

static tft_status unique_on_host(tft_array *made, tft_array *const *outs, const view *a) {
    view dense, labels = {0};
    groups g = {0};
    TRY(dense_view(&dense, a, a->dtype));
    bool is_complex = kind_of(a->dtype) == KIND_COMPLEX;
    const view *real = is_complex ? &labels : &dense;
    tft_status status = is_complex ? label_complex(&labels, &dense) : TFT_OK;
    if (status == TFT_OK)
        status = groups_find(&g, view_data(real), view_size(a), real->dtype,
                             is_complex || outs[INVERSE]);
    if (status == TFT_OK) status = publish_groups(made, outs, &g, &dense);
    groups_free(&g);
    storage_release(labels.storage);
    storage_release(dense.storage);
    return status;
}

/* `wanted` counts the outputs that the entry point has; the others are NULL. */
static tft_status unique(tft_array *const *outs, int wanted, tft_array a) {
    host_visit visit;
    tft_array made[RESULT_COUNT] = {0};
    for (int which = 0; which < RESULT_COUNT; which++) wanted -= outs[which] != NULL;
    if (wanted > 0) return FAIL(TFT_ERR_ARGUMENT, "an output is null");
    REQUIRE(a);
    tft_status status = visit_begin(&visit, 1, &a);
    if (status == TFT_OK) status = unique_on_host(made, outs, a);
    return visit_end(&visit, status, RESULT_COUNT, made, outs);
}

tft_status tft_unique_values(tft_array *values, tft_array a) {
    return named("unique_values", unique((tft_array *[]){values, NULL, NULL, NULL}, 1, a));
}

tft_status tft_unique_counts(tft_array *values, tft_array *counts, tft_array a) {
    return named("unique_counts", unique((tft_array *[]){values, NULL, NULL, counts}, 2, a));
}

tft_status tft_unique_inverse(tft_array *values, tft_array *inverse, tft_array a) {
    return named("unique_inverse", unique((tft_array *[]){values, NULL, inverse, NULL}, 2, a));
}

tft_status tft_unique_all(tft_array *values, tft_array *positions, tft_array *inverse,
                          tft_array *counts, tft_array a) {
    return named("unique_all", unique((tft_array *[]){values, positions, inverse, counts}, 4, a));
}

/* ---- Membership ---- */

enum { FEW_MEMBERS = 20, FEW_COMPLEX_MEMBERS = 80 };

static tft_status isin_real(uint8_t *out, const view *a, const view *set, tft_dtype dtype,
                            bool invert) {
    view values, members;
    key_code code = key_code_of(dtype, false);
    /* Between uint64 and a signed dtype, what reads as negative is outside the other's range. */
    int64_t least_key = dtypes_clash(a->dtype, set->dtype) ? 0 : INT64_MIN;
    TRY(dense_view(&values, a, dtype));
    tft_status status = dense_view(&members, set, dtype);
    if (status == TFT_OK) {
        status = cpu_isin(out, view_data(&values), view_size(a), view_data(&members),
                          view_size(set), &code, least_key, invert);
        storage_release(members.storage);
    }
    storage_release(values.storage);
    return status;
}

static tft_status copy_into(const view *vector, int64_t start, const view *source) {
    view target;
    view_dense(&target, &source->shape, vector->dtype, ROW_MAJOR);
    target.storage = vector->storage;
    target.offset = start * dtype_width(vector->dtype);
    return assign(&target, source);
}

/* Both arrays are labelled together, so that their labels can be compared. */
static tft_status isin_complex(uint8_t *out, const view *a, const view *set, tft_dtype dtype,
                               bool invert) {
    view both, labels;
    int64_t count = view_size(a);
    shape joined = vector_shape(count + view_size(set));
    TRY(view_allocate(&both, &joined, dtype, ROW_MAJOR));
    tft_status status = copy_into(&both, 0, a);
    if (status == TFT_OK) status = copy_into(&both, count, set);
    if (status == TFT_OK) status = label_complex(&labels, &both);
    storage_release(both.storage);
    TRY(status);
    key_code code = key_code_of(TFT_I64, false);
    status = cpu_isin(out, integers_of(&labels), count, integers_of(&labels) + count,
                      view_size(set), &code, INT64_MIN, invert);
    storage_release(labels.storage);
    return status;
}

/* Replaces `found`, which may have no storage yet, with whether it held or `a` equals the member.
 */
static tft_status add_matches(view *found, const view *a, const view *member, bool invert) {
    view before = *found, matches = {0};
    tft_status status = apply(before.storage ? &matches : found, invert ? TFT_OP_NE : TFT_OP_EQ, 2,
                              (tft_operand[]){array_operand(a), array_operand(member)});
    if (status == TFT_OK && before.storage)
        status = apply(found, invert ? TFT_OP_LOGICAL_AND : TFT_OP_LOGICAL_OR, 2,
                       (tft_operand[]){array_operand(&before), array_operand(&matches)});
    storage_release(before.storage);
    storage_release(matches.storage);
    return status;
}

/* Comparisons with a few members fuse into one pass, which is quicker than any look-up. */
static tft_status isin_few(tft_array *out, const view *a, const view *set, bool invert) {
    view member, found = {0};
    TRY(dense_view(&member, set, set->dtype));
    member.shape = RANK_ZERO;
    tft_status status = TFT_OK;
    for (int64_t i = 0; i < view_size(set) && status == TFT_OK; i++) {
        status = add_matches(&found, a, &member, invert);
        member.offset += dtype_width(set->dtype);
    }
    storage_release(member.storage);
    TRY(status);
    return handle_publish(out, &found);
}

static tft_status isin(tft_array *out, const view *a, const view *set, bool invert) {
    view result;
    tft_dtype dtype;
    REQUIRE(a);
    REQUIRE(set);
    TRY(comparison_dtype(&dtype, a->dtype, set->dtype, TFT_I64));
    int64_t few = kind_of(dtype) == KIND_COMPLEX ? FEW_COMPLEX_MEMBERS : FEW_MEMBERS;
    if (view_size(set) > 0 && view_size(set) <= few) return isin_few(out, a, set, invert);
    TRY(view_allocate(&result, &a->shape, TFT_BOOL, ROW_MAJOR));
    uint8_t *flags = (uint8_t *)view_data(&result);
    TRY(view_keep_if(&result, kind_of(dtype) == KIND_COMPLEX
                                  ? isin_complex(flags, a, set, dtype, invert)
                                  : isin_real(flags, a, set, dtype, invert)));
    return handle_publish(out, &result);
}

tft_status tft_isin(tft_array *out, tft_array a, tft_array set, bool invert) {
    host_visit visit;
    tft_array operands[] = {a, set}, result = NULL;
    if (!out) return named("isin", FAIL(TFT_ERR_ARGUMENT, "out is null"));
    tft_status status = visit_begin(&visit, 2, operands);
    if (status == TFT_OK) status = isin(&result, operands[0], operands[1], invert);
    return named("isin", visit_end(&visit, status, 1, &result, &out));
}
