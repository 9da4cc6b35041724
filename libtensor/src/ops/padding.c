/* Extending and cropping axes. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/scalar.h"
#include "ops/copy.h"
#include "ops/tap_tables.h"

static tap shifted(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    tft_dim_t at = s->skipped + result - s->window.padding;
    return (tap){max64(min64(at, s->length - 1), 0), at < 0 || at >= s->length};
}

static tap reflected(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    tft_dim_t at = llabs(s->skipped + result - s->window.padding);
    return (tap){.position = min64(at, 2 * (s->length - 1) - at)};
}

static tap replicated(const sampling *s, tft_dim_t result, tft_dim_t which) {
    return (tap){shifted(s, result, which).position};
}

/* It wraps what is left after cropping, which has window.size positions. */
static tap wrapped(const sampling *s, tft_dim_t result, tft_dim_t which) {
    (void)which;
    tft_dim_t before = s->window.padding, kept = s->window.size;
    return (tap){.position =
                     max64(-before, 0) + (s->skipped + result - max64(before, 0) + kept) % kept};
}

/* A rule for each padded axis, in the order of the axes. */
typedef struct {
    int naxes, first;
    sampling axes[TFT_MAX_RANK];
    shape result;
} padding;

static bool changes_nothing(const sampling *s) {
    return s->window.padding == 0 && s->count == s->length;
}

static tft_status plan_axis(sampling *s, const shape *input, int axis, const tft_dim_t *amounts,
                            tft_pad_mode mode) {
    tft_dim_t length = input->dims[axis], before = amounts[0], after = amounts[1];
    tft_dim_t kept = length + min64(before, 0) + min64(after, 0), most = max64(before, after);
    if (kept < 0 || length < 0)
        return FAIL(TFT_ERR_SHAPE, "cannot crop more than axis %d of shape %s holds", axis,
                    SHAPE_TEXT(input));
    *s = (sampling){length, length + before + after, 1, shifted,
                    .window = {.size = kept, .padding = before}};
    if (mode == TFT_PAD_CONSTANT || changes_nothing(s)) return TFT_OK;
    s->rule = mode == TFT_PAD_REFLECT ? reflected : mode == TFT_PAD_CIRCULAR ? wrapped : replicated;
    bool is_short =
        mode == TFT_PAD_REFLECT ? most >= length : mode == TFT_PAD_CIRCULAR && most > kept;
    if (!is_short && length > 0) return TFT_OK;
    return FAIL(TFT_ERR_SHAPE, "axis %d of shape %s is too short to give %" PRId64 " in this mode",
                axis, SHAPE_TEXT(input), most);
}

/* `a` is the input, or in the backward pass the gradient. */
static tft_status plan_padding(padding *p, const tft_array *out, const view *a, int naxes,
                               const tft_dim_t *amounts, tft_pad_mode mode, bool is_backward) {
    REQUIRE(out);
    REQUIRE(a);
    if (naxes < 0 || naxes > a->shape.ndims)
        return FAIL(TFT_ERR_SHAPE, "shape %s lacks %d axes", SHAPE_TEXT(&a->shape), naxes);
    if (naxes > 0) REQUIRE(amounts);
    if ((unsigned)mode > TFT_PAD_CIRCULAR)
        return FAIL(TFT_ERR_ARGUMENT, "%d is not a mode", (int)mode);
    p->naxes = naxes;
    p->first = a->shape.ndims - naxes;
    p->result = a->shape;
    for (int axis = a->shape.ndims - 1; axis >= p->first; axis--, amounts += 2) {
        TRY(check_sampled(amounts[0], -MAX_SAMPLED_LENGTH, "amount"));
        TRY(check_sampled(amounts[1], -MAX_SAMPLED_LENGTH, "amount"));
        p->result.dims[axis] += (is_backward ? -1 : 1) * (amounts[0] + amounts[1]);
        TRY(plan_axis(&p->axes[axis - p->first], is_backward ? &p->result : &a->shape, axis,
                      amounts, mode));
    }
    return TFT_OK;
}

/* The table of a long axis costs more than copying does, unless many rows share it. */
static bool is_one_command(grid *g, const view *a, const padding *p) {
    enum { LONG_AXIS = 1024, MANY_ROWS = 256 };
    if (p->naxes < 1 || p->naxes > MAX_SAMPLED_AXES) return false;
    g->naxes = p->naxes;
    for (int i = 0; i < p->naxes; i++) {
        g->axes[i] = p->axes[i];
        if (p->axes[i].count > max64(LONG_AXIS, view_size(a) / MANY_ROWS)) return false;
    }
    return has_tap_tables(a, g);
}

