#include "command/work.h"

#include <math.h>

static double size_of(const view *v) { return v ? (double)view_size(v) : 0; }
static double from_end(const view *v, int back) {
    return (double)v->shape.dims[v->shape.ndims - back];
}

static double elements_in(view_list views) {
    double total = 0;
    for (int i = 0; i < views.count; i++) total += size_of(views.at[i]);
    return total;
}

static double convolution_work(const view *y, const view *w) {
    return size_of(y) * size_of(w) / (double)y->shape.dims[1];
}

/* At worst, every tap of the table belongs to one result of an axis. */
static double resampling_work(const command *c) {
    const resample_parameters *p = c->parameters;
    double elements = size_of(c->inputs.at[0]), total = 0;
    for (int i = 0; i < p->naxes; i++) {
        double lines = elements / (double)p->axes[i].length;
        elements = lines * (double)p->axes[i].count;
        total += elements + lines * size_of(c->inputs.at[2]);
    }
    return total;
}

static double sliding_work(const view *out, const view *taps, int batch_axes) {
    double total = size_of(out);
    for (int axis = batch_axes; axis < taps->shape.ndims; axis++)
        total *= (double)taps->shape.dims[axis];
    return total;
}

static double overlapping_work(const view *out, double block, const overlap_save_parameters *p) {
    double blocks = ceil(from_end(out, 1) / (block - (double)p->taps + 1));
    return size_of(out) / from_end(out, 1) * blocks * block;
}

/* For the kinds that do more than pass over their operands a few times, or sort them. */
static double repeated_work(const command *c, double elements) {
    const view *const *out = c->outputs.at, *const *in = c->inputs.at;
    switch (c->kind) {
    case COMMAND_MATMUL: {
        bool is_summed = ((const matmul_parameters *)c->parameters)->summed;
        return size_of(out[0]) * from_end(in[0], 1) * (is_summed ? from_end(in[0], 3) : 1);
    }
    case COMMAND_CONV: return convolution_work(out[0], in[1]);
    case COMMAND_CONV_WEIGHT: return convolution_work(in[1], out[0]);
    case COMMAND_BLOCK_LINEAR:
    case COMMAND_BLOCK_MATMUL: return size_of(out[0]) * from_end(in[0], 1);
    case COMMAND_ATTENTION:
    case COMMAND_ATTENTION_VJP:
        return size_of(in[0]) / from_end(in[0], 1) * from_end(in[1], 2) *
               (from_end(in[1], 1) + from_end(in[2], 1));
    case COMMAND_RECURRENCE:
    case COMMAND_RECURRENCE_VJP: return from_end(out[0], 2) * (size_of(in[1]) + size_of(in[2]));
    case COMMAND_RESAMPLE: return resampling_work(c);
    case COMMAND_LINEAR_FILTER:
    case COMMAND_RANK_FILTER: /* their parameters begin with the window */
        return size_of(out[0]) * (double)window_size(c->parameters, out[0]->shape.ndims);
    case COMMAND_PARTITION:
    case COMMAND_ARGPARTITION: return size_of(in[0]) / from_end(in[0], 1) * size_of(in[1]);
    case COMMAND_SLIDING_DOTS: return sliding_work(out[0], in[1], *(const int *)c->parameters);
    case COMMAND_OVERLAP_SAVE: return overlapping_work(out[0], size_of(in[1]), c->parameters);
    case COMMAND_LU:
    case COMMAND_SOLVE:
    case COMMAND_SUBSTITUTE:
    case COMMAND_DET:
    case COMMAND_CHOLESKY:
    case COMMAND_QR:
    case COMMAND_LSTSQ:
    case COMMAND_SVD:
    case COMMAND_EIGH:
    case COMMAND_EIG: return elements * fmin(from_end(in[0], 1), from_end(in[0], 2));
    default: return 0;
    }
}

double command_work(const command *c) {
    double elements = elements_in(c->outputs) + elements_in(c->inputs);
    const program *p = c->program;
    double computed = p ? (double)shape_size(&p->shape) * p->length : 0;
    return elements + computed + repeated_work(c, elements);
}
