/* Checks of gathers, scatters, masks and running totals. */
#include "command/checks_by_kind.h"
#include "core/overlap.h"

tft_status check_check_indices_command(const command *c) {
    DEMAND(has_operands(c, "", "x"));
    const view *indices = c->inputs.at[0];
    DEMAND((indices->dtype == TFT_I64 || indices->dtype == TFT_U64) && is_gapless(indices));
    DEMAND(is_between(*(const tft_dim_t *)c->parameters, 0, MAX_ELEMENTS));
    return TFT_OK;
}

tft_status check_require_command(const command *c) {
    const require_parameters *p = c->parameters;
    DEMAND(has_operands(c, "", "x"));
    DEMAND(c->inputs.at[0]->dtype == TFT_BOOL && view_size(c->inputs.at[0]) == 1);
    DEMAND(p->status == TFT_ERR_ARGUMENT || p->status == TFT_ERR_INDEX);
    DEMAND(p->message[sizeof p->message - 1] == '\0');
    return TFT_OK;
}

/* Widens a range of bytes by an axis. False if that takes it outside `limits`. */
static bool stays_within(byte_range *range, byte_range limits, int64_t count, int64_t stride,
                         int width) {
    if (!is_between(stride, -MAX_ELEMENTS, MAX_ELEMENTS) || !is_between(count, 1, MAX_ELEMENTS))
        return false;
    if (count > 1 && abs64(stride) * width > (limits.high - limits.low) / (count - 1)) return false;
    *(stride < 0 ? &range->low : &range->high) += stride * width * (count - 1);
    return range->low >= limits.low && range->high <= limits.high;
}

/* The kernel keeps each position below its extent, so the parameters bound every address. */
static tft_status check_selection(const command *c, const view *whole, const view *other) {
    const selection_parameters *p = c->parameters;
    int count = c->inputs.count - 1, width = dtype_width(whole->dtype);
    byte_range limits = view_byte_range(whole);
    DEMAND(other->dtype == whole->dtype && (unsigned)p->combine < OP_COUNT);
    DEMAND(is_between(p->base_offset, -MAX_ELEMENTS, MAX_ELEMENTS) && p->base_offset % width == 0);
    for (int k = 0; k < count; k++) {
        const view *positions = c->inputs.at[1 + k];
        DEMAND(positions && positions->dtype == TFT_I64);
        DEMAND(shape_equal(&positions->shape, &other->shape));
    }
    if (view_size(other) == 0) return TFT_OK;
    byte_range reach = {whole->offset + p->base_offset, whole->offset + p->base_offset + width};
    for (int axis = 0; axis < other->shape.ndims; axis++)
        DEMAND(stays_within(&reach, limits, other->shape.dims[axis], p->base_strides[axis], width));
    for (int k = 0; k < count; k++)
        DEMAND(stays_within(&reach, limits, p->arrays[k].extent, p->arrays[k].stride, width));
    return TFT_OK;
}

static bool lists_a_selection(const command *c) {
    return c->outputs.count == 1 && is_between(c->inputs.count, 2, 1 + TFT_MAX_RANK) &&
           c->outputs.at[0] && c->inputs.at[0];
}

tft_status check_gather_command(const command *c) {
    DEMAND(lists_a_selection(c));
    return check_selection(c, c->inputs.at[0], c->outputs.at[0]);
}

tft_status check_scatter_command(const command *c) {
    DEMAND(lists_a_selection(c));
    TRY(check_selection(c, c->outputs.at[0], c->inputs.at[0]));
    if (c->kind == COMMAND_SCATTER) return TFT_OK;
    tft_op op = ((const selection_parameters *)c->parameters)->combine;
    DEMAND(op_infos[op].arity == 2 && op_infos[op].rule == RULE_SAME);
    DEMAND(kernels.of[c->outputs.at[0]->dtype].map[op]);
    return TFT_OK;
}

tft_status check_masked_scatter_command(const command *c) {
    DEMAND(has_operands(c, "x", "xx"));
    const view *target = c->outputs.at[0];
    DEMAND(target->shape.ndims == 1 && c->inputs.at[0]->dtype == target->dtype);
    DEMAND(is_dense_of(c->inputs.at[1], TFT_BOOL, view_size(target)));
    return TFT_OK;
}

tft_status check_count_true_command(const command *c) {
    DEMAND(has_operands(c, "x", "x"));
    DEMAND(is_dense_of(c->outputs.at[0], TFT_I64, 1));
    DEMAND(c->inputs.at[0]->dtype == TFT_BOOL && is_gapless(c->inputs.at[0]));
    return TFT_OK;
}

/* Whether the axes from `first` to `last` count evenly, the last of them in such steps. */
static bool counts_evenly(const view *v, int first, int last, int64_t step) {
    for (int axis = last; axis >= first; step *= v->shape.dims[axis--])
        if (v->shape.dims[axis] > 1 && v->strides[axis] != step) return false;
    return true;
}

tft_status check_scan_command(const command *c) {
    DEMAND(has_operands(c, "x", "x"));
    const scan_parameters *p = c->parameters;
    const view *totals = c->outputs.at[0], *terms = c->inputs.at[0];
    int axis = p->axis, ndims = totals->shape.ndims;
    DEMAND(p->kind == REDUCE_SUM || p->kind == REDUCE_PROD);
    DEMAND(kernels.of[totals->dtype].scans[REDUCE_PROD] && can_cast(terms->dtype, totals->dtype));
    DEMAND(shape_equal(&totals->shape, &terms->shape) && view_size(totals) > 0);
    DEMAND(is_between(axis, 0, ndims - 1) && counts_evenly(totals, axis, ndims - 1, 1));
    /* The kernel takes these two strides as they are, even along an axis of size 1. */
    int64_t inner = 1;
    for (int later = axis + 1; later < ndims; later++) inner *= totals->shape.dims[later];
    DEMAND(totals->strides[axis] == inner);
    DEMAND(axis == 0 || counts_evenly(totals, 0, axis - 1, totals->strides[axis - 1]));
    return TFT_OK;
}
