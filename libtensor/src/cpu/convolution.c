/* Chooses how to do a convolution. */
#include "cpu/convolution.h"

#include "cpu/conv_methods.h"
#include "cpu/gemm.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum { LEAST_PLANE = 32, TRANSPOSE_COST = 32 /* of a weight, in multiplications */ };

static images images_of(const view *v) {
    images a = {view_data(v), dtype_width(v->dtype), {0}};
    for (int axis = 0; axis < BOX_AXES; axis++)
        a.steps[axis] = v->strides[v->shape.ndims - BOX_AXES + axis];
    return a;
}

/* Without a window, rows that follow on from each other are one long row. */
static void join_rows(conv_problem *p) {
    sliding_axis *inner = &p->axes[WIDTH_AXIS];
    for (int axis = HEIGHT_AXIS; axis > CHANNEL_AXIS; axis--) {
        sliding_axis *outer = &p->axes[axis];
        int64_t length = inner->length;
        bool is_plain = volume_of(p->taps) == 1 && inner->stride == 1 && outer->stride == 1 &&
                        inner->front == 0 && outer->front == 0 &&
                        p->results.along[WIDTH_AXIS] == length &&
                        p->results.along[axis] == outer->length;
        if (!is_plain || p->x.steps[axis] != length * p->x.steps[WIDTH_AXIS] ||
            p->y.steps[axis] != length * p->y.steps[WIDTH_AXIS])
            return;
        p->results.along[WIDTH_AXIS] = inner->length *= outer->length;
        p->results.along[axis] = outer->length = 1;
    }
}

static conv_problem problem_of(const view *x, const view *w, const view *y,
                               const conv_parameters *given) {
    conv_problem p = {x->dtype,
                      &kernels.of[x->dtype].convolution,
                      .groups = w->shape.dims[0],
                      .outputs = w->shape.dims[1],
                      .channels = w->shape.dims[2],
                      .x = images_of(x),
                      .y = images_of(y),
                      .w = images_of(w),
                      .w_group = w->strides[0]};
    for (int axis = 0; axis < BOX_AXES; axis++) {
        sliding_axis *a = &p.axes[axis];
        *a = (sliding_axis){x->shape.dims[axis], 1, 1, 1, 0};
        p.results.along[axis] = axis == CHANNEL_AXIS ? 1 : y->shape.dims[axis];
        if (axis > CHANNEL_AXIS) {
            const tft_window *window = &given->windows[axis - 2];
            a->taps = window->size;
            a->front = window->padding;
            if (p.results.along[axis] > 1) a->stride = window->stride;
            if (a->taps > 1) a->dilation = window->dilation;
        }
        p.taps.along[axis] = a->taps;
    }
    join_rows(&p);
    return p;
}

int threads_for_convolution(const conv_problem *p) {
    double positions = (double)p->groups * (double)volume_of(p->results);
    double channels = (double)p->channels, outputs = (double)p->outputs;
    double weights = channels * outputs * (double)volume_of(p->taps);
    return pool_threads_for(p->x.width * (positions * (weights / 160 + (channels + outputs) / 20) +
                                          (double)p->groups * weights / 20));
}

/* Whether it is 1x1, and each image is one row whose positions all have a result. */
static bool is_pointwise(const conv_problem *p) {
    for (int axis = CHANNEL_AXIS + 1; axis < BOX_AXES; axis++) {
        const sliding_axis *a = &p->axes[axis];
        int64_t results = p->results.along[axis];
        if (a->taps > 1 || a->stride > 1 || a->front != 0 || a->length != results ||
            (axis != WIDTH_AXIS && results > 1))
            return false;
    }
    return true;
}

/* Of whole planes, that is the product of the weight and each image as they lie. */
static bool is_product_of_planes(const conv_problem *p) {
    int64_t length = p->axes[WIDTH_AXIS].length;
    /* Idle lanes at the end of each plane may cost more than transposing the weight would. */
    int64_t idle = round_up(length, p->kernels->lanes) - length;
    return is_pointwise(p) && p->x.steps[WIDTH_AXIS] == 1 && p->y.steps[WIDTH_AXIS] == 1 &&
           p->outputs > 1 && length >= LEAST_PLANE &&
           (8 * idle <= length || idle * p->results.along[BATCH_AXIS] <= TRANSPOSE_COST);
}

