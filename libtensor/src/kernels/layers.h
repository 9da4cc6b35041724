/* The kernels that make the results of a layer and finish them as they store them. All steps count
 * elements. */
#pragma once

#include "kernels/kernels.h"

/* What is done to each sum before it is stored, in this order. Zeros do nothing. */
typedef struct {
    const void *residual; /* NULL, or what to add, which is laid out as the results are */
    bool clamps;
    double low, high; /* neither is NaN or -0, and high is not 0 */
} finishing;

/* Memory that the next call will read, which a kernel asks for a little at a time. */
typedef struct {
    uintptr_t address;
    size_t bytes;
} lookahead;

typedef struct {
    finishing finish;
    lookahead weights, inputs;
} tap_extras;

/* As W_IN_LANES, for operands as kernels.bf16_pairs takes them, and only where that exists. */
#define PAIRS_IN_LANES LANE_USE_COUNT

enum { DEPTHWISE_SIZES = 8, DEPTHWISE_STRIDES = 3, LEAST_DEPTHWISE_ROW = 7 };

/* One row of a depthwise layer, whose channels are contiguous and fill one vector at least. Result
 * i reads the columns from i * stride - front on. Those outside the input are zeros, and at either
 * end no more than half a window. */
typedef struct {
    ptrdiff_t channels, length, results, front;
    ptrdiff_t x_column, out_column;
    ptrdiff_t rows;
    const void *const *x; /* a row for each of the window's, or NULL for padding */
    const void *w, *bias; /* dense, with the channels innermost. bias may be NULL */
    void *out;
    finishing finish;
    lookahead ahead;
} depthwise_row;

/* A square of an image or of filters, and its points. Bit i of `rows` or `columns` says that the
 * image has it; the others are read as zeros, and not written. */
typedef struct {
    winograd_grid image, points;
    size_t length;
    unsigned rows, columns;
    const void *bias; /* for results, like `finish`; or NULL */
    finishing finish;
} winograd_tile;

/* Winograd's F(result x result, 3x3), for float32. */
typedef struct {
    int result, tile;
    void (*from_input)(const winograd_tile *);
    void (*from_filter)(const winograd_tile *);
    bool (*to_result)(const winograd_tile *); /* says whether all was finite */
} winograd_form;

enum { WINOGRAD_4X4, WINOGRAD_2X2, WINOGRAD_FORMS };

typedef struct {
    void (*sum_and_finish)(const tap_sums *, const tap_extras *); /* as W_IN_LANES */
    void (*sum_pairs)(const tap_sums *, const tap_extras *);      /* it does not finish */
    /* By the window's width and its stride; NULL for most. */
    void (*depthwise[DEPTHWISE_SIZES][DEPTHWISE_STRIDES])(const depthwise_row *);
    /* For results that another kernel has stored. */
    void (*finish_rows)(void *out, const finishing *, size_t rows, size_t columns, ptrdiff_t pitch);
    winograd_form winograd[WINOGRAD_FORMS];
} layer_kernels;

extern layer_kernels layers_f32, layers_f64;

static inline const layer_kernels *layers_of(tft_dtype dtype) {
    return dtype == TFT_F32 ? &layers_f32 : &layers_f64;
}
