/* A device's compiled kernels. When it is full, the one that was used longest ago goes. Both
 * functions need the device's launch lock. */
#pragma once

#include "device/device.h"
#include "gpu/codegen.h"

enum { MOST_KERNELS = 512 };

/* Compiles it if need be. */
tft_status kernel_for(device_kernel *out, device *d, const kernel_spec *spec);

/* The spec of the device's compilation with that number, from 0; NULL if it is gone. */
const kernel_spec *compiled_spec(const device *d, int64_t number);