/* Fills the result, and copies in what the two shapes share. */
static tft_status pad_constant(tft_array *out, tft_array a, const padding *p, tft_scalar value,
                               bool is_backward) {
    recipe r = {0};
    tft_array whole = STEP(&r, full_beside, a, &p->result, value);
    if (!whole) return r.status;
    view source = *a, target = *whole;
    for (int i = 0; i < p->naxes; i++) {
        tft_dim_t before = p->axes[i].window.padding, kept = p->axes[i].window.size;
        if (is_backward) before = -before;
        source = view_narrowed(&source, p->first + i, max64(-before, 0), kept);
        target = view_narrowed(&target, p->first + i, max64(before, 0), kept);
    }
    ACT(&r, assign(&target, &source));
    return recipe_end(out, &r, whole);
}

/* The results that come before the input's own positions, or after them. */
static sampling edge_of(const sampling *s, bool is_after) {
    sampling edge = *s;
    tft_dim_t before = max64(s->window.padding, 0);
    edge.skipped = is_after ? before + s->window.size : 0;
    edge.count = is_after ? s->count - edge.skipped : before;
    return edge;
}

static tft_status extend_axis(tft_array *out, tft_array a, int axis, const sampling *s) {
    recipe r = {0};
    sampling before = edge_of(s, false), after = edge_of(s, true);
    view middle = view_narrowed(a, axis, max64(-s->window.padding, 0), s->window.size);
    tft_array parts[3];
    parts[0] = STEP(&r, take_taps, a, axis, &before);
    parts[1] = STEP(&r, handle_share, &middle);
    parts[2] = STEP(&r, take_taps, a, axis, &after);
    tft_array whole = STEP(&r, tft_concat, 3, parts, axis);
    return recipe_end(out, &r, whole);
}

static tft_status fold_edges(tft_array *out, tft_array gradient, int axis, const sampling *s) {
    recipe r = {0};
    padding middle = {1, axis, {*s}, gradient->shape};
    middle.result.dims[axis] = s->length;
    tft_array sums = STEP(&r, pad_constant, gradient, &middle, tft_int(0), true);
    for (int is_after = 0; is_after < 2; is_after++) {
        sampling edge = edge_of(s, is_after);
        view part = view_narrowed(gradient, axis, edge.skipped, edge.count);
        tft_array taken = STEP(&r, handle_share, &part);
        ACT(&r, add_back_taps(sums, taken, axis, &edge));
    }
    return recipe_end(out, &r, sums);
}

static tft_status pad(tft_array *out, tft_array a, int naxes, const tft_dim_t *amounts,
                      tft_pad_mode mode, tft_scalar value, bool is_backward) {
    padding p;
    grid g;
    TRY(plan_padding(&p, out, a, naxes, amounts, mode, is_backward));
    /* Half precision would be widened and narrowed again, only to be moved. */
    bool adds = is_backward && mode != TFT_PAD_CONSTANT;
    if ((adds || !is_half(a->dtype)) && is_one_command(&g, a, &p)) {
        cell filler = {0};
        if (mode == TFT_PAD_CONSTANT) TRY(scalar_check(&value));
        if (mode == TFT_PAD_CONSTANT) TRY(scalar_to_cell(&filler, &value, a->dtype));
        return by_tap_tables(out, a, &g, is_backward ? GIVE_GRADIENTS : GIVE_SUMS,
                             a->dtype == TFT_F32 ? filler.f32[0] : filler.f64[0]);
    }
    if (mode == TFT_PAD_CONSTANT) return pad_constant(out, a, &p, value, is_backward);
    recipe r = {0};
    tft_array x = STEP(&r, as_dtype, a, adds ? dtype_working(a->dtype) : a->dtype);
    for (int i = naxes - 1; i >= 0; i--)
        if (!changes_nothing(&p.axes[i]))
            x = STEP(&r, (is_backward ? fold_edges : extend_axis), x, p.first + i, &p.axes[i]);
    x = STEP(&r, laid_out_like, x, a, a->dtype);
    return recipe_end(out, &r, x);
}

tft_status tft_pad(tft_array *out, tft_array a, int naxes, const tft_dim_t *amounts,
                   tft_pad_mode mode, tft_scalar value) {
    return named("pad", pad(out, a, naxes, amounts, mode, value, false));
}

tft_status tft_pad_backward(tft_array *out, tft_array gradient, int naxes, const tft_dim_t *amounts,
                            tft_pad_mode mode) {
    return named("pad_backward", pad(out, gradient, naxes, amounts, mode, tft_int(0), true));
}
