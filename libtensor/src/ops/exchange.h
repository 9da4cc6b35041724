/* Copies between arrays and a caller's row-major memory, which may have any alignment. */
#pragma once

#include "core/view.h"

tft_status copy_from_host(tft_array *out, const void *data, const shape *s, tft_dtype dtype);
tft_status copy_to_host(void *out, size_t capacity, const view *a);
tft_status get_item(tft_scalar *out, const view *a);
