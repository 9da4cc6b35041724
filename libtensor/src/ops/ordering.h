/* What sorts, searches and sets share. */
#pragma once

#include "core/view.h"

/* The source's elements, dense in that dtype and order, and ready to read: its own if they are so,
 * otherwise a copy. The caller releases the storage. */
tft_status dense_elements(view *out, const view *source, tft_dtype dtype, axis_order order);

/* The dtype in which two are compared. uint64 beside a signed integer has none, so `fallback` is
 * used, and the caller must see to the values that wrap. */
tft_status comparison_dtype(tft_dtype *out, tft_dtype a, tft_dtype b, tft_dtype fallback);
