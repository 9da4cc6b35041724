/* Checks of histograms, quantiles, and extremes that pass over NaN. */
#include "command/checks_by_kind.h"

tft_status check_nan_extreme_command(const command *c) {
    DEMAND(has_operands(c, "x", "x"));
    const view *in = c->inputs.at[0];
    DEMAND(is_float32_or_64(in->dtype) && is_dense(in));
    DEMAND(in->shape.ndims == 3 && view_size(in) > 0);
    DEMAND(is_dense_of(c->outputs.at[0], in->dtype, view_size(in) / row_count(in)));
    return TFT_OK;
}

tft_status check_histogram_command(const command *c) {
    DEMAND(has_operands(c, "x", "xoo"));
    const view *out = c->outputs.at[0], *values = c->inputs.at[0], *weights = c->inputs.at[2];
    int64_t bins = view_size(out);
    DEMAND(is_between(bins, 1, MOST_BINS) && is_dense_of(out, weights ? TFT_F64 : TFT_I64, bins));
    DEMAND(is_dense_real(values) && is_dense_of(c->inputs.at[1], TFT_F64, bins + 1));
    DEMAND(!weights || (is_dense_real(weights) && view_size(weights) == view_size(values)));
    return TFT_OK;
}

tft_status check_quantile_command(const command *c) {
    DEMAND(has_operands(c, "x", "xo"));
    const quantile_parameters *p = c->parameters;
    const view *in = c->inputs.at[0], *shares = c->inputs.at[1];
    int64_t count = shares ? view_size(shares) : 1;
    DEMAND(is_dense_real(in) && in->shape.ndims == 2 && view_size(in) > 0);
    DEMAND((unsigned)p->method <= TFT_QUANTILE_NORMAL_UNBIASED);
    DEMAND(is_dense_of(shares, TFT_F64, count));
    DEMAND(is_dense_of(c->outputs.at[0], quantile_dtype(in->dtype, p->method),
                       PRODUCT(count, row_count(in))));
    return TFT_OK;
}
