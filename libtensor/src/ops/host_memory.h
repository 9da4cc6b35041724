/* Arrays and a caller's memory. For a copy that is row-major, and may have any alignment. */
#pragma once

#include "core/view.h"

tft_status copy_from_host(tft_array *out, const void *data, const shape *s, tft_dtype dtype);

/* Casts to dtype on the way. There must be room. */
tft_status copy_to_host(void *out, const view *a, tft_dtype dtype);

tft_status wrap_buffer(tft_array *out, void *data, int ndims, const tft_dim_t *dims,
                       const tft_dim_t *strides, tft_dtype dtype, bool read_only,
                       tft_release_callback release, void *context);
tft_status get_item(tft_scalar *out, const view *a);
