/* Checks of ranges and random numbers. */
#include "command/checks_by_kind.h"

tft_status check_range_command(const command *c) {
    DEMAND(has_operands(c, "x", ""));
    const range_parameters *p = c->parameters;
    const view *out = c->outputs.at[0];
    DEMAND(p->dtype == TFT_I64 || p->dtype == TFT_U64 || p->dtype == TFT_F64);
    DEMAND(is_gapless(out) && kernels.of[p->dtype].cast_to[out->dtype]);
    return TFT_OK;
}

tft_status check_random_command(const command *c) {
    DEMAND(has_operands(c, "x", ""));
    const random_parameters *p = c->parameters;
    const view *out = c->outputs.at[0];
    DEMAND(is_gapless(out) && kind_of(out->dtype) >= (p->is_normal ? KIND_INTEGER : KIND_FLOAT));
    return TFT_OK;
}

tft_status check_randint_command(const command *c) {
    DEMAND(has_operands(c, "x", ""));
    const view *out = c->outputs.at[0];
    DEMAND(is_gapless(out) && out->dtype == TFT_I64);
    return TFT_OK;
}

tft_status check_variates_command(const command *c) {
    const variate_parameters *p = c->parameters;
    DEMAND((unsigned)p->kind <= BINOMIAL_VARIATE);
    DEMAND(has_operands(c, "x", p->kind == BINOMIAL_VARIATE ? "xx" : "x-"));
    const view *out = c->outputs.at[0];
    DEMAND(is_dense_real(out) && view_size(out) > 0);
    for (int i = 0; i < 2; i++) {
        const view *given = c->inputs.at[i];
        DEMAND(is_dense_of(given, TFT_F64, 1) || is_dense_of(given, TFT_F64, view_size(out)));
    }
    return TFT_OK;
}

tft_status check_multinomial_command(const command *c) {
    DEMAND(has_operands(c, "x", "x"));
    const view *out = c->outputs.at[0], *weights = c->inputs.at[0];
    DEMAND(is_float32_or_64(weights->dtype) && is_dense(weights) && view_size(weights) > 0);
    DEMAND(out->shape.ndims > 0 && out->shape.ndims == weights->shape.ndims);
    int64_t rows = view_size(weights) / last_dim(weights);
    DEMAND(is_dense_of(out, TFT_I64, PRODUCT(rows, last_dim(out))));
    return TFT_OK;
}
