/* The ways to do a convolution and the gradient of its weight. Which is chosen, and the order of
 * each sum, depend on shapes and strides alone, so the number of threads cannot change a result. */
#pragma once

#include "cpu/conv_staging.h"
#include "cpu/epilogue.h"
#include "kernels/kernels.h"

typedef struct {
    tft_dtype dtype;
    const convolution_kernels *kernels;
    int64_t groups, channels, outputs; /* the last two are of one group */
    sliding_axis axes[BOX_AXES];
    extents results, taps; /* with one channel */
    images x, y;
    images w; /* of one group, with its outputs in place of a batch */
    ptrdiff_t w_group;
    const char *bias;   /* dense, or NULL */
    epilogue *epilogue; /* or NULL */
    command_memo *memo; /* or NULL */
} conv_problem;

/* These write y. */
tft_status convolve_directly(const conv_problem *p);
bool suits_depthwise_rows(const conv_problem *p);
tft_status convolve_depthwise_rows(const conv_problem *p);

/* These read y and write w, which is dense, with the outputs of all groups innermost. */
tft_status weight_gradient_directly(const conv_problem *p);

/* Winograd's transforms spread an infinity or a NaN over a whole tile. So these say whether their
 * result is finite, and it is of no use otherwise. */
const winograd_form *winograd_form_for(const conv_problem *p); /* NULL if none pays */
tft_status convolve_by_winograd(bool *is_finite, const conv_problem *p, const winograd_form *form);
/* The outputs must fill whole vectors. */
tft_status weight_gradient_by_winograd(bool *is_finite, const conv_problem *p);

static inline bool is_depthwise(const conv_problem *p) {
    return p->channels == 1 && p->outputs == 1 && p->groups > 1;
}

static inline staging staging_of(const conv_problem *p, int64_t channels) {
    staging s = {.source = p->x, .channels = channels};
    for (int axis = 0; axis < BOX_AXES; axis++) s.axes[axis] = p->axes[axis];
    return s;
}

static inline box with_channels(box b, int64_t first, int64_t count) {
    b.first.along[CHANNEL_AXIS] = first;
    b.count.along[CHANNEL_AXIS] = count;
    return b;
}

/* Reserves whole cache lines at the end of a thread's scratch memory, and gives their offset. */
static inline int64_t reserve(int64_t *total, int64_t bytes) {
    int64_t offset = *total;
    *total += round_up(bytes, CACHE_LINE);
    return offset;
}

/* How many threads the products and one pass over the operands are worth. */
int threads_for_convolution(const conv_problem *p);
