#pragma once

#include "core/view.h"

/* Checks the arguments that filters and warps share. */
tft_status check_image(const tft_array *out, const view *a, tft_border_mode mode, tft_dtype dtype);
