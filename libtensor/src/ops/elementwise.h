/* Element-wise operations on views, for the entry points that build on them. */
#pragma once

#include "core/view.h"

/* A new array that the caller releases or publishes. */
tft_status apply(view *out, tft_op op, int count, const tft_operand *operands);

tft_status apply_into(const view *target, tft_op op, int count, const tft_operand *operands);

static inline tft_operand array_operand(const view *v) {
    return (tft_operand){.array = (tft_array)v};
}
static inline tft_operand scalar_operand(tft_scalar scalar) { return (tft_operand){NULL, scalar}; }
