/* Checks of the norms of channels, resampling and unpooling. */
#include "command/checks_by_kind.h"

static bool is_gapless_of(const view *v, tft_dtype dtype, int64_t size) {
    return v->dtype == dtype && view_size(v) == size && is_gapless(v);
}

/* ---- Norms ---- */

static tft_status check_channels(const command *c) {
    const channel_parameters *p = c->parameters;
    const view *const *in = c->inputs.at, *x = in[0], *mean = in[3], *variance = in[4];
    int64_t size = PRODUCT(p->samples, p->channels, p->positions);
    tft_dtype working = dtype_working(x->dtype);
    DEMAND(is_float32_or_64(working) && is_gapless_of(x, x->dtype, size));
    DEMAND(is_gapless_of(c->outputs.at[0], x->dtype, size));
    DEMAND(p->members >= 1 && p->channels % p->members == 0);
    DEMAND(!mean == !variance && (!mean || p->is_batch));
    DEMAND(is_dense_of(in[1], working, p->channels) && is_dense_of(mean, working, p->channels));
    DEMAND(is_dense_of(variance, working, p->channels));
    return TFT_OK;
}

static int64_t separate_channels(const channel_parameters *p) {
    return (p->is_batch ? 1 : p->samples) * p->channels;
}

tft_status check_norm_command(const command *c) {
    DEMAND(has_operands(c, "xoo", "xoooo"));
    TRY(check_channels(c));
    const channel_parameters *p = c->parameters;
    const view *const *out = c->outputs.at, *const *in = c->inputs.at;
    tft_dtype working = dtype_working(in[0]->dtype);
    DEMAND(is_dense_of(in[2], working, p->channels));
    DEMAND(!out[1] == !out[2] && !(out[1] && in[3]));
    for (int i = 1; i <= 2; i++)
        DEMAND(is_dense_of(out[i], working, separate_channels(p) / p->members));
    return TFT_OK;
}

tft_status check_norm_vjp_command(const command *c) {
    DEMAND(has_operands(c, "xoo", "xoxoo"));
    TRY(check_channels(c));
    const view *x = c->inputs.at[0];
    DEMAND(!is_half(x->dtype) && is_gapless_of(c->inputs.at[2], x->dtype, view_size(x)));
    for (int i = 1; i <= 2; i++)
        DEMAND(is_dense_of(c->outputs.at[i], x->dtype, separate_channels(c->parameters)));
    return TFT_OK;
}

/* ---- Resampling ---- */

tft_status check_resample_command(const command *c) {
    DEMAND(has_operands(c, "x", "xxxx"));
    const resample_parameters *p = c->parameters;
    const view *out = c->outputs.at[0], *const *in = c->inputs.at, *x = in[0];
    DEMAND(is_float32_or_64(x->dtype) && is_gapless(x));
    DEMAND(is_between(p->naxes, 1, MAX_SAMPLED_AXES) && p->axes[0].repeats == 1);
    DEMAND(is_between(p->outer, 1, view_size(x)) && view_size(x) % p->outer == 0);
    bool gives_places = p->axes[0].combination == TAPS_ARGMAX;
    /* `slab` is what one result of the first axis has become, which is held between passes. */
    int64_t rest = view_size(x) / p->outer, blocks = 1, starts = 1, slab = 0;
    for (int i = 0; i < p->naxes; i++) {
        int64_t length = PRODUCT(p->axes[i].repeats, p->axes[i].length);
        DEMAND(length > 0 && rest % length == 0 && is_between(p->axes[i].count, 1, INT32_MAX));
        DEMAND((unsigned)p->axes[i].combination <= TAPS_ARGMAX);
        DEMAND((p->axes[i].combination == TAPS_ARGMAX) == gives_places);
        rest /= length;
        if (i > 0) blocks = PRODUCT(blocks, p->axes[i].repeats, p->axes[i].count);
        slab = PRODUCT(blocks, rest);
        DEMAND(is_justified(slab, x) || is_justified(slab, out));
        starts += p->axes[i].count;
    }
    int64_t size = PRODUCT(p->outer, p->axes[0].count, slab);
    DEMAND(is_gapless_of(out, gives_places ? TFT_I64 : x->dtype, size));
    DEMAND(is_dense_of(in[1], TFT_I32, starts) && is_dense_of(in[2], TFT_I32, view_size(in[3])));
    DEMAND(in[3]->dtype == x->dtype && is_dense(in[3]));
    return TFT_OK;
}

tft_status check_tap_tables(const command *c) {
    const resample_parameters *p = c->parameters;
    const int32_t *starts = (const int32_t *)view_data(c->inputs.at[1]);
    const int32_t *positions = (const int32_t *)view_data(c->inputs.at[2]);
    int64_t taps = view_size(c->inputs.at[2]);
    int64_t fewest = p->axes[0].combination == TAPS_ARGMAX; /* there is no filler for a place */
    bool fits = starts[0] >= 0;
    for (int i = 0; fits && i < p->naxes; starts += p->axes[i++].count) {
        for (int64_t result = 0; result < p->axes[i].count; result++)
            fits &= is_between(starts[result + 1], starts[result] + fewest, taps);
        for (int32_t tap = starts[0]; fits && tap < starts[p->axes[i].count]; tap++)
            fits = is_between(positions[tap], 0, p->axes[i].length - 1);
    }
    return fits ? TFT_OK : FAIL(TFT_ERR_INDEX, "a table of taps points outside its arrays");
}

tft_status check_unpool_command(const command *c) {
    DEMAND(has_operands(c, "x", "xx"));
    const unpool_parameters *p = c->parameters;
    const view *sums = c->outputs.at[0];
    int64_t size = PRODUCT(p->outer, p->count, p->inner);
    DEMAND(is_float32_or_64(sums->dtype));
    DEMAND(is_gapless_of(sums, sums->dtype, PRODUCT(p->outer, p->length, p->inner)));
    DEMAND(is_gapless_of(c->inputs.at[0], sums->dtype, size));
    DEMAND(is_gapless_of(c->inputs.at[1], TFT_I64, size));
    return TFT_OK;
}
