/* What sorts, searches and sets share. */
#pragma once

#include "command/command.h"

/* Refuses a complex dtype. */
tft_status check_ordered(const view *a);

/* The dtype in which two are compared. uint64 beside a signed integer has none, so `fallback` is
 * used, and the caller must see to the values that wrap. */
tft_status comparison_dtype(tft_dtype *out, tft_dtype a, tft_dtype b, tft_dtype fallback);

/* The device of the operands. Beside a GPU's, one of rank 0 may be on the CPU. */
tft_status common_device(device **out, view_list operands);
