/* Copies and casts of views. */
#pragma once

#include "core/view.h"

/* A new dense array that the caller releases or publishes. */
tft_status copy_as(view *out, const view *source, tft_dtype dtype, axis_order order);

/* The same, already computed, for a caller that reads its data. */
tft_status copy_now(view *out, const view *source, tft_dtype dtype, axis_order order);

tft_status assign(const view *target, const view *source);
tft_status fill(const view *target, tft_scalar value);
