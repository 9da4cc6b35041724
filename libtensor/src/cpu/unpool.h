/* The gradient of max pooling on the CPU. */
#pragma once

#include "command/parameters.h"

tft_status cpu_unpool(const view *sums, const view *values, const view *places,
                      const unpool_parameters *);
