/* The distinct elements of an array, and membership. */
#include "core/handle.h"
#include "executor/submit.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "ops/sorting.h"
#include "runtime/status.h"

/* ---- Distinct elements ---- */

/* All of the handles, or none. The results keep their own references. */
static tft_status share_all(tft_array *const *outs, const view *const *results) {
    tft_array made[UNIQUE_OUTPUTS] = {0};
    tft_status status = TFT_OK;
    for (int which = 0; which < UNIQUE_OUTPUTS && status == TFT_OK; which++)
        if (outs[which]) status = handle_share(&made[which], results[which]);
    for (int which = 0; which < UNIQUE_OUTPUTS; which++) {
        if (status != TFT_OK)
            tft_release(made[which]);
        else if (outs[which])
            *outs[which] = made[which];
    }
    return status;
}

/* `wanted` counts the outputs that the entry point has; the others are NULL. */
static tft_status unique(tft_array *const *outs, int wanted, const view *a) {
    view dense, results[UNIQUE_OUTPUTS];
    const view *outputs[UNIQUE_OUTPUTS];
    for (int which = 0; which < UNIQUE_OUTPUTS; which++) {
        wanted -= outs[which] != NULL;
        results[which].storage = NULL;
        outputs[which] = outs[which] ? &results[which] : NULL;
    }
    if (wanted > 0) return FAIL(TFT_ERR_ARGUMENT, "an output is null");
    REQUIRE(a);
    TRY(dense_view(&dense, a, a->dtype));
    tft_status status = submit(
        &(command){COMMAND_UNIQUE, view_device(a), {UNIQUE_OUTPUTS, outputs}, VIEWS(&dense)});
    storage_release(dense.storage);
    if (status == TFT_OK) status = share_all(outs, outputs);
    for (int which = 0; which < UNIQUE_OUTPUTS; which++) storage_release(results[which].storage);
    return status;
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
    view result, values = {0}, members = {0};
    tft_dtype dtype;
    device *d;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(set);
    TRY(common_device(&d, VIEWS(a, set)));
    TRY(comparison_dtype(&dtype, a->dtype, set->dtype, TFT_I64));
    int64_t few = kind_of(dtype) == KIND_COMPLEX ? FEW_COMPLEX_MEMBERS : FEW_MEMBERS;
    if (view_size(set) > 0 && view_size(set) <= few) return isin_few(out, a, set, invert);
    TRY(view_allocate_on(&result, &a->shape, TFT_BOOL, ROW_MAJOR, d));
    isin_parameters parameters = {invert, dtypes_clash(a->dtype, set->dtype)};
    tft_status status = dense_view(&values, a, dtype);
    if (status == TFT_OK) status = dense_view(&members, set, dtype);
    if (status == TFT_OK)
        status = submit(
            &(command){COMMAND_ISIN, d, VIEWS(&result), VIEWS(&values, &members), &parameters});
    storage_release(values.storage);
    storage_release(members.storage);
    TRY(view_keep_if(&result, status));
    return handle_publish(out, &result);
}

tft_status tft_isin(tft_array *out, tft_array a, tft_array set, bool invert) {
    return named("isin", isin(out, a, set, invert));
}
