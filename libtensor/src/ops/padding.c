/* Extending and cropping axes. */
#include <inttypes.h>

#include "ops/copy.h"
#include "ops/resampling.h"

static tap reflected(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    tft_dim_t at = max64(result - s->window.padding, s->window.padding - result);
    return (tap){.position = min64(at, 2 * (s->length - 1) - at)};
}

static tap replicated(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    return (tap){.position = max64(min64(result - s->window.padding, s->length - 1), 0)};
}

/* It wraps what is left after cropping, which has window.size positions. */
static tap wrapped(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    tft_dim_t before = s->window.padding, kept = s->window.size;
    return (tap){.position = max64(-before, 0) + (result - max64(before, 0) + kept) % kept};
}

static tft_status pad_axis(tft_array *out, tft_array a, int axis, const tft_dim_t *amounts,
                           tft_pad_mode mode) {
    tft_dim_t length = a->shape.dims[axis], before = amounts[0], after = amounts[1];
    tft_dim_t kept = length + min64(before, 0) + min64(after, 0), most = max64(before, after);
    if (before == 0 && after == 0) return handle_share(out, a);
    bool is_short =
        mode == TFT_PAD_REFLECT ? most >= length : mode == TFT_PAD_CIRCULAR && most > kept;
    if (is_short || length == 0)
        return FAIL(TFT_ERR_SHAPE,
                    "axis %d of shape %s is too short to give %" PRId64 " in this mode", axis,
                    SHAPE_TEXT(&a->shape), most);
    sampling s = {length, length + before + after, 1, .window = {.size = kept, .padding = before}};
    s.rule = mode == TFT_PAD_REFLECT ? reflected : mode == TFT_PAD_CIRCULAR ? wrapped : replicated;
    return take_taps(out, a, axis, &s);
}

static tft_status pad_constant(tft_array *out, tft_array a, const shape *padded, int naxes,
                               const tft_dim_t *amounts, tft_scalar value) {
    recipe r = {0};
    tft_array whole = STEP(&r, full_beside, a, padded, value);
    if (!whole) return r.status;
    view source = *a, target = *whole;
    for (int i = 0; i < naxes; i++) {
        int axis = padded->ndims - 1 - i;
        tft_dim_t before = amounts[2 * i], after = amounts[2 * i + 1];
        tft_dim_t kept = a->shape.dims[axis] + min64(before, 0) + min64(after, 0);
        source = view_narrowed(&source, axis, max64(-before, 0), kept);
        target = view_narrowed(&target, axis, max64(before, 0), kept);
    }
    ACT(&r, assign(&target, &source));
    return recipe_end(out, &r, whole);
}

static tft_status pad(tft_array *out, tft_array a, int naxes, const tft_dim_t *amounts,
                      tft_pad_mode mode, tft_scalar value) {
    REQUIRE(out);
    REQUIRE(a);
    if (naxes < 0 || naxes > a->shape.ndims)
        return FAIL(TFT_ERR_SHAPE, "shape %s lacks %d axes", SHAPE_TEXT(&a->shape), naxes);
    if (naxes > 0) REQUIRE(amounts);
    if ((unsigned)mode > TFT_PAD_CIRCULAR)
        return FAIL(TFT_ERR_ARGUMENT, "%d is not a mode", (int)mode);
    shape padded = a->shape;
    for (int i = 0; i < naxes; i++) {
        int axis = padded.ndims - 1 - i;
        tft_dim_t before = amounts[2 * i], after = amounts[2 * i + 1];
        TRY(check_sampled(before, -MAX_SAMPLED_LENGTH, "amount"));
        TRY(check_sampled(after, -MAX_SAMPLED_LENGTH, "amount"));
        if (padded.dims[axis] + min64(before, 0) + min64(after, 0) < 0)
            return FAIL(TFT_ERR_SHAPE, "cannot crop more than axis %d of shape %s holds", axis,
                        SHAPE_TEXT(&a->shape));
        padded.dims[axis] += before + after;
    }
    if (mode == TFT_PAD_CONSTANT) return pad_constant(out, a, &padded, naxes, amounts, value);
    recipe r = {0};
    tft_array x = a;
    for (int i = 0; i < naxes; i++)
        x = STEP(&r, pad_axis, x, padded.ndims - 1 - i, amounts + 2 * i, mode);
    x = STEP(&r, laid_out_like, x, a, a->dtype);
    return recipe_end(out, &r, x);
}

tft_status tft_pad(tft_array *out, tft_array a, int naxes, const tft_dim_t *amounts,
                   tft_pad_mode mode, tft_scalar value) {
    return named("pad", pad(out, a, naxes, amounts, mode, value));
}
