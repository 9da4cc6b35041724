/* Reads the equation of an Einstein summation, and checks it against the operands. */
#pragma once

#include "core/view.h"

/* The axes of an ellipsis are the first labels, aligned at the right. Then come A-Z and a-z. */
enum { LABEL_COUNT = TFT_MAX_RANK + 52, MAX_EINSUM_OPERANDS = 64 };

/* Bit i stands for label i. */
typedef uint64_t label_set;

static inline label_set label_bit(int label) { return (label_set)1 << label; }

typedef struct {
    int count;
    int8_t at[TFT_MAX_RANK];
} axis_labels;

typedef struct {
    axis_labels operands[MAX_EINSUM_OPERANDS], result;
    tft_dim_t sizes[LABEL_COUNT]; /* after broadcasting; 1 for a label that is not used */
} equation;

tft_status equation_read(equation *out, const char *text, int count, const tft_array *arrays);
