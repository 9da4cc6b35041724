#pragma once

#include "core/view.h"

/* Checks the arguments that all factories share, and allocates a row-major array. */
tft_status factory_allocate(view *made, const tft_array *out, int ndims, const tft_dim_t *dims,
                            tft_dtype dtype, tft_device id);

/* Sets what that allocated to zero. */
tft_status factory_clear(const view *made);
