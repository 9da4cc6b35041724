/* A complex number takes part as an integer label, which is made from the ranks of its parts. */
#include "cpu/sets.h"

#include <string.h>

#include "cpu/groups.h"
#include "cpu/map.h"
#include "cpu/search.h"
#include "runtime/status.h"

#define MOST_LABELS 3000000000 /* its square fits int64 */

static shape vector_shape(int64_t length) { return (shape){1, {length}}; }
static int64_t *integers_of(const view *v) { return (int64_t *)view_data(v); }

/* Fills `ranks` with each number's place among the distinct real, or imaginary, parts. */
static tft_status rank_parts(const view *ranks, const view *numbers, bool imaginary) {
    view part = view_complex_part(numbers, imaginary), copy;
    groups g;
    TRY(view_allocate(&copy, &part.shape, part.dtype, ROW_MAJOR));
    TRY(view_keep_if(&copy, cpu_copy(&copy, &part)));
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

static void describe(const view *result, int which, const groups *g, const view *dense) {
    int width = dtype_width(dense->dtype);
    if (which == UNIQUE_POSITIONS) {
        groups_positions(integers_of(result), g);
    } else if (which == UNIQUE_INVERSE) {
        groups_inverse(integers_of(result), g);
    } else if (which == UNIQUE_COUNTS) {
        groups_counts(integers_of(result), g);
    } else if (kind_of(dense->dtype) != KIND_COMPLEX) {
        groups_values(view_data(result), g);
    } else {
        for (int64_t i = 0; i < g->count; i++)
            memcpy(view_data(result) + i * width, view_data(dense) + g->order[g->starts[i]] * width,
                   (size_t)width);
    }
}

tft_status cpu_unique(view *const results[UNIQUE_OUTPUTS], const view *dense) {
    view labels;
    groups g;
    bool is_complex = kind_of(dense->dtype) == KIND_COMPLEX;
    if (is_complex) TRY(label_complex(&labels, dense));
    const view *real = is_complex ? &labels : dense;
    tft_status status =
        groups_find(&g, view_data(real), view_size(dense), real->dtype,
                    is_complex || results[UNIQUE_POSITIONS] || results[UNIQUE_INVERSE]);
    for (int which = 0; which < UNIQUE_OUTPUTS && status == TFT_OK; which++) {
        if (!results[which]) continue;
        shape s = which == UNIQUE_INVERSE ? dense->shape : vector_shape(g.count);
        status = view_allocate(results[which], &s, which == UNIQUE_VALUES ? dense->dtype : TFT_I64,
                               ROW_MAJOR);
        if (status == TFT_OK) describe(results[which], which, &g, dense);
    }
    groups_free(&g);
    if (is_complex) storage_release(labels.storage);
    return status;
}

/* ---- Membership ---- */

/* Both arrays are labelled together, so that their labels can be compared. */
static tft_status label_together(view *labels, const view *values, const view *set) {
    view both;
    shape joined = vector_shape(view_size(values) + view_size(set));
    TRY(view_allocate(&both, &joined, values->dtype, ROW_MAJOR));
    if (view_size(values) > 0) memcpy(view_data(&both), view_data(values), view_bytes(values));
    if (view_size(set) > 0)
        memcpy(view_data(&both) + view_bytes(values), view_data(set), view_bytes(set));
    tft_status status = label_complex(labels, &both);
    storage_release(both.storage);
    return status;
}

tft_status cpu_membership(const view *flags, const view *values, const view *set,
                          const isin_parameters *given) {
    view labels = {0};
    int64_t count = view_size(values);
    bool is_complex = kind_of(values->dtype) == KIND_COMPLEX;
    if (is_complex) TRY(label_together(&labels, values, set));
    key_code code = key_code_of(is_complex ? TFT_I64 : values->dtype, false);
    /* Where the signs clash, what reads as negative is outside the other's range. */
    tft_status status =
        cpu_isin((uint8_t *)view_data(flags), view_data(is_complex ? &labels : values), count,
                 is_complex ? (char *)(integers_of(&labels) + count) : view_data(set),
                 view_size(set), &code, given->signs_clash ? 0 : INT64_MIN, given->invert);
    storage_release(labels.storage);
    return status;
}
