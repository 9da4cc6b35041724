/* The operands and partial results of an Einstein summation, and the product of two of them. */
#pragma once

#include "ops/einsum_equation.h"

/* An array whose axes are known by label, so a partial result may have more than a view can. It has
 * no label of size 0 or 1, and holds a reference to its storage. */
typedef struct {
    view first; /* of rank 0: the element at index 0 */
    label_set labels;
    tft_dim_t strides[LABEL_COUNT]; /* 0 for a label that it lacks */
} factor;

void factor_of(factor *out, const view *v, const axis_labels *labels);

/* It holds no reference, and is broadcast along the labels that the factor lacks. */
view factor_view(const factor *f, const axis_labels *labels, const tft_dim_t *sizes);

/* Sums away the labels that are not kept, in that dtype. The factor has at most TFT_MAX_RANK. */
tft_status factor_sum(factor *f, label_set kept, const tft_dim_t *sizes, tft_dtype dtype);

/* The product, summed over the labels that are not kept, which both must have. */
tft_status factor_product(factor *out, const factor *a, const factor *b, label_set kept,
                          const tft_dim_t *sizes, tft_dtype dtype);

/* As a double, which cannot overflow. */
double elements_of(label_set labels, const tft_dim_t *sizes);
