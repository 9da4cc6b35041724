/* A device's compiled kernels. When it is full, the one that was used longest ago goes. Both
 * functions need the device's launch lock. */
#pragma once

#include "device/device.h"
#include "gpu/recipe.h"

enum { MOST_KERNELS = 512 };

/* Compiles it if need be. */
tft_status kernel_for(device_kernel *out, device *d, const recipe *r);

/* The recipe of the device's compilation with that number, from 0; NULL if it is gone. */
const recipe *compiled_recipe(const device *d, int64_t number);
