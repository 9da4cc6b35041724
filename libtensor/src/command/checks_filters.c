/* Checks of image filters, and of sampling at coordinates. */
#include "command/checks_by_kind.h"

enum { WINDOW_SCRATCH = 16 }; /* elements that are allowed for each of a window's */

static bool is_image(const view *v) { return is_dense_real(v) && view_size(v) > 0; }
static bool is_border_mode(tft_border_mode mode) { return (unsigned)mode <= TFT_BORDER_GRID_WRAP; }

/* The optional second input has an element of that dtype for each of the window's. */
static tft_status check_filter(const command *c, const filter_window *w, tft_dtype dtype) {
    DEMAND(has_operands(c, "x", "xo"));
    const view *out = c->outputs.at[0], *in = c->inputs.at[0];
    DEMAND(is_image(in) && is_image(out) && shape_equal(&out->shape, &in->shape));
    int64_t size = checked_product(in->shape.ndims, w->sizes);
    DEMAND(is_between(size, 1, LARGEST_WINDOW) && is_justified(size * WINDOW_SCRATCH, in));
    for (int axis = 0; axis < in->shape.ndims; axis++)
        DEMAND(is_between(w->before[axis], 0, w->sizes[axis] - 1));
    DEMAND(is_border_mode(w->mode) && is_dense_of(c->inputs.at[1], dtype, size));
    return TFT_OK;
}

tft_status check_linear_filter_command(const command *c) {
    const weighing_parameters *p = c->parameters;
    TRY(check_filter(c, &p->window, TFT_F64));
    DEMAND((unsigned)p->weights <= TRIANGLE_WEIGHTS && is_between(p->order, 0, HIGHEST_DERIVATIVE));
    DEMAND((p->weights <= LINE_WEIGHTS) == (c->inputs.at[1] != NULL));
    DEMAND(p->weights < SLOPE_WEIGHTS ||
           window_size(&p->window, c->inputs.at[0]->shape.ndims) == 3);
    return TFT_OK;
}

tft_status check_rank_filter_command(const command *c) {
    const ranking_parameters *p = c->parameters;
    TRY(check_filter(c, &p->window, TFT_BOOL));
    DEMAND(c->outputs.at[0]->dtype == c->inputs.at[0]->dtype);
    return TFT_OK;
}

tft_status check_warp_command(const command *c) {
    DEMAND(has_operands(c, "x", "xxo"));
    const warp_parameters *p = c->parameters;
    const view *out = c->outputs.at[0], *in = c->inputs.at[0];
    const view *places = c->inputs.at[1], *offset = c->inputs.at[2];
    int ndims = in->shape.ndims;
    DEMAND(is_image(out) && is_image(in) && is_image(places) && is_border_mode(p->mode));
    DEMAND(is_dense_of(offset, TFT_F64, ndims) && (!offset || places->dtype == TFT_F64));
    DEMAND(view_size(places) == PRODUCT(ndims, offset ? out->shape.ndims : view_size(out)));
    return TFT_OK;
}
