/* Brings the operands of a product into the one form that a GPU multiplies. */
#pragma once

#include "core/scalar.h"
#include "ops/multiplying.h"

/* c = alpha * a @ b + beta * c, as multiply_into() describes them. Nothing is empty. */
tft_status multiply_on_gpu(const view *c, const multiplication *m, const cell *alpha,
                           const cell *beta);
