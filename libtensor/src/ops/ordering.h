/* What searches and sets share. */
#pragma once

#include "core/view.h"

/* The dtype in which two are compared. uint64 beside a signed integer has none, so `fallback` is
 * used, and the caller must see to the values that wrap. */
tft_status comparison_dtype(tft_dtype *out, tft_dtype a, tft_dtype b, tft_dtype fallback);
