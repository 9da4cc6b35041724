/* What matrix products share, once their operands are seen as stacks of matrices. */
#pragma once

#include "command/parameters.h"

/* Rank 4: two batch axes, then rows and columns. With `summed`, axis 1 is added up instead. The
 * batch axes of a and b may have size 1, to be broadcast. */
typedef struct {
    view a, b;
    bool summed;
    const view *input; /* NULL, or broadcast to the result's rank-4 shape */
    tft_scalar alpha, beta;
} matmul_operands;

/* Writes beta * input + alpha * a @ b into c, a rank-4 view with contiguous rows of new storage on
 * a's device. */
tft_status matmul_into(const view *c, const matmul_operands *m);

/* The same for a, b and c of one rank from 4 up, with neither an input nor a sum. */
tft_status matmul_batches(const view *c, const matmul_operands *m);
