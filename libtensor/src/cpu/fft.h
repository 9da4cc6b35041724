#pragma once

#include "command/parameters.h"

tft_status cpu_fft(const view *out, const view *in, const fft_parameters *p);