static tft_status multiply_planes(const conv_problem *p) {
    const ptrdiff_t *w = p->w.steps, *x = p->x.steps, *y = p->y.steps;
    return cpu_gemm(
        &(gemm_problem){.rows = p->outputs,
                        .columns = p->results.along[WIDTH_AXIS],
                        .depth = p->channels,
                        .terms = 1,
                        .batch = {p->results.along[BATCH_AXIS], p->groups},
                        .a = {p->w.data, p->dtype, {w[0], w[1]}, {0, p->w_group}},
                        .b = {p->x.data, p->dtype, {x[1], 1}, {x[0], p->channels * x[1]}},
                        .c = {p->y.data, p->dtype, {y[1], 1}, {y[0], p->outputs * y[1]}},
                        .addend = {(char *)p->bias, p->dtype, {1, 0}, {0, p->outputs}},
                        .alpha = cell_of(1, p->dtype),
                        .beta = cell_of(1, p->dtype),
                        .epilogue = p->epilogue});
}

/* In channels-last images it is a linear layer, with a row for each position. */
static gemm_problem product_of_positions(const conv_problem *p) {
    const ptrdiff_t *w = p->w.steps, *x = p->x.steps, *y = p->y.steps;
    int64_t length = p->results.along[WIDTH_AXIS];
    int axis = length > 1 ? WIDTH_AXIS : BATCH_AXIS;
    return (gemm_problem){.rows = p->results.along[axis],
                          .columns = p->outputs,
                          .depth = p->channels,
                          .terms = 1,
                          .batch = {1, length > 1 ? p->results.along[BATCH_AXIS] : 1},
                          .a = {p->x.data, p->dtype, {x[axis], 1}, {0, x[0]}},
                          .b = {p->w.data, p->dtype, {w[1], w[0]}},
                          .c = {p->y.data, p->dtype, {y[axis], 1}, {0, y[0]}},
                          .addend = {(char *)p->bias, p->dtype, {0, 1}},
                          .alpha = cell_of(1, p->dtype),
                          .beta = cell_of(1, p->dtype),
                          .epilogue = p->epilogue,
                          .memo = p->memo};
}

static tft_status convolve(conv_problem *p) {
    if (is_product_of_planes(p)) return multiply_planes(p);
    if (p->memo && p->groups == 1 && p->x.steps[CHANNEL_AXIS] == 1 &&
        p->y.steps[CHANNEL_AXIS] == 1 && is_pointwise(p)) {
        gemm_problem product = product_of_positions(p);
        return cpu_gemm(&product);
    }
    if (p->epilogue) p->epilogue->is_done = true;
    if (suits_depthwise_rows(p)) return convolve_depthwise_rows(p);
    const winograd_form *form = winograd_form_for(p);
    if (form) {
        bool is_finite;
        TRY(convolve_by_winograd(&is_finite, p, form));
        if (is_finite) return TFT_OK;
        p->memo = NULL; /* it holds transformed filters */
    }
    return convolve_directly(p);
}

tft_status cpu_convolve(const command *c) {
    const view *const *in = c->inputs.at;
    conv_problem p = problem_of(in[0], in[1], c->outputs.at[0], c->parameters);
    epilogue after;
    p.bias = in[2] ? view_data(in[2]) : NULL;
    p.memo = c->memo;
    p.epilogue = epilogue_of(&after, c);
    TRY(convolve(&p));
    return epilogue_finish(p.epilogue);
}

tft_status cpu_conv_weight_gradient(const view *w, const view *x, const view *y,
                                    const conv_parameters *given) {
    conv_problem p = problem_of(x, w, y, given);
    bool is_done = false;
    if (winograd_form_for(&p) && p.outputs % p.kernels->lanes == 0)
        TRY(weight_gradient_by_winograd(&is_done, &p));
    return is_done ? TFT_OK : weight_gradient_directly(&p);
}
