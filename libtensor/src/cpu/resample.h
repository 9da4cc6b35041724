/* Pooling, resizing and padding on the CPU, from tables of taps. */
#pragma once

#include "command/parameters.h"

tft_status cpu_resample(const view *out, const view *const *inputs, const resample_parameters *);
