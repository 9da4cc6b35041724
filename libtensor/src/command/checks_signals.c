/* Checks of Fourier transforms and sliding inner products. */
#include "command/checks_by_kind.h"

tft_status check_fft_command(const command *c) {
    DEMAND(has_operands(c, "x", "x"));
    const fft_parameters *p = c->parameters;
    const view *out = c->outputs.at[0], *in = c->inputs.at[0];
    const view *spectrum = p->is_inverse ? in : out, *signal = p->is_inverse ? out : in;
    shape s = signal->shape;
    DEMAND(kind_of(spectrum->dtype) == KIND_COMPLEX);
    DEMAND(dtype_part(signal->dtype) == dtype_part(spectrum->dtype));
    DEMAND(is_dense(signal) && view_size(signal) > 0 && is_between(p->axes, 1, (1 << s.ndims) - 1));
    if (signal->dtype != spectrum->dtype) {
        DEMAND(is_between(p->halved_axis, 0, s.ndims - 1) && has_axis(p->axes, p->halved_axis));
        if (p->is_inverse || !shape_equal(&spectrum->shape, &s))
            s.dims[p->halved_axis] = s.dims[p->halved_axis] / 2 + 1;
    }
    DEMAND(is_dense_as(spectrum, spectrum->dtype, s));
    return TFT_OK;
}

tft_status check_sliding_dots_command(const command *c) {
    DEMAND(has_operands(c, "x", "xx"));
    const view *out = c->outputs.at[0], *signal = c->inputs.at[0], *taps = c->inputs.at[1];
    int batch_axes = *(const int *)c->parameters, ndims = out->shape.ndims;
    DEMAND(is_float32_or_64(out->dtype) || out->dtype == TFT_U32 || out->dtype == TFT_U64);
    DEMAND(is_between(batch_axes, 0, ndims - 1) && is_dense(out) && view_size(out) > 0);
    for (int i = 0; i < 2; i++) {
        const view *v = c->inputs.at[i];
        DEMAND(v->dtype == out->dtype && v->shape.ndims == ndims);
        DEMAND(is_dense(v) && view_size(v) > 0);
        for (int axis = 0; axis < batch_axes; axis++)
            DEMAND(v->shape.dims[axis] == 1 || v->shape.dims[axis] == out->shape.dims[axis]);
    }
    for (int axis = batch_axes; axis < ndims; axis++)
        DEMAND(out->shape.dims[axis] == signal->shape.dims[axis] - taps->shape.dims[axis] + 1);
    return TFT_OK;
}

tft_status check_overlap_save_command(const command *c) {
    DEMAND(has_operands(c, "x", "xx"));
    const overlap_save_parameters *p = c->parameters;
    const view *out = c->outputs.at[0], *signal = c->inputs.at[0], *spectrum = c->inputs.at[1];
    shape s = signal->shape;
    int64_t block = view_size(spectrum);
    DEMAND(kind_of(spectrum->dtype) == KIND_COMPLEX && is_dense(spectrum));
    DEMAND(dtype_part(signal->dtype) == dtype_part(spectrum->dtype));
    DEMAND(is_between(p->taps, 1, block) && (block & (block - 1)) == 0);
    DEMAND(s.ndims > 0 && s.ndims == out->shape.ndims && is_dense(signal) && view_size(signal) > 0);
    DEMAND(is_between(p->start, 0, s.dims[s.ndims - 1] + p->taps));
    s.dims[s.ndims - 1] = out->shape.dims[s.ndims - 1];
    DEMAND(is_dense_as(out, signal->dtype, s) && view_size(out) > 0);
    return TFT_OK;
}
