/* Checks of sorts, searches and sets. */
#include "command/checks_by_kind.h"

static bool has_rows_to_sort(const view *v) {
    return kind_of(v->dtype) != KIND_COMPLEX && v->shape.ndims > 0 && view_size(v) > 0 &&
           is_dense(v);
}

tft_status check_sort_command(const command *c) {
    DEMAND(has_operands(c, "x", "x"));
    const view *in = c->inputs.at[0];
    tft_dtype dtype = c->kind == COMMAND_ARGSORT ? TFT_I64 : in->dtype;
    DEMAND(has_rows_to_sort(in) && is_dense_of(c->outputs.at[0], dtype, view_size(in)));
    return TFT_OK;
}

tft_status check_topk_command(const command *c) {
    DEMAND(has_operands(c, "x", "x"));
    const topk_parameters *p = c->parameters;
    const view *out = c->outputs.at[0], *in = c->inputs.at[0];
    DEMAND(has_rows_to_sort(in) && is_between(p->k, 1, last_dim(in)));
    int64_t rows = view_size(in) / last_dim(in);
    DEMAND(is_dense_of(out, TFT_I64, rows) || is_dense_of(out, TFT_I64, rows * p->k));
    return TFT_OK;
}

tft_status check_partition_command(const command *c) {
    DEMAND(has_operands(c, "x", "xx"));
    const view *in = c->inputs.at[0], *ranks = c->inputs.at[1];
    tft_dtype dtype = c->kind == COMMAND_ARGPARTITION ? TFT_I64 : in->dtype;
    DEMAND(has_rows_to_sort(in) && is_dense_of(c->outputs.at[0], dtype, view_size(in)));
    DEMAND(ranks->dtype == TFT_I64 && is_dense(ranks));
    return TFT_OK;
}

tft_status check_searchsorted_command(const command *c) {
    DEMAND(has_operands(c, "x", "xxo"));
    const search_parameters *p = c->parameters;
    const view *sorted = c->inputs.at[0], *values = c->inputs.at[1];
    DEMAND(kind_of(sorted->dtype) != KIND_COMPLEX && sorted->shape.ndims == 1);
    DEMAND(values->dtype == sorted->dtype && is_dense(values));
    DEMAND(!p->values_wrap || dtype_width(values->dtype) == sizeof(int64_t));
    DEMAND(is_dense_of(c->inputs.at[2], TFT_I64, view_size(sorted)));
    DEMAND(is_dense_of(c->outputs.at[0], TFT_I64, view_size(values)));
    return TFT_OK;
}

tft_status check_isin_command(const command *c) {
    DEMAND(has_operands(c, "x", "xx"));
    const view *values = c->inputs.at[0], *set = c->inputs.at[1];
    DEMAND(set->dtype == values->dtype && is_dense(set) && is_dense(values));
    DEMAND(is_dense_of(c->outputs.at[0], TFT_BOOL, view_size(values)));
    return TFT_OK;
}
